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

  // Every output reads all channels of its step.
  Reach reach(int) const override {
    return {
        .starts = {{{output.channels, {}}, {output.height, {.y = 1}}, {output.width, {.x = 1}}}},
        .taps = {{{output.channels, {.c = 1}}}}};
  }

  OpRule rule(Index) const override {
    if (norm.shape.subtracts_mean) {
      return {"z = (input - mean) / deviation, and output = z × weight + bias",
              "in float, with g = gradient × weight, and means over the channels:\n"
              "(g - mean of g - z × mean of (g × z)) / deviation"};
    }
    return {"z = input / root of the mean square, and output = z × weight",
            "in float, with g = gradient × weight, and a mean over the channels:\n"
            "(g - z × mean of (g × z)) / root of the mean square"};
  }
};

}  // namespace tiny::detail
