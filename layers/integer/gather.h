// Reshape, slice, transpose and upsample: each output is a copy of one input code.
#pragma once

#include "../../kernels/ops/gather.h"
#include "op.h"

namespace tiny::detail {

struct GatherOp final : IntegerOp {
  Gather gather;

  GatherOp(OpEnds ends, const Walk& walk)
      : IntegerOp(std::move(ends)), gather(inputs[0], output, walk) {}

  void run(const OpCall& call) const override {
    gather.run(call.batch, call.inputs[0], call.output, call.scratch);
  }

  Reach reach(int) const override { return {gather.walk()}; }

  OpRule rule(Index) const override {
    return {"the code is copied to its new place",
            output.size() > inputs[0].size() ? "the sum of the gradients of its copies"
            : output.size() < inputs[0].size()
                ? "the gradient goes back to the values that were copied; the others get 0"
                : "the gradient goes back unchanged"};
  }

  std::optional<Derivative> derivative(int) const override { return Derivative{}; }

  Overlap overlap() const override {
    return gather.is_reshape() ? Overlap::same_bytes : Overlap::none;
  }
};

}  // namespace tiny::detail
