// The shadow of a hand can be as narrow and as sharp as a stroke. But it comes in from the border,
// where it is broad, and it leaves much of the light.
#include <utility>

#include "digit.h"

namespace tiny::detail::data {
namespace {

// Half the width of the narrowest arm and finger, in pixels of the picture scaled to 256.
constexpr int arm_reach = 5, finger_reach = 2;
constexpr float deepest_shadow = 0.62F;  // the share of the light that it takes

// Each pixel rises to the level of its neighbours, as far as `ceiling` lets it, until nothing
// moves. Sweeping forwards and backwards in turn carries a level far in few passes.
Plane flooded(Plane level, const Plane& ceiling) {
  for (int step = 1, calm = 0; calm < 2; step = -step, ++calm) {
    for (int y = step > 0 ? 0 : level.height - 1; level.has(y, 0); y += step) {
      for (int x = step > 0 ? 0 : level.width - 1; level.has(y, x); x += step) {
        const float beside = std::max(level.nearest(y - step, x), level.nearest(y, x - step));
        const float risen = std::min(beside, ceiling(y, x));
        if (risen <= level(y, x)) continue;
        level(y, x) = risen;
        calm = 0;
      }
    }
  }
  return level;
}

}  // namespace

std::optional<Ink> without_shadows(Ink ink) {
  const Plane& tone = ink.tone;
  const Plane broad = opened(tone, arm_reach, arm_reach);
  Plane arms{tone.height, tone.width, std::vector<float>(tone.values.size(), -255)};
  for (int y = 0; y < tone.height; ++y) {
    for (int x = 0; x < tone.width; ++x) {
      if (tone.box().grown(-1).holds({y, x, y + 1, x + 1})) continue;
      // For dark ink, the tone is minus the light.
      const float paper = tone(y, x) - ink.strength(y, x);
      if (broad(y, x) >= (1 - deepest_shadow) * paper) return std::nullopt;
      arms(y, x) = broad(y, x);
    }
  }
  const Plane shadow = flooded(std::move(arms), opened(tone, finger_reach, finger_reach));
  for (size_t i = 0; i < shadow.values.size(); ++i) {
    float& strength = ink.strength.values[i];
    const float above = tone.values[i] - shadow.values[i] - ink.noise;
    // Uneven light leaves a trace of the shadow.
    strength = above < 0.25F * strength ? 0 : std::min(strength, above + ink.noise);
  }
  return ink;
}

}  // namespace tiny::detail::data
