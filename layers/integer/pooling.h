// The largest value of a window, and the average of a window. Both work on each channel alone.
#pragma once

#include "../../kernels/ops/pooling.h"
#include "op.h"

namespace tiny::detail {

struct PoolOp : IntegerOp {
  Pooling pool;

  PoolOp(OpEnds ends, const Pooling& pooling) : IntegerOp(std::move(ends)), pool(pooling) {}

  Reach reach(int) const override {
    const auto& [kernel, stride, dilation, padding] = pool.window;
    return {.starts = {{{output.channels, {.c = 1}},
                        {output.height, {.y = stride.height}},
                        {output.width, {.x = stride.width}}},
                       {.y = -padding.top, .x = -padding.left}},
            .taps = {{{kernel.height, {.y = 1}}, {kernel.width, {.x = 1}}}}};
  }
};

struct MaxPoolOp final : PoolOp {
  using PoolOp::PoolOp;

  void run(const OpCall& call) const override {
    max_pool(pool, call.batch, call.inputs[0], call.output);
  }

  OpRule rule(Index) const override {
    return {
        "the largest code in the window wins\n"
        "a larger code is a larger value, so nothing is rescaled",
        "a window's gradient goes to its first largest input; the others get 0"};
  }

  std::optional<Derivative> derivative(int) const override {
    return Derivative{.route = Derivative::Route::to_largest};
  }
};

struct AverageOp final : PoolOp {
  IntegerAverage average;

  AverageOp(OpEnds ends, const Pooling& pooling) : PoolOp(std::move(ends), pooling) {
    average.plan(pool, grids.inputs[0], grids.output, grids.requantizing);
  }

  void run(const OpCall& call) const override {
    average.run(call.batch, call.inputs[0], call.output);
  }

  std::optional<RuleSum> sum(std::span<const CodeRead> codes, Index at) const override {
    int64_t total = 0;
    for (const CodeRead read : codes) total += read.code - average.input.zero_point;
    return RuleSum{"sum", total, average.rescale(divisor(at)), average.output.zero_point};
  }

  OpRule rule(Index at) const override {
    const bool from_zero_point = average.input.zero_point == grids.inputs[0].zero_point;
    return {.forward = fmt::format(
                "sum = the window's codes, each minus {}{}\n"
                "the multiplier includes the division by {}, for the average\n{}",
                from_zero_point ? "the zero point " : "TensorFlow Lite's code 0, which is ",
                average.input.zero_point, divisor(at),
                rounding_in_words("sum", average.rescale(divisor(at)), average.output)),
            .backward = "each window shares its gradient evenly among its inputs",
            .varies_over = divisor_varies() ? Shape{1, output.height, output.width} : Shape{},
            .multipliers = std::vector<int32_t>(from_zero_point ? 1 : 0, 1)};
  }

  // One slope for each pixel of the output, or one for all.
  std::optional<Derivative> derivative(int) const override {
    Derivative result{.run = output.channels};
    for (int i = 0; i < (divisor_varies() ? output.pixels() : 1); ++i) {
      result.slopes.push_back(ratio(0) / divisor({.y = i / output.width, .x = i % output.width}));
    }
    return result;
  }

  OpConstants constants() const override { return {average.rescales}; }

  bool divisor_varies() const { return average.rescales.size() > 1; }
  int divisor(Index at) const { return pool.divisor(pool.patch(at.y, at.x)); }
};

}  // namespace tiny::detail
