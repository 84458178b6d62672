#include "range_observer.h"

#include <utility>

#include "moving_average.h"

namespace tiny::detail {

Range RangeObserver::within_bounds(Range range) const {
  return {std::max(range.min, bounds.min), std::min(range.max, bounds.max)};
}

Quantization RangeObserver::stored_grid(int bits) const {
  if (!average) fail_without_range();
  return Quantization::of(within_bounds(*average), bits);
}

std::optional<Quantization> RangeObserver::grid_in_advance(const Context& context) const {
  if (context.training() && (context.precision.ranges == RangeRule::dynamic || !average)) return {};
  return stored_grid(context.precision.activation_bits);
}

Quantization RangeObserver::observe(Range seen, const Context& context) {
  seen = within_bounds(require_finite(context.share.cover(seen), "the output"));
  const auto earlier = grid_in_advance(context);
  const Range old = average.value_or(seen);
  Range next{moving_average(old.min, seen.min, momentum),
             moving_average(old.max, seen.max, momentum)};
  if (context.small_batch > 0) next = covering(next, recent_extremes(seen, context.small_batch));
  average = next;
  return earlier ? *earlier : Quantization::of(seen, context.precision.activation_bits);
}

// Returns the smallest and the largest value of the last 512 to 1,024 samples.
Range RangeObserver::recent_extremes(Range seen, int samples) {
  if (recent_samples_ >= 512) {
    earlier_ = std::exchange(recent_, {});
    recent_samples_ = 0;
  }
  recent_ = covering(recent_, seen);
  recent_samples_ += samples;
  return covering(earlier_, recent_);
}

void RangeObserver::observe_reals(Activations& output, const Context& context, bool is_clipped) {
  float* values = output.reals.data();
  const bool simulated = context.arithmetic() == Arithmetic::simulated;
  uint8_t* mask = output.write_clip_mask(needs_clip_mask(context));
  Range seen;
  if (mask || (bounds != unbounded && !is_clipped)) {
    seen = clip(values, output.size(), bounds, mask);
  } else if (context.training()) {
    seen = find_range(values, output.size());
  }
  if (context.training() || average || simulated) output.grid = grid(context, [&] { return seen; });
  if (simulated) {
    round_to_grid(values, output.size(), *output.grid, mask);
    output.form = Arithmetic::simulated;
  }
}

}  // namespace tiny::detail
