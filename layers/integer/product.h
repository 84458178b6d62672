// Convolution, deconvolution and fully connected layers: sums of products of codes and weights.
// They are explained term by term, and have kernels of their own for their gradients.
#pragma once

#include <memory>

#include "../../kernels/linear/integer_product.h"
#include "../../kernels/runtime/layout.h"
#include "../../kernels/tiled/kernel.h"
#include "op.h"

namespace tiny::detail {

struct ProductOp final : IntegerOp {
  std::unique_ptr<IntegerProduct> product;
  Shape input = inputs[0];
  // A fully connected layer with batch_dims over 1 cuts each sample, in C, H, W order, into this
  // many rows. The results of the rows follow one another in C, H, W order too. Otherwise it is 0.
  int rows = 0;

  ProductOp(OpEnds ends, const Convolution& conv, QuantizedWeights weights, Changes changes)
      : IntegerOp(std::move(ends)), product(std::make_unique<IntegerProduct>(conv)) {
    product->weights = std::move(weights);
    product->pack_weights(changes);
    product->set_input(grids.inputs[0]);
    product->set_output(grids.output, false, grids.requantizing);
  }

  void run(const OpCall& call) const override {
    if (rows == 0) {
      return product->to_codes(call.batch, call.inputs[0], call.output, nullptr, nullptr,
                               call.scratch, call.after);
    }
    call.spare.prepare(2, int64_t{call.batch} * std::max(input.size(), output.size()));
    auto *before = call.spare.slot<uint8_t>(0), *after = call.spare.slot<uint8_t>(1);
    to_planar(call.inputs[0], batch_of(call.batch, input), before);
    product->to_codes(call.batch * rows, before, after, nullptr, nullptr, call.scratch);
    to_interleaved(after, batch_of(call.batch, output), call.output);
  }

  OpRule rule(Index) const override { return {}; }

  // One slope for each filter. If there are `rows`, the filters lie along a row of the output, and
  // not along its channels.
  std::optional<Derivative> derivative(int) const override {
    const Convolution& conv = product->convolution();
    const QuantizedTensor& codes = product->weights.codes;
    Derivative result{.run = rows > 0 ? output.channels : 1,
                      .products = depth_of(conv, layer_backward(conv))};
    for (int o = 0; o < codes.dims.n; ++o) result.slopes.push_back(ratio(0) * codes.grid(o).scale);
    return result;
  }

  OpConstants constants() const override {
    OpConstants result;
    for (int o = 0; o < product->weights.codes.dims.n; ++o) {
      result.rescales.push_back(product->rescale(o));
    }
    return result;
  }
};

}  // namespace tiny::detail
