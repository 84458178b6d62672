#include "vary_sounds.h"

#include <algorithm>
#include <cmath>

#include "../../kernels/base/exact_math.h"
#include "../model/sound_settings.h"

namespace tiny::detail {
namespace {

// These three are natural logarithms of a band's strength, so 1 is 8.7 dB.
constexpr float most_tilt = 0.8F;        // of the highest band, against the middle band
constexpr float least_below_top = 2.5F;  // the distance of the noise from the loudest band
constexpr float noise_spread = 0.4F;     // from one frame and band to the next
constexpr float most_speed_change = 0.15F;

// One window's features.
struct FrameGrid {
  float* data;
  int frames, values;
  FeatureSteps steps;

  float& at(int frame, int value) const { return data[frame * steps.frame + value * steps.value]; }
};

// The first and the last frame that are nearer to the loudest frame than to the quietest. The first
// MFCC rises with the sum of the log-mel bands.
std::pair<int, int> loud_part(const FrameGrid& grid, bool are_mfcc) {
  std::vector<float> levels(grid.frames);
  for (int f = 0; f < grid.frames; ++f) {
    for (int v = 0; v < (are_mfcc ? 1 : grid.values); ++v) levels[f] += grid.at(f, v);
  }
  const auto [low, high] = std::minmax_element(levels.begin(), levels.end());
  const auto is_loud = [middle = (*low + *high) / 2](float level) { return level >= middle; };
  return {std::find_if(levels.begin(), levels.end(), is_loud) - levels.begin(),
          levels.rend() - std::find_if(levels.rbegin(), levels.rend(), is_loud) - 1};
}

// Moves the loud part to any place where it fits, or where it lacks a twentieth of the window.
// Frames that leave the window at one end come back at the other end.
void vary_timing(const FrameGrid& grid, bool are_mfcc, Random& random) {
  const auto [first, last] = loud_part(grid, are_mfcc);
  const auto frames = static_cast<float>(grid.frames);
  const float speed = random.uniform(1 - most_speed_change, 1 + most_speed_change);
  const float room = frames - static_cast<float>(last - first + 1) / speed;
  const float start =
      random.uniform(std::min(room, 0.0F) - frames / 20, std::max(room, 0.0F) + frames / 20);
  std::vector<float> copy(grid.data, grid.data + grid.frames * grid.values);
  const FrameGrid old{copy.data(), grid.frames, grid.values, grid.steps};
  for (int f = 0; f < grid.frames; ++f) {
    const float source = 2 * frames + first + (f - start) * speed;  // always positive
    const int before = static_cast<int>(source);
    const float share = source - before;
    const float* a = &old.at(before % grid.frames, 0);
    const float* b = &old.at((before + 1) % grid.frames, 0);
    float* row = &grid.at(f, 0);
    for (int v = 0, i = 0; v < grid.values; ++v, i += grid.steps.value) {
      row[i] = a[i] + share * (b[i] - a[i]);
    }
  }
}

// A microphone makes the high bands stronger or weaker than the low bands. Noise hides the bands
// that are weaker than itself. The loudest band keeps its value.
void vary_background(const FrameGrid& grid, float floor, Random& random) {
  float* const end = grid.data + grid.frames * grid.values;
  const float top = *std::max_element(grid.data, end);
  const float tilt = random.uniform(-most_tilt, most_tilt);
  const auto height_of = [&](int band) { return (2.0F * band + 1) / grid.values - 1; };
  for (int v = 0; v < grid.values; ++v) {
    const float gain = tilt * height_of(v);
    for (int f = 0; f < grid.frames; ++f) {
      if (float& value = grid.at(f, v); value > floor) value += gain;
    }
  }
  const float excess = *std::max_element(grid.data, end) - top;
  const bool is_noisy = random.below(2) == 0;
  const float noise = random.uniform(floor, top - least_below_top);
  const float noise_tilt = random.uniform(-1, 1);
  for (int v = 0; v < grid.values; ++v) {
    const float level = noise + noise_tilt * height_of(v);
    for (int f = 0; f < grid.frames; ++f) {
      float& value = grid.at(f, v);
      if (value > floor) value -= excess;
      if (is_noisy) value = std::max(value, level + random.uniform(-noise_spread, noise_spread));
      value = std::max(value, floor);
    }
  }
}

}  // namespace

void vary_sounds(Tensor& inputs, const SoundFeatures& features, Random& random) {
  const FeatureSteps steps = feature_steps(features, inputs.dims().sample());
  const bool are_mfcc = features.coefficients > 0;
  // It is rounded as the integer features are, so that a value at the floor is equal to it.
  const auto floor = static_cast<float>(std::nearbyint(exact::log(features.floor) * 256) / 256);
  for (int n = 0; n < inputs.dims().n; ++n) {
    const FrameGrid grid{&inputs(n, 0), features.frames(), features.values_in_frame(), steps};
    vary_timing(grid, are_mfcc, random);
    if (!are_mfcc && features.loudness != Loudness::full_scale)
      vary_background(grid, floor, random);
  }
}

}  // namespace tiny::detail
