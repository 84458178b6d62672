// The bytes of picture files to pixels, and back. Errors here do not name the file.
#pragma once

#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>

#include "../../kernels/fail.h"
#include "picture.h"

namespace tiny::detail::data {

inline constexpr std::string_view picture_formats = "PNG, JPEG, BMP, GIF, PGM or PPM";

// As files have it: H, W, C order, with alpha last where there are 2 or 4 channels.
struct Decoded {
  int width = 0, height = 0, channels = 0;
  std::unique_ptr<uint8_t[], decltype(&std::free)> bytes{nullptr, std::free};

  int64_t pixels() const { return int64_t{width} * height; }
  bool has_alpha() const { return channels % 2 == 0; }
};

Decoded decode_with_stb(std::string_view file);  // PNG, JPEG, BMP and GIF
Decoded decode_pnm(std::string_view file);       // PGM and PPM
std::string encode_png(const Picture& picture);

// Throws unless the picture has 1 or 3 channels, and as many pixels as its shape says.
void check_picture(const Picture& picture);
// Throws unless the size that a file claims is within the limits.
void check_picture_size(int64_t height, int64_t width);

[[noreturn]] inline void fail_picture(std::string_view cause) {
  fail("the picture is {}; save it again as {}", cause, picture_formats);
}

}  // namespace tiny::detail::data
