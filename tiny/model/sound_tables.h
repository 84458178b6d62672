// The constants with which sound_routines.h computes the features that some settings describe.
#pragma once

#include <cstdint>
#include <vector>

#include "sound_features.h"

namespace tiny::detail {

// The names of the C file get a namespace, so that they cannot meet the names of a user's program.
namespace sound {
#include "sound_routines.h"
}

inline constexpr int feature_unit = 256;  // an integer feature is the real one times this

// `plan` points into the vectors, so this is not copied. struct sound_plan explains the tables.
struct SoundTables {
  explicit SoundTables(const SoundFeatures& features);  // they must be complete
  SoundTables(const SoundTables&) = delete;
  SoundTables& operator=(const SoundTables&) = delete;

  std::vector<int16_t> window, cosines;
  std::vector<sound::complex_number> twiddles;
  std::vector<sound::mel_band> bands;
  std::vector<uint16_t> swaps, weights;
  sound::sound_plan plan = {};
};

// The frequency that has the largest weight in a mel band, in Hz.
double peak_of_band(const SoundFeatures& features, int band);

}  // namespace tiny::detail
