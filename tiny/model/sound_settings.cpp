#include "sound_settings.h"

#include <algorithm>

#include "../../kernels/base/fail.h"
#include "../../kernels/base/limits.h"

namespace tiny::detail {
namespace {

// The first two limits keep the sums of sound_routines.h from overflowing.
constexpr int most_frame_length = 4096, most_mel_bands = 256, most_window_samples = 1 << 24;

void check_setting(std::string_view name, double value, double least, double most) {
  if (value >= least && value <= most) return;
  fail("the sound features need \"{}\" from {} to {}, got {}", name, least, most, value);
}

// About 20 ms. If it can, this divides the stride, so that all windows share their frames.
int usual_frame_step(const SoundFeatures& features) {
  const int usual = features.sample_rate / 50;
  for (int distance = 0; distance <= usual / 4; ++distance) {
    for (const int step : {usual + distance, usual - distance}) {
      if (features.stride % step == 0) return step;
    }
  }
  return usual;
}

}  // namespace

SoundFeatures completed(SoundFeatures features) {
  if (features.sample_rate == 0) features.sample_rate = usual_sample_rate;
  const int rate = features.sample_rate;
  check_setting("sample_rate", rate, least_sample_rate, most_sample_rate);
  if (features.samples == 0) features.samples = rate;
  if (features.frame_length == 0) features.frame_length = rate * 3 / 100;
  if (features.frame_step == 0) {
    features.frame_step = std::min(usual_frame_step(features), features.frame_length);
  }
  // Above this frequency, the filters of recorders and of `resample` weaken the sound.
  if (features.highest_hz == 0) features.highest_hz = rate * 9 / 20.0;
  check_features(features);
  return features;
}

void check_features(const SoundFeatures& features) {
  const double nyquist = features.sample_rate / 2.0;
  check_setting("sample_rate", features.sample_rate, least_sample_rate, most_sample_rate);
  check_setting("frame_length", features.frame_length, 8, most_frame_length);
  check_setting("frame_step", features.frame_step, 1, features.frame_length);
  check_setting("samples", features.samples, features.frame_length, most_window_samples);
  check_setting("stride", features.stride, 0, most_window_samples);
  check_setting("mel_bands", features.mel_bands, 1, most_mel_bands);
  check_setting("coefficients", features.coefficients, 0, features.mel_bands);
  check_setting("lowest_hz", features.lowest_hz, 0, nyquist - 1);
  check_setting("highest_hz", features.highest_hz, features.lowest_hz + 1, nyquist);
  check_setting("floor", features.floor, 1e-12, 0.5);
  if (features.frames() > max_side ||
      int64_t{features.frames()} * features.mel_bands > max_sample_size) {
    fail(
        "a window of {} frames is over the limit; use fewer \"samples\" or a longer \"frame_step\"",
        features.frames());
  }
}

int stride_of(const SoundFeatures& features) {
  const int stride = features.stride > 0 ? features.stride : features.samples / 5;
  return std::max(1, stride / features.frame_step) * features.frame_step;
}

FeatureSteps feature_steps(const SoundFeatures& features, Shape input) {
  const int frames = features.frames(), values = features.values_in_frame();
  std::vector<int> sides = {input.channels, input.height, input.width};
  std::erase(sides, 1);
  if (input.size() == frames * values) {
    // If both readings fit, several channels are the bands of a one-dimensional convolution.
    const bool has_values_first = sides == std::vector{values, frames};
    if (has_values_first && (values != frames || input.channels > 1)) return {1, frames};
    if (sides.size() < 2 || sides == std::vector{frames, values}) return {values, 1};
  }
  fail(
      "the sound features are {} frames of {} values, but the model's input is {}; change the "
      "features or the model",
      frames, values, to_string(input));
}

void write_features(const SoundFeatures& features, const std::string& prefix, Options& options) {
  options.insert({{prefix + "sample_rate", int64_t{features.sample_rate}},
                  {prefix + "samples", int64_t{features.samples}},
                  {prefix + "stride", int64_t{features.stride}},
                  {prefix + "frame_length", int64_t{features.frame_length}},
                  {prefix + "frame_step", int64_t{features.frame_step}},
                  {prefix + "mel_bands", int64_t{features.mel_bands}},
                  {prefix + "lowest_hz", features.lowest_hz},
                  {prefix + "highest_hz", features.highest_hz},
                  {prefix + "coefficients", int64_t{features.coefficients}},
                  {prefix + "loudness", name_of(features.loudness, loudness_names)},
                  {prefix + "floor", features.floor},
                  {prefix + "removes_offset", features.removes_offset}});
}

SoundFeatures read_features(OptionReader& options, const std::string& prefix) {
  const SoundFeatures usual;
  const auto whole = [&](const char* name, int otherwise = 0) {
    return static_cast<int>(options.integer(prefix + name, otherwise, 0, INT32_MAX));
  };
  return {.sample_rate = whole("sample_rate"),
          .samples = whole("samples"),
          .stride = whole("stride"),
          .frame_length = whole("frame_length"),
          .frame_step = whole("frame_step"),
          .mel_bands = whole("mel_bands", usual.mel_bands),
          .lowest_hz = options.real(prefix + "lowest_hz", usual.lowest_hz),
          .highest_hz = options.real(prefix + "highest_hz", usual.highest_hz),
          .coefficients = whole("coefficients"),
          .loudness = static_cast<Loudness>(options.choice(prefix + "loudness", loudness_names,
                                                           static_cast<int>(usual.loudness))),
          .floor = options.real(prefix + "floor", usual.floor),
          .removes_offset = options.flag(prefix + "removes_offset", usual.removes_offset)};
}

std::string features_in_words(const SoundFeatures& features) {
  return fmt::format("{:g} s at {} Hz, as {} frames of {} {}",
                     1.0 * features.samples / features.sample_rate, features.sample_rate,
                     features.frames(), features.values_in_frame(),
                     features.coefficients > 0 ? "MFCC" : "log-mel bands");
}

}  // namespace tiny::detail
