// An operation's Reach, worked out in advance as offsets in memory, with the channels innermost.
#pragma once

#include "../../kernels/base/walk.h"

namespace tiny::detail {

class Reads {
 public:
  Reads() = default;
  Reads(Reach reach, Shape input, Shape output)
      : reach_(std::move(reach)), input_(input), output_(output) {
    if (is_same_place()) return;  // no table is needed
    corners_.resize(output.size());
    for (int64_t t = 0; t < reach_.taps.size(); ++t) {
      taps_.push_back(static_cast<int>(interleaved_offset(input, reach_.taps[t])));
    }
    const Index last_tap = reach_.taps[reach_.taps.size() - 1];
    for (int i = 0; i < output.size(); ++i) {
      const Index start = start_of(i);
      const bool is_whole = is_inside(input, start) && is_inside(input, start + last_tap);
      corners_[i] = is_whole ? static_cast<int>(interleaved_offset(input, start)) : at_border;
    }
  }

  // Whether each output reads just the value at its own place.
  bool is_same_place() const {
    return input_ == output_ && reach_.taps.size() == 1 && reach_.starts == Walk::over(output_);
  }

  // Calls use(offset) for each value of one sample's input that this output reads.
  template <class Use>
  void for_each(int output, const Use& use) const {
    if (corners_.empty()) {
      use(output);
    } else if (const int corner = corners_[output]; corner != at_border) {
      for (const int tap : taps_) use(corner + tap);
    } else if (taps_.size() > 1) {
      reach_.taps.for_each([&, start = start_of(output)](Index tap) {
        if (is_inside(input_, start + tap))
          use(static_cast<int>(interleaved_offset(input_, start + tap)));
      });
    }
  }

 private:
  static constexpr int at_border = -1;  // some of the taps lie outside the input

  Index start_of(int output) const {
    return reach_.starts[planar_offset(output_, place_at(output_, output))];
  }

  Reach reach_;
  Shape input_, output_;
  std::vector<int> corners_,
      taps_;  // the offset of each output's first tap, and of each tap from it
};

}  // namespace tiny::detail
