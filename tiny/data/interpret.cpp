#include "interpret.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "limits.h"

namespace tiny::detail::data {
namespace {

bool is_picture(Shape shape) { return shape.height > 1 && shape.width > 1; }

Shape shape_of(const Array& array) {
  std::array<int, 3> sides = {1, 1, 1};
  const bool is_row = array.dims.size() == 2;
  std::copy(array.dims.begin() + 1, array.dims.end(),
            is_row ? sides.begin() : sides.end() - (array.dims.size() - 1));
  return {sides[0], sides[1], sides[2]};
}

// Keras keeps pictures as N, H, W, C, and PyTorch as N, C, H, W.
void put_channels_first(Array& array, const std::optional<Shape>& wanted) {
  if (array.dims.size() != 4 || shape_of(array) == wanted) return;
  const auto [height, width, channels] = shape_of(array);
  if (wanted == Shape{channels, height, width} || (channels <= 4 && channels < height)) {
    array = transposed(array, std::array{0, 3, 1, 2});
  }
}

void check_finite(const Array& array) {
  const std::vector<float>& reals = array.numbers.reals;
  const auto bad =
      std::find_if(reals.begin(), reals.end(), [](float v) { return !std::isfinite(v); });
  if (bad == reals.end()) return;
  fail("{}: expected finite numbers, found {} in sample {}; fill it in or remove the sample",
       array.name, *bad, (bad - reals.begin()) / shape_of(array).size() + 1);
}

// Whether the values of picture-shaped samples are to be divided by 255, or enter as they are.
bool holds_pixels(const Array& array, std::vector<std::string>& notes) {
  const auto& [bytes, reals] = array.numbers;
  if (reals.empty()) {
    // Nothing but 0 and 1 is black and white that has been scaled already.
    return array.stored_as_bytes || *std::max_element(bytes.begin(), bytes.end()) > 1;
  }
  // A few wrong pixels must not change the scale of all the others.
  const auto others = reals.size() - std::count_if(reals.begin(), reals.end(), is_byte);
  const size_t bright = std::count_if(reals.begin(), reals.end(), [](float v) { return v > 1; });
  if (others * 20 < bright) {
    const auto bad = std::find_if_not(reals.begin(), reals.end(), is_byte);
    fail("{}: expected pixels, whole and from 0 to 255, found {} in sample {}; correct it",
         array.name, *bad, (bad - reals.begin()) / shape_of(array).size() + 1);
  }
  const auto [low, high] = std::minmax_element(reals.begin(), reals.end());
  if (*high > 100) {
    notes.push_back(fmt::format(
        "{}: its values, {} to {}, are not 8-bit pixels, so they enter the network unscaled",
        array.name, *low, *high));
  }
  return false;
}

Tensor to_tensor(Array array, Shape shape) {
  array.numbers.widen();
  return {batch_of(array.count(), shape), std::move(array.numbers.reals)};
}

// One number a sample, or a row of zeros with a single one.
std::vector<int> to_labels(const Array& answers) {
  const int width = shape_of(answers).size();
  std::vector<int> labels(answers.count());
  std::vector<float> row(width);
  for (int n = 0; n < answers.count(); ++n) {
    for (int i = 0; i < width; ++i) row[i] = answers.numbers[int64_t{n} * width + i];
    const float label = width == 1 ? row[0] : static_cast<float>(argmax(row));
    if (width > 1 &&
        (row[argmax(row)] != 1 || std::count(row.begin(), row.end(), 0) != width - 1)) {
      fail(
          "{}: expected one label a sample, found {} values; for real-valued targets, use a "
          "network whose task is \"regress\"",
          answers.name, dims_text(answers.dims));
    }
    if (label < 0 || label >= max_classes || label != std::floor(label)) {
      fail(
          "{}: expected labels, whole and from 0 to {}, found {} in sample {}; renumber them, or "
          "use a network whose task is \"regress\"",
          answers.name, max_classes - 1, label, n + 1);
    }
    labels[n] = static_cast<int>(label);
  }
  return labels;
}

bool are_numbers(const std::vector<std::string>& names) {
  return !names.empty() && std::all_of(names.begin(), names.end(), class_number);
}

// The labels of `samples`, as places among `classes`.
std::vector<int> number_classes(const Samples& samples, const LoadOptions& options,
                                std::vector<std::string>& classes) {
  const std::string& file = samples.answers.name;
  const std::vector<std::string>& names = samples.classes;
  for (const std::string& name : names) {
    if (!is_utf8(name))
      fail("{}: the class {} is not UTF-8 text; save or rename it so", file, excerpt(name));
  }
  std::vector<int> labels = to_labels(samples.answers);
  if (names.empty() && !are_numbers(classes)) return labels;
  // The model's classes have no names, so the folder "7" means its class 7. Names are in order.
  if (classes.empty() && are_numbers(names) &&
      (options.test_only || class_number(names.back()) < options.outputs)) {
    for (int& label : labels) label = class_number(names[label]).value_or(0);
    return labels;
  }
  if (classes.empty()) classes = names;

  std::map<std::string, int> places;
  for (const std::string& name : classes) places.emplace(name, places.size());
  for (int& label : labels) {
    const std::string name = names.empty() ? std::to_string(label) : names[label];
    const auto place = places.find(name);
    if (place == places.end()) {
      std::string known;
      for (const std::string& one : classes) known += (known.empty() ? "" : ", ") + one;
      fail("{}: expected the classes of the {}, {}, found {}; rename or remove it", file,
           options.model.classes.empty() ? "training data" : "model", excerpt(known),
           excerpt(name));
    }
    label = place->second;
  }
  return labels;
}

void check_pairing(const Array& inputs, const Array& answers) {
  if (inputs.dims.size() == 1 && answers.dims.size() > 2) {
    fail("{}: expected pictures, found {} labels; it seems to be swapped with {}", inputs.name,
         inputs.count(), answers.name);
  }
  if (inputs.count() != answers.count()) {
    fail("{}: expected {} labels, one for each sample in {}, found {}; get both from one source",
         answers.name, inputs.count(), inputs.name, answers.count());
  }
}

}  // namespace

Dataset interpret(Samples samples, const LoadOptions& options, Data& data) {
  Array& inputs = samples.inputs;
  data.notes.insert(data.notes.end(), samples.notes.begin(), samples.notes.end());
  if (samples.has_answers()) check_pairing(inputs, samples.answers);
  check_finite(inputs);
  if (!samples.are_pictures) put_channels_first(inputs, options.input);

  // A row has no shape of its own. It takes the model's, or else is a picture if it can be square.
  Shape shape = shape_of(inputs);
  const bool is_row = inputs.dims.size() <= 2;
  if (const auto side = square_side(shape.size()); side && is_row) shape = {1, *side, *side};
  bool could_be_pixels = is_picture(shape) || samples.are_pictures;
  if (const auto wanted = options.input;
      wanted && wanted->size() == shape.size() && (is_row || wanted->pixels() == 1)) {
    shape = *wanted;
    could_be_pixels |= is_picture(shape);
  }
  // The test samples must be scaled as the training samples were.
  const bool are_pixels =
      could_be_pixels && data.train.inputs().empty() && holds_pixels(inputs, data.notes);

  if (options.model.task == Task::regress && samples.has_answers()) {
    if (!samples.classes.empty()) {
      fail(
          "{}: expected real-valued targets, found classes such as {}; use a network whose task "
          "is \"classify\"",
          samples.answers.name, excerpt(samples.classes[0]));
    }
    check_finite(samples.answers);
    put_channels_first(samples.answers, {});
    const Shape target = shape_of(samples.answers);
    Tensor values = to_tensor(std::move(inputs), shape);
    if (are_pixels) {
      for (float& value : values) value /= options.model.pixel_divisor;
    }
    return {std::move(values), to_tensor(std::move(samples.answers), target)};
  }

  std::vector<int> labels;
  if (options.model.task == Task::classify && samples.has_answers()) {
    labels = number_classes(samples, options, data.classes);
  }
  if (are_pixels) return {shape, std::move(inputs.numbers.bytes), std::move(labels)};
  return Dataset(to_tensor(std::move(inputs), shape), std::move(labels));
}

}  // namespace tiny::detail::data
