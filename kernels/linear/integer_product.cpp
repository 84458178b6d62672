#include "integer_product.h"

#include <array>
#include <atomic>

#include "../quantize/extremes.h"
#include "../reference/requantize.h"
#include "../runtime/vectorized.h"

namespace tiny::detail {
namespace {

// The range of the real values that these sums stand for. Copies the sums to `kept` if not null.
template <class Sum>
Extremes measure_loop(const Sum* __restrict sums, int count, const int32_t* __restrict bias,
                      const float* __restrict scales, int period, Sum* __restrict kept) {
  Extremes extremes;
  for (int start = 0; start < count; start += period) {
    const int length = std::min(period, count - start);
    if (kept) prefetch(kept + start, 4 * period, length);
    for (int i = 0; i < length; ++i) {
      extremes.add(static_cast<float>(sums[start + i] + bias[i]) * scales[i]);
      if (kept) kept[start + i] = sums[start + i];
    }
  }
  return extremes;
}

template <class Sum>
void reals_loop(const Sum* __restrict sums, const int32_t* __restrict bias,
                const float* __restrict scales, float* __restrict reals, int count) {
  for (int i = 0; i < count; ++i) reals[i] = static_cast<float>(sums[i] + bias[i]) * scales[i];
}

class RangeByWorker {
 public:
  template <class Sum>
  void add(const Sums& block, const Sum* sums, const PerChannel<int32_t>& bias,
           const PerChannel<float>& scales, Sum* kept = nullptr) {
    const Extremes own =
        vectorized<measure_loop<Sum>>(sums, block.count, bias.data() + block.channel,
                                      scales.data() + block.channel, bias.period(), kept);
    Line& line = lines_[block.worker % lines_.size()];
    raise(line.high, own.high);
    raise(line.low, own.low);
  }

  Range range() const {
    Extremes all;
    for (const Line& line : lines_) all.merge({line.high, line.low});
    return all.range();
  }

 private:
  template <class Bits>
  static void raise(std::atomic<Bits>& largest, Bits value) {
    for (Bits seen = largest; seen < value && !largest.compare_exchange_weak(seen, value);) {
    }
  }

  // Threads that shared a cache line would take it from each other.
  struct alignas(64) Line {
    std::atomic<int32_t> high = Extremes().high;
    std::atomic<uint32_t> low = Extremes().low;
  };
  std::array<Line, 8> lines_;
};

}  // namespace

void IntegerProduct::pack_weights(Changes changes) {
  sums_.current(is_symmetric(weights.codes), [&] {
    return WeightedSums<uint8_t>::plan(conv_, layer_forward(conv_), weights.codes, changes);
  });
  sums_.plan->set_weights(weights.codes, changes == Changes::never);
}

void IntegerProduct::take_changed_weights() {
  sums_.plan->set_weights(weights.codes, false);
  bias_.assign(weights.codes.dims.n, [&](int c) { return weights.bias[c]; });
}

void IntegerProduct::set_input(const Quantization& input) {
  input_ = input;
  const int channels = weights.codes.dims.n;
  bias_.assign(channels, [&](int c) { return weights.bias[c]; });
  scales_.assign(channels,
                 [&](int c) { return static_cast<float>(weights.sum_scale(c, input.scale)); });
}

int64_t IntegerProduct::largest_sum(int channel) const {
  const int64_t size = weights.codes.dims.sample().size();
  int64_t largest = std::abs(weights.bias[channel]);
  for (int64_t i = channel * size; i < (channel + 1) * size; ++i) {
    largest += 255 * std::abs(weights.codes.code(i) - weights.codes.grid(channel).zero_point);
  }
  return largest;
}

// If a sum could overflow 32 bits, TensorFlow Lite has no correct result that we must match.
Rescale IntegerProduct::tflite_rescale_of(int channel, Requantizing rule) const {
  const Quantization& grid = weights.codes.grid(channel);
  const int64_t largest = largest_sum(channel);
  const double unit = rule == Requantizing::tflite_per_tensor ? double{input_.scale * grid.scale}
                                                              : double{input_.scale} * grid.scale;
  return largest <= INT32_MAX ? tflite_rescale(unit / output_.scale)
                              : Rescale::of(unit / output_.scale, largest);
}

void IntegerProduct::set_output(const Quantization& output, bool relu, Requantizing rule) {
  output_ = output;
  rounds_twice_ = rule != Requantizing::once;
  clamp_ = clamp_of(output, relu);
  const int64_t largest = depth_of(conv_, layer_forward(conv_)) * largest_product + largest_bias;
  const int channels = weights.codes.dims.n;
  int32_t* multipliers = multipliers_.start(channels);
  int32_t* shifts = shifts_.start(channels);
  for (int c = 0; c < channels; ++c) {
    const auto one = rounds_twice_
                         ? tflite_rescale_of(c, rule)
                         : Rescale::of(weights.sum_scale(c, input_.scale) / output.scale, largest);
    multipliers[c] = one.multiplier;
    shifts[c] = one.shift;
  }
  multipliers_.repeat(channels);
  shifts_.repeat(channels);
  const int least_shift = *std::min_element(shifts, shifts + channels);
  has_long_shifts_ = least_shift >= least_tuned_shift;
  narrow_requantize_ = requantize_kernel(*sums_.isa, rounds_twice_, least_shift);
}

void IntegerProduct::sum(int batch, const uint8_t* input, Sink sink, Scratch& scratch) const {
  sums_.plan->run(batch, {input, conv_.layer_input(), input_.zero_point}, sink, scratch);
}

void IntegerProduct::requantize(const Sums& block, uint8_t* output, uint8_t* mask) const {
  const int c = block.channel;
  const auto apply = [&](auto kernel, const auto* sums) {
    for_periods(block.first, block.count, bias_.period(), [&](int64_t at, int count) {
      kernel(sums + (at - block.first), bias_.data() + c, multipliers_.data() + c,
             shifts_.data() + c, clamp_, output + at, offset(mask, at), count);
    });
  };
  if (!block.wide) return apply(narrow_requantize_, block.narrow);
  apply(rounds_twice_ ? reference::requantize<int64_t, true> : reference::requantize<int64_t>,
        block.wide);
}

void IntegerProduct::to_codes(int batch, const uint8_t* input, uint8_t* output, uint8_t* mask,
                              Range* seen, Scratch& scratch, const JoinedPass* after) const {
  if (seen) {
    RangeByWorker found;
    const auto measure_and_requantize = [&](const Sums& block) {
      block.integers([&](const auto* sums) { found.add(block, sums, bias_, scales_); });
      requantize(block, output, mask);
    };
    sum(batch, input, measure_and_requantize, scratch);
    *seen = found.range();
    return;
  }
  const auto finish = [&](const Sums& block) {
    if (block.narrow || block.wide) requantize(block, output, mask);
    if (after) (*after)(block.first, block.count);
  };
  const Requantization target{bias_.data(), multipliers_.data(), shifts_.data(),
                              clamp_,       rounds_twice_,       output};
  Sink sink = finish;
  if (!mask && has_long_shifts_) sink.requantization = &target;
  sum(batch, input, sink, scratch);
}

Range IntegerProduct::accumulate(int batch, const uint8_t* input, Scratch& scratch) {
  const int64_t size = conv_.layer_output().size();
  kept_count_ = batch * size;
  const bool is_wide = sums_.plan->is_wide();
  kept_narrow_ = is_wide ? nullptr : scratch.keep<int32_t>(batch, size);
  kept_wide_ = is_wide ? scratch.keep<int64_t>(batch, size) : nullptr;
  RangeByWorker found;
  const auto measure_and_keep = [&](const Sums& block) {
    if (block.wide) return found.add(block, block.wide, bias_, scales_, kept_wide_ + block.first);
    found.add(block, block.narrow, bias_, scales_, kept_narrow_ + block.first);
  };
  Sink sink = measure_and_keep;
  sink.destination = kept_narrow_;
  sum(batch, input, sink, scratch);
  return found.range();
}

void IntegerProduct::requantize(uint8_t* output, uint8_t* mask) const {
  Pieces(kept_count_, bias_.period()).run([&](int64_t first, int64_t count, int) {
    for_periods(first, count, bias_.period(), [&](int64_t at, int length) {
      const Sums place{at, length};
      if (kept_wide_) return requantize(place.with(kept_wide_ + at), output, mask);
      prefetch(kept_narrow_ + at, 512, length);
      prefetch(output + at, 1024, length);
      requantize(place.with(kept_narrow_ + at), output, mask);
    });
  });
}

void IntegerProduct::to_reals(int batch, const uint8_t* input, float* output,
                              Scratch& scratch) const {
  const auto convert = [&](const Sums& block) {
    block.integers([&]<class Sum>(const Sum* sums) {
      for_periods(0, block.count, bias_.period(), [&](int64_t at, int count) {
        vectorized<reals_loop<Sum>>(sums + at, bias_.data() + block.channel,
                                    scales_.data() + block.channel, output + block.first + at,
                                    count);
      });
    });
  };
  sum(batch, input, convert, scratch);
}

}  // namespace tiny::detail
