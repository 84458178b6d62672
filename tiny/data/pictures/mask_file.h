// Masks as picture files. docs/masks.md says how their values become classes.
#pragma once

#include <optional>
#include <span>

#include "picture.h"

namespace tiny {

// Writes one sample of a batch of masks as a PNG file, with the values or the colours that the
// model's training masks had. Class numbers get a palette, so that you can see them.
void write_mask(const Tensor& masks, int sample, const ModelInfo& model, const std::string& path);

namespace detail::data {

// A pixel of a mask has a value: a grey level, a place in a palette, or a colour. A colour is
// stored as first_colour + 0xRRGGBB. A class is named after its value, as "255" or "#ff8000".
inline constexpr int first_colour = 1 << 24;
std::string mask_value_name(int value);
std::optional<int> mask_value_named(std::string_view name);
// The value of each class. It is empty unless all classes are named after values.
std::vector<int> mask_values_of(std::span<const std::string> classes);

// Whether the values count classes, as 0, 1 and 2 do, and are not shades such as 0, 128 and 255.
// They do if two of them are neighbours.
bool are_class_numbers(std::span<const int> values);

// The colour that shows a class, as 0xRRGGBB. Class 0 is black.
int colour_of_class(int index);

struct MaskFile {
  Shape shape;
  std::vector<int> values;   // for a file with a palette: places in that palette
  std::vector<int> palette;  // the value of each of its colours; empty for other files
};
MaskFile read_mask_file(const std::string& path);

// Resizes one mask. Each pixel takes the value of the nearest one, since classes cannot be blended.
template <class Value>
std::vector<Value> resized_mask(std::span<const Value> mask, Shape from, Shape to) {
  std::vector<Value> result;
  result.reserve(to.pixels());
  for (int64_t y = 0; y < to.height; ++y) {
    const int64_t row = (2 * y + 1) * from.height / (2 * int64_t{to.height});
    for (int64_t x = 0; x < to.width; ++x) {
      result.push_back(mask[row * from.width + (2 * x + 1) * from.width / (2 * int64_t{to.width})]);
    }
  }
  return result;
}

}  // namespace detail::data
}  // namespace tiny
