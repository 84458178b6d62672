#include "pixels.h"

#include <algorithm>
#include <cmath>

#include "../../kernels/base/fail.h"
#include "../../kernels/base/format.h"
#include "../../kernels/base/limits.h"
#include "../../kernels/runtime/platform.h"
#include "text.h"

namespace tiny::detail {
namespace {

// The means and standard deviations of red, green and blue that torchvision's models use.
std::vector<Range> imagenet_ranges() {
  const auto range = [](float mean, float deviation) {
    return Range{-mean / deviation, (1 - mean) / deviation};
  };
  return {range(0.485F, 0.229F), range(0.456F, 0.224F), range(0.406F, 0.225F)};
}

// NaN if the text is not a number.
float pixel_value_in(std::string_view text) {
  const std::string number(text);
  char* end = nullptr;
  const double value = strtod_in_c_locale(number.c_str(), &end);
  const bool is_number = !number.empty() && *end == '\0' && std::abs(value) < 1e30;
  return is_number ? static_cast<float>(value) : NAN;
}

std::vector<Range> parse_pixel_ranges(std::string_view pixels) {
  std::vector<Range> ranges;
  for (const std::string& part : split_at(pixels, ",")) {
    const size_t dots = part.find("..");
    const Range range{pixel_value_in(part.substr(0, dots)),
                      dots == part.npos ? NAN : pixel_value_in(part.substr(dots + 2))};
    if (!(range.min < range.max)) {
      fail("pixels must be 0..1, -1..1, 0..255, imagenet or another LOW..HIGH, got {}",
           data::excerpt(pixels));
    }
    ranges.push_back(range);
  }
  return ranges;
}

}  // namespace

std::vector<Range> pixel_ranges(std::string_view pixels, int channels) {
  std::vector<Range> ranges = pixels == "imagenet" ? imagenet_ranges() : parse_pixel_ranges(pixels);
  // A description may come from a damaged file, whose shape has not been checked yet.
  if (ranges.size() == 1 && channels > 1 && channels <= max_side) {
    ranges.resize(channels, Range(ranges[0]));
  }
  if (std::ssize(ranges) != channels) {
    fail("the pixels {} are for {} channels, but the input has {}; give one range, as in -1..1",
         data::excerpt(pixels), ranges.size(), channels);
  }
  return ranges;
}

std::string pixels_as_text(std::span<const Range> ranges) {
  std::vector<std::string> parts;
  for (const Range range : ranges) parts.push_back(fmt::format("{}..{}", range.min, range.max));
  return joined(parts, ",");
}

std::vector<Range> black_and_white(const ModelInfo& model, int channels) {
  const bool are_shifted = !model.pixels.empty() && model.pixels != unknown_pixels;
  return are_shifted ? pixel_ranges(model.pixels, channels)
                     : std::vector<Range>(channels, {0, 255 / model.pixel_divisor});
}

void set_pixels(ModelDescription& model, std::string_view pixels) {
  if (pixels.empty()) return;
  const std::vector<Range> ranges = pixel_ranges(pixels, model.input.channels);
  const auto all_are = [&](Range range) {
    return std::count(ranges.begin(), ranges.end(), range) == std::ssize(ranges);
  };
  const bool are_undivided = all_are({0, 255});
  model.options["pixel_divisor"] = are_undivided ? 1.0 : 255.0;
  model.options.erase("pixels");
  if (!are_undivided && !all_are({0, 1})) model.options["pixels"] = std::string(pixels);
}

void require_known_pixels(std::string_view pixels) {
  if (pixels != unknown_pixels) return;
  fail({"the model's file does not say which pixel values it was trained on; import it with ",
        Option{"pixels", {"0..1"}}, ", or with -1..1, 0..255 or imagenet"});
}

void stretch_pixels(std::string_view pixels, Tensor& pictures) {
  if (pixels.empty()) return;
  require_known_pixels(pixels);
  const Shape shape = pictures.dims().sample();
  const std::vector<Range> ranges = pixel_ranges(pixels, shape.channels);
  for (float* value = pictures.begin(); value != pictures.end();) {
    for (const auto [black, white] : ranges) {
      for (int i = 0; i < shape.pixels(); ++i, ++value) *value = black + *value * (white - black);
    }
  }
}

bool are_beyond_white(std::string_view pixels, int channels, std::span<const uint8_t> values) {
  if (pixels == unknown_pixels || values.empty()) return false;
  const float top = *std::max_element(values.begin(), values.end());
  const std::vector<Range> ranges = pixel_ranges(pixels, channels);
  // The 1 leaves room for a white that a grid has rounded down, such as 0.996.
  return std::all_of(ranges.begin(), ranges.end(), [&](Range one) { return top > one.max + 1; });
}

}  // namespace tiny::detail
