#include "anomaly.h"

#include <algorithm>
#include <cfloat>

#include "../../kernels/base/fail.h"
#include "../model/scaling.h"
#include "ranges.h"
#include "scoring.h"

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

// The threshold is 1.25 times the score that 99% of the samples stay under. The margin is needed
// because a model reconstructs new samples a little worse than its training samples.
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

}  // namespace tiny
