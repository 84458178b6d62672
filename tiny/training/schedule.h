#pragma once

#include <cstdint>

namespace tiny {

enum class ScheduleKind { constant, step, linear, cosine };

// How the learning rate changes during a run: it rises to its full value during the warm-up, and
// then stays, drops in steps, or falls to 0 along a line or half a cosine.
struct Schedule {
  ScheduleKind kind = ScheduleKind::linear;
  double warmup_epochs = 0;
  int step_epochs = 2;       // for `step`: the epochs between two drops...
  double step_factor = 0.1;  // ...and what each multiplies by

  // The share of the full rate for a batch, counted from 0 over the whole run.
  double factor(int64_t batch, int batches_per_epoch, int epochs) const;
};

}  // namespace tiny
