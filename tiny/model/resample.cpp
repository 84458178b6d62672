// Each new sample is a weighted sum of the old samples around its time. The weights are a sinc
// function under a Blackman window, which removes the frequencies that the lower rate cannot hold.
// The weights are rounded to integers, so the order of a sum does not change its bits.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <optional>

#include "../../kernels/base/exact_math.h"
#include "../../kernels/base/fail.h"
#include "../../kernels/runtime/parallel.h"
#include "../../kernels/runtime/vectorized.h"
#include "sound.h"

namespace tiny {
namespace {

// With this many zeros of the sinc on each side, frequencies up to 45% of the lower rate keep their
// strength.
constexpr int sinc_zeros = 32;
// A weight has 21 bits after the point. It is stored as 128 * coarse + fine, because processors
// multiply many pairs of 16-bit numbers at once.
constexpr int sinc_bits = 21;

// A phase is the place of a new sample between two old ones. Each phase has its own weights.
struct SincFilter {
  SincFilter(int from, int to) : rates(from, to) {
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
        const int64_t weight = std::llround(std::ldexp(share * sinc * blackman, sinc_bits));
        coarse.push_back(static_cast<int16_t>((weight + 64) >> 7));
        fine.push_back(static_cast<int16_t>(weight - 128 * coarse.back()));
      }
    }
  }

  // The sum of `count` samples times the weights from `at` on. The absolute values of a phase's
  // weights add up to less than 3, so the coarse sum is under 3 * 2^14 * 2^15. The fine sum of a
  // block is at most 512 * 64 * 2^15.
  int64_t sum(const int16_t* samples, int64_t at, int64_t count) const {
    int64_t total = 0;
    for (int64_t block = 0; block < count; block += 512) {
      const int16_t *x = samples + block, *high = &coarse[at + block], *low = &fine[at + block];
      const int size = static_cast<int>(std::min<int64_t>(512, count - block));
      int32_t coarse_sum = 0, fine_sum = 0;
      for (int i = 0; i < size; ++i) {
        coarse_sum += x[i] * high[i];
        fine_sum += x[i] * low[i];
      }
      total += int64_t{128} * coarse_sum + fine_sum;
    }
    return total;
  }

  std::pair<int, int> rates;
  int reach, phases;
  std::vector<int16_t> coarse, fine;  // 2 * reach for each phase
};

// Making a filter takes longer than using it on a short sound, so each thread keeps its last one.
const SincFilter& sinc_filter(int from, int to) {
  thread_local std::optional<SincFilter> last;
  if (!last || last->rates != std::pair(from, to)) last = SincFilter(from, to);
  return *last;
}

// Writes `count` samples of the result, from `start` on.
void write_new_samples(const SincFilter& filter, std::span<const int16_t> samples, int64_t start,
                       int64_t count, int16_t* result) {
  const auto [from, sample_rate] = filter.rates;
  const int64_t size = std::ssize(samples);
  for (int64_t n = start; n < start + count; ++n) {
    const int64_t time = (n * from * filter.phases + sample_rate / 2) / sample_rate;
    const int64_t first = time / filter.phases + 1 - filter.reach;
    // The sound counts as silent before its start and after its end.
    const int64_t begin = std::max<int64_t>(first, 0),
                  end = std::min(first + 2 * filter.reach, size);
    const int64_t weights = time % filter.phases * 2 * filter.reach + begin - first;
    const int64_t sum =
        (1 << (sinc_bits - 1)) + filter.sum(samples.data() + begin, weights, end - begin);
    result[n] = static_cast<int16_t>(std::clamp<int64_t>(sum >> sinc_bits, -32768, 32767));
  }
}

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
  const SincFilter& filter = sinc_filter(from, sample_rate);
  Sound result{sample_rate, std::vector<int16_t>(count)};
  detail::Pieces(count).run([&](int64_t start, int64_t length, int) {
    detail::vectorized<write_new_samples>(filter, std::span(sound.samples), start, length,
                                          result.samples.data());
  });
  return result;
}

}  // namespace tiny
