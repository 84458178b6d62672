// The definitions are those of TensorFlow's tf.signal. The functions of exact_math.h give the same
// tables on every machine.
#include "sound_tables.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "../../kernels/base/exact_math.h"

namespace tiny::detail {
namespace {

double mel_of(double hz) { return 1127 * exact::log(1 + hz / 700); }

// From the peak of one band to that of the next, in mels.
double band_spacing(const SoundFeatures& features) {
  return (mel_of(features.highest_hz) - mel_of(features.lowest_hz)) / (features.mel_bands + 1);
}

// value * 2^bits, rounded. Only a twiddle of exactly 1 meets the limit.
int32_t in_fixed_point(double value, int bits) {
  return static_cast<int32_t>(std::min<int64_t>(std::llround(std::ldexp(value, bits)), INT32_MAX));
}

// The bands are triangles of equal width on the mel scale. Each reaches to the peaks of its two
// neighbours. Returns the number of magnitudes that the bands read.
int add_mel_bands(const SoundFeatures& features, int fft_size, SoundTables& tables) {
  const double lowest = mel_of(features.lowest_hz);
  const double spacing = band_spacing(features);
  std::vector<double> places(fft_size / 2);  // of each bin, counted in bands
  for (int bin = 0; bin < fft_size / 2; ++bin) {
    places[bin] = (mel_of(1.0 * bin * features.sample_rate / fft_size) - lowest) / spacing - 1;
  }
  int end = 1;
  for (int band = 0; band < features.mel_bands; ++band) {
    const auto first = std::upper_bound(places.begin(), places.end(), band - 1) - places.begin();
    for (end = static_cast<int>(first); end < fft_size / 2 && places[end] < band + 1; ++end) {
      tables.weights.push_back(in_fixed_point(1 - std::abs(places[end] - band), 15));
    }
    tables.bands.push_back({static_cast<uint16_t>(first), static_cast<uint16_t>(end - first)});
  }
  return end;
}

}  // namespace

double peak_of_band(const SoundFeatures& features, int band) {
  const double lowest = mel_of(features.lowest_hz);
  return 700 * (exact::exp((lowest + (band + 1) * band_spacing(features)) / 1127) - 1);
}

SoundTables::SoundTables(const SoundFeatures& features) {
  constexpr double pi = std::numbers::pi;
  const int length = features.frame_length, count = features.mel_bands;
  const int fft_size = static_cast<int>(std::bit_ceil(static_cast<unsigned>(length)));
  for (int i = 0; i < length; ++i) {
    window.push_back(in_fixed_point(0.5 - 0.5 * exact::cos(2 * pi * i / length), 14));
  }
  for (int k = 0; k < fft_size / 2; ++k) {
    const double angle = 2 * pi * k / fft_size;
    twiddles.push_back(
        {in_fixed_point(exact::cos(angle), 31), -in_fixed_point(exact::sin(angle), 31)});
  }
  for (int index = 0; index < fft_size / 2; ++index) {
    int reversed = 0;
    for (int bit = 1; bit < fft_size / 2; bit *= 2) reversed = 2 * reversed + (index & bit ? 1 : 0);
    if (index >= reversed) continue;
    swaps.push_back(index);
    swaps.push_back(reversed);
  }
  for (int c = 0; c < features.coefficients; ++c) {
    for (int band = 0; band < count; ++band) {
      const double cosine = exact::cos(pi * c * (band + 0.5) / count);
      cosines.push_back(in_fixed_point(std::sqrt(2.0 / count) * cosine, 13));
    }
  }
  const int bins = add_mel_bands(features, fft_size, *this);
  plan = {.frame_length = length,
          .fft_size = fft_size,
          .bins = bins,
          .mel_bands = count,
          .coefficients = features.coefficients,
          .removes_offset = features.removes_offset,
          .loudness = static_cast<int32_t>(features.loudness),
          .log_of_one = in_fixed_point(exact::log(0x1p14 / fft_size * 0x1p15), 8),
          .log_of_floor = in_fixed_point(exact::log(features.floor), 8),
          .swap_count = static_cast<int32_t>(swaps.size() / 2),
          .swaps = swaps.data(),
          .window = window.data(),
          .twiddles = twiddles.data(),
          .bands = bands.data(),
          .weights = weights.data(),
          .cosines = cosines.data()};
}

}  // namespace tiny::detail
