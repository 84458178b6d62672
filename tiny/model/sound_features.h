// The settings with which a model turns sound into its input. docs/sound.md is the manual.
#pragma once

namespace tiny {

// What the strength of a mel band is divided by. The last two are measured in each window, so that
// a quiet word and a loud word get the same features.
enum class Loudness {
  full_scale,      // 32768, so the features keep the sound's loudness
  largest_sample,  // as in MLPerf Tiny
  loudest_band,    // the strongest band of any frame
};

// A window of sound is cut into frames that overlap. Each frame becomes the logarithms of its mel
// bands, or the first coefficients of their cosine transform (MFCC). Lengths are counted in
// samples. A 0 in the first five settings, or in `highest_hz`, asks for the usual value.
struct SoundFeatures {
  int sample_rate = 0;  // in Hz
  int samples = 0;      // the length of the window that the model hears at once
  int stride = 0;       // from one window of a long sound to the next
  int frame_length = 0, frame_step = 0;
  int mel_bands = 32;
  double lowest_hz = 60, highest_hz = 0;
  int coefficients = 0;  // how many MFCC a frame gives; with 0, it gives its log-mel bands
  Loudness loudness = Loudness::loudest_band;
  double floor = 0.001;        // after the division, a weaker band is raised to this value
  bool removes_offset = true;  // whether each frame's mean is subtracted from its samples

  int frames() const { return 1 + (samples - frame_length) / frame_step; }
  int values_in_frame() const { return coefficients > 0 ? coefficients : mel_bands; }

  bool operator==(const SoundFeatures&) const = default;
};

}  // namespace tiny
