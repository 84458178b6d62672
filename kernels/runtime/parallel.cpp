// A thread pool that never waits for a worker which has not started. OpenMP ends every loop with a
// barrier for all its threads. So a thread that has lost its core delays each of the fifty short
// loops in a training step. Here, the calling thread does the share of such a worker.
#include "parallel.h"

#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "../base/fail.h"
#include "platform.h"

namespace tiny {
namespace detail {
namespace {

using Task = FunctionRef<void(int, int)>;

std::atomic<int> chosen_threads = 0;

// Polls for about ten microseconds. After that, `done` is told that the wait is long, and the core
// is offered to others between polls.
template <class Done>
void spin_until(const Done& done) {
  for (int polls = 0; polls < 10'000; ++polls) {
    if (done(false)) return;
  }
  while (!done(true)) std::this_thread::yield();
}

// One worker's part of a loop, cut into "turns" of one or more tasks. Another core may need a
// quarter of a microsecond to read a cache line, so all that the worker needs is in one line.
class alignas(128) WorkerShare {
 public:
  void open(const Task& task, int first, int end, int workers) {
    task_ = task;
    first_ = first;
    count_ = end - first;
    turns_ = std::min(count_, most_turns);
    unfinished_.store(turns_, std::memory_order_relaxed);
    waiting_ = workers * (most_turns + 1) + turns_;
  }

  // Runs the next turn that nobody has taken. Returns false if there is none.
  bool run_turn(int worker) {
    int seen = waiting_.load(std::memory_order_relaxed);
    do {
      if (turns_in(seen) == 0 || worker >= workers_in(seen)) return false;
    } while (!waiting_.compare_exchange_weak(seen, seen - 1));
    const int64_t turn = turns_ - turns_in(seen), end = first_ + count_ * (turn + 1) / turns_;
    for (int64_t i = first_ + count_ * turn / turns_; i < end; ++i) {
      (*task_)(static_cast<int>(i), worker);
    }
    unfinished_.fetch_sub(1, std::memory_order_release);
    return true;
  }

  int workers() const { return workers_in(waiting_); }
  bool has_turns() const { return turns_in(waiting_) > 0; }
  // These two are for the thread that opened the share.
  bool is_untouched() const { return turns_in(waiting_) == turns_; }
  bool is_finished() const { return unfinished_.load(std::memory_order_acquire) == 0; }

 private:
  static constexpr int most_turns = 63;
  static int turns_in(int waiting) { return waiting % (most_turns + 1); }
  static int workers_in(int waiting) { return waiting / (most_turns + 1); }

  // The turns that nobody has taken, and the loop's number of workers. The two are one number, so a
  // late worker cannot take a turn of a later loop that has no memory for it.
  std::atomic<int> waiting_ = 0;
  std::atomic<int> unfinished_ = 0;
  // These stay as they are while any turn is unfinished.
  std::optional<Task> task_;
  int first_ = 0, count_ = 0, turns_ = 0;
};

// Each worker has the same part of every loop, so its samples stay in its own cache from layer to
// layer. A thread helps another only after a long wait, because the data then has to move twice.
class Pool {
 public:
  bool try_run(int tasks, int workers, const Task& task) {
    if (busy_.exchange(true)) return false;
    for (; started_ < workers; ++started_) std::thread(&Pool::serve, this, started_).detach();

    const auto first_of = [&](int i) { return static_cast<int>(int64_t{tasks} * i / workers); };
    for (int i = workers - 1; i >= 0; --i)
      shares_[i].open(task, first_of(i), first_of(i + 1), workers);
    if (asleep_ > 0) {
      const std::lock_guard lock(mutex_);
      ++alarms_;
      wake_.notify_all();
    }
    run_share(0, 0);
    for (int i = 1; i < workers; ++i) {
      if (shares_[i].is_untouched()) run_share(i, 0);
    }
    spin_until([&](bool is_long) {
      if (is_long) help(0);
      return std::all_of(&shares_[0], &shares_[0] + workers,
                         [](const WorkerShare& share) { return share.is_finished(); });
    });
    busy_.store(false, std::memory_order_release);
    return true;
  }

 private:
  void run_share(int index, int worker) {
    while (shares_[index].run_turn(worker)) {
    }
  }

  void help(int worker) {
    const int workers = shares_[worker].workers();
    for (int i = 1; i < workers; ++i) run_share((worker + i) % workers, worker);
  }

  [[noreturn]] void serve(int worker) {
    using Clock = std::chrono::steady_clock;
    for (;;) {
      run_share(worker, worker);
      std::optional<Clock::time_point> sleep_at;
      spin_until([&](bool is_long) {
        if (shares_[worker].has_turns()) return true;
        if (!is_long) return false;
        if (!sleep_at) {
          help(worker);
          sleep_at = Clock::now() + std::chrono::microseconds(worker < threads() ? 500 : 0);
        }
        if (Clock::now() < *sleep_at) return false;
        sleep(worker);
        return true;
      });
    }
  }

  void sleep(int worker) {
    std::unique_lock lock(mutex_);
    ++asleep_;
    wake_.wait(lock, [&, seen = alarms_] {
      return shares_[worker].has_turns() || (alarms_ != seen && worker < threads());
    });
    --asleep_;
  }

  std::atomic<bool> busy_ = false;
  std::atomic<int> asleep_ = 0;
  int started_ = 1;  // the caller is worker 0
  uint64_t alarms_ = 0;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::array<WorkerShare, max_threads> shares_;
};

// The pool is never destroyed: its threads sleep until the process ends. The child of a fork gets a
// new pool, because it has none of these threads, and may have copied a lock that one of them held.
Pool& the_pool() {
  static Pool* pool = [] {
    call_after_fork([] { pool = new Pool; });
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
