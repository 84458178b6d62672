// Each new sample is a weighted sum of the old samples around its time. The weights are a sinc
// function under a Blackman window, which removes the frequencies that the lower rate cannot hold.
// The weights are rounded to integers, so the order of a sum does not change its bits.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "../../kernels/base/exact_math.h"
#include "../../kernels/base/fail.h"
#include "sound.h"

namespace tiny {
namespace {

// With this many zeros of the sinc on each side, frequencies up to 45% of the lower rate keep their
// strength.
constexpr int sinc_zeros = 32;
constexpr int sinc_bits = 22;

// A phase is the place of a new sample between two old ones. Each phase has its own weights.
struct SincFilter {
  SincFilter(int from, int to) {
    const double share = std::min(1.0, 1.0 * to / from);  // of the old frequencies that stay
    reach = static_cast<int>(std::ceil(sinc_zeros / share));
    // Usual pairs of rates need few phases. Other pairs get the nearest of many phases.
    phases = std::min(to / std::gcd(from, to), static_cast<int>(std::ceil(1024 * share)));
    for (int phase = 0; phase < phases; ++phase) {
      for (int tap = 1 - reach; tap <= reach; ++tap) {
        const double x = std::numbers::pi * share * std::abs(tap - 1.0 * phase / phases);
        const double sinc = x == 0 ? 1 : detail::exact::sin(x) / x;
        const double cosine = detail::exact::cos(std::min(x / sinc_zeros, std::numbers::pi));
        const double blackman = 0.34 + 0.5 * cosine + 0.16 * cosine * cosine;
        weights.push_back(
            static_cast<int32_t>(std::lround(std::ldexp(share * sinc * blackman, sinc_bits))));
      }
    }
  }

  int reach, phases;
  std::vector<int32_t> weights;  // 2 * reach for each phase
};

}  // namespace

Sound resample(const Sound& sound, int sample_rate) {
  const int from = sound.sample_rate;
  detail::check_sample_rate(from);
  detail::check_sample_rate(sample_rate);
  if (from == sample_rate) return sound;
  const int64_t size = std::ssize(sound.samples), count = (size * sample_rate + from - 1) / from;
  if (count > 1 << 28) {
    detail::fail(
        "at {} Hz the sound would have {} samples, which is over the limit; use a part of it",
        sample_rate, count);
  }
  const SincFilter filter(from, sample_rate);
  Sound result{sample_rate, std::vector<int16_t>(count)};
  for (int64_t n = 0; n < count; ++n) {
    const int64_t time = (n * from * filter.phases + sample_rate / 2) / sample_rate;
    const int64_t first = time / filter.phases + 1 - filter.reach;
    const int32_t* weights = &filter.weights[time % filter.phases * 2 * filter.reach];
    const int16_t* samples = sound.samples.data();
    const int64_t end = std::min(first + 2 * filter.reach, size);
    int64_t sum = 1 << (sinc_bits - 1);
    for (int64_t i = std::max<int64_t>(first, 0); i < end; ++i) {
      sum += int64_t{samples[i]} * weights[i - first];
    }
    result.samples[n] = static_cast<int16_t>(std::clamp<int64_t>(sum >> sinc_bits, -32768, 32767));
  }
  return result;
}

}  // namespace tiny
