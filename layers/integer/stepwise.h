// A model that writes text adds one step at a time to a sequence. A layer that is `Stepwise` can
// compute that one step alone. The layers of the kinds embedding, layernorm, rmsnorm and attention
// are Stepwise<float>, and their integer operations are Stepwise<uint8_t>.
#pragma once

#include <span>

#include "../../kernels/ops/key_value_cache.h"
#include "op.h"

namespace tiny::detail {

template <class Value>
struct StepCall {
  int token;     // only an embedding reads it; from 0 to the number of tokens - 1
  int position;  // from 0 to the layer's width - 1
  std::span<const Value* const> inputs;  // the channels of this step, for each input
  Value* output;
  // Only attention uses the cache, and each attention layer needs its own. The call writes this
  // position, and reads the earlier ones. To start a new sequence, go back to position 0.
  KeyValueCache<Value>& cache;
};

template <class Value>
class Stepwise {
 public:
  virtual ~Stepwise() = default;

  // On codes, the result is exactly what the whole sequence gives at this position. Attention must
  // be causal for that to hold. It runs on the calling thread.
  virtual void step(const StepCall<Value>& call) const = 0;
};

// The base of those four operations. One `sum` cannot describe their arithmetic, so
// tiny/explain/transformer_steps.cpp has their steps.
class StepwiseOp : public IntegerOp, public Stepwise<uint8_t> {
 public:
  StepwiseOp(OpEnds ends, std::string_view kind) : IntegerOp(std::move(ends)), kind_(kind) {}

  OpConstants constants() const override { refuse_export(kind_, "test vectors"); }

 private:
  std::string_view kind_;
};

}  // namespace tiny::detail
