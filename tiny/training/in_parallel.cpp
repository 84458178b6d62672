#include "in_parallel.h"

#include <atomic>
#include <exception>
#include <mutex>

#include "../../kernels/runtime/parallel.h"

namespace tiny::detail {

void in_parallel(int count, FunctionRef<void(int index)> task, Progress* progress) {
  std::atomic<int> unreported = 0, first_failed = count;
  std::exception_ptr error;
  std::mutex mutex;
  Workers(count).run([&](int index, int worker) {
    if (index > first_failed) return;
    try {
      task(index);
      if (!progress) return;
      ++unreported;
      if (worker == 0) progress->advance(unreported.exchange(0));  // worker 0 is the caller
    } catch (...) {
      const std::lock_guard lock(mutex);
      if (index > first_failed) return;
      first_failed = index;
      error = std::current_exception();
    }
  });
  if (error) std::rethrow_exception(error);
  if (progress) progress->advance(unreported);
}

}  // namespace tiny::detail
