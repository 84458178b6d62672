// Small pictures with masks: a bright square and a grey bar on a dark, noisy ground.
#pragma once

#include <array>

#include "../../../tiny/data/pictures/picture.h"
#include "../../support.h"

namespace test {

struct Scene {
  tiny::Picture picture;
  std::vector<uint8_t> classes;  // 0 for the ground, 1 for the bar, 2 for the square
};

inline Scene scene(int seed, int height = 9, int width = 12) {
  tiny::Random random(seed);
  const int top = random.below(height - 3), left = random.below(width - 3);
  const int bar = random.below(height);
  Scene result{{{1, height, width}, {}}, {}};
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const bool in_square = y >= top && y < top + 4 && x >= left && x < left + 4;
      const int number = in_square ? 2 : y == bar ? 1 : 0;
      result.classes.push_back(static_cast<uint8_t>(number));
      result.picture.pixels.push_back(static_cast<uint8_t>(100 * number + random.below(30)));
    }
  }
  return result;
}

// Writes images/ and masks/. `shades` has each class's grey level, or its red, green and blue.
inline void write_scenes(const std::filesystem::path& folder, int first, int count,
                         const std::vector<std::vector<uint8_t>>& shades) {
  create_directories(folder / "images");
  create_directories(folder / "masks");
  for (int i = first; i < first + count; ++i) {
    const Scene one = scene(i);
    tiny::Picture mask{one.picture.shape, {}};
    mask.shape.channels = static_cast<int>(shades[0].size());
    for (int c = 0; c < mask.shape.channels; ++c) {
      for (const uint8_t number : one.classes) mask.pixels.push_back(shades[number][c]);
    }
    write_png(one.picture, folder / "images" / (std::to_string(i) + ".png"));
    write_png(mask, folder / "masks" / (std::to_string(i) + "_mask.png"));
  }
}

}  // namespace test
