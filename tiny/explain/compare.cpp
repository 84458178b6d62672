#include "compare.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <tuple>

#include "../../kernels/runtime/vectorized.h"
#include "../../layers/linear.h"
#include "../graph/graph.h"
#include "../training/check.h"
#include "../training/progress.h"
#include "../training/ranges.h"
#include "added_loss.h"
#include "advice.h"
#include "sums.h"
#include "variants.h"

namespace tiny::detail {
namespace {

double square(double value) { return value * value; }

double decibels(double signal, double noise) {
  return noise == 0 ? INFINITY : 10 * std::log10(signal / noise);
}

// One batch of one layer's output, in N, C, H, W order. All layers use this memory in turn.
struct Outputs {
  Tensor in_float, local, simulated, int8;
  std::optional<Quantization> grid;
  // If there is a grid: the codes of three of the tensors, and the values of the local codes.
  Buffer<uint8_t> local_codes, simulated_codes, int8_codes;
  Buffer<float> rounded_local;
  Buffer<float> spare;

  void take(const Graph& float_graph, const Graph& simulated_graph, const Graph& int8_graph,
            int index) {
    const Activations& output = int8_graph.output(index);
    const int64_t size = output.size();
    float_graph.output(index).to_tensor(in_float, spare);
    if (index == 0 && int8_graph.wiring.tokens() > 0) {  // token numbers are never rounded
      local = simulated = int8 = in_float;
      return grid.reset();
    }
    if (index == 0) {
      local = in_float;
      Activations codes;
      output.in_form(Arithmetic::int8, codes).to_tensor(int8, spare);
      simulated = int8;
    } else {
      local = local_output(float_graph, int8_graph, index);
      simulated_graph.output(index).to_tensor(simulated, spare);
      output.to_tensor(int8, spare);
    }
    grid = index == 0 || output.is_codes() ? output.grid : std::nullopt;
    if (!grid) return;
    to_codes(local.data(), size, *grid, local_codes.resize(size));
    to_codes(simulated.data(), size, *grid, simulated_codes.resize(size));
    to_codes(int8.data(), size, *grid, int8_codes.resize(size));
    to_reals(local_codes.data(), size, *grid, rounded_local.resize(size));
  }
};

// How far a value lies outside a range.
float excess_over(Range range, float value) {
  const float below = range.min - value, above = value - range.max;
  const float larger = below > above ? below : above;
  return larger > 0 ? larger : 0;
}

// What is counted in one channel of one sample.
struct PlaneCounts {
  int clipped = 0, nonzero = 0, large = 0, off_zero_point = 0, differing = 0;
};

PlaneCounts count_in_plane(const float* local, const uint8_t* simulated, const uint8_t* int8,
                           int size, const Quantization& grid) {
  const Range range = grid.range();
  const float half_step = grid.scale / 2, sixteenth = (range.max - range.min) / 16;
  const int zero_point = grid.zero_point;
  int clipped = 0, nonzero = 0, large = 0, off_zero_point = 0, differing = 0;
  for (int i = 0; i < size; ++i) {
    clipped += excess_over(range, local[i]) > half_step;
    nonzero += local[i] != 0;
    large += std::abs(local[i]) > sixteenth;
    off_zero_point += int8[i] != zero_point;
    differing += simulated[i] != int8[i];
  }
  return {clipped, nonzero, large, off_zero_point, differing};
}

// Sums over all batches. Noises are sums of squared errors.
class Tally {
 public:
  explicit Tally(Shape shape) : shape_(shape), channels_(shape.channels) {}

  // Each sum belongs to one of the two tasks, so its value does not depend on the threads.
  void add(const Outputs& batch) {
    grid_ = batch.grid;
    Workers(grid_ ? 2 : 1).run([&](int task, int) {
      if (task == 0) return add_noises(batch);
      add_grid_noises(batch);
      count_codes(batch);
    });
    count_ += batch.int8.size();
  }

  LayerComparison result(const Link& link, const Precision& precision, Task task) const {
    LayerComparison result;
    result.int8_snr = decibels(signal_, noise_);
    result.own_snr = decibels(local_signal_, own_noise_);
    result.inherited_snr = decibels(signal_, inherited_noise_);
    result.simulated_snr = decibels(signal_, simulated_noise_);
    result.clipped = share(clipped_);
    result.differing = share(differing_);
    result.first_difference = first_difference_;
    result.codes_used = static_cast<int>(std::count(used_.begin(), used_.end(), true));
    result.codes = grid_ ? grid_->max_code - grid_->min_code + 1 : 0;
    for (int c = 0; c < shape_.channels; ++c) {
      const bool is_active = share(channels_[c].active) * shape_.channels > 0.1;
      if (is_active && !channels_[c].has_code) result.dead_channels.push_back(c);
    }
    diagnose(link, precision, task, result);
    return result;
  }

 private:
  // The sums are copied to local variables, which the compiler can keep in registers.
  void add_noises(const Outputs& batch) {
    double signal = signal_, local_signal = local_signal_, noise = noise_, own = own_noise_;
    double inherited = inherited_noise_, simulated = simulated_noise_;
    for (int64_t i = 0; i < batch.int8.size(); ++i) {
      const float exact = batch.in_float[i], local = batch.local[i], int8 = batch.int8[i];
      signal += square(exact);
      local_signal += square(local);
      noise += square(int8 - exact);
      own += square(int8 - local);
      inherited += square(local - exact);
      simulated += square(batch.simulated[i] - exact);
    }
    std::tie(signal_, local_signal_, noise_, own_noise_, inherited_noise_, simulated_noise_) =
        std::tuple(signal, local_signal, noise, own, inherited, simulated);
  }

  void add_grid_noises(const Outputs& batch) {
    const Range range = grid_->range();
    const float *local = batch.local.data(), *rounded = batch.rounded_local.data();
    const uint8_t* codes = batch.int8_codes.data();
    double clipping = clipping_noise_, output = output_noise_;
    for (int64_t i = 0, size = batch.int8.size(); i < size; ++i) {
      clipping += square(excess_over(range, local[i]));
      output += square(rounded[i] - local[i]);
      used_[codes[i]] = true;
    }
    clipping_noise_ = clipping;
    output_noise_ = output;
  }

  void count_codes(const Outputs& batch) {
    const uint8_t *simulated = batch.simulated_codes.data(), *int8 = batch.int8_codes.data();
    const int plane = shape_.pixels();
    for (int64_t at = 0; at < batch.int8.size();) {
      for (Channel& channel : channels_) {
        const PlaneCounts counts = vectorized<count_in_plane>(
            batch.local.data() + at, simulated + at, int8 + at, plane, *grid_);
        if (counts.differing > 0 && !first_difference_) {
          const int64_t i =
              std::mismatch(int8 + at, int8 + at + plane, simulated + at).first - int8;
          first_difference_ = {place_of(count_ + i, shape_), simulated[i], int8[i]};
        }
        clipped_ += counts.clipped;
        nonzero_ += counts.nonzero;
        large_ += counts.large;
        differing_ += counts.differing;
        channel.active += counts.nonzero;
        channel.has_code |= counts.off_zero_point > 0;
        at += plane;
      }
    }
  }

  // The layer's own noise has two sources. Putting the local values on the output's grid shows how
  // much comes from there. The rest is the weights', or comes from inside an attention layer.
  void diagnose(const Link& link, const Precision& precision, Task task,
                LayerComparison& result) const {
    const auto* product = dynamic_cast<const LinearLayer*>(link.layer.get());
    const auto blame = [&](Cause cause, Message words) {
      result.cause = cause;
      result.diagnosis = std::move(words);
    };
    const bool is_bad = result.own_snr < bad_snr;
    const bool is_inside = output_noise_ < own_noise_ / 2;
    const bool in_weights = is_inside && (product || link.kind->reads_tokens);
    OptionReader options(link.options);
    const WeightRule rule = OwnWidth(options).rule(precision);
    const int bits = in_weights ? rule.bits : precision.activation_bits;
    // A text model's ranges are percentiles by default, so they clip a little on purpose.
    const bool is_text = task == Task::generate;
    if (is_bad && clipping_noise_ > own_noise_ / 2) {
      blame(Cause::clipping,
            {fmt::format("clipping: {:.3g}% of its values lie outside its range, {}",
                         100 * result.clipped, range_text()),
             is_text && result.clipped < 1e-3
                 ? Message{"; to clip less, calibrate with a higher ", Option{"percentile"}}
                 : Message{"; take new ranges from data like this, with ", Option{"calibrate"}}});
    } else if (is_bad && is_inside && link.kind_name == "attention") {
      blame(Cause::rounding,
            "rounding inside the attention, of its weights and of any rotated queries and keys; "
            "fine-tune in int8");
    } else if (is_bad && !in_weights && large_ * 100 < nonzero_) {
      blame(Cause::outlier, {"an outlier: 99% of its values fit in a sixteenth of its range, ",
                             range_text(), "; calibrate with ", Option{"method", {"percentile"}}});
    } else if (is_bad && in_weights && product && weight_spread(*product) > 50) {
      blame(Cause::outlier,
            fmt::format("an outlier: its largest weight is {:.0f} times the median one, which "
                        "leaves the others few codes; train with weight decay",
                        weight_spread(*product)));
    } else if (is_bad && bits < 8 && in_weights && is_text && rule.group_size == 0) {
      blame(Cause::too_few_bits,
            {fmt::format("too few bits: its weights have {}; use more, or ", bits),
             Option{"group_size", {"16"}}});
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
  std::array<bool, 256> used_{};
  std::optional<LayerComparison::Difference> first_difference_;
};

// A network in one arithmetic, and its outputs for all samples so far.
struct ComparedRun {
  Network network;
  std::vector<float> outputs = {};
};

std::array<ComparedRun, 3> runs_to_compare(const Network& network) {
  const ModelDescription description = network.describe();
  return {{{variant_of(description, Arithmetic::float32)},
           {variant_of(description, Arithmetic::simulated)},
           {variant_of(description, Arithmetic::int8)}}};
}

std::vector<Tally> tally_layers(std::array<ComparedRun, 3>& runs, const Dataset& data,
                                std::optional<AddedLoss>& added) {
  const Network& int8 = runs[2].network;
  const Graph& graph = graph_of(int8);
  std::vector<Tally> tallies;
  tallies.reserve(graph.wiring.size());
  for (int i = 0; i < graph.wiring.size(); ++i) tallies.emplace_back(graph.wiring[i].shape);

  Progress progress("Comparing the layers", data.size());
  Outputs outputs;
  for (const Batch& batch :
       data.batches(std::min(32, samples_at_once(int8.layers())), int8.info())) {
    for (ComparedRun& run : runs) {
      const Tensor output = run.network.forward(batch.images);
      run.outputs.insert(run.outputs.end(), output.begin(), output.end());
    }
    if (added) added->start(batch);
    for (int i = 0; i < graph.wiring.size(); ++i) {
      if (graph.is_fused(i)) continue;
      outputs.take(graph_of(runs[0].network), graph_of(runs[1].network), graph, i);
      tallies[i].add(outputs);
      if (added) added->add_errors(i, outputs.local, outputs.int8);
    }
    progress.advance(batch.images.dims().n);
  }
  return tallies;
}

ScoreList score_each(const Network& network, std::span<const ComparedRun> runs,
                     const Dataset& data) {
  const int batch = samples_at_once(network.layers());
  ScoreList scores;
  for (const ComparedRun& run : runs) {
    scores.emplace_back(to_string(run.network.precision().arithmetic),
                        score_in_detail(replaying(run.network, run.outputs), data, batch));
  }
  if (network.info().task == Task::generate) {
    Network rounded = variant_of(network.describe(), Arithmetic::weight_only);
    scores.emplace(scores.begin() + 1, to_string(Arithmetic::weight_only),
                   score_in_detail(rounded, data, batch));
  }
  scores.emplace_back("frozen", score_in_detail(freeze(network), data, batch));
  return scores;
}

}  // namespace

std::vector<LayerComparison> compare_layers(const Network& network, const Dataset& data,
                                            ScoreList* scores) {
  check_inputs(data, network.input_shape());
  std::array<ComparedRun, 3> runs = runs_to_compare(network);
  const Task task = network.info().task;
  std::optional<AddedLoss> added;
  if (task == Task::generate && !data.targets().empty()) added.emplace(runs[0].network);
  const std::vector<Tally> tallies = tally_layers(runs, data, added);
  if (scores) *scores = score_each(network, runs, data);

  const Network& int8 = runs[2].network;
  const Graph& graph = graph_of(int8);
  std::vector<LayerComparison> layers;
  for (int i = 0; i < graph.wiring.size(); ++i) {
    const Link& link = graph.wiring[i];
    if (graph.is_fused(i)) {
      layers.back().fused = link.name;
    } else {
      layers.push_back(tallies[i].result(link, graph.precision, task));
      layers.back().name = link.name;
      if (added) added->describe(i, layers.back());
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

std::vector<std::string> fallen_in(const ScoreList& scores) {
  std::vector<std::string> names;
  for (const auto& [name, score] : scores) {
    if (has_fallen(scores[0].second, score)) names.push_back(name);
  }
  return names;
}

}  // namespace tiny::detail
