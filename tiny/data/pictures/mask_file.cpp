#include "mask_file.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "../../files/disk.h"
#include "../formats/limits.h"
#include "codec.h"

namespace tiny {
namespace detail::data {
namespace {

int value_of_colour(int red, int green, int blue) {
  return red == green && red == blue ? red : first_colour + (red << 16 | green << 8 | blue);
}

// Deals the bits of a number out to red, green and blue, starting at their highest bits. So
// neighbouring numbers get colours that are easy to tell apart.
int spread_over_colour(int index) {
  int colour = 0;
  for (int bit = 0; bit < 24; ++bit) colour |= (index >> bit & 1) << (23 - bit % 3 * 8 - bit / 3);
  return colour;
}

}  // namespace

std::string mask_value_name(int value) {
  return value < first_colour ? std::to_string(value)
                              : fmt::format("#{:06x}", value - first_colour);
}

std::optional<int> mask_value_named(std::string_view name) {
  const bool is_colour = name.size() == 7 && name[0] == '#';
  const char* end = name.data() + name.size();
  int value = 0;
  const auto [stop, error] =
      std::from_chars(name.data() + is_colour, end, value, is_colour ? 16 : 10);
  if (error != std::errc() || stop != end || value < 0 || value >= first_colour) return {};
  return is_colour ? value_of_colour(value >> 16, value >> 8 & 255, value & 255) : value;
}

std::vector<int> mask_values_of(std::span<const std::string> classes) {
  std::vector<int> values;
  for (const std::string& name : classes) {
    const std::optional<int> value = mask_value_named(name);
    if (!value) return {};
    values.push_back(*value);
  }
  return values;
}

bool are_class_numbers(std::span<const int> values) {
  return std::any_of(values.begin(), values.end(),
                     [&](int value) { return value < 255 && contains(values, value + 1); });
}

int colour_of_class(int index) {
  constexpr std::array first = {0x000000, 0xE69F00, 0x56B4E9, 0x009E73,
                                0xF0E442, 0x0072B2, 0xD55E00, 0xCC79A7};  // by Okabe and Ito
  return index < std::ssize(first) ? first[index] : spread_over_colour(index);
}

MaskFile read_mask_file(const std::string& path) {
  Source source(path, max_picture_bytes);
  const std::string file = read_picture_bytes(source);
  if (file.starts_with(jpeg_mark)) {
    source.fail("a mask cannot be a JPEG file, because JPEG changes values; save it as PNG");
  }
  // stb_image replaces each place in a palette with its colour. With a palette in which place i has
  // the grey level i, it gives the places themselves.
  const std::string_view palette = png_palette(file);
  std::string greys;
  for (size_t i = 0; i < palette.size(); ++i) greys += static_cast<char>(i / 3);
  const Decoded image = about(path, [&] {
    if (palette.empty()) return file[0] == 'P' ? decode_pnm(file) : decode_with_stb(file);
    check_png_checksums(file);
    return decode_with_stb(with_png_palette(file, greys));
  });
  if (image.bits_used == 12) {
    source.fail("a mask's values must be from 0 to 255; number its classes, or use an array");
  }

  MaskFile mask{{1, image.height, image.width}, std::vector<int>(image.pixels()), {}};
  const int green = image.channels >= 3 ? 1 : 0, blue = 2 * green;
  for (int64_t i = 0; i < image.pixels(); ++i) {
    const uint8_t* pixel = &image.bytes[i * image.channels];
    // A paint program leaves the background transparent, with any colour behind it.
    const bool is_clear = image.has_alpha() && pixel[image.channels - 1] == 0;
    mask.values[i] = is_clear ? 0 : value_of_colour(pixel[0], pixel[green], pixel[blue]);
  }
  for (size_t at = 0; at + 3 <= palette.size(); at += 3) {
    const auto part = [&](size_t i) { return static_cast<uint8_t>(palette[at + i]); };
    mask.palette.push_back(value_of_colour(part(0), part(1), part(2)));
  }
  const auto is_outside = [&](int place) { return place >= std::ssize(mask.palette); };
  if (!palette.empty() && std::any_of(mask.values.begin(), mask.values.end(), is_outside)) {
    source.fail("the picture is damaged (a pixel is not in its palette); save it again");
  }
  return mask;
}

}  // namespace detail::data

void write_mask(const Tensor& masks, int sample, const ModelInfo& model, const std::string& path) {
  using namespace detail::data;
  const Shape shape = masks.dims().sample();
  if (shape.channels != 1 || sample < 0 || sample >= masks.dims().n) {
    detail::fail("there is no mask {} in a tensor of {}; masks are N x 1 x H x W", sample,
                 to_string(masks.dims()));
  }
  const std::vector<int> values = mask_values_of(model.classes);
  const auto is_colour = [](int value) { return value >= first_colour; };
  const bool has_colours = std::any_of(values.begin(), values.end(), is_colour);
  Picture picture{{has_colours ? 3 : 1, shape.height, shape.width}, {}};
  check_picture_size(shape.height, shape.width);
  picture.pixels.resize(picture.shape.size());
  const float classes = values.empty() ? 256 : static_cast<float>(values.size());
  for (int i = 0; i < shape.pixels(); ++i) {
    const float number = masks.sample(sample)[i];
    if (!(number >= 0 && number < classes)) {
      detail::fail("{}: a mask can hold the classes 0 to {}, got {}", path, classes - 1, number);
    }
    const int value = values.empty() ? static_cast<int>(number) : values[static_cast<int>(number)];
    if (value > 255 && !is_colour(value)) {
      detail::fail("{}: a PNG mask holds values up to 255, but a class is named {}", path, value);
    }
    for (int c = 0; c < picture.shape.channels; ++c) {
      picture.pixels[c * shape.pixels() + i] =
          static_cast<uint8_t>(is_colour(value) ? value >> (16 - 8 * c) : value);
    }
  }
  std::string file = encode_png(picture);
  if (values.empty() || (!has_colours && are_class_numbers(values))) {
    std::string palette;
    for (int i = 0; i < 3 * 256; ++i) {
      palette += static_cast<char>(colour_of_class(i / 3) >> (16 - i % 3 * 8));
    }
    file = with_png_palette(file, palette);
  }
  detail::replace_file(path, file);
}

}  // namespace tiny
