// Pictures from and to files.
#include <libexif/exif-data.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <memory>

#include "formats.h"
#include "limits.h"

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
#define STBI_ONLY_PNM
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

namespace tiny {
namespace {

using namespace detail::data;

// As stb_image gives it: H, W, C order, with alpha last where there are 2 or 4 channels.
struct Decoded {
  int width = 0, height = 0, channels = 0;
  std::unique_ptr<uint8_t[], decltype(&std::free)> bytes{nullptr, std::free};

  int64_t pixels() const { return int64_t{width} * height; }
  bool has_alpha() const { return channels % 2 == 0; }
};

// stb_image makes up the pixels of a BMP, GIF or PGM that is cut short, so we watch it read.
struct Feed {
  std::string_view rest;
  const char* read_ahead =
      nullptr;  // its own buffer, which it fills first and may ask too much for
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

std::string read_all(Source& source) {
  const std::string_view start = source.peek(512);
  const Words marks = {"\x89PNG", "\xFF\xD8", "BM", "GIF8", "P5", "P6"};
  if (std::none_of(marks.begin(), marks.end(),
                   [&](auto mark) { return start.starts_with(mark); })) {
    const std::string_view other = recognize(start);
    source.fail("expected a {} picture, found {}; save it in one of those formats", picture_formats,
                other.empty() ? "something else" : other);
  }
  std::string file;
  for (std::string piece; !(piece = source.read(1 << 16)).empty(); file += piece) {
    if (file.size() < max_picture_bytes) continue;
    source.fail("it is over the limit of {} bytes for a picture; scale it down", max_picture_bytes);
  }
  return file;
}

Decoded decode(const Source& source, std::string_view file) {
  const auto* bytes = reinterpret_cast<const stbi_uc*>(file.data());
  const int size = static_cast<int>(file.size());
  const auto refuse = [&](std::string_view cause) {
    source.fail("the picture is {}; save it again as {}", cause, picture_formats);
  };
  Decoded image;
  if (!stbi_info_from_memory(bytes, size, &image.width, &image.height, &image.channels)) {
    refuse("cut short, damaged, too large or of a rare kind");
  }
  const int64_t width = image.width,
                height = std::abs(int64_t{image.height});  // a top-down BMP's is negative
  if (width < 1 || height < 1) refuse("without pixels");
  if (std::max(width, height) > max_picture_side || width * height > max_picture_pixels) {
    source.fail("{}x{} pixels are over the limit of {} in all or {} a side; scale the picture down",
                width, height, max_picture_pixels, max_picture_side);
  }
  // stb_image 2.27 reads their bytes in the wrong order.
  if (file[0] == 'P' && stbi_is_16_bit_from_memory(bytes, size))
    refuse("a 16-bit PGM or PPM, and only 8 bits are read");

  largest_buffer = 2 * file.size() + 20 * width * height + (1 << 20);
  Feed feed{file};
  const stbi_io_callbacks callbacks{Feed::read, Feed::skip, Feed::at_end};
  image.bytes.reset(
      stbi_load_from_callbacks(&callbacks, &feed, &image.width, &image.height, &image.channels, 0));
  if (feed.ran_out) refuse("cut short");
  if (!image.bytes)
    refuse(fmt::format("damaged or of a rare kind ({})", excerpt(stbi_failure_reason())));
  return image;
}

// The contents of a PNG's eXIf chunk. Each chunk is: length, name, contents, checksum.
std::string_view png_exif(std::string_view file) {
  for (size_t at = 8; at + 12 <= file.size();) {
    size_t length = 0;
    for (const uint8_t byte : file.substr(at, 4)) length = length << 8 | byte;
    if (file.substr(at + 4, 4) == "eXIf") return file.substr(at + 8, length);
    at += 12 + length;
  }
  return {};
}

// EXIF's number, from 1 to 8, for how the camera was held.
int orientation_of(std::string_view file) {
  std::string block("Exif\0\0", 6);
  if (file.starts_with("\x89PNG")) file = block.append(png_exif(file));
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> exif(
      exif_data_new_from_data(reinterpret_cast<const uint8_t*>(file.data()), file.size()),
      exif_data_unref);
  const ExifEntry* entry =
      exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (!entry || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return 1;
  const int orientation = exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
  return orientation >= 1 && orientation <= 8 ? orientation : 1;
}

// Black or white. Ink on a clear canvas needs the one that it shows against. A whole page with
// clear corners or margins needs the one that is like it.
int backdrop_for(const Decoded& image) {
  const int colours = image.channels - 1;
  double cover = 0, sum = 0;
  int darkest = 255, lightest = 0;
  for (int64_t i = 0; i < image.pixels(); ++i) {
    const uint8_t* pixel = &image.bytes[i * image.channels];
    const int grey = (pixel[0] + pixel[colours / 2] + pixel[colours - 1]) / 3,
              alpha = pixel[colours];
    cover += alpha;
    sum += alpha * grey;
    if (alpha < 128) continue;
    darkest = std::min(darkest, grey);
    lightest = std::max(lightest, grey);
  }
  const bool is_light = sum > 128 * cover;
  const bool is_page = cover > 128.0 * image.pixels() && lightest - darkest > 32;
  return is_light == is_page ? 255 : 0;
}

bool is_grey(const Decoded& image) {
  for (int64_t i = 0; image.channels >= 3 && i < image.pixels(); ++i) {
    const uint8_t* pixel = &image.bytes[i * image.channels];
    if (pixel[0] != pixel[1] || pixel[0] != pixel[2]) return false;
  }
  return true;
}

Picture as_shown(const Decoded& image, int orientation) {
  // Orientations 5 to 8 swap rows with columns. Then the stored rows or columns may run backwards.
  const bool swapped = orientation >= 5;
  const bool mirror_x = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool mirror_y =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  const int backdrop = image.has_alpha() ? backdrop_for(image) : 0;

  const Shape shape{is_grey(image) ? 1 : 3, swapped ? image.width : image.height,
                    swapped ? image.height : image.width};
  Picture picture{shape, std::vector<uint8_t>(shape.size())};
  const uint8_t* pixel = image.bytes.get();
  for (int y = 0; y < image.height; ++y) {
    for (int x = 0; x < image.width; ++x, pixel += image.channels) {
      const int row = mirror_y ? image.height - 1 - y : y,
                column = mirror_x ? image.width - 1 - x : x;
      const int place = swapped ? column * shape.width + row : row * shape.width + column;
      const int alpha = image.has_alpha() ? pixel[image.channels - 1] : 255;
      for (int c = 0; c < shape.channels; ++c) {
        picture.pixels[c * shape.pixels() + place] =
            (pixel[c] * alpha + backdrop * (255 - alpha) + 127) / 255;
      }
    }
  }
  return picture;
}

}  // namespace

Picture read_picture(const std::string& path) {
  Source source(path);
  try {
    const std::string file = read_all(source);
    return as_shown(decode(source, file), orientation_of(file));
  } catch (const std::bad_alloc&) {
    source.fail("the picture does not fit in memory; scale it down");
  }
}

void write_png(const Picture& picture, const std::string& path) {
  check_picture(picture);
  const auto [channels, height, width] = picture.shape;
  std::vector<uint8_t> interleaved(picture.pixels.size());
  for (int i = 0; i < picture.shape.size(); ++i) {
    interleaved[i] = picture.pixels[i % channels * height * width + i / channels];
  }
  std::ofstream file(path, std::ios::binary);
  const auto write = [](void* stream, void* bytes, int size) {
    static_cast<std::ofstream*>(stream)->write(static_cast<const char*>(bytes), size);
  };
  if (!file ||
      !stbi_write_png_to_func(write, &file, width, height, channels, interleaved.data(), 0) ||
      !file.flush()) {
    detail::fail("{}: cannot write it: {}; check the folder and the space on its disk", path,
                 std::generic_category().message(errno));
  }
}

}  // namespace tiny
