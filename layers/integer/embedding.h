// The vectors of tokens and of positions. The input has two codes for each token number.
#pragma once

#include "../../kernels/ops/embedding.h"
#include "stepwise.h"

namespace tiny::detail {

struct EmbeddingOp final : StepwiseOp {
  IntegerEmbedding embedding;

  EmbeddingOp(OpEnds ends, IntegerEmbedding tables)
      : StepwiseOp(std::move(ends), "embedding"), embedding(std::move(tables)) {
    embedding.set_output(grids.output);
  }

  void run(const OpCall& call) const override {
    for (int64_t i = 0; i < int64_t{call.batch} * output.width; ++i) {
      const int token = token_at(call.inputs[0], i);
      if (token >= embedding.vocabulary()) fail_on_token(token, embedding.vocabulary());
      embedding.write_codes(token, static_cast<int>(i % output.width), grids.output,
                            call.output + i * output.channels, nullptr);
    }
  }

  void step(const StepCall<uint8_t>& call) const override {
    embedding.write_codes(call.token, call.position, grids.output, call.output, nullptr);
  }
};

}  // namespace tiny::detail
