#pragma once

#include "../../kernels/base/buffer.h"
#include "../../kernels/runtime/team.h"
#include "../describe/precision.h"

namespace tiny::detail {

// What the network tells a layer about one forward pass, and again for its backward pass.
struct Context {
  Mode mode = Mode::evaluate;
  Precision precision;    // with this layer's arithmetic
  bool trainable = true;  // false if the layer is held fixed
  bool is_last = false;
  uint32_t noise_key = 0;  // a hash of the seed, the step and the layer
  Scratch* scratch = nullptr;
  // Set if Mode::train is used only to get ranges or gradients. Dropout and batch norm then behave
  // as in evaluation.
  bool imitates_evaluation = false;
  // The batch size, if batches are so small that the average of their ranges would miss the data's
  // smallest and largest values. Otherwise 0.
  int small_batch = 0;
  Share share = {};  // the samples that this process has, if others have the rest of the batch
  // Set in the arithmetic weight_only. `precision` then says float32, because only a layer with
  // weights must know the difference.
  bool rounds_weights = false;
  bool has_same_weights = false;  // a promise that no weight has changed since the last pass

  bool training() const { return mode == Mode::train; }
  // Whether dropout drops values, and batch norm uses the batch's statistics.
  bool learning() const { return training() && !imitates_evaluation; }
  Arithmetic arithmetic() const { return precision.arithmetic; }

  // Whether backward needs to know which values were clipped. A dynamic range covers the whole
  // batch, but a tracked range may not.
  bool may_clip() const {
    return training() && arithmetic() != Arithmetic::float32 &&
           precision.ranges == RangeRule::tracked;
  }

  // The same context in float32, for an output that is never quantized.
  Context in_float() const {
    Context copy = *this;
    copy.precision.arithmetic = Arithmetic::float32;
    return copy;
  }
};

}  // namespace tiny::detail
