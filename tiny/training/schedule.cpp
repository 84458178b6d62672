#include "schedule.h"

#include <algorithm>
#include <cmath>

#include "../../kernels/base/exact_math.h"
#include "../../kernels/base/fail.h"

namespace tiny {

double Schedule::factor(int64_t batch, int batches_per_epoch, int epochs, int64_t steps) const {
  if (!(warmup_epochs >= 0 && warmup_epochs <= epochs)) {
    detail::fail("a warm-up of {} epochs does not fit a run of {}", warmup_epochs, epochs);
  }
  if (batches_per_epoch < 1 || step_epochs < 1) {
    detail::fail(
        "a schedule needs at least 1 batch in an epoch and 1 epoch between steps, got {} and {}",
        batches_per_epoch, step_epochs);
  }
  if (!(step_factor >= 0) || std::isinf(step_factor)) {
    detail::fail("a schedule's step factor must be finite and 0 or more, got {}", step_factor);
  }
  if (!(warmup_share >= 0 && warmup_share <= 1 && final_share >= 0 && final_share <= 1)) {
    detail::fail("a schedule's warm-up share and final share must be from 0 to 1, got {} and {}",
                 warmup_share, final_share);
  }
  const double now = static_cast<double>(batch);
  const double total = steps > 0 ? static_cast<double>(steps) : 1.0 * batches_per_epoch * epochs;
  const double warmup = warmup_epochs > 0 ? std::ceil(warmup_epochs * batches_per_epoch)
                                          : std::round(warmup_share * total);
  if (now < warmup) return (now + 1) / warmup;

  const double remaining = std::max(1.0, total - warmup);
  const double done = std::min(1.0, (now - warmup) / remaining);
  if (kind == ScheduleKind::linear || kind == ScheduleKind::cosine) {
    const double left = kind == ScheduleKind::linear
                            ? 1 - done
                            : std::max(0.0, (1 + detail::exact::cos_pi(done)) / 2);
    return final_share + (1 - final_share) * left;
  }
  double share = 1;
  if (kind == ScheduleKind::step) {
    for (int64_t drops = batch / batches_per_epoch / step_epochs; drops > 0; --drops) {
      share *= step_factor;
    }
  }
  return share;
}

}  // namespace tiny
