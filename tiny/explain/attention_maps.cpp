#include "attention_maps.h"

#include "../../kernels/runtime/layout.h"
#include "../../layers/integer/attention.h"

namespace tiny::detail {

const AttentionShape* attention_shape_of(const Stage& stage) {
  const AttentionOp* op = stage.op ? stage.op->as<AttentionOp>() : nullptr;
  return op ? &op->kernel.shape : nullptr;
}

Tensor attention_maps(const Stage& stage) {
  const AttentionOp& op = *stage.op->as<AttentionOp>();
  const AttentionShape& shape = op.kernel.shape;
  std::array<Buffer<uint8_t>, 3> inputs;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const QuantizedTensor& codes = stage.operands[i];
    to_interleaved(codes.bytes.data(), codes.dims, inputs[i].resize(codes.dims.size()));
  }
  Buffer<int32_t> means;
  Buffer<uint8_t> weights;
  Scratch scratch;
  op.kernel.forward<uint8_t>(1, {inputs[0].data(), inputs[1].data(), inputs[2].data(), op.scales},
                             means.resize(stage.shape.size()),
                             weights.resize(shape.heads * shape.weights_per_head()), scratch);
  Tensor maps({1, shape.heads, shape.steps, shape.steps});
  for (int head = 0; head < shape.heads; ++head) {
    for (int query = 0; query < shape.steps; ++query) {
      const uint8_t* row = weights.data() + head * shape.weights_per_head() + query * shape.width();
      std::copy_n(row, shape.causal ? query + 1 : shape.steps, &maps(0, head, query));
    }
  }
  return maps;
}

}  // namespace tiny::detail
