#include "compare.h"

#include <fmt/format.h>

#include <bitset>
#include <cmath>

#include "../../kernels/ops/quantize.h"
#include "../../layers/linear.h"
#include "../graph/graph.h"
#include "../training/check.h"
#include "../training/ranges.h"
#include "advice.h"
#include "sums.h"
#include "variants.h"

namespace tiny::detail {
namespace {

double square(double value) { return value * value; }

double decibels(double signal, double noise) {
  return noise == 0 ? INFINITY : 10 * std::log10(signal / noise);
}

// One batch of one layer's output.
struct Outputs {
  Tensor in_float, local, simulated, int8;
  std::optional<Quantization> grid;
};

// Sums over all batches. Noises are sums of squared errors.
class Tally {
 public:
  explicit Tally(Shape shape) : shape_(shape), channels_(shape.channels) {}

  void add(const Outputs& batch) {
    grid_ = batch.grid;
    for (int64_t i = 0; i < batch.int8.size(); ++i, ++count_) {
      const float exact = batch.in_float[i], local = batch.local[i], int8 = batch.int8[i];
      signal_ += square(exact);
      local_signal_ += square(local);
      noise_ += square(int8 - exact);
      own_noise_ += square(int8 - local);
      inherited_noise_ += square(local - exact);
      simulated_noise_ += square(batch.simulated[i] - exact);
      if (grid_) add_code(local, grid_->code(batch.simulated[i]), grid_->code(int8));
    }
  }

  LayerComparison result(const Layer* layer, const Precision& precision) const {
    LayerComparison result;
    result.int8_snr = decibels(signal_, noise_);
    result.own_snr = decibels(local_signal_, own_noise_);
    result.inherited_snr = decibels(signal_, inherited_noise_);
    result.simulated_snr = decibels(signal_, simulated_noise_);
    result.clipped = share(clipped_);
    result.differing = share(differing_);
    result.first_difference = first_difference_;
    result.codes_used = static_cast<int>(used_.count());
    result.codes = grid_ ? grid_->max_code - grid_->min_code + 1 : 0;
    for (int c = 0; c < shape_.channels; ++c) {
      const bool is_active = share(channels_[c].active) * shape_.channels > 0.1;
      if (is_active && !channels_[c].has_code) result.dead_channels.push_back(c);
    }
    diagnose(dynamic_cast<const LinearLayer*>(layer), precision, result);
    return result;
  }

 private:
  void add_code(float local, int simulated, int int8) {
    const Range range = grid_->range();
    const float excess = std::abs(local - std::clamp(local, range.min, range.max));
    clipped_ += excess > grid_->scale / 2;
    clipping_noise_ += square(excess);
    output_noise_ += square(grid_->real(grid_->code(local)) - local);
    nonzero_ += local != 0;
    large_ += std::abs(local) > (range.max - range.min) / 16;
    used_.set(int8);

    Channel& channel = channels_[count_ / shape_.pixels() % shape_.channels];
    channel.active += local != 0;
    channel.has_code |= int8 != grid_->zero_point;
    if (simulated == int8) return;
    if (differing_++ == 0) first_difference_ = {place_of(count_, shape_), simulated, int8};
  }

  // The layer's own noise has two sources. Putting the local values on the output's grid shows how
  // much comes from there, and the rest is the weights'.
  void diagnose(const LinearLayer* product, const Precision& precision,
                LayerComparison& result) const {
    const auto blame = [&](Cause cause, Message words) {
      result.cause = cause;
      result.diagnosis = std::move(words);
    };
    const bool is_bad = result.own_snr < bad_snr;
    const bool in_weights = product && output_noise_ < own_noise_ / 2;
    const int bits = in_weights ? product->weight_rule(precision).bits : precision.activation_bits;
    if (is_bad && clipping_noise_ > own_noise_ / 2) {
      blame(Cause::clipping,
            {fmt::format("clipping: {:.3g}% of its values lie outside its range, {}",
                         100 * result.clipped, range_text()),
             "; take new ranges from data like this, with ", Option{"calibrate"}});
    } else if (is_bad && !in_weights && large_ * 100 < nonzero_) {
      blame(Cause::outlier, {"an outlier: 99% of its values fit in a sixteenth of its range, ",
                             range_text(), "; calibrate with ", Option{"method", {"percentile"}}});
    } else if (is_bad && in_weights && weight_spread(*product) > 50) {
      blame(Cause::outlier,
            fmt::format("an outlier: its largest weight is {:.0f} times the median one, which "
                        "leaves the others few codes; train with weight decay",
                        weight_spread(*product)));
    } else if (is_bad && bits < 8) {
      blame(Cause::too_few_bits,
            fmt::format("too few bits: its {} have {}; use more, or train at that width",
                        in_weights ? "weights" : "outputs", bits));
    } else if (!result.dead_channels.empty()) {
      blame(Cause::dead_channel,
            fmt::format("a dead channel: channel {} ({} in all) is active in float, but so much "
                        "smaller than the range, {}, that it always rounds to 0; fine-tune in int8",
                        result.dead_channels[0], result.dead_channels.size(), range_text()));
    } else if (is_bad) {
      blame(Cause::rounding, fmt::format("plain rounding of its {}; fine-tune in int8",
                                         in_weights ? "weights" : "outputs"));
    }
  }

  // The largest weight over the median one, by size.
  static double weight_spread(const LinearLayer& product) {
    std::vector<float> sizes;
    for (const float weight : product.weights.value) {
      if (weight != 0) sizes.push_back(std::abs(weight));
    }
    std::sort(sizes.begin(), sizes.end());
    return sizes.empty() ? 1 : sizes.back() / sizes[sizes.size() / 2];
  }

  std::string range_text() const {
    return fmt::format("{:.3g} to {:.3g}", grid_->range().min, grid_->range().max);
  }

  double share(int64_t part) const {
    return static_cast<double>(part) / static_cast<double>(count_);
  }

  struct Channel {
    int64_t active = 0;
    bool has_code = false;
  };

  Shape shape_;
  std::optional<Quantization> grid_;
  std::vector<Channel> channels_;
  int64_t count_ = 0, clipped_ = 0, nonzero_ = 0, large_ = 0, differing_ = 0;
  double signal_ = 0, local_signal_ = 0;
  double noise_ = 0, own_noise_ = 0, inherited_noise_ = 0, simulated_noise_ = 0;
  double clipping_noise_ = 0, output_noise_ = 0;
  std::bitset<256> used_;
  std::optional<LayerComparison::Difference> first_difference_;
};

Outputs outputs_of(const Graph& in_float, const Graph& simulated, const Graph& int8, int index) {
  const Activations& output = int8.output(index);
  const Tensor exact = in_float.output(index).to_tensor();
  if (index == 0) {
    const Tensor rounded = dequantize(codes_of(output));
    return {exact, exact, rounded, rounded, output.grid};
  }
  return {exact, local_output(in_float, int8, index), simulated.output(index).to_tensor(),
          output.to_tensor(), output.is_codes() ? output.grid : std::nullopt};
}

}  // namespace

std::vector<LayerComparison> compare_layers(const Network& network, const Dataset& data) {
  check_inputs(data, network.input_shape());
  Network in_float = variant_of(network.describe(), Arithmetic::float32);
  Network simulated = variant_of(network.describe(), Arithmetic::simulated);
  Network int8 = variant_of(network.describe(), Arithmetic::int8);
  const Graph& graph = graph_of(int8);
  std::vector<Tally> tallies;
  tallies.reserve(graph.wiring.size());
  for (int i = 0; i < graph.wiring.size(); ++i) tallies.emplace_back(graph.wiring[i].shape);

  for (const Batch& batch :
       data.batches(std::min(32, samples_at_once(network.layers())), network.info())) {
    for (Network* each : {&in_float, &simulated, &int8}) each->forward(batch.images);
    for (int i = 0; i < graph.wiring.size(); ++i) {
      if (graph.is_fused(i)) continue;
      tallies[i].add(outputs_of(graph_of(in_float), graph_of(simulated), graph, i));
    }
  }

  std::vector<LayerComparison> layers;
  for (int i = 0; i < graph.wiring.size(); ++i) {
    const Link& link = graph.wiring[i];
    if (graph.is_fused(i)) {
      layers.back().fused = link.name;
    } else {
      layers.push_back(tallies[i].result(link.layer.get(), graph.precision));
      layers.back().name = link.name;
    }
  }
  // A column of small values can be lost without a trace in the ratio of the whole input.
  const InputLimits limits(int8);
  const std::vector<Message> strays = find_stray_samples(limits, data);
  if (const auto coarse = find_coarse_input(limits, data)) {
    layers[0].cause = Cause::mixed_units;
    layers[0].diagnosis = "mixed units: " + *coarse + coarse_input_remedy;
  } else if (const auto outliers = find_input_outliers(limits, data)) {
    layers[0].cause = Cause::outlier;
    layers[0].diagnosis = "an outlier: " + *outliers;
  } else if (layers[0].cause == Cause::clipping && !strays.empty()) {
    layers[0].diagnosis += "; " + strays[0];
  }
  return layers;
}

ScoreList score_each(const Network& network, const Dataset& data) {
  const int batch = samples_at_once(network.layers());
  ScoreList scores;
  for (const auto arithmetic : {Arithmetic::float32, Arithmetic::simulated, Arithmetic::int8}) {
    Network variant = variant_of(network.describe(), arithmetic);
    scores.emplace_back(to_string(arithmetic), score_in_detail(variant, data, batch));
  }
  scores.emplace_back("frozen", score_in_detail(freeze(network), data, batch));
  return scores;
}

std::vector<std::string> fallen_in(const ScoreList& scores) {
  std::vector<std::string> names;
  for (const auto& [name, score] : scores) {
    if (has_fallen(scores[0].second, score)) names.push_back(name);
  }
  return names;
}

}  // namespace tiny::detail
