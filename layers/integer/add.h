// The sum of several inputs of one shape. Each has its own grid, so each is rescaled first.
#pragma once

#include "../../kernels/ops/merging.h"
#include "op.h"

namespace tiny::detail {

struct AddOp final : IntegerOp {
  IntegerAdd add;

  explicit AddOp(OpEnds ends) : IntegerOp(std::move(ends)) {
    add.inputs = grids.inputs;
    add.plan(grids.output, false, grids.requantizing);
  }

  void run(const OpCall& call) const override {
    add.run(call.inputs, batch_of(call.batch, output).size(), call.output);
  }

  Parts parts() const override { return Parts::of_all_inputs; }
  void run_part(const OpCall& call, int, int64_t first, int count) const override {
    add.run_part(call.inputs, first, count, call.output);
  }

  std::optional<RuleSum> sum(std::span<const CodeRead> codes, Index) const override {
    int64_t total = 0;
    for (const CodeRead read : codes) total += add.term(read.input, read.code);
    return RuleSum{"sum", total, add.rescale};
  }

  OpRule rule(Index) const override {
    OpRule result{add.rounds_terms
                      ? "TensorFlow Lite first brings each input to a common, very fine scale\n"
                      : "each input has a multiplier that brings it to the output's scale\nsum = ",
                  "the gradient goes back unchanged, or is 0 if the output was clipped"};
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Rescale factor = add.factors[i];
      const std::string centred = fmt::format("(code - {})", grids.inputs[i].zero_point);
      if (add.rounds_terms) {
        result.forward +=
            fmt::format("term = ({} + 2^{}) >> {}\n", times_in_words(centred + " × 2^20", factor),
                        factor.shift - 1, factor.shift);
      } else {
        result.forward += fmt::format("{}{} × {}", i > 0 ? " + " : "", factor.multiplier, centred);
        result.multipliers.push_back(factor.multiplier);
      }
    }
    result.forward += add.rounds_terms ? "sum = the two terms\n" : "\n";
    result.forward += rounding_in_words("sum", add.rescale, grids.output);
    return result;
  }

  std::optional<Derivative> derivative(int input) const override {
    return Derivative{{ratio(input)}};
  }

  OpConstants constants() const override {
    OpConstants result{add.factors};
    if (add.rounds_terms) result.rescales.push_back(add.rescale);
    return result;
  }

  Overlap overlap() const override { return Overlap::in_place; }
};

}  // namespace tiny::detail
