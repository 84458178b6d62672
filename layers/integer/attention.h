// Multi-head attention. kernels/reference/attention.h explains the arithmetic.
#pragma once

#include "../../kernels/ops/attention.h"
#include "stepwise.h"

namespace tiny::detail {

struct AttentionOp final : StepwiseOp {
  AttentionKernel kernel;
  AttentionScales scales;
  Rescale rescale;  // from a mean to the output's steps

  AttentionOp(OpEnds ends, const AttentionShape& shape)
      : StepwiseOp(std::move(ends), "attention"),
        kernel(shape),
        scales(shape, grids.inputs[0], grids.inputs[1], grids.inputs[2]),
        rescale(Rescale::of(scales.mean_scale() / grids.output.scale)) {}

  void run(const OpCall& call) const override {
    const int64_t size = batch_of(call.batch, output).size();
    call.spare.prepare(1, size * int64_t{sizeof(int32_t)});
    auto* means = call.spare.slot<int32_t>(0);
    kernel.forward<uint8_t>(call.batch, {call.inputs[0], call.inputs[1], call.inputs[2], scales},
                            means, nullptr, call.scratch);
    requantize_means(means, size, rescale, grids.output, call.output, nullptr);
  }

  void step(const StepCall<uint8_t>& call) const override {
    kernel.step(call.position, {call.inputs[0], call.inputs[1], call.inputs[2], scales}, call.cache,
                rescale, grids.output, call.output);
  }

  // An output reads its head's query at its own step, and the keys and the values of all steps. A
  // causal layer leaves out the later steps.
  Reach reach(int input) const override {
    const AttentionShape& shape = kernel.shape;
    const Walk::Loop rows{output.height, {.y = 1}}, columns{output.width, {.x = 1}};
    const Walk::Loop channels{shape.size, {.c = 1}};
    if (input == 0) {
      return {{{{shape.heads, {.c = shape.size}}, {shape.size, {}}, rows, columns}}, {{channels}}};
    }
    return {
        {{{shape.key_heads, {.c = shape.size}}, {shape.group() * shape.size * shape.steps, {}}}},
        {{channels, rows, columns}}};
  }

  OpRule rule(Index) const override {
    return {"each head: softmax(query × keys / sqrt(channels)) × values",
            "this is the gradient of a query. It comes from the gradients of its\n"
            "head's outputs, through the values, the softmax and the keys\n"
            "tiny does not show these sums; see kernels/reference/attention.h"};
  }
};

}  // namespace tiny::detail
