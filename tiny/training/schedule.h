#pragma once

#include <cstdint>

namespace tiny {

enum class ScheduleKind { constant, step, linear, cosine };

// How the learning rate changes during a run. It first rises to its full value during the warm-up.
// After that it stays constant, drops in steps, or falls to 0 along a line or along half a cosine.
struct Schedule {
  ScheduleKind kind = ScheduleKind::linear;
  double warmup_epochs = 0;
  int step_epochs = 2;       // for `step`: the number of epochs between two drops
  double step_factor = 0.1;  // for `step`: each drop multiplies the rate by this
  double warmup_share = 0;   // if warmup_epochs is 0, the warm-up takes this fraction of the run
  double final_share = 0;    // `linear` and `cosine` end at this fraction of the full rate

  // Returns the number by which to multiply the full rate for this batch. Batches are counted from
  // 0 over the whole run. If the run ends before its last epoch is complete, give its `steps` too.
  double factor(int64_t batch, int batches_per_epoch, int epochs, int64_t steps = 0) const;
};

}  // namespace tiny
