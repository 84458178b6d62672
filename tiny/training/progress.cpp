#include "progress.h"

#include <algorithm>
#include <utility>

namespace tiny::detail {
namespace {

// It is null while a Progress exists, so that the parts of that work find no watcher.
thread_local ProgressWatcher* free_watcher = nullptr;

}  // namespace

ProgressWatcher::ProgressWatcher() : previous_(std::exchange(free_watcher, this)) {}
ProgressWatcher::~ProgressWatcher() { free_watcher = previous_; }

Progress::Progress(std::string_view work, double total)
    : work_(work), total_(total), watcher_(std::exchange(free_watcher, nullptr)) {}

Progress::~Progress() {
  free_watcher = watcher_;
  if (watcher_) watcher_->end();
}

void Progress::reach(double done) {
  done_ = done;
  if (!watcher_) return;
  watcher_->update(work_, total_ > 0 ? std::clamp(done_ / total_, 0.0, 1.0) : 1,
                   std::chrono::duration<double>(Clock::now() - start_).count());
}

}  // namespace tiny::detail
