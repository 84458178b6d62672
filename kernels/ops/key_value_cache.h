#pragma once

#include "../base/buffer.h"

namespace tiny::detail {

// The keys and values of the steps that one attention layer has seen, so that a model which writes
// text computes only the new step. `Value` is uint8_t for codes, or float. The first step makes
// room for the whole sequence. Each channel has one row, with the steps side by side.
template <class Value>
struct KeyValueCache {
  Buffer<Value> keys, values;  // the keys are already rotated
  Scratch scratch;
};

}  // namespace tiny::detail
