// A grid cannot widen while a model learns in integers, so what passes its end is cut off.
#include "../../kernels/base/format.h"
#include "../graph/relu_in_grid.h"
#include "../model/forecast.h"
#include "../model/scaling.h"
#include "../model/text.h"
#include "../training/check.h"
#include "../training/objective.h"
#include "../training/ranges.h"
#include "learner.h"
#include "plan.h"

namespace tiny {
namespace detail {
namespace {

constexpr double most_weights_at_ends = 0.015, most_codes_at_ends = 0.01,
                 most_targets_outside = 0.01;

constexpr int by_chance = 4;  // so many may lie at the ends of a grid that fits

// Freezing puts one weight of each filter at an end, so those do not count.
double share_of_weights_at_ends(const QuantizedTensor& codes) {
  int64_t count = -codes.dims.n - by_chance;
  for (const uint8_t byte : codes.bytes) {
    count += std::abs(static_cast<int8_t>(byte ^ flip_of(codes))) >= 127;
  }
  return static_cast<double>(count) / static_cast<double>(codes.dims.size());
}

// An end at 0 or at 6 is a ReLU's, and is meant to cut. So is the low end of a softmax's logits,
// which all stand for a probability of nothing.
int64_t count_codes_at_ends(std::span<const uint8_t> codes, const Quantization& grid,
                            bool are_logits) {
  const Range range = grid.range();
  const auto count = [&](int code) { return std::count(codes.begin(), codes.end(), code); };
  return (range.min < 0 && !are_logits ? count(grid.min_code) : 0) +
         (range.max > 0 && !ends_at_six(grid) ? count(grid.max_code) : 0);
}

// Those that lie over two steps past an end of the output's grid.
int64_t count_targets_outside(const FrozenGraph& graph, const Batch& batch) {
  Tensor targets = targets_of(batch, graph.info.task);
  forecasts_to_changes(graph.outer_output, batch.images, targets);
  to_layer_units(graph.outer_output, targets);
  const Quantization& grid = graph.grid(graph.wiring.size() - 1);
  return std::count_if(targets.begin(), targets.end(), [&](float target) {
    return std::abs(grid.real(grid.code(target)) - target) > 2 * grid.scale;
  });
}

std::string in_percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

}  // namespace
}  // namespace detail

std::vector<Message> find_outgrown_grids(const FrozenModel& model, const Dataset& data) {
  using namespace detail;
  check_split(data, model.input_shape(), answer_shape(model), model.info().task);
  const FrozenGraph& graph = graph_of(model);
  const LearningPlan plan = plan_learning(graph);
  const Dataset samples = draw_samples(data, 500, false);
  const Task task = model.info().task;
  std::vector<int64_t> at_ends(graph.wiring.size());
  int64_t outside = 0;
  Workspace workspace;
  Tensor output;
  for (const Batch& batch : samples.batches(samples_at_once(model.layers()), model.info())) {
    model.run(batch.images, output, workspace);
    if (task != Task::classify) outside += count_targets_outside(graph, batch);
    for (int i = 1; i < graph.wiring.size(); ++i) {
      const bool are_logits = i == plan.loss.link && task == Task::classify;
      if (!graph.wiring[i].kind->fuses_relu ||
          (are_logits && output.size() <= 2 * output.dims().n)) {
        continue;  // it keeps within bounds of its own, or is a choice of two that is just very
                   // sure
      }
      if (i == graph.scaled_input || i == graph.scaled_output) continue;  // it fits the data
      const Buffer<uint8_t>& codes = graph.codes(i, buffers_of(workspace));
      const std::span all(codes.data(), codes.size());
      // One logit of each sample may win by more than the grid shows.
      const int size = are_logits ? graph.wiring[i].shape.size() : static_cast<int>(all.size());
      for (size_t at = 0; at < all.size(); at += size) {
        const int64_t count = count_codes_at_ends(all.subspan(at, size), graph.grid(i), are_logits);
        at_ends[i] += are_logits ? (count > 1) * size : count;
      }
    }
  }

  std::vector<std::string> weights, activations;
  for (int i = 1; i < graph.wiring.size(); ++i) {
    const Link& link = graph.wiring[i];
    const auto list = [&](double share, double most, std::vector<std::string>& names) {
      if (share > most)
        names.push_back(fmt::format("{} ({})", data::excerpt(link.name), in_percent(share)));
    };
    list(1.0 * (at_ends[i] - by_chance) / samples.size() / link.shape.size(), most_codes_at_ends,
         activations);
    if (!can_learn(graph, i) || !graph.step(i).trainable) continue;
    list(share_of_weights_at_ends(graph.weights(i).codes), most_weights_at_ends, weights);
  }
  const Option freezing{"freeze_for_learning"};
  const Message remedy = {
      "lower ", Option{"learning_rate"}, ", or start again from a model that is not frozen, with ",
      freezing, " and a larger ",        Option{"room"}};
  std::vector<Message> warnings;
  for (const auto& [what, names] : {std::pair("weights", weights), {"activations", activations}}) {
    if (names.empty()) continue;
    warnings.push_back(warning({what, " have outgrown their grids, and are cut off, in ",
                                joined(names, ", "), "; ", remedy}));
  }
  const double share = 1.0 * outside / samples.size() / model.output_shape().size();
  if (share > most_targets_outside) {
    warnings.push_back(
        warning({in_percent(share),
                 " of the targets lie outside the output's grid, so the model can never give them; "
                 "start again from a model that is not frozen, with ",
                 freezing}));
  }
  return warnings;
}

}  // namespace tiny
