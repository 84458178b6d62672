// The product of two inputs, value by value.
#pragma once

#include "../../kernels/ops/multiply.h"
#include "op.h"

namespace tiny::detail {

struct MulOp final : IntegerOp {
  IntegerMul mul;

  explicit MulOp(OpEnds ends)
      : IntegerOp(std::move(ends)),
        mul({inputs[0], inputs[1], output}, grids.inputs[0], grids.inputs[1], grids.output,
            grids.requantizing) {}

  void run(const OpCall& call) const override {
    mul.run(call.batch, call.inputs[0], call.inputs[1], call.output);
  }

  // Along an axis of length 1, every output reads the same value.
  Reach reach(int input) const override {
    const Shape shape = inputs[input];
    return {{{{output.channels, {.c = shape.channels > 1}},
              {output.height, {.y = shape.height > 1}},
              {output.width, {.x = shape.width > 1}}}}};
  }

  std::optional<RuleSum> sum(std::span<const CodeRead> codes, Index) const override {
    return RuleSum{"product", mul.product(codes[0].code, codes[1].code), mul.rescale};
  }

  OpRule rule(Index) const override {
    return {.forward = fmt::format(
                "product = (code - {}) × (code - {})\n"
                "the multiplier is the two input scales, divided by the output's scale\n{}",
                mul.a_zero_point, mul.b_zero_point,
                rounding_in_words("product", mul.rescale, grids.output)),
            .backward = "the sum of gradient × the other input, skipping outputs that were clipped",
            .reads_other_input = true};
  }

  std::optional<Derivative> derivative(int input) const override {
    return Derivative{.slopes = {ratio(input) * grids.inputs[1 - input].scale},
                      .route = Derivative::Route::times_other_input,
                      .products = output.size() / inputs[input].size()};
  }

  OpConstants constants() const override { return {{mul.rescale}}; }
};

}  // namespace tiny::detail
