#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "../base/buffer.h"
#include "../base/function_ref.h"
#include "machine.h"

namespace tiny::detail {

inline constexpr int max_threads = 256;

// The threads for one loop of `tasks` tasks. Their number is read once, here, so memory that is set
// aside for count() workers is enough even if another thread calls set_threads meanwhile.
class Workers {
 public:
  explicit Workers(int tasks) : tasks_(tasks), count_(tasks > 1 ? std::min(tasks, threads()) : 1) {}

  int count() const { return count_; }
  // Runs task(index, worker) for every index, with worker < count(). Tasks must not throw. If the
  // pool is busy with another caller, this thread runs them all.
  void run(FunctionRef<void(int index, int worker)> task) const;

 private:
  int tasks_, count_;
};

// `total` items cut into pieces of whole `unit`s. The cuts depend on the sizes alone, never on the
// number of threads, so float sums that are taken piece by piece come out the same everywhere.
class Pieces {
 public:
  static constexpr int most = 32;
  static constexpr int worthwhile = 8192;  // fewer values than this do not pay for another thread

  explicit Pieces(int64_t total, int unit = 64, int64_t values_per_item = 1) : total_(total) {
    // A power of two, so that two, four or eight threads get the same samples in every loop.
    const auto wanted =
        std::bit_floor(std::clamp<uint64_t>(total * values_per_item / worthwhile, 1, most));
    size_ = round_up(std::max<int64_t>(divide_up(total, static_cast<int>(wanted)), 1), unit);
  }

  int count() const { return static_cast<int>((total_ + size_ - 1) / size_); }

  // Runs work(first item, number of items, piece) on every piece, in parallel.
  template <class Work>
  void run(const Work& work) const {
    Workers(count()).run([&work, total = total_, size = size_](int piece, int) {
      work(piece * size, std::min(size, total - piece * size), piece);
    });
  }

 private:
  int64_t total_, size_;
};

// Runs work(sample) for each sample of a batch, in parallel.
template <class Work>
void for_samples(int batch, int64_t values_per_sample, const Work& work) {
  Pieces(batch, 1, values_per_sample).run([&](int64_t first, int64_t count, int) {
    for (int64_t sample = first; sample < first + count; ++sample) work(sample);
  });
}

}  // namespace tiny::detail
