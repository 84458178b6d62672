#include "calibrate.h"

#include "../../kernels/base/fail.h"
#include "../../kernels/ops/quantize.h"
#include "../../layers/core/range_observer.h"
#include "../graph/graph.h"
#include "check.h"
#include "histogram.h"
#include "in_parallel.h"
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

}  // namespace

void calibrate(Network& network, const Dataset& data, const CalibrationOptions& options) {
  detail::check_inputs(data, network.input_shape());
  if (options.samples < 1 || !(options.percentile > 50 && options.percentile <= 100)) {
    detail::fail(
        "calibration needs at least 1 sample and a percentile over 50 and up to 100, got "
        "{} and {}",
        options.samples, options.percentile);
  }
  const Dataset chosen =
      detail::draw_samples(data, options.samples, options.method == CalibrationMethod::min_max);
  Network reference = in_float(network);
  const std::vector<std::string> owners = network.range_owners();
  const bool has_histograms = options.method != CalibrationMethod::min_max;
  detail::Progress progress("Calibrating", (has_histograms ? 2.0 : 1.0) * chosen.size());
  // The order of a layer's values does not matter here, so they are read where the layer left them.
  const detail::Graph& graph = detail::graph_of(reference);
  const auto for_all_values = [&](auto visit) {
    for (const Batch& batch :
         chosen.batches(detail::samples_at_once(network.layers()), network.info())) {
      reference.forward(batch.images);
      detail::in_parallel(static_cast<int>(owners.size()), [&](int i) {
        const detail::Activations& values = graph.output(graph.wiring.find(owners[i]));
        detail::Buffer<float> spare;
        visit(i, std::span<const float>(values.as_reals(spare), values.size()));
      });
      progress.advance(batch.images.dims().n);
    }
  };

  std::vector<Range> ranges(owners.size());
  for_all_values([&](int i, std::span<const float> values) {
    ranges[i] = detail::covering(ranges[i], range_of(values));
  });

  // A histogram needs the whole range before it can count. So the other methods need a second pass.
  if (has_histograms) {
    std::vector<detail::Histogram> histograms(ranges.begin(), ranges.end());
    for_all_values([&](int i, std::span<const float> values) { histograms[i].add(values); });
    detail::in_parallel(static_cast<int>(owners.size()), [&](int i) {
      ranges[i] = options.method == CalibrationMethod::percentile
                      ? histograms[i].percentile_range(options.percentile)
                      : histograms[i].least_squares_range(network.precision().activation_bits);
    });
  }
  for (size_t i = 0; i < owners.size(); ++i) network.set_range(owners[i], ranges[i]);
}

}  // namespace tiny
