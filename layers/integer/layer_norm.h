// Layer norm and RMS norm, over the channels of each step.
#pragma once

#include "../../kernels/ops/layer_norm.h"
#include "stepwise.h"

namespace tiny::detail {

struct NormOp final : StepwiseOp {
  IntegerNorm norm;

  NormOp(OpEnds ends, const NormShape& shape, NormWeights weights)
      : StepwiseOp(std::move(ends), shape.subtracts_mean ? "layernorm" : "rmsnorm") {
    norm.set_input(shape, grids.inputs[0]);
    norm.set_output(weights, grids.output);
  }

  void run(const OpCall& call) const override {
    norm.run(int64_t{call.batch} * output.pixels(), call.inputs[0], nullptr, call.output, nullptr);
  }

  void step(const StepCall<uint8_t>& call) const override {
    norm.run(1, call.inputs[0], nullptr, call.output, nullptr);
  }
};

}  // namespace tiny::detail
