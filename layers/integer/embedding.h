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

  // Every channel of a step reads the token number of that step.
  Reach reach(int) const override { return {{{{output.channels, {}}, {output.width, {.x = 1}}}}}; }

  OpRule rule(Index) const override {
    return {embedding.positions.codes.dims.n > 0
                ? "the token's row of one table + the position's row of another"
                : "the token's number chooses a row of the table",
            "a token number has no gradient\n"
            "in training, these gradients are added up for the token's row"};
  }
};

}  // namespace tiny::detail
