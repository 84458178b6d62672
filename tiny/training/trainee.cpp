#include "trainee.h"

#include "../../kernels/base/fail.h"
#include "../../kernels/ops/quantize.h"
#include "../../layers/linear.h"
#include "../graph/graph.h"
#include "../model/scaling.h"
#include "adopt.h"
#include "anomaly.h"
#include "ranges.h"

namespace tiny::detail {
namespace {

constexpr int covered_samples = 2048;

// After the step, each weight is rounded to the grid that it had before, as if only its code were
// stored.
void step_without_master_weights(Network& network, Optimizer& optimizer) {
  Graph& graph = graph_of(network);
  std::vector<std::pair<Parameter*, std::vector<Quantization>>> grids;
  for (int i = 1; i < graph.wiring.size(); ++i) {
    auto* layer = dynamic_cast<LinearLayer*>(graph.wiring[i].layer.get());
    if (!layer || !graph.nodes[i].context.trainable) continue;
    QuantizedWeights before;
    quantize_weights(layer->weights.value, {}, 1, layer->weight_rule(graph.precision), before);
    grids.emplace_back(&layer->weights, std::move(before.codes.grids));
  }
  optimizer.step(network.parameters());
  for (const auto& [weights, grid] : grids) {
    check_update(weights->value, weights->name);  // rounding would hide a NaN
    weights->value = dequantize(quantize_on(weights->value, grid));
  }
}

void check_can_be_shared(const Graph& graph) {
  for (int i = 1; i < graph.wiring.size(); ++i) {
    const Arithmetic arithmetic = graph.arithmetic_of(i);
    if (arithmetic == Arithmetic::int8) continue;
    fail(
        "layer \"{}\" is in {}, whose sums would change with the number of processes; use int8, or "
        "one process",
        graph.wiring[i].name, to_string(arithmetic));
  }
}

}  // namespace

void check_update(std::span<const float> values, std::string_view parameter) {
  if (all_finite(values)) return;
  throw Divergence(fmt::format("NaN or infinity in the update of \"{}\"", parameter));
}

NetworkTrainee::NetworkTrainee(Network& network, const Data& data, const TrainOptions& options,
                               Team& team)
    : network_(network),
      data_(data),
      options_(options),
      team_(team),
      objective_(network, options, data.train) {
  if (team.members > 1) check_can_be_shared(graph_of(network));
  network_.clear_gradients();
}

std::unique_ptr<Trainee> NetworkTrainee::copy_for(const Data& data,
                                                  const TrainOptions& options) const {
  auto network = std::make_unique<Network>(network_);
  // The scaling is learned again, without the samples that the trial validates on.
  if (learned_scaling) {
    Recipe& recipe = network->info().recipe;
    recipe.input = given_input;
    recipe.output = {};
    learn_scaling(*network, data.train, options.scaling == ScalingRule::standard);
  }
  auto copy = std::make_unique<NetworkTrainee>(*network, data, options);
  copy->own_network_ = std::move(network);
  return copy;
}

std::unique_ptr<Trainee> make_trainee(Network& network, const Data& data,
                                      const TrainOptions& options, Team& team,
                                      const ModelDescription* resumed) {
  if (network.parameters().empty()) {
    fail("there is nothing to train: the network has no weights, or all are held fixed");
  }
  auto trainee = std::make_unique<NetworkTrainee>(network, data, options, team);
  trainee->given_input = network.info().recipe.input;
  trainee->learned_scaling =
      network.info().recipe.output.empty() && gets_scaling(network, options.scaling);
  TrainOptions adopting{.seed = options.seed, .scaling = options.scaling};
  if (resumed && options.scaling != ScalingRule::none) {
    Recipe& recipe = network.info().recipe;
    if (recipe.input.empty()) recipe.input = resumed->recipe.input;
    if (recipe.output.empty()) recipe.output = resumed->recipe.output;
    if (options.scaling == ScalingRule::automatic) adopting.scaling = ScalingRule::none;
  }
  adopt_data(network, data, adopting);
  return trainee;
}

uint64_t seed_of(const Network& network) { return graph_of(network).seed; }

double NetworkTrainee::learn(const Batch& batch, Optimizer& optimizer) {
  graph_of(network_).forward(batch.images, Mode::train, output_, /*keeps_extremes=*/false, team_);
  const Loss& loss = objective_.loss(output_, batch);
  network_.backward(loss.gradient);
  if (options_.master_weights) {
    optimizer.step(network_.parameters());
  } else {
    step_without_master_weights(network_, optimizer);
  }
  return loss.value;
}

void NetworkTrainee::check_finite() {
  for (const Parameter* parameter : network_.parameters()) {
    check_update(parameter->value, parameter->name);
  }
}

// Whether the ranges must cover all of the data, instead of being an average over batches. An
// average is good for classifying pictures: all batches have similar ranges, and a rare clipped
// value does not change the class. For other data, it would clip whole samples.
bool NetworkTrainee::needs_covering_ranges() const {
  const ModelInfo& info = network_.info();
  const bool has_pictures = info.recipe.kind != InputKind::measurements;
  const bool averages_well = has_pictures && info.task != Task::regress &&
                             !graph_of(network_).needs_extremes(options_.batch_size);
  return !averages_well;
}

void NetworkTrainee::end_epoch() {
  if (needs_covering_ranges()) {
    if (to_cover_.empty()) to_cover_ = draw_samples(data_.train, covered_samples, true);
    cover_samples(network_, to_cover_);
  }
  learn_anomaly_threshold(network_, data_.train);
}

Evaluation NetworkTrainee::score(const Dataset& data, double* mean_loss) {
  return evaluate_running(network_, data, options_.batch_size,
                          objective_.averaging_into(mean_loss, data.size()),
                          [&](const Tensor& input, Tensor& output) {
                            graph_of(network_).forward(input, Mode::evaluate, output, false, team_);
                          });
}

}  // namespace tiny::detail
