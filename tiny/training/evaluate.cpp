#include "evaluate.h"

#include <algorithm>
#include <optional>

#include "../../kernels/base/exact_math.h"
#include "../../kernels/base/fail.h"
#include "../graph/text_model.h"
#include "../model/forecast.h"
#include "../model/scaling.h"
#include "anomaly.h"
#include "check.h"
#include "objective.h"
#include "progress.h"
#include "segmenting.h"
#include "token_loss.h"

namespace tiny {
namespace {

// The mean squared error of a forecast that repeats each window's last value.
std::optional<double> error_of_repeating(const Recipe& recipe, const Dataset& data) {
  const std::vector<int> last =
      detail::last_steps_of_targets(recipe, data.shape(), data.targets().dims().sample().size());
  if (last.empty() || data.inputs().empty()) return std::nullopt;
  double squares = 0;
  for (size_t k = 0; k < last.size(); ++k) {
    for (int n = 0; n < data.size(); ++n) {
      const double error = double{data.inputs().sample(n)[last[k]]} - data.targets().sample(n)[k];
      squares += error * error;
    }
  }
  return squares / static_cast<double>(data.targets().size());
}

}  // namespace

double Evaluation::perplexity() const { return detail::exact::exp(loss); }

detail::RunningModel::RunningModel(Network& network) : view(network) {
  run = [&network](const Tensor& in, Tensor& out) { network.forward(in, Mode::evaluate, out); };
}

detail::RunningModel::RunningModel(const FrozenModel& model) : view(model) {
  const auto workspace = std::make_shared<Workspace>();
  run = [&model, workspace](const Tensor& in, Tensor& out) { model.run(in, out, *workspace); };
}

detail::RunningModel detail::replaying(ModelView model, std::span<const float> outputs) {
  const Shape shape = model.wiring.last().shape;
  return {model, [outputs, shape](const Tensor& in, Tensor& out) mutable {
            out.resize(batch_of(in.dims().n, shape));
            std::copy_n(outputs.begin(), out.size(), out.begin());
            outputs = outputs.subspan(out.size());
          }};
}

Evaluation detail::evaluate_watching(const RunningModel& model, const Dataset& given,
                                     int batch_size, const WatchBatch& watch) {
  const auto& [wiring, info] = model.view;
  const std::optional<Dataset> renamed = with_labels_as_names(given, info.classes);
  const Dataset& data = renamed ? *renamed : given;
  const Task task = info.task;
  if (task == Task::generate) check_text_model(model.view);
  check_split(data, wiring[0].shape, answer_shape(model.view), task);
  const bool is_one_probability = gives_one_probability(model.view);
  Evaluation result{.samples = data.size()};
  Tensor output;
  int correct = 0;
  double squares = 0;
  Progress progress("Scoring", data.size());
  TokenSums text;
  Overlaps overlaps(task == Task::segment ? answer_shape(model.view).channels : 0);
  if (task == Task::segment) batch_size = std::min(batch_size, 8);  // its layers need much memory
  const auto labels = data.labels();
  const bool scores_anomalies = task == Task::reconstruct && !labels.empty() &&
                                *std::max_element(labels.begin(), labels.end()) == 1;
  std::vector<float> scores;
  for (const Batch& batch : data.batches(batch_size, info)) {
    model.run(batch.images, output);
    progress.advance(output.dims().n);
    if (!all_finite(output)) {
      throw Divergence(
          fmt::format("layer \"{}\": NaN or infinity in the output", wiring.last().name));
    }
    if (watch) watch(batch, output);
    if (scores_anomalies) {
      for (const float score : anomaly_scores(info, batch.images, output)) scores.push_back(score);
    }
    if (task == Task::classify) {
      for (int n = 0; n < output.dims().n; ++n) {
        result.predictions.push_back(is_one_probability ? output[n] > 0.5F
                                                        : argmax(output.sample(n)));
        correct += result.predictions.back() == batch.labels[n];
      }
    } else if (task == Task::segment) {
      overlaps.add(masks_of(output, output_of(model.view)), batch.targets);
    } else if (task == Task::generate) {
      add_token_losses(output, batch.targets, text);
    } else {
      const Tensor& targets = targets_of(batch, task);
      for (int64_t i = 0; i < output.size(); ++i) {
        const double error = static_cast<double>(output[i]) - targets[i];
        squares += error * error;
      }
    }
  }
  result.accuracy = 1.0 * correct / data.size();
  result.mse = squares / data.size() / wiring.last().shape.size();
  if (scores_anomalies) result.auc = area_under_curve(scores, labels);
  if (task == Task::regress) result.baseline_mse = error_of_repeating(info.recipe, data);
  if (task == Task::segment) overlaps.write_scores(result);
  if (text.tokens > 0) {
    result.tokens = text.tokens;
    result.loss = text.loss / static_cast<double>(text.tokens);
    result.accuracy = static_cast<double>(text.right) / static_cast<double>(text.tokens);
  }
  return result;
}

std::optional<Dataset> detail::with_labels_as_names(const Dataset& data,
                                                    const std::vector<std::string>& classes) {
  std::vector<int> labels(data.labels().begin(), data.labels().end());
  const auto is_place = [&](int label) { return label < std::ssize(classes); };
  if (std::all_of(labels.begin(), labels.end(), is_place)) return std::nullopt;
  for (int& label : labels) {
    const auto named = std::find(classes.begin(), classes.end(), std::to_string(label));
    if (named == classes.end()) return std::nullopt;
    label = static_cast<int>(named - classes.begin());
  }
  Dataset renamed = data;
  renamed.set_labels(std::move(labels));
  return renamed;
}

Evaluation evaluate(Network& network, const Dataset& data, int batch_size) {
  return detail::evaluate_watching(network, data, batch_size);
}

Evaluation evaluate(const FrozenModel& model, const Dataset& data, int batch_size) {
  return detail::evaluate_watching(model, data, batch_size);
}

}  // namespace tiny
