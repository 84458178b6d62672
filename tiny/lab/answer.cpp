#include "../command/flags/values.h"
#include "../command/terminal/json.h"
#include "../command/terminal/terminal.h"
#include "../data/pictures/picture.h"
#include "../data/reading.h"
#include "../explain/answers.h"
#include "../explain/sample_origin.h"
#include "../files/disk.h"
#include "../model/inputs.h"
#include "../model/model_options.h"
#include "../model/offsets.h"
#include "../training/anomaly.h"
#include "../training/segmenting.h"
#include "mistakes.h"
#include "questions.h"

namespace tiny::lab {
namespace {

using namespace command;

// The values in the user's units.
Json as_list(std::span<const float> values, const detail::Offsets& offsets = {}) {
  Json list = Json::array();
  for (int i = 0; i < std::ssize(values); ++i) {
    list.push_back(values[i] + offsets.at(i, std::ssize(values)));
  }
  return list;
}

Json as_json(const Picture& picture) {
  const Shape shape = picture.shape;
  if (!detail::is_picture(shape) || (shape.channels != 1 && shape.channels != 3)) return {};
  return {{"width", shape.width}, {"height", shape.height}, {"planes", picture.pixels}};
}

// The first channel in grey, with `low` as black and `high` as white.
Json as_grey(const Tensor& sample, float low, float high) {
  const Shape shape = sample.dims().sample();
  Picture picture{{1, shape.height, shape.width}, {}};
  for (const float value : sample.sample(0).first(shape.pixels())) {
    picture.pixels.push_back(high > low ? std::lround(255 * (value - low) / (high - low)) : 0);
  }
  return as_json(picture);
}

// Null if the values do not form a picture.
Json as_picture(const Tensor& sample, const ModelInfo& info) {
  const bool are_pixels = info.recipe.kind != InputKind::measurements && !info.recipe.sound;
  if (are_pixels) return as_json(to_picture(sample, 0, info));
  if (sample.dims().c > 1) return {};
  const auto [low, high] = std::minmax_element(sample.begin(), sample.end());
  return as_grey(sample, *low, *high);
}

// Probabilities, values or a picture, as the task has it.
Json reading_of(const Model& model, const Tensor& output) {
  const ModelInfo& info = model.info();
  if (info.task == Task::classify) {
    return as_list(detail::answers_of(output, detail::output_of(model)).probabilities);
  }
  if (info.task == Task::segment) {
    const int last_class = std::max(output.dims().c - 1, 1);
    return as_grey(detail::masks_of(output, detail::output_of(model)), 0, last_class);
  }
  if (info.task == Task::reconstruct) {
    if (Json picture = as_picture(output, info); !picture.is_null()) return picture;
  }
  return as_list(output, detail::output_offsets(info.recipe, info.task));
}

std::vector<std::string> output_names(const Model& model) {
  const ModelInfo& info = model.info();
  if (info.task == Task::segment) return {};
  std::vector<std::string> names(detail::answer_shape(model).size());
  for (int i = 0; i < std::ssize(names); ++i) {
    names[i] =
        info.task == Task::classify ? detail::class_name(info, i) : detail::target_name(info, i);
  }
  return names;
}

class Answer : public Command {
 public:
  void declare(CLI::App& app) override {
    app.add_option("MODEL", model_path_, "A trained or frozen model")->required();
    app.add_option("FILE", path_, "A picture, a sound, or a file of samples")->required();
    add_integer(app, "--index", index_, 0, INT32_MAX, "Which sample of the file (0)");
    add_choice<Mistake>(app, "--mistake", mistake_, mistake_names, "Answer with it, too");
  }

  Status run(bool) override {
    Model model = Model::load(model_path_);
    const ModelInfo& info = model.info();
    const Data data = detail::load_to_predict(path_, model.load_options());
    detail::about(path_, [&] { detail::check_pixel_scale(info, data.test.inputs()); });
    index_ = std::min(index_, data.test.size() - 1);
    const Tensor input = data.test.batches(1, info).at(index_).images;
    const detail::SampleOrigin origin = detail::origin_of(data, index_, path_);

    Json answer = {{"task", detail::name_of(info.task, detail::task_names)},
                   {"index", index_},
                   {"samples", data.test.size()},
                   {"place", origin.place},
                   {"picture", as_picture(input, info)},
                   {"columns", detail::value_names(info)},
                   {"names", output_names(model)}};
    if (answer["picture"].is_null()) {
      answer["values"] = as_list(input, detail::input_offsets(info.recipe));
      for (const ValueOrigin value : origin.values) {
        answer["filled_in"].push_back(detail::filling_in_words(value));
      }
    }
    Tensor output;
    if (mistake_) {  // both frozen, so that the mistake is all that differs
      const FrozenModel frozen = in_integers(model);
      output = frozen.run(input);
      answer["mistaken"] = reading_of(model, MistakenModel(frozen, *mistake_).run(input));
    } else {
      output = model.run(input);
    }
    answer["output"] = reading_of(model, output);
    if (const auto threshold = info.recipe.anomaly_threshold) {
      answer["anomaly"] = {{"score", anomaly_scores(info, input, output)[0]},
                           {"threshold", *threshold}};
    }
    print_json(answer);
    say_notes(data.notes);
    warn_of_strays(model, data.test.subset({&index_, 1}), path_);
    return Status::done;
  }

 private:
  std::string model_path_, path_;
  int index_ = 0;
  std::optional<Mistake> mistake_;
};

}  // namespace

std::unique_ptr<Command> make_answer() { return std::make_unique<Answer>(); }

}  // namespace tiny::lab
