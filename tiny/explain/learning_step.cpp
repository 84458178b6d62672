// Adds a step of integer learning to the run of a frozen model. The learner computes gradients with
// respect to codes. Here they are converted to gradients with respect to real values, as a
// trainable model has them.
#include <algorithm>
#include <cmath>

#include "../learning/learning_graph.h"
#include "../training/check.h"
#include "run.h"
#include "transformer_steps.h"

namespace tiny::detail {
namespace {

template <class Integers>
Tensor as_reals(const Integers& interleaved, Shape shape, float scale) {
  Tensor reals(batch_of(1, shape));
  for (int i = 0; i < shape.size(); ++i) {
    reals[i] =
        static_cast<float>(interleaved[interleaved_offset(shape, place_of(i, shape))]) * scale;
  }
  return reals;
}

// `grid` belongs to the codes that the gradient is for.
Tensor real_gradient(const IntegerGradient& gradient, Shape shape, const Quantization& grid) {
  if (gradient.is_zero()) return Tensor(batch_of(1, shape));
  return as_reals(gradient, shape, std::ldexp(1 / grid.scale, gradient.exponent()));
}

int runner_up(Tensor scores, int winner) {
  if (scores.size() == 1) return 1 - winner;
  scores[winner] = -infinity;
  return argmax(scores.sample(0));
}

// Returns false if there is no label or target, and so no gradient.
bool choose_target(const RecordingOptions& options, Run& run, std::vector<uint8_t>& target) {
  const Task task = run.info.task;
  if (task == Task::classify && !options.target.empty()) {
    fail("a frozen classifier learns from a label, and not from a target");
  }
  if (task == Task::segment) {
    run.why_no_backward = "a frozen model cannot learn masks";
    return false;
  }
  choose_goal(answer_shape(*run.frozen).size(), output_of(*run.frozen), options, run);
  if (!run.why_no_backward.empty()) return false;
  if (task != Task::classify) {
    target =
        run.frozen->output_codes(options.target.empty() ? run.input : options.target, run.input);
  }
  return true;
}

void record_weights(const LearningGraph& learning, const LearningGraph::HopState& state,
                    uint32_t rate_in_millionths, Stage& stage) {
  const IntegerProduct& before = stage.sums->product();
  const QuantizedTensor& after = learning.weights(state.hop.link).codes;
  const std::vector<int8_t> low_before = low_bytes_of(learning.graph, state.hop.link);
  const Dims dims = after.dims;
  WeightRecord& record = stage.weights;
  record.master = record.updated = Tensor(dims);
  IntegerUpdate& update =
      record.in_integers.emplace(IntegerUpdate{after, low_before, state.weights->low_bytes()});
  update.exponent = state.sloped.is_zero() ? 0 : state.sloped.exponent();
  const Pace rate = Pace::of_rate(rate_in_millionths, 1);
  const uint32_t key =
      rounding_key(learning.graph.steps_learned, state.hop.number(), Draw::weights);
  for (int o = 0; o < dims.n; ++o) {
    const Quantization& grid = after.grid(o);
    record.gradient_scales.push_back(stage.sums->gradient().grid().scale / grid.scale *
                                     before.input().scale);
    update.paces.push_back(state.hop.paces->weights[o].in_step(rate, update.exponent));
    update.fractions.push_back(random_fraction(update.paces[o].shift, random_bits(key, o)));
    for (int i = o * dims.sample().size(); i < (o + 1) * dims.sample().size(); ++i) {
      record.master[i] = grid.real(before.weights.codes.code(i)) + grid.scale * low_before[i] / 256;
      record.updated[i] = grid.real(after.code(i)) + grid.scale * update.low_after[i] / 256;
    }
  }
  record.gradient.int8 = stage.sums->weight_gradient(record.gradient_scales);
}

// What the slopes did to the gradient of a layer that has no sums of products.
void record_slopes(const LearningGraph::HopState& state, Stage& stage) {
  stage.passes = Tensor(stage.gradient.dims());
  for (int i = 0; i < stage.shape.size(); ++i) {
    const int sign = (stage.gradient[i] > 0) - (stage.gradient[i] < 0);
    stage.passes[i] = follows(stage.codes->code(i), sign, state.hop.ends) ? 1 : 0;
  }
  if (std::count(stage.passes.begin(), stage.passes.end(), 0) == 0) stage.passes = {};
  stage.sloped_gradient = real_gradient(state.sloped, stage.shape, stage.operands[0].grid());
}

}  // namespace

void Run::record_learning(const RecordingOptions& options) {
  if (std::any_of(stages.begin(), stages.end(), is_transformer_stage)) return;
  why_no_backward.clear();
  std::vector<uint8_t> target;
  if (!choose_target(options, *this, target)) return;
  const uint32_t rate = checked_millionths(learning_rate = options.learning_rate);
  std::optional<LearningGraph> learning;
  const auto step = [&] {
    learning.emplace(*frozen);
    for (const Hop& hop : learning->plan.hops) {
      Stage& stage = stages[hop.link];
      if (hop.passes_on && hop.input == 0) {
        stage.input_gradient.int8 = Tensor(batch_of(1, stages[stage.inputs[0]].shape));
      }
    }
    learning->watch_input_sums = [&](const Hop& hop, const Buffer<int32_t>& sums, int exponent) {
      if (hop.input > 0) return;
      const Stage& source = stages[stages[hop.link].inputs[0]];
      stages[hop.link].input_gradient.int8 =
          as_reals(sums, source.shape, std::ldexp(1 / source.codes->grid().scale, exponent));
    };
    const int goal = label.value_or(0);
    learning->step(1, stages[0].codes->bytes.data(), {{&goal, 1}, target.data()}, rate);
  };
  try {
    step();
  } catch (const Error& error) {
    why_no_backward = error.what();
    return;
  }
  if (label && !options.label && learning->gradient(learning->plan.loss.link).is_zero()) {
    label = runner_up(output, *label);
    takes_runner_up = true;
    step();
  }

  for (const LearningGraph::HopState& state : learning->hops()) {
    Stage& stage = stages[state.hop.link];
    const IntegerGradient &given = learning->gradient(state.hop.link), &sloped = state.sloped;
    stage.gradient = real_gradient(given, stage.shape, stage.codes->grid());
    if (!stage.sums) {
      if (state.hop.slopes && state.hop.input == 0) record_slopes(state, stage);
      continue;
    }
    const float unit = 1 / stage.sums->product().input().scale;
    QuantizedTensor codes{batch_of(1, stage.shape),
                          CodeType::uint8,
                          std::vector<uint8_t>(stage.shape.size(), IntegerGradient::zero_point),
                          {{std::ldexp(unit, sloped.is_zero() ? 0 : sloped.exponent()),
                            IntegerGradient::zero_point, 1, 255}}};
    if (!sloped.is_zero()) to_planar(sloped.codes(), codes.dims, codes.bytes.data());
    stage.sums->set_gradient(std::move(codes));
    if (state.weights) record_weights(*learning, state, rate, stage);
  }
}

}  // namespace tiny::detail
