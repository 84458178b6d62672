// Calls stb_image and stb_image_write, with extra checks for damaged files.
#include <algorithm>
#include <cstdlib>

#include "../../model/text.h"
#include "codec.h"

namespace {

// stb_image grows its buffer for as long as a PNG's data unpacks, whatever size the picture claims.
thread_local size_t largest_buffer = 0;

void* bounded_realloc(void* memory, size_t size) {
  return size > largest_buffer ? nullptr : std::realloc(memory, size);
}

}  // namespace

// Static, because a user's program may well have its own copy of stb.
#define STB_IMAGE_STATIC
#define STB_IMAGE_IMPLEMENTATION
#define STBI_ONLY_PNG
#define STBI_ONLY_JPEG
#define STBI_ONLY_BMP
#define STBI_ONLY_GIF
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#define STBI_MALLOC std::malloc
#define STBI_REALLOC bounded_realloc
#define STBI_FREE std::free
#define STB_IMAGE_WRITE_STATIC
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STBI_WRITE_NO_STDIO
#pragma GCC diagnostic ignored "-Wunused-function"
#include <stb_image.h>
#include <stb_image_write.h>

namespace tiny::detail::data {
namespace {

// stb_image invents the missing pixels of a BMP or GIF that is cut short. So we check whether it
// tries to read past the end.
struct Feed {
  std::string_view rest;
  // Its own buffer, which it fills first and may ask too much for.
  const char* read_ahead = nullptr;
  bool ran_out = false;

  static int read(void* self, char* buffer, int size) {
    Feed& feed = *static_cast<Feed*>(self);
    if (!feed.read_ahead) feed.read_ahead = buffer;
    const int count = static_cast<int>(feed.rest.copy(buffer, size));
    feed.ran_out |= count < size && (count == 0 || buffer != feed.read_ahead);
    feed.rest.remove_prefix(count);
    return count;
  }
  static void skip(void* self, int size) {
    std::string_view& rest = static_cast<Feed*>(self)->rest;
    rest.remove_prefix(std::min<size_t>(size, rest.size()));
  }
  static int at_end(void* self) { return static_cast<Feed*>(self)->rest.empty(); }
};

const stbi_uc* stb_bytes(std::string_view file) {
  return reinterpret_cast<const stbi_uc*>(file.data());
}

// Fills in the size and the channels, if the header can be read.
bool read_stb_header(std::string_view file, Decoded& image) {
  return stbi_info_from_memory(stb_bytes(file), static_cast<int>(file.size()), &image.width,
                               &image.height, &image.channels);
}

// The image holds 16-bit values. This replaces each with the top 8 of the bits that are in use.
void narrow_to_bytes(Decoded& image) {
  const auto* values = reinterpret_cast<const uint16_t*>(image.bytes.get());
  const int64_t count = image.pixels() * image.channels;
  const auto is_alpha = [&](int64_t i) {
    return image.has_alpha() && (i + 1) % image.channels == 0;
  };
  uint16_t brightest = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (!is_alpha(i)) brightest = std::max(brightest, values[i]);
  }
  image.bits_used = bits_used_by(brightest);
  for (int64_t i = 0; i < count; ++i) {
    image.bytes[i] = static_cast<uint8_t>(values[i] >> (is_alpha(i) ? 8 : image.bits_used - 8));
  }
}

}  // namespace

void check_size_with_stb(std::string_view start) {
  // stb_image does not tell the size of the largest PNGs, so we look in their first chunk.
  if (start.starts_with(png_mark) && start.size() >= 24 && start.substr(12, 4) == "IHDR") {
    check_picture_size(big_endian_number(start.substr(20, 4)),
                       big_endian_number(start.substr(16, 4)));
  } else if (Decoded image; read_stb_header(start, image)) {
    check_picture_size(std::abs(int64_t{image.height}), image.width);
  }
}

Decoded decode_with_stb(std::string_view file) {
  if (file.starts_with(png_mark)) check_png_checksums(file);
  Decoded image;
  if (!read_stb_header(file, image)) {
    fail_picture("cut short, damaged, too large or of a rare kind");
  }
  const int64_t height = std::abs(int64_t{image.height});  // a top-down BMP's is negative
  check_picture_size(height, image.width);

  largest_buffer = 2 * file.size() + 20 * height * image.width + (1 << 20);
  Feed feed{file};
  const stbi_io_callbacks callbacks{Feed::read, Feed::skip, Feed::at_end};
  // stb_image converts a JPEG's colours with vector instructions only if it is asked for four
  // channels. The colours are the same either way.
  const int wanted = file.starts_with(jpeg_mark) && image.channels == 3 ? 4 : 0;
  const auto load = [&](auto loader) {
    return loader(&callbacks, &feed, &image.width, &image.height, &image.channels, wanted);
  };
  const bool is_16_bit = stbi_is_16_bit_from_memory(stb_bytes(file), static_cast<int>(file.size()));
  image.bytes.reset(is_16_bit ? reinterpret_cast<uint8_t*>(load(stbi_load_16_from_callbacks))
                              : load(stbi_load_from_callbacks));
  if (feed.ran_out) fail_picture("cut short");
  if (!image.bytes) {
    fail_picture(
        fmt::format("damaged, too large or of a rare kind ({})", excerpt(stbi_failure_reason())));
  }
  image.is_padded = wanted != 0;
  if (image.is_padded) image.channels = wanted;
  if (is_16_bit) narrow_to_bytes(image);
  return image;
}

std::string encode_png(const Picture& picture) {
  const auto [channels, height, width] = picture.shape;
  std::vector<uint8_t> interleaved(picture.pixels.size());
  for (int i = 0; i < picture.shape.size(); ++i) {
    interleaved[i] = picture.pixels[i % channels * height * width + i / channels];
  }
  std::string file;
  const auto append = [](void* text, void* bytes, int size) {
    static_cast<std::string*>(text)->append(static_cast<const char*>(bytes), size);
  };
  if (!stbi_write_png_to_func(append, &file, width, height, channels, interleaved.data(), 0)) {
    throw std::bad_alloc();
  }
  return file;
}

}  // namespace tiny::detail::data
