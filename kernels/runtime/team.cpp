#include "team.h"

#include <array>
#include <cstring>

#include "../quantize/extremes.h"

namespace tiny::detail {

Team& Team::alone() {
  static Team one;
  return one;
}

Share Share::of(Team& team, int batch) {
  const auto start = [&](int64_t member) {
    return static_cast<int>(batch * member / team.members);
  };
  const int first = start(team.member), count = start(team.member + 1) - first;
  return {&team, first, std::max(count, 1), batch, count == 0};
}

// The ends of the range are sent as the integers of Extremes, so a NaN reaches all members.
Range Share::cover(Range own) const {
  if (!is_partial()) return own;
  Extremes extremes;
  extremes.add(own.min);
  extremes.add(own.max);
  std::array<int64_t, 2> ends{extremes.high, extremes.low};
  team->keep_largest(ends);
  return Extremes{static_cast<int32_t>(ends[0]), static_cast<uint32_t>(ends[1])}.range();
}

// Each member writes its floats' bits at its own place and zeros elsewhere. The sum has all floats.
void Share::gather(Tensor& samples, Buffer<int32_t>& room) const {
  if (!is_partial()) return;
  const int64_t size = samples.size();
  int32_t* bits = room.resize(in_batch(size));
  std::fill_n(bits, room.size(), 0);
  std::memcpy(bits + before(size), samples.data(), size * sizeof(float));
  add(room);
  samples.resize(batch_of(batch, samples.dims().sample()));
  std::memcpy(samples.data(), bits, samples.size() * sizeof(float));
}

}  // namespace tiny::detail
