#include "ranges.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "../../kernels/ops/quantize.h"
#include "../graph/graph.h"
#include "progress.h"
#include "splits.h"

namespace tiny::detail {
namespace {

// Marks the samples in which some value has its minimum or maximum. For large samples, it looks
// only at the minimum and maximum of each channel.
void mark_extremes(const Tensor& values, std::vector<bool>& is_extreme) {
  if (values.empty()) return;
  const Shape shape = values.dims().sample();
  const int parts = shape.size() <= 256 ? shape.size() : shape.channels, run = shape.size() / parts;
  std::vector<int> least(parts), greatest(parts);  // the first samples with those values
  std::vector<Range> ranges(parts, {INFINITY, -INFINITY});
  const float* value = values.data();
  for (int n = 0; n < values.dims().n; ++n) {
    for (int part = 0; part < parts; ++part) {
      Range& range = ranges[part];
      for (const float* end = value + run; value != end; ++value) {
        if (*value < range.min) std::tie(range.min, least[part]) = std::pair(*value, n);
        if (*value > range.max) std::tie(range.max, greatest[part]) = std::pair(*value, n);
      }
    }
  }
  for (int part = 0; part < parts; ++part)
    is_extreme[least[part]] = is_extreme[greatest[part]] = true;
}

}  // namespace

Dataset draw_samples(const Dataset& data, int count, bool extremes) {
  std::vector<int> samples = in_order(data.size());
  Random().shuffle(samples);  // data sets often come sorted by class
  if (extremes && count < data.size()) {
    std::vector<bool> is_extreme(data.size());
    mark_extremes(data.inputs(), is_extreme);
    mark_extremes(data.targets(), is_extreme);
    std::stable_partition(samples.begin(), samples.end(), [&](int n) { return is_extreme[n]; });
  }
  return data.subset(std::span(samples).first(std::min(count, data.size())));
}

void cover_samples(Network& network, const Dataset& samples) {
  Network copy = as_in_evaluation(network);
  Graph& graph = graph_of(copy);
  graph.precision.ranges = RangeRule::dynamic;
  std::vector<std::optional<Range>> ranges(graph.wiring.size());
  Tensor output;
  for (const Batch& batch : samples.batches(samples_at_once(copy.layers()), copy.info())) {
    // With its range cleared, a layer takes the range of this batch.
    for (int i = 0; i < graph.wiring.size(); ++i) graph.observer(i).average.reset();
    copy.forward(batch.images, Mode::train, output);
    for (int i = 0; i < graph.wiring.size(); ++i) {
      const std::optional<Range> seen = graph.observer(i).average;
      if (seen) ranges[i] = covering(ranges[i].value_or(*seen), *seen);
    }
  }
  // Regression gets some extra range. Its output must keep rising a little beyond the extremes of
  // the data, whereas clipping there would not change a class.
  const float room = network.info().task == Task::regress ? 1.125F : 1;
  for (int i = 0; i < graph.wiring.size(); ++i) {
    if (const auto range = ranges[i]) {
      graph_of(network).observer(i).average = {range->min * room, range->max * room};
    }
  }
  fit_logit_range(network, samples);
}

void fit_logit_range(Network& network, const Dataset& samples) {
  const std::string last = network.layers().back().name;
  const Range whole = network.range(last).value_or(Range{});
  // The candidates are the whole range, half of it, a quarter and so on, until the step between two
  // codes is about 1/8 of a logit.
  std::vector<Range> ranges;
  for (Range range = whole; range.max - range.min > 32 && ranges.size() < 12;
       range = {range.min / 2, range.max / 2}) {
    ranges.push_back(range);
  }
  if (network.info().task != Task::classify || ranges.size() < 2) return;

  std::vector<int> changed(ranges.size());  // how many answers each range changes
  Progress progress("Choosing the output's range", samples.size());
  for (const Batch& batch : samples.batches(samples_at_once(network.layers()), network.info())) {
    const Tensor logits = network.forward(batch.images);
    progress.advance(logits.dims().n);
    for (size_t i = 0; i < ranges.size(); ++i) {
      const Tensor rounded = dequantize(quantize_on(logits, {Quantization::of(ranges[i])}));
      for (int n = 0; n < logits.dims().n; ++n)
        changed[i] += argmax(rounded.sample(n)) != argmax(logits.sample(n));
    }
  }
  network.set_range(last,
                    ranges[std::min_element(changed.begin(), changed.end()) - changed.begin()]);
}

Network as_in_evaluation(const Network& network) {
  Network copy = network;
  Graph& graph = graph_of(copy);
  for (Node& node : graph.nodes) node.trainable = true;
  graph.imitates_evaluation = true;
  graph.plan();
  return copy;
}

int samples_at_once(std::span<const LayerSummary> layers) {
  int64_t values = 1, weights = 0;
  for (const LayerSummary& layer : layers) {
    values += layer.output.size();
    weights += layer.parameters;
  }
  // A network prepares its weights again for each batch, so many weights need a larger batch.
  const int64_t room = std::max<int64_t>(1 << 23, 2 * weights);
  return static_cast<int>(std::clamp<int64_t>(room / values, 1, 64));
}

}  // namespace tiny::detail
