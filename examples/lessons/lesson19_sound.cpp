// Lesson 19 of docs/course.md: from a tone to the code of a feature.
//
// It prints:
//   windowed / 2^14: 0.0 0.0 -500.0 0.0 1000.0 0.0 -500.0 0.0
//   magnitudes / 2^14: 0.0 125.0 250.0 125.0
//   band sums / 2^29: 150.2 261.2
//   logarithm of the upper band: 6571
//   logarithm of the full scale: 7276
//   feature: -705 / 256 = -2.754, code 163
//   exercise: -883 / 256 = -3.449, code 140
#include <tiny/tiny.h>

#include <cstdio>

namespace {

// One frame of eight samples, and two mel bands. The features keep the sound's loudness.
const tiny::SoundFeatures features{.sample_rate = 8000,
                                   .samples = 8,
                                   .frame_length = 8,
                                   .mel_bands = 2,
                                   .lowest_hz = 500,
                                   .highest_hz = 4000,
                                   .loudness = tiny::Loudness::full_scale};

// A tone of 2000 Hz repeats after four samples.
tiny::Sound tone(int16_t amplitude) {
  tiny::Sound sound{features.sample_rate, std::vector<int16_t>(8)};
  for (int i = 0; i < 8; i += 2) sound.samples[i] = i % 4 == 0 ? amplitude : -amplitude;
  return sound;
}

void show(const char* name, const auto& numbers, double unit) {
  std::printf("%s:", name);
  for (const auto number : numbers) std::printf(" %.1f", static_cast<double>(number) / unit);
  std::puts("");
}

void show_feature(const char* name, const tiny::Sound& sound) {
  const float feature = tiny::sound_features(sound, features)[1];
  const tiny::Quantization grid = tiny::Quantization::of({-7.65F, 0});
  std::printf("%s: %g / 256 = %.3f, code %d\n", name, 256 * feature, feature, grid.code(feature));
}

}  // namespace

int main() {
  const tiny::FrameSteps steps = tiny::trace_frame(tone(1000).samples, features);
  show("windowed / 2^14", steps.windowed, 0x1p14);
  show("magnitudes / 2^14", steps.magnitudes, 0x1p14);
  show("band sums / 2^29", steps.band_sums, 0x1p29);
  std::printf("logarithm of the upper band: %d\n", steps.logs[1]);
  std::printf("logarithm of the full scale: %d\n", steps.loudness);
  show_feature("feature", tone(1000));
  show_feature("exercise", tone(500));
}
