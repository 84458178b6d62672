// Several processes can train one network, each on its share of every batch. All that they must
// combine is an integer sum or a maximum, whose result no order changes. So they end on the same
// bits as one process would. docs/mpi.md lists what is combined.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "../base/buffer.h"
#include "../base/tensor.h"
#include "../quantize/quantization.h"

namespace tiny::detail {

// This class is a team of one. tiny/mpi has one of many.
class Team {
 public:
  static Team& alone();

  explicit Team(int own_number = 0, int count = 1) : member(own_number), members(count) {}
  Team(const Team&) = delete;
  virtual ~Team() = default;

  // All members make the same calls, in the same order and with as many values. Each value is
  // replaced by its sum, or its largest, over the members.
  virtual void add(std::span<int32_t>) {}
  virtual void add(std::span<int64_t>) {}
  virtual void keep_largest(std::span<int64_t>) {}

  bool is_first() const { return member == 0; }

  const int member, members;
};

// One member's part of a batch. By default, all of it.
struct Share {
  static Share of(Team& team, int batch);

  Team* team = &Team::alone();
  int first = 0, count = 1, batch = 1;  // in samples
  // A batch may have fewer samples than the team has members. A spare one repeats another's
  // sample, which changes no maximum, and counts for nothing in a sum.
  bool is_spare = false;

  bool is_partial() const { return team->members > 1; }

  // Given how many values or rows the share has: how many the batch has, and how many before it.
  int64_t in_batch(int64_t own) const { return own / count * batch; }
  int64_t before(int64_t own) const { return own / count * first; }

  // Each of these turns what holds for the share into what holds for the batch.
  template <class Integer>
  void add(Buffer<Integer>& sums) const {
    if (is_spare) std::fill_n(sums.data(), sums.size(), 0);
    team->add(std::span(sums.data(), sums.size()));
  }
  Range cover(Range own) const;
  void gather(Tensor& samples, Buffer<int32_t>& room) const;
};

}  // namespace tiny::detail
