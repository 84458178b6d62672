// stb_image and stb_image_write, kept from believing what a damaged file says.
#include <algorithm>
#include <cstdlib>

#include "codec.h"
#include "text.h"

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

// stb_image makes up the pixels of a BMP or GIF that is cut short, so we watch it read.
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

}  // namespace

Decoded decode_with_stb(std::string_view file) {
  Decoded image;
  if (!stbi_info_from_memory(reinterpret_cast<const stbi_uc*>(file.data()),
                             static_cast<int>(file.size()), &image.width, &image.height,
                             &image.channels)) {
    fail_picture("cut short, damaged, too large or of a rare kind");
  }
  const int64_t height = std::abs(int64_t{image.height});  // a top-down BMP's is negative
  check_picture_size(height, image.width);

  largest_buffer = 2 * file.size() + 20 * height * image.width + (1 << 20);
  Feed feed{file};
  const stbi_io_callbacks callbacks{Feed::read, Feed::skip, Feed::at_end};
  image.bytes.reset(
      stbi_load_from_callbacks(&callbacks, &feed, &image.width, &image.height, &image.channels, 0));
  if (feed.ran_out) fail_picture("cut short");
  if (!image.bytes) {
    fail_picture(
        fmt::format("damaged, too large or of a rare kind ({})", excerpt(stbi_failure_reason())));
  }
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
