#pragma once

#include <chrono>
#include <string>

#include "../../training/train.h"

namespace tiny::command {

// "45 s", "12 min" or "1 h 05 min".
std::string duration_in_words(double seconds);

// Estimates the time left from a run's speed so far. Scoring and saving count, and pauses do not.
class TimeLeft {
 public:
  explicit TimeLeft(const TrainOptions& options)
      : epochs_(options.epochs), steps_(options.steps), may_stop_early_(options.patience > 0) {}

  void resume() { resumed_ = Clock::now(); }
  void pause() { worked_ += Clock::now() - resumed_; }
  void count(const BatchResult& batch);

  // Call this while the run is not paused. The text is empty if fewer than `at_least` seconds are
  // left, or if it is too soon to tell.
  std::string words(double at_least) const;

 private:
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;

  int epochs_, steps_;
  bool may_stop_early_;
  int64_t batches_done_ = 0, batches_left_ = 0;
  Clock::time_point resumed_;
  Seconds worked_{};
};

}  // namespace tiny::command
