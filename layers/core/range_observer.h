// A layer needs a grid before it can write codes, so it must know the range of its output. Training
// uses the range of the current batch ("dynamic"), or a moving average of earlier batches' ranges
// ("tracked"). Evaluation and freezing always use the average.
#pragma once

#include <limits>
#include <optional>

#include "activations.h"
#include "context.h"

namespace tiny::detail {

inline constexpr float infinity = std::numeric_limits<float>::infinity();
inline constexpr Range unbounded{-infinity, infinity};

class RangeObserver {
 public:
  static constexpr float momentum = 0.1F;  // the weight of each batch in the average

  // A ReLU that follows a layer can be "fused" into it, by starting the layer's range at 0:
  // clamping to the first code then does the ReLU's work. `bounds` is then [0, infinity], or [0, 6]
  // for ReLU6.
  Range bounds = unbounded;
  std::optional<Range> average;

  bool has_relu() const { return bounds.min == 0; }
  bool needs_clip_mask(const Context& context) const {
    return context.may_clip() || (context.training() && has_relu());
  }

  Quantization stored_grid(int bits) const;
  // The grid for this batch. It is empty if the grid depends on the batch's own range.
  std::optional<Quantization> grid_in_advance(const Context& context) const;
  // Updates the average with a training batch's range, and returns the grid for that batch.
  Quantization observe(Range seen, const Context& context);

  // The grid for this batch's codes. It calls find_range() only in training.
  template <class FindRange>
  Quantization grid(const Context& context, const FindRange& find_range) {
    return context.training() ? observe(find_range(), context)
                              : stored_grid(context.precision.activation_bits);
  }

  // For a layer that has written floats: applies a fused ReLU, observes the range and, in the
  // simulated arithmetic, rounds the values to their grid. Outside training, a layer may have
  // applied the ReLU itself.
  void observe_reals(Activations& output, const Context& context, bool is_clipped = false);

 private:
  Range within_bounds(Range range) const;
  Range recent_extremes(Range seen, int samples);

  Range recent_, earlier_;
  int recent_samples_ = 0;
};

}  // namespace tiny::detail
