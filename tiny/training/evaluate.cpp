#include "evaluate.h"

#include <algorithm>
#include <optional>

#include "../../kernels/base/fail.h"
#include "../model/scaling.h"
#include "check.h"
#include "objective.h"

namespace tiny {
namespace {

// run(input, output) is the one thing that differs between the two kinds of model.
template <class Model>
Evaluation score(const Model& model, const Dataset& given, int batch_size,
                 const detail::WatchBatch& watch, const detail::RunBatch& run) {
  const std::optional<Dataset> renamed = detail::with_labels_as_names(given, model.info().classes);
  const Dataset& data = renamed ? *renamed : given;
  const Task task = model.info().task;
  detail::check_split(data, model.input_shape(), detail::answer_shape(model), task);
  const bool is_one_probability = detail::gives_one_probability(model);
  Evaluation result{.samples = data.size()};
  Tensor output;
  int correct = 0;
  double squares = 0;
  for (const Batch& batch : data.batches(batch_size, model.info())) {
    run(batch.images, output);
    if (!detail::all_finite(output)) {
      throw Divergence(
          fmt::format("layer \"{}\": NaN or infinity in the output", model.layers().back().name));
    }
    if (watch) watch(batch, output);
    if (task == Task::classify) {
      for (int n = 0; n < output.dims().n; ++n) {
        result.predictions.push_back(is_one_probability ? output[n] > 0.5F
                                                        : argmax(output.sample(n)));
        correct += result.predictions.back() == batch.labels[n];
      }
    } else {
      const Tensor& targets = detail::targets_of(batch, task);
      for (int64_t i = 0; i < output.size(); ++i) {
        const double error = static_cast<double>(output[i]) - targets[i];
        squares += error * error;
      }
    }
  }
  result.accuracy = 1.0 * correct / data.size();
  result.mse = squares / data.size() / model.output_shape().size();
  return result;
}

}  // namespace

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

Evaluation detail::evaluate_watching(Network& network, const Dataset& data, int batch_size,
                                     const WatchBatch& watch) {
  return score(network, data, batch_size, watch, [&](const Tensor& input, Tensor& output) {
    network.forward(input, Mode::evaluate, output);
  });
}

Evaluation detail::evaluate_watching(const FrozenModel& model, const Dataset& data, int batch_size,
                                     const WatchBatch& watch) {
  Workspace workspace;
  return score(model, data, batch_size, watch,
               [&](const Tensor& input, Tensor& output) { model.run(input, output, workspace); });
}

Evaluation detail::evaluate_running(const FrozenModel& model, const Dataset& data, int batch_size,
                                    const RunBatch& run) {
  return score(model, data, batch_size, {}, run);
}

Evaluation detail::evaluate_running(const Network& network, const Dataset& data, int batch_size,
                                    const WatchBatch& watch, const RunBatch& run) {
  return score(network, data, batch_size, watch, run);
}

Evaluation evaluate(Network& network, const Dataset& data, int batch_size) {
  return detail::evaluate_watching(network, data, batch_size, {});
}

Evaluation evaluate(const FrozenModel& model, const Dataset& data, int batch_size) {
  return detail::evaluate_watching(model, data, batch_size, {});
}

}  // namespace tiny
