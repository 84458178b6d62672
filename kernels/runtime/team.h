// Several processes can train one network, each on its share of every batch. They combine only
// integer sums and maxima, which are the same in any order. So they get the same bits as one
// process would. docs/mpi.md lists what is combined.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "../base/buffer.h"
#include "../base/tensor.h"
#include "../quantize/quantization.h"

namespace tiny::detail {

// This base class is a team with one member. tiny/mpi has a subclass with many members.
class Team {
 public:
  static Team& alone();

  explicit Team(int own_number = 0, int count = 1) : member(own_number), members(count) {}
  Team(const Team&) = delete;
  virtual ~Team() = default;

  // All members make the same calls, in the same order and with the same number of values. Each
  // value is replaced by its sum, or its maximum, over all members.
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
  // A batch may have fewer samples than the team has members. A spare member repeats another
  // member's sample. That changes no maximum, and a spare member adds only zeros to a sum.
  bool is_spare = false;

  bool is_partial() const { return team->members > 1; }

  // `own` counts this share's values or rows. These count them in the batch, and before the share.
  int64_t in_batch(int64_t own) const { return own / count * batch; }
  int64_t before(int64_t own) const { return own / count * first; }

  // Each of these combines the share's values with those of the other members.
  template <class Integer>
  void add(Buffer<Integer>& sums) const {
    if (is_spare) std::fill_n(sums.data(), sums.size(), 0);
    team->add(std::span(sums.data(), sums.size()));
  }
  Range cover(Range own) const;
  void gather(Tensor& samples, Buffer<int32_t>& room) const;
};

}  // namespace tiny::detail
