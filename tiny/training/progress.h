// Long work reports how far it is, so that a front end can show that.
#pragma once

#include <chrono>
#include <string_view>

namespace tiny::detail {

// While a watcher exists, it is told about the long work of the thread that made it.
class ProgressWatcher {
 public:
  ProgressWatcher();
  ProgressWatcher(const ProgressWatcher&) = delete;
  virtual ~ProgressWatcher();

  // The share `done` of the work, from 0 to 1, has taken so many seconds. This method may throw an
  // exception to stop the work.
  virtual void update(std::string_view work, double done, double seconds) = 0;
  // The work has finished or failed.
  virtual void end() {}

 private:
  ProgressWatcher* previous_;
};

// One piece of long work, such as "Reading pictures". Work that is a part of other work is not
// reported. Only the thread that made the object may call its methods.
class Progress {
 public:
  // `total` is the amount of work, in any unit.
  explicit Progress(std::string_view work, double total = 1);
  Progress(const Progress&) = delete;
  ~Progress();

  void reach(double done);
  void advance(double more) { reach(done_ + more); }

 private:
  using Clock = std::chrono::steady_clock;

  std::string_view work_;
  double total_, done_ = 0;
  ProgressWatcher* watcher_;
  Clock::time_point start_ = Clock::now();
};

}  // namespace tiny::detail
