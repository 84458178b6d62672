#include "trainee.h"

#include "../../kernels/base/fail.h"
#include "../../kernels/ops/quantize.h"
#include "../../layers/linear.h"
#include "../graph/graph.h"
#include "../model/scaling.h"
#include "adopt.h"
#include "ranges.h"
#include "transfer.h"

namespace tiny::detail {
namespace {

constexpr int covered_samples = 2048;

void check_update(std::span<const float> values, std::string_view parameter) {
  if (all_finite(values)) return;
  throw Divergence(fmt::format("NaN or infinity in the update of \"{}\"", parameter));
}

// After the step, each weight is rounded to the grid that it had before, as if only its code were
// stored.
void step_without_master_weights(Network& network, Optimizer& optimizer,
                                 std::span<const double> rate_factors) {
  Graph& graph = graph_of(network);
  std::vector<std::pair<Parameter*, std::vector<Quantization>>> grids;
  for (int i = 1; i < graph.wiring.size(); ++i) {
    auto* layer = dynamic_cast<LinearLayer*>(graph.wiring[i].layer.get());
    if (!layer || !graph.nodes[i].context.trainable) continue;
    const WeightRule rule = layer->weight_rule(graph.precision);
    if (rule.last_factor(layer->weights.value.dims().sample().size()) > 1) {
      fail({"training without master weights cannot keep weights in groups; leave out ",
            Option{"group_size"}});
    }
    QuantizedWeights before;
    quantize_weights(layer->weights.value, {}, 1, rule, before);
    grids.emplace_back(&layer->weights, std::move(before.codes.grids));
  }
  optimizer.step(network.parameters(), rate_factors);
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

// The model may be frozen later, and rounding must not turn normal samples into anomalies then. So
// a network in float is also measured in int8.
float threshold_with_rounding(Network network, const Data& data) {
  const float threshold = threshold_for(network, data);
  if (rounds_activations(network.precision().arithmetic)) return threshold;
  network.set_arithmetic(Arithmetic::int8);
  return std::max(threshold, threshold_for(network, data));
}

class NetworkTrainee final : public Trainee {
 public:
  // All four arguments must outlive this object.
  NetworkTrainee(Network& network, const Data& data, const TrainOptions& options, Team& team)
      : network_(network),
        data_(data),
        options_(options),
        team_(team),
        objective_(network, options, data.train) {
    network_.clear_gradients();
  }

  const ModelInfo& info() const override { return network_.info(); }
  const Network* network() const override { return &network_; }
  Team& team() const override { return team_; }
  ModelDescription describe() const override { return network_.describe(); }
  void restore(const ModelDescription& model) override { network_ = Network(model); }

  double learn(const Batch& batch, Optimizer& optimizer) override {
    forward(batch.images, Mode::train, output_);
    const Loss& loss = objective_.loss(output_, batch);
    network_.backward(loss.gradient);
    if (options_.clip > 0) clip_gradients(network_.parameters(), options_.clip);
    if (options_.relative_rates) find_relative_rates(network_, rate_factors_);
    if (options_.master_weights) {
      optimizer.step(network_.parameters(), rate_factors_);
    } else {
      step_without_master_weights(network_, optimizer, rate_factors_);
    }
    return loss.value;
  }

  void check_finite(const Optimizer& optimizer) override {
    for (const Parameter* parameter : network_.parameters()) {
      check_update(parameter->value, parameter->name);
    }
    for (const Arrays* running : {&state_of(optimizer).first, &state_of(optimizer).second}) {
      for (const auto& [name, array] : *running) {
        const auto* values = std::get_if<std::vector<float>>(&array.values);
        if (values) check_update(*values, name);
      }
    }
  }

  void end_epoch() override {
    if (needs_covering_ranges()) {
      if (to_cover_.empty()) to_cover_ = draw_samples(data_.train, covered_samples, true);
      cover_samples(network_, to_cover_);
    }
    if (info().task == Task::reconstruct) {
      network_.info().recipe.anomaly_threshold = threshold_with_rounding(network_, data_);
    }
  }

  Evaluation score(const Dataset& data, double* mean_loss) override {
    const auto run = [&](const Tensor& in, Tensor& out) { forward(in, Mode::evaluate, out); };
    return evaluate_watching({network_, run}, data, options_.batch_size,
                             objective_.averaging_into(mean_loss, data.size()));
  }

  std::unique_ptr<Trainee> copy_for(const Data& data, const TrainOptions& options) const override {
    auto network = std::make_unique<Network>(network_);
    // The scaling is learned again, without the samples that the trial validates on.
    if (input_before_scaling) {
      network->info().recipe.input = *input_before_scaling;
      network->info().recipe.output = {};
      learn_scaling(*network, data.train, options.scaling == ScalingRule::standard);
    }
    auto copy = std::make_unique<NetworkTrainee>(*network, data, options, Team::alone());
    copy->own_network_ = std::move(network);
    return copy;
  }

  // If this run learned the network's scaling: the input scaling that it had before.
  std::optional<Scaling> input_before_scaling;

 private:
  void forward(const Tensor& input, Mode mode, Tensor& output) {
    graph_of(network_).forward(input, mode, output, /*keeps_extremes=*/false, team_);
  }

  // Whether the ranges must cover all of the data, instead of being an average over batches. An
  // average is good for classifying pictures: all batches have similar ranges, and a rare clipped
  // value does not change the class. For other data, it would clip whole samples. A text is
  // like pictures, and even a small batch of it has hundreds of tokens.
  bool needs_covering_ranges() const {
    if (info().task == Task::generate) return false;
    return info().recipe.kind == InputKind::measurements || info().task == Task::regress ||
           graph_of(network_).needs_extremes(options_.batch_size);
  }

  std::unique_ptr<Network> own_network_;  // set only by copy_for
  Network& network_;
  const Data& data_;
  const TrainOptions& options_;
  Team& team_;
  Objective objective_;
  std::vector<double> rate_factors_;  // empty without relative rates
  Dataset to_cover_;  // the samples on which the ranges are measured after each epoch
  Tensor output_;     // it keeps its memory from one batch to the next
};

}  // namespace

std::unique_ptr<Trainee> make_trainee(Network& network, const Data& data,
                                      const TrainOptions& options, Team& team,
                                      const ModelDescription* resumed) {
  if (network.parameters().empty()) {
    fail("there is nothing to train: the network has no weights, or all are held fixed");
  }
  const Objective checked(network, options, data.train);  // throws before the network is changed
  if (team.members > 1) check_can_be_shared(graph_of(network));

  Recipe& recipe = network.info().recipe;
  const bool scales = gets_scaling(network, options.scaling);
  const auto before = scales && recipe.output.empty() ? std::optional(recipe.input) : std::nullopt;
  if (resumed && options.scaling != ScalingRule::none) {
    if (recipe.input.empty()) recipe.input = resumed->recipe.input;
    if (recipe.output.empty()) recipe.output = resumed->recipe.output;
  }
  adopt_recipe(network.info(), network.input_shape(), data, options.seed);
  if (scales && (!resumed || options.scaling == ScalingRule::standard)) {
    adopt_scaling(network, data.train, options.scaling);
  }
  auto trainee = std::make_unique<NetworkTrainee>(network, data, options, team);
  trainee->input_before_scaling = before;
  return trainee;
}

uint64_t seed_of(const Network& network) { return graph_of(network).seed; }

}  // namespace tiny::detail
