// The first weights and the grids of a network that is to learn in integers. The ranges are
// measured in int8, so that they are the same on every processor.
#include <cmath>

#include "../../kernels/base/format.h"
#include "../../kernels/ops/quantize.h"
#include "../../layers/batch_norm.h"
#include "../graph/graph.h"
#include "../graph/text_model.h"
#include "../model/forecast.h"
#include "../model/scaling.h"
#include "../training/adopt.h"
#include "../training/check.h"
#include "../training/fitting.h"
#include "../training/ranges.h"
#include "../training/trainee.h"
#include "learner.h"
#include "plan.h"

namespace tiny {
namespace detail {
namespace {

constexpr int measured_samples = 2048;
// Logits this far apart are as sure as a softmax can be, and steps of a fifth are fine enough.
constexpr float most_logit = 24;

void check_learnable(const Network& network) {
  const Precision& precision = network.precision();
  const auto refuse_bits = [] {
    fail("integer learning uses all 8 bits; train narrower codes in int8, and freeze that");
  };
  if (std::min({precision.weight_bits, precision.activation_bits, precision.gradient_bits}) < 8) {
    refuse_bits();
  }
  for (const Link& link : wiring_of(network)) {
    in_layer(link.name, [&] {
      if (OptionReader(link.options).integer("weight_bits", 8, 2, 8) < 8) refuse_bits();
      const auto table = link.options.find("connections");
      if (table == link.options.end() || table->second == OptionValue(IntegerLists{})) return;
      fail(
          "a frozen layer keeps no connection table, so learning would add the missing "
          "connections; train it in int8");
    });
  }
}

// A batch norm that has seen no data yet gets the data's statistics, and is then folded away.
void settle_batch_norms(Network& network, const Dataset& samples) {
  const auto is_fresh = [&](const Link& link) {
    const Tensor& mean = network.parameter(link.name + ".mean").value;
    return std::all_of(mean.begin(), mean.end(), [](float value) { return value == 0; });
  };
  bool has_fresh = false;
  for (const Link& link : wiring_of(network)) {
    if (link.kind != &batch_norm_kind) continue;
    network.set_trainable(link.name, is_fresh(link));
    has_fresh |= is_fresh(link);
  }
  Batches batches = samples.batches(32, network.info());
  for (int i = 0; has_fresh && i < 64; ++i) {
    network.forward(batches.at(i % batches.size()).images, Mode::train);
  }
}

// A little more than the scaled targets need.
Range range_for_targets(const Network& network, const Dataset& samples) {
  const ModelInfo& info = network.info();
  Range range;
  for (const Batch& batch : samples.batches(64, info)) {
    const Tensor& given = targets_of(batch, info.task);
    Tensor targets(batch_of(given.dims().n, network.output_shape()),
                   std::vector(given.begin(), given.end()));
    forecasts_to_changes(info.recipe.output, batch.images, targets);
    to_layer_units(info.recipe.output, targets);
    range = covering(range, range_of(targets));
  }
  return {range.min * 1.125F, range.max * 1.125F};
}

void widen_ranges(Network& network, const Dataset& samples, float room) {
  Graph& graph = graph_of(network);
  const Wiring& wiring = graph.wiring;
  const bool classifies = network.info().task == Task::classify;
  int answer = graph.range_owner(wiring.size() - 1);
  if (classifies && wiring[answer].kind->gives_probabilities()) {
    answer = graph.range_owner(wiring[answer].inputs[0]);
  }
  for (int i = 1; i < wiring.size(); ++i) {
    if (graph.range_owner(i) != i) continue;
    RangeObserver& observer = graph.observer(i);
    const Range seen = observer.average.value_or(Range{});
    const float largest = std::max(-seen.min, seen.max);
    const float reach = i == answer ? std::max(most_logit, largest) : room * largest;
    Range range =
        i == answer && !classifies ? range_for_targets(network, samples) : Range{-reach, reach};

    std::vector<Quantization> inputs;
    for (const int from : wiring[i].inputs) {
      inputs.push_back(graph.observer(graph.range_owner(from)).stored_grid(8));
    }
    const Range possible = wiring[i].layer->possible_range(inputs).value_or(unbounded);
    range = {std::max({range.min, possible.min, observer.bounds.min}),
             std::min({range.max, possible.max, observer.bounds.max})};
    if (wiring[i].kind->gives == Gives::averages) range = inputs[0].range();
    observer.average = wiring[i].kind->gives_probabilities() ? Range{0, 1} : range;
  }
}

// A filter with few weights may have only small ones by chance, so none gets less than the median.
void widen_weights(QuantizedWeights weights, std::vector<int8_t> low_bytes, float room,
                   LayerDescription& layer) {
  QuantizedTensor& codes = weights.codes;
  auto& scales = std::get<std::vector<float>>(layer.arrays.at("weight_scale").values);
  std::vector<float> sorted = scales;
  std::sort(sorted.begin(), sorted.end());
  for (float& scale : scales) scale = room * std::max(scale, sorted[sorted.size() / 2]);

  const int size = codes.dims.sample().size();
  for (int o = 0; o < codes.dims.n; ++o) {
    const Quantization& grid = codes.grid(o);
    const double shrunk = double{grid.scale} / scales[o % scales.size()];
    for (int i = o * size; i < (o + 1) * size; ++i) {
      const auto fine =
          static_cast<int>(std::lround(256 * shrunk * (codes.code(i) - grid.zero_point)));
      codes.bytes[i] = static_cast<uint8_t>(grid.zero_point + code_of_fine(fine));
      low_bytes[i] = static_cast<int8_t>(fine);
    }
    weights.bias[o] = static_cast<int32_t>(std::lround(shrunk * weights.bias[o]));
  }
  write_learned(weights, std::move(low_bytes), layer);
}

}  // namespace
}  // namespace detail

FrozenModel freeze_for_learning(const Network& network, const Data& given,
                                const RoomOptions& options) {
  using namespace detail;
  if (!(options.room >= 1 && options.room <= 32)) {
    fail("the room must be from 1 to 32, got {}", options.room);
  }
  refuse_text_model(network.info(), "learning in integers");
  check_learnable(network);
  Network copy = network;
  std::optional<Data> reshaped;
  if (given.train.shape() != copy.input_shape()) {
    reshape_data(reshaped.emplace(given), copy.input_shape());
  }
  const Data& data = reshaped ? *reshaped : given;
  std::vector<Message> notes;
  fit_to_data(copy, data, notes);
  check_run(copy, data, {});
  adopt_recipe(copy.info(), copy.input_shape(), data, seed_of(copy));
  if (gets_scaling(copy, options.scaling)) adopt_scaling(copy, data.train, options.scaling);
  Precision precision{.weights = network.precision().weights};
  copy.set_precision(precision);
  for (const LayerSummary& layer : copy.layers()) copy.set_arithmetic(layer.name, std::nullopt);

  const auto room = static_cast<float>(options.room);
  const Dataset samples = draw_samples(data.train, measured_samples, true);
  settle_batch_norms(copy, samples);
  cover_samples(copy, samples);
  widen_ranges(copy, samples, room);

  const FrozenModel frozen = freeze(copy);
  const FrozenGraph& graph = graph_of(frozen);
  ModelDescription model = frozen.describe();
  for (int i = 1; i < graph.wiring.size(); ++i) {
    if (!can_learn(graph, i)) continue;
    const Graph& original = graph_of(network);
    if (original.nodes[original.wiring.find(graph.wiring[i].name)].trainable) {
      widen_weights(graph.weights(i), low_bytes_of(graph, i), room, model.layers[i - 1]);
    } else {
      model.layers[i - 1].options["trainable"] = false;
    }
  }
  FrozenModel result(model);
  plan_learning(graph_of(result));  // for its refusals
  return result;
}

}  // namespace tiny
