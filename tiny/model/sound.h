// Sound in memory, and its features. docs/sound.md is the manual.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "../../kernels/base/tensor.h"
#include "model.h"

namespace tiny {

// One channel of 16-bit samples, as a microphone gives them to a device.
struct Sound {
  int sample_rate = 0;  // in Hz
  std::vector<int16_t> samples = {};
};

// Makes a Sound from real samples, which run from -1 to 1 and take turns between the channels. The
// channels are averaged. If a sample lies beyond that range, all are divided by the largest.
Sound to_sound(std::span<const float> samples, int sample_rate, int channels = 1);

// Returns the same sound at another sample rate. Every machine gives the same samples.
Sound resample(const Sound& sound, int sample_rate);

// Returns the settings with the usual value in place of each 0. Throws if one is impossible.
SoundFeatures usual_features(int sample_rate, SoundFeatures given = {});

// Returns the features of each window of the sound, as windows x 1 x frames x values. The sound is
// resampled first. If the features name no sample rate, they get the sound's.
Tensor sound_features(const Sound& sound, const SoundFeatures& features = {});

// Gives a model from another tool the features that it was trained on, so that it takes sound.
ModelDescription with_features(ModelDescription model, const SoundFeatures& features);

// The integers of each step for one frame, as sound_routines.h computes them.
struct FrameSteps {
  std::vector<int16_t> window;    // the Hann window, times 2^14
  std::vector<int32_t> windowed;  // the samples times the window, with zeros up to the FFT's size
  std::vector<uint32_t> magnitudes;  // of the lower half of the bins, times 2^14 / the FFT's size
  std::vector<uint64_t> band_sums;   // with weights that are scaled by 2^15
  std::vector<int16_t> logs;         // 256 * ln of each sum
  int32_t loudness = 0;              // 256 * ln, on the same scale as `logs`
};
FrameSteps trace_frame(std::span<const int16_t> frame, const SoundFeatures& features);

namespace detail {

void check_sample_rate(int64_t sample_rate);
// Rounds the average of the channels, times `gain`, to 16 bits.
void append_mixed(std::span<const float> samples, int channels, double gain, Sound& sound);

// The first sample of each window. A sound that is shorter than a window is filled up with zeros.
// If the features have no stride, a sound of up to two windows' length gives its loudest window.
std::vector<int64_t> window_starts(std::span<const int16_t> samples, const SoundFeatures& features);

// The features of the windows that begin at `starts`, each in the order of a model's `input`.
Tensor features_of_windows(std::span<const int16_t> samples, std::span<const int64_t> starts,
                           const SoundFeatures& features, Shape input);

}  // namespace detail
}  // namespace tiny
