// Pictures from files as a viewer shows them, and to files.
#include <libexif/exif-data.h>

#include <algorithm>
#include <bit>
#include <memory>

#include "../../../kernels/runtime/layout.h"
#include "../../../kernels/runtime/vectorized.h"
#include "../../files/disk.h"
#include "../formats/formats.h"
#include "../formats/limits.h"
#include "codec.h"

namespace tiny {
namespace {

using namespace detail::data;
using detail::vectorized;

}  // namespace

std::string detail::data::read_picture_bytes(Source& source) {
  const std::string_view start = source.peek(512);
  const detail::data::Words marks = {png_mark, jpeg_mark, "BM", "GIF8", "P2", "P3", "P5", "P6"};
  if (std::none_of(marks.begin(), marks.end(),
                   [&](auto mark) { return start.starts_with(mark); })) {
    source.fail("expected a {} picture, found {}; save it in one of those formats", picture_formats,
                recognize(start, "something else"));
  }
  const auto check_size = start[0] == 'P' ? check_pnm_size : check_size_with_stb;
  std::string file;
  for (std::string piece; !(piece = source.read(1 << 16)).empty();) {
    file += piece;
    // Comments can put the size anywhere, so we look for it whenever the file has doubled.
    if (std::has_single_bit(file.size())) detail::about(source.name(), [&] { check_size(file); });
  }
  return file;
}

namespace {

// EXIF's number, from 1 to 8, for how the camera was held.
int orientation_of(std::string_view file) {
  const std::string_view found = find_exif(file);
  if (found.empty()) return 1;
  const std::string block = std::string(exif_mark).append(found);
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> exif(
      exif_data_new_from_data(reinterpret_cast<const uint8_t*>(block.data()), block.size()),
      exif_data_unref);
  const ExifEntry* entry =
      exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (!entry || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return 1;
  const int orientation = exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
  return orientation >= 1 && orientation <= 8 ? orientation : 1;
}

// What to put behind transparent pixels: black or white. Ink on a clear canvas needs the opposite
// of its own shade. A whole page with clear corners or margins needs the one that is like it.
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

// Copies one channel from a row of pixels that have `channels` values each.
template <int channels>
void copy_channel(const uint8_t* __restrict from, int count, uint8_t* __restrict to) {
  for (ptrdiff_t x = 0; x < count; ++x) to[x] = from[x * channels];
}

void copy_reversed(const uint8_t* __restrict from, ptrdiff_t count, uint8_t* __restrict to) {
  for (ptrdiff_t x = 0; x < count; ++x) to[x] = from[count - 1 - x];
}

// Channel c of one stored row, with the backdrop behind it.
void read_row(const Decoded& image, int y, int c, int backdrop, uint8_t* row) {
  const uint8_t* pixel = &image.bytes[int64_t{y} * image.width * image.channels];
  if (image.channels == 1) return vectorized<copy_channel<1>>(pixel, image.width, row);
  if (image.channels == 3) return vectorized<copy_channel<3>>(pixel + c, image.width, row);
  if (image.is_padded) return vectorized<copy_channel<4>>(pixel + c, image.width, row);
  for (int x = 0; x < image.width; ++x, pixel += image.channels) {
    const int alpha = pixel[image.channels - 1];
    row[x] = (pixel[c] * alpha + backdrop * (255 - alpha) + 127) / 255;
  }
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
  std::vector<uint8_t> unswapped(swapped ? shape.pixels() : 0), unmirrored(image.width);
  for (int c = 0; c < shape.channels; ++c) {
    uint8_t* plane = &picture.pixels[c * shape.pixels()];
    for (int y = 0; y < image.height; ++y) {
      uint8_t* row = (swapped ? unswapped.data() : plane) + y * image.width;
      read_row(image, mirror_y ? image.height - 1 - y : y, c, backdrop,
               mirror_x ? unmirrored.data() : row);
      if (mirror_x) vectorized<copy_reversed>(unmirrored.data(), image.width, row);
    }
    if (swapped) detail::transpose(unswapped.data(), 1, image.height, image.width, plane);
  }
  return picture;
}

}  // namespace

Picture detail::data::read_picture(const std::string& path, std::vector<Message>& notes) {
  Source source(path, max_picture_bytes);
  try {
    const std::string file = read_picture_bytes(source);
    const auto decode = file[0] == 'P' ? decode_pnm : decode_with_stb;
    const Decoded image = about(path, [&] { return decode(file); });
    if (image.bits_used < 16) {
      notes.push_back(
          fmt::format("{}: its 16-bit values stay under {}, so they are read as {}-bit ones", path,
                      1 << image.bits_used, image.bits_used));
    }
    return as_shown(image, orientation_of(file));
  } catch (const std::bad_alloc&) {
    source.fail("the picture does not fit in memory; scale it down");
  }
}

Picture read_picture(const std::string& path) {
  std::vector<Message> notes;
  return detail::data::read_picture(path, notes);
}

void write_png(const Picture& picture, const std::string& path) {
  check_picture(picture);
  detail::replace_file(path, encode_png(picture));
}

}  // namespace tiny
