// The bytes of picture files to pixels, and back. Errors here do not name the file.
#pragma once

#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "../../../kernels/base/fail.h"
#include "../formats/formats.h"
#include "picture.h"

namespace tiny::detail::data {

inline constexpr std::string_view png_mark = "\x89PNG", jpeg_mark = "\xFF\xD8",
                                  exif_mark{"Exif\0\0", 6};

// Also adds a line to `notes` if it had to decide how many of a 16-bit picture's bits are in use.
Picture read_picture(const std::string& path, std::vector<Message>& notes);

// As files have it: H, W, C order, with alpha last where there are 2 or 4 channels.
struct Decoded {
  int width = 0, height = 0, channels = 0;
  std::unique_ptr<uint8_t[], decltype(&std::free)> bytes{nullptr, std::free};
  int bits_used = 16;      // fewer if a 16-bit file was read as one of 8 or 12 bits
  bool is_padded = false;  // the fourth channel is not alpha, and means nothing

  int64_t pixels() const { return int64_t{width} * height; }
  bool has_alpha() const { return channels % 2 == 0 && !is_padded; }
};

// Cameras and scanners put 8-bit or 12-bit values into 16-bit files without scaling them, so the
// picture would look nearly black. The brightest value shows how many bits are in use. A black
// picture is the same at any depth.
inline int bits_used_by(int brightest) {
  if (brightest == 0 || brightest >= 4096) return 16;
  return brightest < 256 ? 8 : 12;
}

inline uint32_t big_endian_number(std::string_view bytes) {
  uint32_t number = 0;
  for (const uint8_t byte : bytes) number = number << 8 | byte;
  return number;
}

Decoded decode_with_stb(std::string_view file);  // PNG, JPEG, BMP and GIF
Decoded decode_pnm(std::string_view file);       // PGM and PPM
std::string encode_png(const Picture& picture);

// Throws if a chunk that the picture depends on is damaged.
void check_png_checksums(std::string_view file);
// The EXIF of a PNG or JPEG, without exif_mark. Empty if there is none.
std::string_view find_exif(std::string_view file);

// The red, green and blue bytes of a PNG file's palette. Empty if its pixels have no palette.
std::string_view png_palette(std::string_view file);
// The same PNG file, in which each pixel is a place in this palette, and is not transparent. The
// file must have a palette already, or else be grey.
std::string with_png_palette(std::string_view file, std::string_view palette);

// All bytes of a picture file. Throws if it is no picture, or if its picture is too large.
std::string read_picture_bytes(Source& source);

// check_picture_size on the start of a file. They do nothing if it does not tell the size.
void check_size_with_stb(std::string_view start);
void check_pnm_size(std::string_view start);

// Throws unless the picture has 1 or 3 channels, and as many pixels as its shape says.
void check_picture(const Picture& picture);
// Throws unless the size that a file claims is within the limits.
void check_picture_size(int64_t height, int64_t width);

[[noreturn]] inline void fail_picture(std::string_view cause) {
  fail("the picture is {}; save it again as {}", cause, picture_formats);
}

}  // namespace tiny::detail::data
