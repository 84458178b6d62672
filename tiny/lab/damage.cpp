#include <algorithm>
#include <map>
#include <numeric>

#include "../command/flags/test_data.h"
#include "../command/flags/values.h"
#include "../command/terminal/json.h"
#include "../command/terminal/terminal.h"
#include "../data/reading.h"
#include "../files/disk.h"
#include "../training/objective.h"
#include "../training/scoring.h"
#include "../training/segmenting.h"
#include "../training/token_loss.h"
#include "chance.h"
#include "mistakes.h"
#include "questions.h"
#include "wrong_sum.h"

namespace tiny::lab {
namespace {

using namespace command;

// A score, and each sample's part of the error that the score is made from.
struct SampleErrors {
  std::string score;
  std::vector<double> errors;
};

// The loss of its tokens, the number of its wrong pixels, or its squared error.
double error_of_sample(const Model& model, const Tensor& outputs, const Batch& batch, int n) {
  const auto alone = [n](const Tensor& all) {
    const auto values = all.sample(n);
    return Tensor(batch_of(1, all.dims().sample()), std::vector(values.begin(), values.end()));
  };
  const Task task = model.info().task;
  const Tensor targets = alone(detail::targets_of(batch, task));
  Tensor output = alone(outputs);
  if (task == Task::generate) {
    detail::TokenSums sums;
    detail::add_token_losses(output, targets, sums);
    return sums.loss;
  }
  if (task == Task::segment) output = detail::masks_of(output, detail::output_of(model));
  double error = 0;
  for (int64_t i = 0; i < targets.size(); ++i) {
    const double difference = double{output[i]} - targets[i];
    error += task == Task::segment ? targets[i] != ignored_pixel && difference != 0
                                   : difference * difference;
  }
  return error;
}

SampleErrors errors_on(const Dataset& samples, const Model& model,
                       const detail::RunningModel& running) {
  const Task task = model.info().task;
  std::vector<double> errors;
  std::vector<int> labels;
  const auto watch = [&](const Batch& batch, const Tensor& output) {
    for (int n = 0; n < output.dims().n; ++n) {
      if (task == Task::classify) {
        labels.push_back(batch.labels[n]);
      } else {
        errors.push_back(error_of_sample(model, output, batch, n));
      }
    }
  };
  Evaluation score = detail::evaluate_watching(running, samples, model.usual_batch(), watch);
  for (size_t n = 0; n < labels.size(); ++n) errors.push_back(score.predictions[n] != labels[n]);
  // The AUC and the IoU are no sums over samples. The test cannot judge them, so they are not
  // shown.
  score.auc.reset();
  return {task == Task::segment ? fmt::format("pixel accuracy {:.2f}%", 100 * score.accuracy)
                                : detail::score_text(score, task),
          errors};
}

// The samples of one take are much alike, so the test must count them as one.
std::vector<double> summed_by_take(const std::vector<double>& changes,
                                   const std::vector<std::string>& files) {
  std::map<std::string, double> takes;
  for (size_t n = 0; n < changes.size(); ++n) {
    takes[files.at(n).substr(0, files[n].rfind('-'))] += changes[n];
  }
  std::vector<double> sums;
  sums.reserve(takes.size());
  for (const auto& take : takes) sums.push_back(take.second);
  return sums;
}

Json layers_as_json(const FrozenModel& model, const std::vector<LayerDamage>& layers) {
  const detail::FrozenGraph& graph = detail::graph_of(model);
  Json list = Json::array();
  for (const LayerDamage& layer : layers) {
    list.push_back({{"name", graph.wiring[layer.link].name},
                    {"pads", layer.pads},
                    {"zero_point", graph.op(layer.link).grids.inputs[0].zero_point},
                    {"sums", layer.sums},
                    {"largest_sum", layer.largest_sum},
                    {"hit", layer.hit},
                    {"changed", layer.changed},
                    {"mean_error", 1.0 * layer.error_sum / layer.sums}});
  }
  return list;
}

class Damage : public Command {
 public:
  void declare(CLI::App& app) override {
    app.add_option("MODEL", model_path_, "A trained or frozen model")->required();
    app.add_option("--data", path_, "A file or a folder (the MNIST sample)")->type_name("PATH");
    add_choice<Mistake>(app, "--mistake", mistake_, mistake_names, "Which to make (padding)");
    app.add_flag("--takes", has_takes_, "The data's files are named TAKE-NUMBER");
  }

  Status run(bool) override {
    Model model = Model::load(model_path_);
    const TestData data = open_samples(model);
    const Data& held_out = data.as_in_training ? *data.as_in_training : data;
    const Dataset& samples = held_out.test;
    const FrozenModel frozen =
        model.has_ranges()
            ? in_integers(model)
            : freeze(*model.network(), open_calibration_data(model, path_, {})).model;

    MistakenModel mistaken(frozen, mistake_);
    Json damage = {{"samples", samples.size()},
                   {"was_trained_on", data.was_trained_on && !data.as_in_training},
                   {"why_unscored", why_unscored_}};
    if (why_unscored_.empty()) {
      damage["scores"] = compare(model, frozen, mistaken, held_out);
    } else {
      for (const Batch& batch : samples.batches(model.usual_batch(), model.info())) {
        mistaken.run(batch.images);
      }
    }
    damage["layers"] = layers_as_json(frozen, mistaken.layers());
    damage["example"] = first_wrong_sum(frozen, mistaken.layers(), mistake_, samples);
    print_json(damage);
    return Status::done;
  }

 private:
  // Samples without right answers, such as one photo, give no score. They still show the sums.
  TestData open_samples(const Model& model) try {
    return open_test_data(model, path_, {});
  } catch (const Error& error) {
    why_unscored_ = error.what();
    const std::string file = path_.empty() ? bundled_sample() : path_;
    TestData data{detail::load_to_predict(file, model.load_options())};
    detail::about(file, [&] { detail::check_pixel_scale(model.info(), data.test.inputs()); });
    return data;
  }

  Json compare(const Model& model, const FrozenModel& frozen, MistakenModel& mistaken,
               const Data& data) const {
    const auto run = [&](const Tensor& input, Tensor& output) { output = mistaken.run(input); };
    const SampleErrors right = errors_on(data.test, model, frozen);
    const SampleErrors wrong = errors_on(data.test, model, {frozen, run});
    std::vector<double> changes = wrong.errors;
    for (size_t n = 0; n < changes.size(); ++n) changes[n] -= right.errors[n];
    if (has_takes_) changes = summed_by_take(changes, data.test_sources);
    const auto count = [&](int sign) {
      return std::count_if(changes.begin(), changes.end(), [&](double x) { return sign * x > 0; });
    };
    return {{"right", right.score},
            {"mistaken", wrong.score},
            {"error", std::accumulate(right.errors.begin(), right.errors.end(), 0.0)},
            {"worse", count(1)},
            {"better", count(-1)},
            {"rise", std::accumulate(changes.begin(), changes.end(), 0.0)},
            {"chance", chance_of_total(changes)}};
  }

  std::string model_path_, path_, why_unscored_;
  Mistake mistake_ = Mistake::padding;
  bool has_takes_ = false;
};

}  // namespace

std::unique_ptr<Command> make_damage() { return std::make_unique<Damage>(); }

}  // namespace tiny::lab
