#include "calibrate.h"

#include <algorithm>

#include "../../kernels/base/fail.h"
#include "../../kernels/ops/quantize.h"
#include "../../layers/core/range_observer.h"
#include "../graph/graph.h"
#include "../model/inputs.h"
#include "check.h"
#include "histogram.h"
#include "in_parallel.h"
#include "judge.h"
#include "progress.h"
#include "ranges.h"

namespace tiny {
namespace {

// A copy in which all layers use float, so that the old ranges do not affect the new ones.
Network in_float(const Network& network) {
  Network copy = network;
  copy.set_arithmetic(Arithmetic::float32);
  for (const LayerSummary& layer : copy.layers()) copy.set_arithmetic(layer.name, std::nullopt);
  return copy;
}

// The range that holds all values of 99% of the pictures, given the range of each picture.
Range range_of_ordinary(std::vector<Range> pictures) {
  const auto nth = pictures.begin() + std::ssize(pictures) / 100;
  std::nth_element(pictures.begin(), nth, pictures.end(),
                   [](Range a, Range b) { return a.min < b.min; });
  const float low = nth->min;
  std::nth_element(pictures.begin(), nth, pictures.end(),
                   [](Range a, Range b) { return a.max > b.max; });
  return {low, nth->max};
}

// The first layer whose values are the answer: the logits, if a softmax follows them.
int first_answering_layer(const detail::Graph& graph) {
  int layer = graph.wiring.size() - 1;
  while (layer > 0 && graph.wiring[layer].kind->only_presents()) {
    layer = graph.wiring[layer].inputs[0];
  }
  return graph.range_owner(layer);
}

}  // namespace

// A few values of a transformer are far larger than the rest, and would make its grids coarse.
CalibrationMethod detail::usual_calibration(Task task) {
  return task == Task::generate ? CalibrationMethod::percentile : CalibrationMethod::min_max;
}

void detail::measure_ranges(Network& network, const Dataset& data,
                            const CalibrationOptions& options) {
  check_inputs(data, network.input_shape());
  if (options.samples < 1 || !(options.percentile > 50 && options.percentile <= 100)) {
    fail(
        "calibration needs at least 1 sample and a percentile over 50 and up to 100, got "
        "{} and {}",
        options.samples, options.percentile);
  }
  const Dataset chosen =
      draw_samples(data, options.samples, options.method != CalibrationMethod::percentile);
  Network reference = in_float(network);
  const std::vector<std::string> owners = network.range_owners();
  const bool has_histograms = options.method != CalibrationMethod::min_max;
  Progress progress("Calibrating", (has_histograms ? 2.0 : 1.0) * chosen.size());
  // The order of a layer's values does not matter here, so they are read where the layer left them.
  const Graph& graph = graph_of(reference);
  const auto for_all_values = [&](auto visit) {
    for (const Batch& batch : chosen.batches(samples_at_once(network.layers()), network.info())) {
      reference.forward(batch.images);
      in_parallel(static_cast<int>(owners.size()), [&](int i) {
        const Activations& values = graph.output(graph.wiring.find(owners[i]));
        Buffer<float> spare;
        visit(i, std::span<const float>(values.as_reals(spare), values.size()));
      });
      progress.advance(batch.images.dims().n);
    }
  };

  std::vector<Range> ranges(owners.size());
  std::vector<Range> pictures;  // the range of each sample, if the samples are pictures
  const size_t picture = is_picture(chosen.shape()) ? chosen.shape().size() : 0;
  for_all_values([&](int i, std::span<const float> values) {
    ranges[i] = covering(ranges[i], range_of(values));
    if (i > 0 || !has_histograms || picture == 0) return;
    for (size_t at = 0; at < values.size(); at += picture) {
      pictures.push_back(range_of(values.subspan(at, picture)));
    }
  });

  // A histogram needs the whole range before it can count. So the other methods need a second pass.
  if (has_histograms) {
    std::vector<Histogram> histograms(ranges.begin(), ranges.end());
    for_all_values([&](int i, std::span<const float> values) { histograms[i].add(values); });
    // The largest logits decide the class, so the least squared error is the wrong aim for them.
    // They also keep 8 bits when the other activations have fewer.
    const int answer = first_answering_layer(graph);
    in_parallel(static_cast<int>(owners.size()), [&](int i) {
      if (options.method == CalibrationMethod::percentile) {
        ranges[i] = histograms[i].percentile_range(options.percentile);
      } else if (i == 0 || graph.wiring.find(owners[i]) < answer) {
        ranges[i] = histograms[i].least_squares_range(network.precision().activation_bits);
      }
    });
    // White is an ordinary pixel, and no outlier. So only unusual pictures may be clipped.
    if (!pictures.empty()) ranges[0] = covering(ranges[0], range_of_ordinary(pictures));
  }
  for (size_t i = 0; i < owners.size(); ++i) network.set_range(owners[i], ranges[i]);
}

bool detail::take_usual_ranges_if_better(Network& network, const Dataset& data, int samples,
                                         FunctionRef<void(Network&)> adjust) {
  Network usual = network;
  measure_ranges(usual, data,
                 {.method = usual_calibration(network.info().task), .samples = samples});
  adjust(usual);
  std::optional<std::pair<FrozenModel, FrozenModel>> frozen;
  try {
    frozen.emplace(freeze(network), freeze(usual));
  } catch (const Error&) {  // a network with a layer of the user's own may have no frozen form
    return false;
  }
  Network original = in_float(network);
  const auto [own, other] =
      errors_of_both(frozen->first, frozen->second, original, draw_samples(data, samples, true));
  if (own <= other) return false;
  for (const std::string& layer : usual.range_owners()) {
    network.set_range(layer, usual.range(layer).value_or(Range{}));
  }
  return true;
}

void calibrate(Network& network, const Dataset& data, const CalibrationOptions& options) {
  using namespace detail;
  measure_ranges(network, data, options);
  if (options.method != CalibrationMethod::least_squares) return;
  take_usual_ranges_if_better(network, data, options.samples, [](Network&) {});
}

}  // namespace tiny
