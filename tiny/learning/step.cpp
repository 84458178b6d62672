// One step of integer learning. kernels/reference/learning.h is the same for one layer.
#include "learning_graph.h"

namespace tiny::detail {
namespace {

// Where value `offset` of sample n, counted in C, H, W order, lies with its channels innermost.
int64_t interleaved_place(Shape shape, int n, int offset) {
  return int64_t{n} * shape.size() + offset % shape.pixels() * shape.channels +
         offset / shape.pixels();
}

}  // namespace

void LearningGraph::step(int batch, const uint8_t* input, Goal goal, uint32_t rate) {
  batch_ = batch;
  const int last = graph.wiring.size() - 1;
  to_interleaved(input, dims(0), buffers_.codes[0].resize(dims(0).size()));
  for (int i = 1; i <= last; ++i) graph.run_step(i, op(i), batch, buffers_);
  to_planar(codes(last), dims(last), output_.resize(dims(last).size()));

  for (IntegerGradient& gradient : gradients_) gradient.clear();
  find_errors(goal);
  for (HopState& state : hops_) go_back(state, Pace::of_rate(rate, batch));
  ++steps;
}

// The loss's gradient. Layer 0 has no gradient to round, so the loss takes its random numbers.
void LearningGraph::find_errors(Goal goal) {
  const IntegerLoss& loss = plan.loss;
  const Shape shape = graph.wiring[loss.link].shape;
  const int size = shape.size();
  const uint8_t* all = codes(loss.link);
  int32_t* errors = sums_.resize(dims(loss.link).size());
  for (int n = 0; n < batch_; ++n) {
    const int64_t first = int64_t{n} * size, end = first + size;
    if (loss.kind == IntegerLoss::Kind::squares) {
      for (int i = 0; i < size; ++i) {
        const int64_t at = interleaved_place(shape, n, i);
        errors[at] = all[at] - goal.targets[first + i];
      }
    } else if (loss.kind == IntegerLoss::Kind::sigmoid) {
      errors[n] = loss.table[all[n]] - (goal.labels[n] << IntegerLoss::probability_bits);
    } else {
      const int largest = *std::max_element(all + first, all + end);
      int64_t sum = 0;
      int32_t whole = 0;  // 1, as the rounded probabilities make it up
      for (int64_t i = first; i < end; ++i) sum += loss.table[largest - all[i]];
      for (int64_t i = first; i < end; ++i) {
        whole += errors[i] = static_cast<int32_t>(
            (loss.table[largest - all[i]] << IntegerLoss::probability_bits) / sum);
      }
      errors[interleaved_place(shape, n, goal.labels[n])] -= whole;
    }
  }
  const bool are_probabilities = loss.kind != IntegerLoss::Kind::squares;
  share_.narrow(sums_, are_probabilities ? -IntegerLoss::probability_bits : 0, key(0, Draw::input),
                are_probabilities ? IntegerLoss::dropped_bits : 0);
  if (share_.is_zero()) return;
  share_.times_slopes(loss_slopes_, nullptr, all, no_ends, sums_);
  gradients_[loss.link].narrow(sums_, share_.exponent() - loss.slopes.shift, key(0, Draw::slopes));
}

void LearningGraph::go_back(HopState& state, Pace rate) {
  const Hop& hop = state.hop;
  const int source = graph.wiring[hop.link].inputs[hop.input];
  const IntegerGradient* gradient = &gradients_[hop.link];
  state.sloped.clear();
  if (hop.slopes && !gradient->is_zero()) {
    gradient->times_slopes(state.slopes, hop.slopes->run == 0 ? codes(source) : nullptr,
                           codes(hop.link), hop.ends, sums_);
    state.sloped.narrow(sums_, gradient->exponent() - hop.slopes->shift,
                        key(hop.number(), Draw::slopes));
    gradient = &state.sloped;
  }
  if (gradient->is_zero()) return;

  if (const auto* product = op(hop.link).as<ProductOp>()) {
    go_back_through(*product, state, rate);
  } else {
    spread(state, *gradient);
  }
  if (!hop.passes_on) return;
  if (watch_input_sums) watch_input_sums(hop, sums_, gradient->exponent());
  share_.narrow(sums_, gradient->exponent(), key(hop.number(), Draw::input));
  gradients_[source].merge(share_, key(hop.number(), Draw::merge), sums_);
}

// Adds each output's gradient to the sums of the input values that the output has read.
void LearningGraph::spread(const HopState& state, const IntegerGradient& gradient) {
  const Hop& hop = state.hop;
  const IntegerOp& layer = op(hop.link);
  const std::vector<int>& sources = graph.wiring[hop.link].inputs;
  const int size = layer.inputs[hop.input].size(), outputs = layer.output.size();
  const int64_t all = int64_t{batch_} * size;
  int32_t* const all_sums = sums_.resize(all);
  if (hop.route == Derivative::Route::to_each && state.reads.is_same_place()) {
    for (int64_t i = 0; i < all; ++i) all_sums[i] = gradient[i];
    return;
  }
  std::fill_n(all_sums, all, 0);
  for (int64_t n = 0; n < batch_; ++n) {
    const uint8_t* input = codes(sources[hop.input]) + n * size;
    int32_t* sums = all_sums + n * size;
    for (int i = 0; i < outputs; ++i) {
      int code = gradient[n * outputs + i];
      if (code == 0) continue;
      if (hop.route == Derivative::Route::times_other_input) {
        const int other = 1 - hop.input;
        const uint8_t* factors = codes(sources[other]) + n * layer.inputs[other].size();
        const int zero_point = layer.grids.inputs[other].zero_point;
        state.other_reads.for_each(i, [&](int at) { code *= factors[at] - zero_point; });
      }
      if (hop.route != Derivative::Route::to_largest) {
        state.reads.for_each(i, [&](int at) { sums[at] += code; });
        continue;
      }
      int largest = -1, winner = 0;
      state.reads.for_each(i, [&](int at) {
        winner = input[at] > largest ? at : winner;
        largest = std::max<int>(largest, input[at]);
      });
      sums[winner] += code;
    }
  }
}

// The input's gradient comes first, as it needs the weights that the forward pass had.
void LearningGraph::go_back_through(const ProductOp& op, HopState& state, Pace rate) {
  const int link = state.hop.link, source = graph.wiring[link].inputs[0];
  const int rows = batch_ * std::max(op.rows, 1);
  const uint8_t *input = codes(source), *gradient = state.sloped.codes();
  if (op.rows > 0) {
    to_planar(input, dims(source), rows_in_.resize(dims(source).size()));
    to_planar(gradient, dims(link), rows_out_.resize(dims(link).size()));
    input = rows_in_.data();
    gradient = rows_out_.data();
  }
  if (state.products) {
    int32_t* sums = sums_.resize(dims(source).size());
    const int size = op.input.size();
    const auto keep = [&](const Sums& block) {
      block.integers([&](const auto* values) {
        if (op.rows == 0) std::copy_n(values, block.count, sums + block.first);
        for (int64_t i = block.first; op.rows > 0 && i < block.first + block.count; ++i) {
          sums[interleaved_place(op.input, i / size, i % size)] = values[i - block.first];
        }
      });
    };
    state.products->input_sums(
        rows, {gradient, op.product->convolution().layer_output(), IntegerGradient::zero_point},
        op.product->weights.codes, keep, buffers_.scratch);
  }
  if (!state.weights) return;
  state.weights->update(
      {rows, input, gradient, state.sloped.exponent(), rate, key(state.hop.number(), Draw::weights),
       key(state.hop.number(), Draw::biases)},
      buffers_.scratch);
}

int LearningGraph::answer(int sample) const {
  const int size = graph.wiring.last().shape.size();
  const uint8_t* scores = output_.data() + int64_t{sample} * size;
  if (plan.loss.kind == IntegerLoss::Kind::sigmoid) return *scores > plan.loss.most_for_first_class;
  return static_cast<int>(std::max_element(scores, scores + size) - scores);
}

}  // namespace tiny::detail
