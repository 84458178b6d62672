// Sound from files. docs/sound.md lists what is read, and the limits.
#pragma once

#include <string>

#include "../../model/sound.h"

namespace tiny {

// Reads a WAV file at its own sample rate. Its channels are averaged, and rounded to 16 bits.
Sound read_sound(const std::string& path);

// Reads the settings of the features from a JSON file, such as examples/mlperf_keywords.json.
SoundFeatures load_features(const std::string& path);

namespace detail::data {

// What the header of a WAV file says. It gets the checks of read_sound.
struct SoundHeader {
  int sample_rate = 0;
  int64_t samples = 0;  // of one channel
};
SoundHeader read_sound_header(const std::string& path);

}  // namespace detail::data
}  // namespace tiny
