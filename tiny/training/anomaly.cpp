#include "anomaly.h"

#include <algorithm>
#include <cfloat>
#include <vector>

#include "../../kernels/base/fail.h"
#include "../model/scaling.h"
#include "ranges.h"
#include "scoring.h"
#include "splits.h"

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

std::optional<double> detail::area_under_curve(std::span<const float> scores,
                                               std::span<const int> labels) {
  std::vector<float> normal, anomalies;
  for (size_t i = 0; i < labels.size(); ++i) {
    if (labels[i] > 1) return std::nullopt;
    (labels[i] == 0 ? normal : anomalies).push_back(scores[i]);
  }
  if (normal.empty() || anomalies.empty()) return std::nullopt;
  std::sort(normal.begin(), normal.end());
  double wins = 0;  // equal scores count as half a win
  for (const float score : anomalies) {
    const auto [first, end] = std::equal_range(normal.begin(), normal.end(), score);
    wins += static_cast<double>(first - normal.begin()) + 0.5 * static_cast<double>(end - first);
  }
  return wins / static_cast<double>(normal.size()) / static_cast<double>(anomalies.size());
}

// The threshold is 1.25 times the score that 99% of the samples stay under. The margin is needed
// because a few hundred samples do not show the highest normal scores.
float detail::anomaly_threshold(const RunningModel& model, const Dataset& normal) {
  std::vector<float> scores;
  evaluate_watching(model, draw_samples(normal, 1024, false),
                    samples_at_once(model.view.wiring.summarize()),
                    [&](const Batch& batch, const Tensor& output) {
                      const auto more = anomaly_scores(model.view.info, batch.images, output);
                      scores.insert(scores.end(), more.begin(), more.end());
                    });
  std::sort(scores.begin(), scores.end());
  return std::min(1.25F * scores[scores.size() * 99 / 100], FLT_MAX);
}

float detail::threshold_for(const RunningModel& model, const Data& data) {
  // A test split of the user's own may hold anomalies that have no labels, so it is not used.
  Dataset unseen = data.validation.empty() && !data.places.empty() ? data.test : data.validation;
  if (data.recipe.learns_only_normal) unseen = unseen.subset(normal_and_anomalies(unseen).kept);
  // If only a few samples are held out, they may all be easier than the training samples.
  const float least = anomaly_threshold(model, data.train);
  return unseen.empty() ? least : std::max(least, anomaly_threshold(model, unseen));
}

}  // namespace tiny
