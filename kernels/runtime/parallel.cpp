// A thread pool that never waits for a worker which has not started. OpenMP ends every loop with a
// barrier for all its threads. So a thread that has lost its core delays each of the fifty short
// loops in a training step. Here, the calling thread does the share of such a worker.
#include "parallel.h"

#include <pthread.h>

#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "../base/fail.h"
#include "platform.h"

namespace tiny {
namespace detail {
namespace {

using Task = FunctionRef<void(int, int)>;

std::atomic<int> chosen_threads = 0;

// Polls for a few microseconds, and then offers the core to others between polls.
template <class Done>
void spin_until(const Done& done) {
  for (int polls = 0; polls < 4000; ++polls) {
    if (done(false)) return;
  }
  while (!done(true)) std::this_thread::yield();
}

class Pool {
 public:
  bool try_run(int tasks, int workers, const Task& task) {
    if (busy_.exchange(true)) return false;
    for (; started_ < workers; ++started_) std::thread(&Pool::serve, this, started_).detach();

    // Each worker starts on the same part of every loop, which is still in its cache from the last.
    task_ = &task;
    workers_ = workers;
    for (int i = 0; i < workers; ++i) {
      shares_[i].next.store(static_cast<int>(int64_t{tasks} * i / workers),
                            std::memory_order_relaxed);
      shares_[i].end = static_cast<int>(int64_t{tasks} * (i + 1) / workers);
    }
    ++job_;
    if (asleep_ > 0) {
      const std::lock_guard lock(mutex_);
      wake_.notify_all();
    }
    work(0);
    ++job_;
    spin_until([&](bool) { return inside_ == 0; });
    busy_.store(false, std::memory_order_release);
    return true;
  }

 private:
  void work(int worker) {
    for (int i = 0; i < workers_; ++i) {
      Share& share = shares_[(worker + i) % workers_];
      for (int index = share.next++; index < share.end; index = share.next++) {
        (*task_)(index, worker);
      }
    }
  }

  [[noreturn]] void serve(int worker) {
    for (uint64_t job = 0;;) {
      job = wait_for_job_after(job, worker);
      ++inside_;
      if (job_ == job && worker < workers_) work(worker);
      --inside_;
    }
  }

  uint64_t wait_for_job_after(uint64_t last, int worker) {
    using Clock = std::chrono::steady_clock;
    const auto sleep_at = Clock::now() + std::chrono::microseconds(worker < threads() ? 500 : 0);
    uint64_t job = last;
    const auto is_new = [&] {
      job = job_;
      return job % 2 == 1 && job != last;
    };
    spin_until([&](bool slow) { return is_new() || (slow && Clock::now() > sleep_at); });
    if (job % 2 == 1 && job != last) return job;

    std::unique_lock lock(mutex_);
    ++asleep_;
    wake_.wait(lock, [&, seen = job] { return job_ != seen && worker < threads(); });
    --asleep_;
    return is_new() ? job : 0;  // woken too late: there is no job 0, so it will poll again
  }

  struct alignas(64) Share {
    std::atomic<int> next = 0;
    int end = 0;
  };

  alignas(64) std::atomic<uint64_t> job_ = 2;  // odd while a job is open
  const Task* task_ = nullptr;
  int workers_ = 0;
  alignas(64) std::atomic<int> inside_ = 0;
  alignas(64) std::atomic<bool> busy_ = false;
  std::atomic<int> asleep_ = 0;
  int started_ = 1;  // the caller is worker 0
  std::mutex mutex_;
  std::condition_variable wake_;
  std::array<Share, max_threads> shares_;
};

// The pool is never destroyed: its threads sleep until the process ends. The child of a fork gets a
// new pool, because it has none of these threads, and may have copied a lock that one of them held.
Pool& the_pool() {
  static Pool* pool = [] {
    pthread_atfork(nullptr, nullptr, [] { pool = new Pool; });
    return new Pool;
  }();
  return *pool;
}

}  // namespace

void Workers::run(Task task) const {
  if (has_threads && count_ > 1 && the_pool().try_run(tasks_, count_, task)) return;
  for (int index = 0; index < tasks_; ++index) task(index, 0);
}

}  // namespace detail

void set_threads(int count) {
  if (count < 0 || count > detail::max_threads) {
    detail::fail("cannot use {} threads; choose 1 to {}, or 0 for all cores", count,
                 detail::max_threads);
  }
  detail::chosen_threads = count;
}

int threads() {
  static const int cores = std::min(detail::usable_cores(), detail::max_threads);
  const int chosen = detail::chosen_threads.load(std::memory_order_relaxed);
  return chosen > 0 ? chosen : cores;
}

}  // namespace tiny
