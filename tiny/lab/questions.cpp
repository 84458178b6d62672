#include "questions.h"

#include "../command/flags/test_data.h"
#include "../command/flags/values.h"
#include "../command/terminal/json.h"
#include "../command/terminal/terminal.h"
#include "../data/pictures/picture.h"
#include "../data/reading.h"
#include "../explain/answers.h"
#include "../model/inputs.h"
#include "../model/model_options.h"
#include "../training/scoring.h"
#include "mistakes.h"

namespace tiny::lab {
namespace {

using namespace command;

FrozenModel in_integers(Model& model) {
  return model.frozen() ? *model.frozen() : freeze(*model.network());
}

Json as_list(std::span<const float> values) { return std::vector(values.begin(), values.end()); }

Json as_picture(const Tensor& sample, const ModelInfo& info) {
  const Picture picture = to_picture(sample, 0, info);
  const Shape shape = picture.shape;
  if (!detail::is_picture(shape) || (shape.channels != 1 && shape.channels != 3)) return {};
  return {{"width", shape.width}, {"height", shape.height}, {"planes", picture.pixels}};
}

class Answer : public Command {
 public:
  void declare(CLI::App& app) override {
    app.add_option("MODEL", model_path_, "A trained or frozen model")->required();
    app.add_option("FILE", path_, "A picture, or a file of samples")->required();
    add_integer(app, "--index", index_, 0, INT32_MAX, "Which sample of the file (0)");
    add_choice<Mistake>(app, "--mistake", mistake_, mistake_names, "Answer with it, too");
  }

  Status run(bool) override {
    Model model = Model::load(model_path_);
    const ModelInfo& info = model.info();
    const Data data = detail::load_to_predict(path_, model.load_options());
    index_ = std::min(index_, data.test.size() - 1);
    Batch batch;
    data.test.gather({&index_, 1}, batch, info.pixel_divisor, info.pixels);

    const bool classifies = info.task == Task::classify;
    const auto reading_of = [&](const Tensor& output) -> Json {
      if (info.task == Task::reconstruct) {
        if (Json picture = as_picture(output, info); !picture.is_null()) return picture;
      }
      if (!classifies) return as_list(output);
      return as_list(detail::answers_of(output, detail::output_of(model)).probabilities);
    };
    std::vector<std::string> names(detail::answer_shape(model).size());
    for (int i = 0; i < std::ssize(names); ++i) {
      names[i] = classifies ? detail::class_name(info, i) : detail::target_name(info, i);
    }
    Json answer = {{"task", detail::name_of(info.task, detail::task_names)},
                   {"index", index_},
                   {"samples", data.test.size()},
                   {"picture", as_picture(batch.images, info)},
                   {"columns", detail::value_names(info)},
                   {"values", as_list(batch.images)},
                   {"names", names}};
    if (mistake_) {  // both frozen, so that the mistake is all that differs
      const FrozenModel frozen = in_integers(model);
      answer["output"] = reading_of(frozen.run(batch.images));
      answer["mistaken"] = reading_of(MistakenModel(frozen, *mistake_).run(batch.images));
    } else {
      answer["output"] = reading_of(model.run(batch.images));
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

class Damage : public Command {
 public:
  void declare(CLI::App& app) override {
    app.add_option("MODEL", model_path_, "A trained or frozen model")->required();
    app.add_option("--data", path_, "A file or a folder (the MNIST sample)")->type_name("PATH");
    add_choice<Mistake>(app, "--mistake", mistake_, mistake_names, "Which to make (padding)");
  }

  Status run(bool) override {
    Model model = Model::load(model_path_);
    const FrozenModel frozen = in_integers(model);
    const TestData data = open_test_data(model, path_, {});
    const Dataset& samples = data.as_in_training ? data.as_in_training->test : data.test;

    MistakenModel mistaken(frozen, mistake_);
    const int batch = model.usual_batch();
    const Evaluation right = evaluate(frozen, samples, batch);
    const auto run = [&](const Tensor& input, Tensor& output) { output = mistaken.run(input); };
    const Evaluation wrong = detail::evaluate_watching({frozen, run}, samples, batch);

    const detail::FrozenGraph& graph = detail::graph_of(frozen);
    Json layers = Json::array();
    for (const LayerDamage& layer : mistaken.layers()) {
      const auto codes = static_cast<double>(layer.codes);
      layers.push_back({{"name", graph.wiring[layer.link].name},
                        {"pads", layer.pads},
                        {"zero_point", graph.op(layer.link).grids.inputs[0].zero_point},
                        {"changed", static_cast<double>(layer.changed) / codes},
                        {"mean_error", static_cast<double>(layer.error_sum) / codes}});
    }
    print_json({{"samples", samples.size()},
                {"right", detail::score_text(right, model.info().task)},
                {"mistaken", detail::score_text(wrong, model.info().task)},
                {"layers", layers}});
    return Status::done;
  }

 private:
  std::string model_path_, path_;
  Mistake mistake_ = Mistake::padding;
};

}  // namespace

std::unique_ptr<Command> make_answer() { return std::make_unique<Answer>(); }
std::unique_ptr<Command> make_damage() { return std::make_unique<Damage>(); }

}  // namespace tiny::lab
