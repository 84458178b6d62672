// The values that a picture's pixels enter a model as. tiny's own models only divide them, by
// ModelInfo::pixel_divisor. Another tool's model may also need them shifted, by ModelInfo::pixels.
#pragma once

#include <span>
#include <string_view>

#include "../../kernels/quantize/quantization.h"
#include "model.h"

namespace tiny::detail {

// The value of ModelInfo::pixels if neither the model's file nor the user has said.
inline constexpr std::string_view unknown_pixels = "unknown";

// For each channel, the values of black and of white. `pixels` is "imagenet", or LOW..HIGH once or
// for each channel, with commas between. Throws for any other text, "unknown" included.
std::vector<Range> pixel_ranges(std::string_view pixels, int channels);
std::string pixels_as_text(std::span<const Range> ranges);

// For each channel, the values as which black and white enter this model.
std::vector<Range> black_and_white(const ModelInfo& model, int channels);

// Stores what the model was trained on. An empty text changes nothing.
void set_pixels(ModelDescription& model, std::string_view pixels);

// Throws if the model does not know which pixels it takes. Call it before a picture enters.
void require_known_pixels(std::string_view pixels);

// Brings pictures from 0..1 to the ranges of `pixels`. An empty text changes nothing.
void stretch_pixels(std::string_view pixels, Tensor& pictures);

// Whether whole numbers from 0 to 255 must be pixels, because they pass the value of white.
bool are_beyond_white(std::string_view pixels, int channels, std::span<const uint8_t> values);

}  // namespace tiny::detail
