// The loops within one frame are hard to vectorize. But all frames go through the same steps, so
// each lane of a vector gets its own frame. sound_routines.h explains the steps.
#include "sound_frames.h"

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "../../kernels/runtime/vectorized.h"

namespace tiny::detail {
namespace {

using sound::complex_number;

constexpr int frames_at_once = 16;

// The number at one index of each frame.
struct ComplexLanes {
  int32_t re[frames_at_once], im[frames_at_once];

  complex_number at(int lane) const { return {re[lane], im[lane]}; }
  void set(int lane, complex_number z) {
    re[lane] = z.re;
    im[lane] = z.im;
  }
};

void transform_four_in_lanes(ComplexLanes* z) {
#pragma GCC unroll 1  // a loop that has been unrolled is not vectorized
  for (int lane = 0; lane < frames_at_once; ++lane) {
    complex_number four[] = {z[0].at(lane), z[1].at(lane), z[2].at(lane), z[3].at(lane)};
    sound::transform_four(four);
    z[0].set(lane, four[0]);
    z[1].set(lane, four[1]);
    z[2].set(lane, four[2]);
    z[3].set(lane, four[3]);
  }
}

void butterfly_in_lanes(ComplexLanes* __restrict even, ComplexLanes* __restrict odd,
                        complex_number twiddle) {
#pragma GCC unroll 1
  for (int lane = 0; lane < frames_at_once; ++lane) {
    complex_number sum, difference;
    sound::butterfly(even->at(lane), sound::half_turned(odd->at(lane), twiddle), &sum, &difference);
    even->set(lane, sum);
    odd->set(lane, difference);
  }
}

void transform_in_lanes(const sound::sound_plan& plan, ComplexLanes* z) {
  const int count = plan.fft_size / 2;
  for (int s = 0; s < plan.swap_count; ++s)
    std::swap(z[plan.swaps[2 * s]], z[plan.swaps[2 * s + 1]]);
  for (int i = 0; i < count; i += 4) transform_four_in_lanes(z + i);
  for (int size = 4; size < count; size *= 2) {
    const int step = count / size;
    for (ComplexLanes* group = z; group < z + count; group += 2 * size) {
      for (int k = 0; k < size; ++k)
        butterfly_in_lanes(group + k, group + size + k, plan.twiddles[k * step]);
    }
  }
}

// sound::magnitude_of without branches. Vectors cannot divide integers, but a double holds the
// whole part of these quotients exactly.
uint32_t magnitude_in_lane(complex_number z) {
  const int32_t re = std::abs(z.re), im = std::abs(z.im), bits = re | im;
  const int32_t shift =
      4 * ((bits >= 1 << 15) + (bits >= 1 << 19) + (bits >= 1 << 23) + (bits >= 1 << 27));
  const int32_t a = re >> shift, b = im >> shift;
  const double square = a * a + b * b;
  const auto improved = [square](int32_t root) {
    return (root + static_cast<int32_t>(square / std::max(root, 1))) / 2;
  };
  return static_cast<uint32_t>(improved(improved(std::max(a, b) + std::min(a, b) / 2))) << shift;
}

// Each lane gets a row of plan.bins magnitudes.
void magnitudes_in_lanes(const sound::sound_plan& plan, const ComplexLanes* z, uint32_t* rows) {
  const int count = plan.fft_size / 2, bins = plan.bins;
  for (int k = 0; k < bins; ++k) {
    const ComplexLanes &a = z[k], &b = z[(count - k) & (count - 1)];
    const complex_number twiddle = plan.twiddles[k];
    uint32_t magnitudes[frames_at_once];
#pragma GCC unroll 1
    for (int lane = 0; lane < frames_at_once; ++lane) {
      magnitudes[lane] = magnitude_in_lane(sound::separated(a.at(lane), b.at(lane), twiddle));
    }
    for (int lane = 0; lane < frames_at_once; ++lane) rows[lane * bins + k] = magnitudes[lane];
  }
}

void logs_in_lanes(const sound::sound_plan* plan, const int16_t* samples, int64_t step,
                   int64_t count, int16_t* logs) {
  const int pairs = plan->fft_size / 2, row = plan->mel_bands + 1;
  std::vector<complex_number> frame(pairs);
  std::vector<ComplexLanes> z(pairs);
  std::vector<uint32_t> magnitudes(static_cast<size_t>(frames_at_once) * plan->bins);
  for (int64_t first = 0; first < count; first += frames_at_once) {
    const int64_t lanes = std::min<int64_t>(frames_at_once, count - first);
    for (int lane = 0; lane < lanes; ++lane) {
      sound::window_frame(plan, samples + (first + lane) * step, frame.data());
      for (int i = 0; i < pairs; ++i) z[i].set(lane, frame[i]);
    }
    transform_in_lanes(*plan, z.data());
    magnitudes_in_lanes(*plan, z.data(), magnitudes.data());
    for (int lane = 0; lane < lanes; ++lane) {
      sound::band_logs(plan, samples + (first + lane) * step, magnitudes.data() + lane * plan->bins,
                       logs + (first + lane) * row);
    }
  }
}

}  // namespace

void logs_of_frames(const sound::sound_plan& plan, const int16_t* samples, int64_t step,
                    int64_t count, int16_t* logs) {
  // Lanes are quicker only with wide vectors, and if at least half of them have a frame.
  const int64_t rest = count % frames_at_once;
  const int64_t in_lanes = current_isa().loops == Loops::baseline ? 0
                           : rest < frames_at_once / 2            ? count - rest
                                                                  : count;
  if (in_lanes > 0) vectorized<logs_in_lanes>(&plan, samples, step, in_lanes, logs);

  std::vector<complex_number> z(plan.fft_size / 2);
  std::vector<uint32_t> magnitudes(plan.bins);
  for (int64_t f = in_lanes; f < count; ++f) {
    sound::frame_logs(&plan, samples + f * step, z.data(), magnitudes.data(),
                      logs + f * (plan.mel_bands + 1));
  }
}

}  // namespace tiny::detail
