// Chooses, checks and stores the settings of the sound features.
#pragma once

#include "../../layers/describe/names.h"
#include "../../layers/describe/option_reader.h"
#include "model.h"

namespace tiny::detail {

inline constexpr auto loudness_names = words("full_scale", "largest_sample", "loudest_band");
inline constexpr int least_sample_rate = 1000, most_sample_rate = 768'000;
inline constexpr int usual_sample_rate = 16'000;

// Replaces each 0 that asks for the usual value, and checks the result. The stride stays 0, which
// tells that the model has learned from short clips.
SoundFeatures completed(SoundFeatures features);
void check_features(const SoundFeatures& features);

// The model's stride, or else a fifth of its window, rounded down to a whole number of frame steps.
int stride_of(const SoundFeatures& features);

// Value v of frame f is at f * frame + v * value in a model's input.
struct FeatureSteps {
  int frame, value;
};
// The input may be flat, or have the frames or the values first. Throws if it cannot hold the
// features.
FeatureSteps feature_steps(const SoundFeatures& features, Shape input);

// Each setting is one option, whose name begins with `prefix`.
void write_features(const SoundFeatures& features, const std::string& prefix, Options& options);
SoundFeatures read_features(OptionReader& options, const std::string& prefix);

// Such as "1 s at 8000 Hz, as 49 frames of 32 log-mel bands".
std::string features_in_words(const SoundFeatures& features);

}  // namespace tiny::detail
