#include <complex>

#include "../../../tiny/model/sound_frames.h"
#include "clips.h"

using namespace tiny;
using namespace test;

namespace {

// The features of one window as their definition gives them, in doubles and with no FFT.
std::vector<double> defined_features(const Sound& sound, const SoundFeatures& how) {
  constexpr double pi = std::numbers::pi;
  const int length = how.frame_length, bands = how.mel_bands;
  const int size = static_cast<int>(std::bit_ceil(static_cast<unsigned>(length)));
  const auto mel = [](double hz) { return 1127 * std::log(1 + hz / 700); };
  const double spacing = (mel(how.highest_hz) - mel(how.lowest_hz)) / (bands + 1);
  std::vector<double> strengths(how.frames() * bands);
  for (int f = 0; f < how.frames(); ++f) {
    const int16_t* x = &sound.samples[f * how.frame_step];
    int mean = 0;
    for (int i = 0; how.removes_offset && i < length; ++i) mean += x[i];
    mean /= length;
    for (int bin = 1; bin < size / 2; ++bin) {
      std::complex<double> sum;
      for (int i = 0; i < length; ++i) {
        const double hann = 0.5 - 0.5 * std::cos(2 * pi * i / length);
        sum += (x[i] - mean) * hann * std::polar(1.0, -2 * pi * bin * i / size);
      }
      const double place = (mel(1.0 * bin * how.sample_rate / size) - mel(how.lowest_hz)) / spacing;
      for (int b = 0; b < bands; ++b) {
        strengths[f * bands + b] += std::abs(sum) * std::max(0.0, 1 - std::abs(place - b - 1));
      }
    }
  }
  const double loudness = how.loudness == Loudness::full_scale ? 32768
                          : how.loudness == Loudness::largest_sample
                              ? *std::max_element(sound.samples.begin(), sound.samples.end())
                              : *std::max_element(strengths.begin(), strengths.end());
  for (double& value : strengths) value = std::log(std::max(value / loudness, how.floor));
  if (how.coefficients == 0) return strengths;
  std::vector<double> mfcc(how.frames() * how.coefficients);
  for (int i = 0; i < std::ssize(mfcc); ++i) {
    for (int b = 0; b < bands; ++b) {
      mfcc[i] += std::sqrt(2.0 / bands) * strengths[i / how.coefficients * bands + b] *
                 std::cos(pi * (i % how.coefficients) * (b + 0.5) / bands);
    }
  }
  return mfcc;
}

double largest_difference(const auto& one, const auto& other, int64_t margin = 0) {
  REQUIRE(std::ssize(one) == std::ssize(other));
  double largest = 0;
  for (int64_t i = margin; i + margin < std::ssize(one); ++i) {
    largest = std::max(largest, std::abs(static_cast<double>(one[i]) - other[i]));
  }
  return largest;
}

}  // namespace

TEST_CASE("integer features follow their definition, from the quietest sound to the loudest") {
  SoundFeatures mfcc = load_features(TINY_SOURCE_DIR "/examples/mlperf_keywords.json");
  mfcc.samples = 800;
  const SoundFeatures odd = {.samples = 131,
                             .frame_length = 51,
                             .frame_step = 40,
                             .mel_bands = 6,
                             .loudness = Loudness::full_scale,
                             .floor = 1e-9};
  for (const SoundFeatures& given : {mfcc, odd, SoundFeatures{.samples = 560}}) {
    const SoundFeatures how = usual_features(8000, given);
    const int rate = how.sample_rate, length = how.samples;
    Sound extreme = hiss(rate, length, 1);
    for (int16_t& sample : extreme.samples) sample = sample > 0 ? 32767 : -32768;
    for (const Sound& sound : {hiss(rate, length, 3), extreme,
                               mixed(hiss(rate, length, 100), sweep(rate, length, 300, 2000))}) {
      CHECK(largest_difference(sound_features(sound, how), defined_features(sound, how)) < 0.04);
    }
  }
}

TEST_CASE("many frames at once get the bits that the C gives each frame") {
  for (const int length : {8, 51, 480}) {
    const SoundFeatures how =
        usual_features(8000, {.frame_length = length, .mel_bands = length / 8});
    const detail::SoundTables tables(how);
    const detail::sound::sound_plan& plan = tables.plan;
    const int frames = 27, step = 7, size = length + frames * step, row = plan.mel_bands + 1;
    Sound extreme = hiss(8000, size, 1);
    for (int16_t& sample : extreme.samples) sample = sample > 0 ? 32767 : -32768;
    for (const Sound& sound : {hiss(8000, size, 0), hiss(8000, size, 1), hiss(8000, size, 300),
                               extreme, sweep(8000, size, 300, 320, 32000)}) {
      std::vector<int16_t> together(frames * row), alone(frames * row);
      detail::logs_of_frames(plan, sound.samples.data(), step, frames, together.data());
      std::vector<detail::sound::complex_number> z(plan.fft_size / 2);
      std::vector<uint32_t> magnitudes(plan.bins);
      for (int f = 0; f < frames; ++f) {
        detail::sound::frame_logs(&plan, &sound.samples[f * step], z.data(), magnitudes.data(),
                                  &alone[f * row]);
      }
      CHECK(together == alone);
    }
  }
}

TEST_CASE("loudness and an offset do not change the usual features, and silence is the floor") {
  const SoundFeatures how = {.samples = 1200};
  const Sound quiet = mixed(hiss(8000, 1200, 20), sweep(8000, 1200, 500, 900, 300));
  Sound loud = quiet;
  for (int16_t& sample : loud.samples) sample = 50 * sample + 5000;
  CHECK(largest_difference(sound_features(quiet, how), sound_features(loud, how)) < 0.25);
  const Tensor silence = sound_features({8000, {0}}, how);
  CHECK(largest_difference(silence, std::vector(silence.size(), std::log(0.001))) < 0.004);
}

TEST_CASE("each window of a long sound has the features of that part alone") {
  const Sound sound = mixed(hiss(8000, 2500, 50), sweep(8000, 2500, 200, 3000));
  for (const int stride : {20, 320, 333, 1600}) {
    const SoundFeatures how = {.samples = 800, .stride = stride, .frame_step = 160};
    const Tensor all = sound_features(sound, how);
    REQUIRE(all.dims().n == 1700 / stride + 1);
    const int last = all.dims().n - 1;
    const auto first = sound.samples.begin() + last * stride;
    CHECK(largest_difference(all.sample(last), sound_features({8000, {first, first + 800}}, how)) ==
          0);
  }
  // Without a stride, a sound that is a little too long gives its loudest window.
  const Sound word = sweep(8000, 800, 700, 1500);
  CHECK(largest_difference(sound_features(mixed(hiss(8000, 1500, 0), word, 650), {.samples = 800}),
                           sound_features(word, {.samples = 800})) < 0.5);
}

TEST_CASE("resampling keeps a tone, and removes one that the new rate cannot hold") {
  for (const int from : {8000, 22050, 48000, 16001}) {
    CAPTURE(from);
    Sound result = resample(sweep(from, from / 20, 3400, 3400), 16000);
    result.samples.resize(800);
    CHECK(largest_difference(result.samples, sweep(16000, 800, 3400, 3400).samples, 80) < 20);
  }
  const Sound rest = resample(sweep(48000, 2400, 9000, 9000), 16000);
  CHECK(largest_difference(rest.samples, std::vector(800, 0), 80) < 4);
}

TEST_CASE("impossible settings of the features are refused by name") {
  check_refused([] { usual_features(8000, {.highest_hz = 5000}); }, {"highest_hz", "4000"});
  check_refused([] { usual_features(8000, {.samples = 100}); }, {"samples", "240"});
  check_refused([] { usual_features(8000, {.coefficients = 33}); }, {"coefficients"});
  check_refused([] { with_features(preset("lenet"), {}); }, {"49 frames of 32", "1x28x28"});
  const Folder folder;
  put_file(folder / "f.json", R"({"mel_band": 20})");
  check_refused([&] { load_features(folder / "f.json"); }, {"f.json", "mel_bands"});
}
