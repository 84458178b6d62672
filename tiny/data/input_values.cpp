#include <algorithm>
#include <array>
#include <cmath>

#include "../files/disk.h"
#include "../model/pixels.h"
#include "../model/scaling.h"
#include "interpret.h"
#include "pictures/picture.h"
#include "table/steps.h"

namespace tiny::detail::data {
namespace {

// Accepts signals of N x C x L, or of N x L x C as in Keras. Axes of length 1 are ignored.
bool fit_to_signal(Array& array, Shape wanted) {
  const auto without_ones = [](std::vector<int64_t> sides) {
    std::erase(sides, 1);
    return sides;
  };
  const auto sides = without_ones({array.dims.begin() + 1, array.dims.end()});
  if (sides == without_ones({wanted.channels, wanted.pixels()})) return true;
  if (sides != without_ones({wanted.pixels(), wanted.channels})) return false;
  array.dims = {array.dims[0], wanted.pixels(), wanted.channels};
  array = with_last_axis_second(array);
  return true;
}

struct Fitted {
  Shape shape;
  bool could_be_pixels = false;
};

Fitted fit_shape(Samples& samples, const std::optional<Shape>& wanted, bool has_named_columns) {
  Array& inputs = samples.inputs;
  if (samples.are_pictures) return {sample_shape(inputs), true};
  if (!samples.channels.empty()) return {wanted.value_or(sample_shape(inputs)), false};
  if (wanted && !samples.table && !samples.has_answers() && inputs.count() > 1 &&
      inputs.dims.size() < 4 && inputs.numbers.size() == wanted->size()) {
    inputs.dims.insert(inputs.dims.begin(), 1);  // one sample, saved without an axis for the batch
  }
  const bool is_row = inputs.dims.size() <= 2;
  if (wanted && is_signal(*wanted) && !is_row && fit_to_signal(inputs, *wanted)) return {*wanted};
  put_channels_first(inputs, wanted);

  // A flat row gets the model's input shape. Without a model, it is a square picture if its length
  // is a square number.
  Shape shape = sample_shape(inputs);
  if (const auto side = square_side(shape.size()); side && is_row && !has_named_columns)
    shape = {1, *side, *side};
  if (samples.is_transposed && shape.channels == 1) {
    inputs.dims = {inputs.dims[0], shape.height, shape.width};
    inputs = with_last_axis_second(inputs);
    std::swap(shape.height, shape.width);
  }
  const bool is_flat = is_row || shape.height == shape.size() || shape.width == shape.size();
  if (wanted && wanted->size() == shape.size() && (is_flat || wanted->pixels() == 1)) {
    return {*wanted, is_picture(shape) || is_picture(*wanted)};
  }
  return {shape, is_picture(shape)};
}

// Refuses an array of pixels in which a few values are not bytes. Those few values would otherwise
// change how all the others are scaled.
void check_stray_values(const Array& array) {
  const std::vector<float>& reals = array.numbers.reals;
  const auto others = reals.size() - std::count_if(reals.begin(), reals.end(), is_byte);
  const size_t bright = std::count_if(reals.begin(), reals.end(), [](float v) { return v > 1; });
  if (others == 0 || others * 20 >= bright) return;
  const auto bad = std::find_if_not(reals.begin(), reals.end(), is_byte);
  fail("{}: expected pixels, whole and from 0 to 255, found {} in sample {}; correct it",
       array.name, *bad, (bad - reals.begin()) / sample_shape(array).size() + 1);
}

InputKind learn_kind(const Array& array, bool is_table_of_measurements) {
  const auto& [bytes, reals] = array.numbers;
  if (reals.empty() &&
      (array.stored_as_bytes || *std::max_element(bytes.begin(), bytes.end()) > 1)) {
    return InputKind::pixels;
  }
  if (!is_table_of_measurements) check_stray_values(array);
  return kind_of_reals(reals, sample_shape(array));
}

// Whether a sample is on the scale from 0 to 255, and so must be divided. Each sample is judged
// alone, so that the model's answer for it does not depend on the other samples.
template <class Value>
bool is_in_pixels(std::span<const Value> sample, const Recipe& recipe) {
  const float top = *std::max_element(sample.begin(), sample.end());
  const bool is_whole =
      std::is_integral_v<Value> || std::all_of(sample.begin(), sample.end(), is_byte);
  if (recipe.kind == InputKind::unknown) return is_whole && top > 1;
  if (top > 1 || sample.size() < least_picture) return true;
  // No value is over 1. Usually the sample is then divided already, or is black and white. But the
  // model may have learned from small counts. Those stay under 64, so their deviation is under 32.
  const std::vector<float>& deviations = recipe.input.deviation;
  const auto is_small = [](float deviation) { return deviation < 32.0F / 255 || deviation == 1; };
  return is_whole && (top == 0 || (!deviations.empty() &&
                                   std::all_of(deviations.begin(), deviations.end(), is_small)));
}

// Returns true, and changes nothing, if all samples are bytes that must still be divided. Otherwise
// it divides the samples that need it.
bool divide_pixels_among(Array& array, const Recipe& recipe, float divisor) {
  Numbers& numbers = array.numbers;
  const int64_t size = sample_shape(array).size();
  bool are_all_bytes = numbers.reals.empty();
  if (are_all_bytes && recipe.kind == InputKind::unknown && array.stored_as_bytes) return true;
  for (int64_t at = 0; are_all_bytes && at < numbers.size(); at += size) {
    are_all_bytes = is_in_pixels<uint8_t>(std::span(numbers.bytes).subspan(at, size), recipe);
  }
  if (are_all_bytes) return true;
  numbers.widen();
  for (int64_t at = 0; at < numbers.size(); at += size) {
    const auto sample = std::span(numbers.reals).subspan(at, size);
    if (!is_in_pixels<float>(sample, recipe)) continue;
    for (float& value : sample) value /= divisor;
  }
  return false;
}

// Pictures are resized. Other values only get the new shape.
void resize(InputValues& inputs, Shape wanted, const std::string& file) {
  const Shape shape = std::exchange(inputs.shape, wanted);
  if (!inputs.are_bytes) {
    if (shape.size() == wanted.size()) return;
    fail("{}: its samples of {} are not 8-bit pictures, so they cannot be brought to {}", file,
         to_string(shape), to_string(wanted));
  }
  const std::vector<uint8_t> before = std::exchange(inputs.numbers.bytes, {});
  for (auto first = before.begin(); first != before.end(); first += shape.size()) {
    const Picture picture =
        prepare({shape, {first, first + shape.size()}}, wanted, Preparation::resize);
    inputs.numbers.bytes.insert(inputs.numbers.bytes.end(), picture.pixels.begin(),
                                picture.pixels.end());
  }
}

}  // namespace

Shape sample_shape(const Array& array) {
  std::array<int, 3> sides = {1, 1, 1};
  const bool is_row = array.dims.size() == 2;
  std::copy(array.dims.begin() + 1, array.dims.end(),
            is_row ? sides.begin() : sides.end() - (array.dims.size() - 1));
  return {sides[0], sides[1], sides[2]};
}

void put_channels_first(Array& array, const std::optional<Shape>& wanted) {
  if (array.dims.size() != 4 || sample_shape(array) == wanted) return;
  const auto [height, width, channels] = sample_shape(array);
  if (wanted == Shape{channels, height, width} || (channels <= 4 && channels < height)) {
    array = with_last_axis_second(array);
  }
}

void check_finite(const Array& array) {
  const std::vector<float>& reals = array.numbers.reals;
  if (all_finite(reals)) return;
  const auto bad =
      std::find_if(reals.begin(), reals.end(), [](float v) { return !std::isfinite(v); });
  fail("{}: expected finite numbers, found {} in sample {}; fill it in or remove the sample",
       array.name, *bad, (bad - reals.begin()) / sample_shape(array).size() + 1);
}

Tensor InputValues::to_tensor(float pixel_divisor) && {
  const auto count = static_cast<int>(numbers.size() / shape.size());
  numbers.widen();
  if (are_bytes) {
    for (float& value : numbers.reals) value /= pixel_divisor;
  }
  return {batch_of(count, shape), std::move(numbers.reals)};
}

InputValues read_inputs(Samples& samples, const LoadOptions& options, Data& data) {
  Array& array = samples.inputs;
  Recipe& recipe = data.recipe;
  if (samples.features) {
    recipe.kind = InputKind::measurements;
    recipe.sound = samples.features;
    return {sample_shape(array), std::move(array.numbers)};
  }
  if (options.features) {
    fail({array.name, ": it holds no WAV files; leave out ", Option{"features"}});
  }
  if (recipe.sound && samples.are_pictures) {
    fail("{}: expected WAV files for a sound model, found pictures", array.name);
  }
  check_finite(array);
  if (const auto& in = options.input;
      in && options.model.channels_last && samples.channels.empty() &&
      array.dims == std::vector<int64_t>{array.count(), in->size()}) {
    array.dims = {array.dims[0], in->pixels(), in->channels};
    array = with_last_axis_second(array);
    array.dims = {array.dims[0], in->size()};
    const std::vector<ValueOrigin> in_file = samples.origins;
    for (int64_t i = 0; i < std::ssize(in_file); ++i) {
      const int64_t at = i % in->size();
      samples.origins[i - at + at % in->channels * in->pixels() + at / in->channels] = in_file[i];
    }
  }
  const auto [shape, could_be_pixels] =
      fit_shape(samples, options.input, !data.columns.empty() && !recipe.divides_stored_bytes);

  bool are_bytes = false;
  if (const std::string& pixels = options.model.pixels; !pixels.empty()) {
    // The model comes from another tool. Real values enter it unchanged.
    are_bytes =
        samples.are_pictures ||
        (could_be_pixels &&
         (array.stored_as_bytes ||
          are_beyond_white(pixels, options.input.value_or(shape).channels, array.numbers.bytes)));
    if (are_bytes) about(array.name, [&] { require_known_pixels(pixels); });
  } else if (teaches_recipe(options) && recipe.kind == InputKind::unknown) {
    // A table of bytes holds measurements and not pixels if its columns have names, or if it has
    // too few columns for a picture.
    const bool is_of_measurements = !recipe.fill.empty() && !recipe.divides_stored_bytes &&
                                    (!data.columns.empty() || shape.size() < least_picture);
    recipe.kind = could_be_pixels && !is_of_measurements
                      ? learn_kind(array, !recipe.fill.empty() && shape.size() < least_picture)
                      : InputKind::measurements;
    are_bytes = recipe.kind == InputKind::pixels;
  } else if (samples.are_pictures || (recipe.divides_stored_bytes && array.stored_as_bytes &&
                                      could_be_pixels && shape.size() >= least_picture)) {
    are_bytes = true;
  } else if (recipe.kind == InputKind::pixels ||
             (recipe.kind == InputKind::unknown && could_be_pixels)) {
    if (recipe.kind == InputKind::unknown) check_stray_values(array);
    are_bytes = divide_pixels_among(array, recipe, options.model.pixel_divisor);
  }
  InputValues inputs{shape, std::move(array.numbers), are_bytes};
  if (options.resizes_arrays && shape != options.input) recipe.resized_from = shape;
  if (options.input && shape == recipe.resized_from) resize(inputs, *options.input, array.name);
  return inputs;
}

}  // namespace tiny::detail::data
