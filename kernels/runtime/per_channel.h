// Channels are innermost in memory, so per-channel constants repeat along a buffer:
//
//   values:  r g b r g b r g b r g b ...
//   scales:  R G B R G B R G B R G B      one period, of a length that suits vectors
//
// With the constants repeated for a whole period, one loop fills its vectors for any channel count.
#pragma once

#include <algorithm>
#include <numeric>

#include "../base/buffer.h"
#include "../base/tensor.h"
#include "parallel.h"
#include "vectorized.h"

namespace tiny::detail {

inline int period_of(int channels) {
  return channels >= 256 ? channels : round_up(256, std::lcm(channels, 32));
}

template <class T>
class PerChannel {
 public:
  template <class ValueOf>
  void assign(int channels, const ValueOf& value_of) {
    T* values = start(channels);
    for (int c = 0; c < channels; ++c) values[c] = value_of(c);
    repeat(channels);
  }

  // The same in two steps: write one value for each channel at start(), then call repeat().
  T* start(int channels) { return values_.resize(period_of(channels) + spare); }
  void repeat(int channels) {
    for (int64_t done = channels; done < values_.size(); done *= 2) {
      std::copy_n(data(), std::min(done, values_.size() - done), values_.data() + done);
    }
  }

  int period() const { return static_cast<int>(values_.size()) - spare; }
  const T* data() const { return values_.data(); }
  T operator[](int channel) const { return values_[channel]; }

 private:
  static constexpr int spare = 65;  // so that a kernel can read four vectors from any channel on
  Buffer<T> values_;
};

// Runs work(start, length) on each period of the `count` values from `first` on.
template <class Work>
void for_periods(int64_t first, int64_t count, int period, const Work& work) {
  for (int64_t done = 0; done < count; done += period) {
    work(first + done, static_cast<int>(std::min<int64_t>(period, count - done)));
  }
}

// The same over a whole batch, in parallel.
template <class Work>
void for_periods(Dims dims, const Work& work) {
  const int period = period_of(dims.c);
  Pieces(dims.size(), period).run([&](int64_t first, int64_t count, int) {
    for_periods(first, count, period, work);
  });
}

// Goes through a batch in memory order, one period at a time, and gives each value's index in N, C,
// H, W order. Random numbers are a hash of that index, so they do not depend on the layout.
class PlanarIndices {
 public:
  static Pieces pieces(Dims dims) { return Pieces(dims.n, 1, dims.sample().size()); }

  // Runs work(start, count, base, offsets, piece): value start + i has the number base +
  // offsets[i]. Where `dims` is a share of a batch, `before` values lie before it. Unless
  // `joins_samples`, a run never has values of two samples.
  template <class Work>
  void run(Dims dims, int64_t before, const Work& work, bool joins_samples = true) {
    const int period = period_of(dims.c), size = dims.sample().size(), pixels = dims.h * dims.w;
    if (shape_ != dims.sample() || offsets_.size() == 0) {
      shape_ = dims.sample();
      offsets_.resize(period);
      for (int i = 0; i < period; ++i)
        offsets_[i] = pixels == 1 ? i : i % dims.c * pixels + i / dims.c;
    }
    const int period_pixels = period / dims.c;
    pieces(dims).run([&](int64_t first, int64_t samples, int piece) {
      if (pixels == 1 &&
          joins_samples) {  // both orders are the same, so a period may span several samples
        return for_periods(first * size, samples * size, period, [&](int64_t start, int count) {
          work(start, count, static_cast<uint32_t>(before + start), offsets_.data(), piece);
        });
      }
      for (int64_t n = first; n < first + samples; ++n) {
        auto base = static_cast<uint32_t>(before + n * size);
        for_periods(n * size, size, period, [&](int64_t start, int count) {
          work(start, count, base, offsets_.data(), piece);
          base += period_pixels;
        });
      }
    });
  }

 private:
  Shape shape_;
  Buffer<uint32_t> offsets_;
};

// Totals by channel, of several `kinds` at once (sums and sums of squares, say). Each piece of the
// batch has a slot of its own, one period long for each kind, so that threads share nothing.
template <class T>
class ChannelTotals {
 public:
  void start(int slots, int kinds, int channels) {
    slots_ = slots;
    kinds_ = kinds;
    channels_ = channels;
    period_ = period_of(channels);
    lanes_.resize(int64_t{slots} * kinds * period_);
    std::fill_n(lanes_.data(), lanes_.size(), T{});
  }

  // A piece moves to the next slot every 2^22 values, so that a lane gets fewer than 2^15. An
  // int32 holds the sum of that many codes, or of their squares.
  static int slot_of(int piece, int64_t at) { return piece + static_cast<int>(at >> 22); }

  // Starts afresh, and runs add(start, length, slot) on each run of so many periods of a batch.
  template <class Add>
  void accumulate(Dims dims, int kinds, const Add& add, int periods = 1) {
    const Pieces pieces(dims.size(), period_of(dims.c));
    start(slot_of(pieces.count(), dims.size()), kinds, dims.c);
    pieces.run([&](int64_t first, int64_t count, int piece) {
      for_periods(first, count,
                  static_cast<int>(std::min<int64_t>(int64_t{periods} * period_, count)),
                  [&](int64_t at, int length) { add(at, length, slot_of(piece, at)); });
    });
  }

  T* lanes(int slot, int kind) { return &lanes_[(int64_t{slot} * kinds_ + kind) * period_]; }

  // Combines all slots and all repeats, in a fixed order. Returns one value for each channel.
  template <auto combine>
  const T* fold(int kind) {
    T* result = lanes(0, kind);
    for (int slot = 1; slot < slots_; ++slot) {
      vectorized<merge<combine>>(result, lanes(slot, kind), period_);
    }
    for (int i = channels_; i < period_; i += channels_) {
      merge<combine>(result, result + i, channels_);
    }
    return result;
  }

  // The same for integer sums, which may need more bits than a lane has.
  void add_up(int kind, int64_t* sums) {
    std::fill_n(wide_.resize(period_), period_, 0);
    for (int slot = 0; slot < slots_; ++slot) {
      vectorized<carry>(lanes(slot, kind), wide_.data(), period_, false);
    }
    std::fill_n(sums, channels_, 0);
    for (int i = 0; i < period_; i += channels_) {
      for (int c = 0; c < channels_; ++c) sums[c] += wide_[i + c];
    }
  }

  static T plus(T a, T b) { return a + b; }
  static T lower(T a, T b) { return b < a ? b : a; }
  static T higher(T a, T b) { return b > a ? b : a; }

 private:
  template <auto combine>
  static void merge(T* __restrict into, const T* __restrict from, int count) {
    for (int i = 0; i < count; ++i) into[i] = combine(into[i], from[i]);
  }

  Buffer<T> lanes_;
  Buffer<int64_t> wide_;
  int slots_ = 0, kinds_ = 0, channels_ = 0, period_ = 0;
};

}  // namespace tiny::detail
