// How a picture's pixels become a model's input values. tiny's own models only divide them by
// ModelInfo::pixel_divisor. Another tool's model may also need a shift, which ModelInfo::pixels
// gives.
#pragma once

#include <span>
#include <string_view>

#include "../../kernels/quantize/quantization.h"
#include "model.h"

namespace tiny::detail {

// ModelInfo::pixels has this value if neither the model's file nor the user gave the pixel range.
inline constexpr std::string_view unknown_pixels = "unknown";

// Returns the values of black and white for each channel. `pixels` is "imagenet", one LOW..HIGH for
// all channels, or one LOW..HIGH for each channel with commas between them. Any other text throws,
// even "unknown".
std::vector<Range> pixel_ranges(std::string_view pixels, int channels);
std::string pixels_as_text(std::span<const Range> ranges);

// Returns this model's input values for black and white, for each channel.
std::vector<Range> black_and_white(const ModelInfo& model, int channels);

// Stores the pixel range that the model was trained on. An empty text changes nothing.
void set_pixels(ModelDescription& model, std::string_view pixels);

// Throws if the model's pixel range is unknown. Call it before you give the model a picture.
void require_known_pixels(std::string_view pixels);

// Brings pictures from 0..1 to the ranges of `pixels`. An empty text changes nothing.
void stretch_pixels(std::string_view pixels, Tensor& pictures);

// Whether some of these bytes are larger than the model's white. They must then be raw pixels.
bool are_beyond_white(std::string_view pixels, int channels, std::span<const uint8_t> values);

}  // namespace tiny::detail
