#include "time_left.h"

#include <fmt/format.h>

#include <cmath>

namespace tiny::command {

std::string duration_in_words(double seconds) {
  if (seconds < 89.5) return fmt::format("{} s", std::llround(seconds));
  const int64_t minutes = std::llround(std::max(seconds, 90.0) / 60);
  return minutes < 60 ? fmt::format("{} min", minutes)
                      : fmt::format("{} h {:02} min", minutes / 60, minutes % 60);
}

void TimeLeft::count(const BatchResult& batch) {
  ++batches_done_;
  batches_left_ = int64_t{epochs_ - batch.epoch + 1} * batch.batches - batch.batch;
  if (steps_ > 0 && batch.epoch < epochs_) {  // the last epoch is incomplete
    batches_left_ = steps_ - int64_t{batch.epoch - 1} * batch.batches - batch.batch;
  }
}

std::string TimeLeft::words(double at_least) const {
  const double worked = Seconds(worked_ + (Clock::now() - resumed_)).count();
  const double left =
      worked / static_cast<double>(batches_done_) * static_cast<double>(batches_left_);
  if (worked < 1 || !(left >= at_least)) return "";
  return fmt::format("  {}{} left", may_stop_early_ ? "at most " : "", duration_in_words(left));
}

}  // namespace tiny::command
