#include "anomaly.h"

#include <algorithm>
#include <cfloat>

#include "../../kernels/base/fail.h"
#include "../model/scaling.h"
#include "evaluate.h"
#include "ranges.h"

namespace tiny {

std::vector<float> anomaly_scores(const ModelInfo& info, const Tensor& input,
                                  const Tensor& output) {
  if (input.dims().n != output.dims().n || input.size() != output.size()) {
    detail::fail("an anomaly score needs an output of the input's size, got {} for an input of {}",
                 to_string(output.dims()), to_string(input.dims()));
  }
  detail::check_scaling(info.recipe.output, output.dims().sample(), "output");
  Tensor wanted = input, given = output;
  detail::to_layer_units(info.recipe.output, wanted);
  detail::to_layer_units(info.recipe.output, given);
  const int size = output.dims().sample().size();
  std::vector<float> scores;
  for (int64_t at = 0; at < given.size(); at += size) {
    double squares = 0;
    for (int64_t i = at; i < at + size; ++i) {
      const double error = double{given[i]} - wanted[i];
      squares += error * error;
    }
    scores.push_back(static_cast<float>(std::min<double>(squares / size, FLT_MAX)));
  }
  return scores;
}

namespace detail {
namespace {

// The threshold is 1.25 times the score that 99% of the samples stay under. The margin is needed
// because a model reconstructs new samples a little worse than its training samples.
template <class Model>
float threshold_of(Model& model, const Dataset& normal) {
  std::vector<float> scores;
  evaluate_watching(model, draw_samples(normal, 1024, false), samples_at_once(model.layers()),
                    [&](const Batch& batch, const Tensor& output) {
                      const auto more = anomaly_scores(model.info(), batch.images, output);
                      scores.insert(scores.end(), more.begin(), more.end());
                    });
  std::sort(scores.begin(), scores.end());
  return std::min(1.25F * scores[scores.size() * 99 / 100], FLT_MAX);
}

}  // namespace

float anomaly_threshold(Network& network, const Dataset& normal) {
  return threshold_of(network, normal);
}

float anomaly_threshold(const FrozenModel& model, const Dataset& normal) {
  return threshold_of(model, normal);
}

void learn_anomaly_threshold(Network& network, const Dataset& train) {
  if (network.info().task != Task::reconstruct) return;
  Network copy = network;
  float threshold = threshold_of(copy, train);
  // The model may be frozen later, and rounding must not turn normal samples into anomalies then.
  if (copy.precision().arithmetic == Arithmetic::float32) {
    copy.set_arithmetic(Arithmetic::int8);
    threshold = std::max(threshold, threshold_of(copy, train));
  }
  network.info().recipe.anomaly_threshold = threshold;
}

}  // namespace detail
}  // namespace tiny
