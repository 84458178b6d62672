// The library has a file of this name too.
#pragma once

#include <stb/stb_image.h>

// 0 if the file is no picture.
inline size_t count_pixels(const char* path) {
  int width = 0, height = 0, channels = 0;
  stbi_image_free(stbi_load(path, &width, &height, &channels, 0));
  return static_cast<size_t>(width) * static_cast<size_t>(height);
}
