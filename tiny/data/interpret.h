#pragma once

#include "formats/formats.h"

namespace tiny::detail::data {

// Decides what the arrays mean: a sample's shape, whether its values are pixels, and whether the
// answers are labels or targets. It goes by the classes and the recipe in `data`, and fills in what
// those lack, from the training samples alone. With `holds_out`, those are the samples that
// hold_out_test will keep. Notes go to `data.notes`.
Dataset interpret(Samples samples, const LoadOptions& options, Data& data, bool holds_out = false);

// labels.cpp: the samples' labels, as places among `data.classes` where classes have names. Those
// are filled in if there are none yet.
std::vector<int> number_classes(Samples& samples, const LoadOptions& options, Data& data);

// input_values.cpp: the shape of a sample, and whether its values are pixels.

// The array's axes after the first. The last is the width, but a plain row counts as channels.
Shape sample_shape(const Array& array);
// Keras keeps pictures as N, H, W, C, and PyTorch as N, C, H, W.
void put_channels_first(Array& array, const std::optional<Shape>& wanted);
void check_finite(const Array& array);

// Pixels stay bytes, and other values are final.
struct InputValues {
  Shape shape;
  Numbers numbers;
  bool are_bytes = false;

  Tensor to_tensor(float pixel_divisor) &&;
};

// `data.recipe.kind` says whether they are pixels. The training split settles it, if it is unknown.
InputValues read_inputs(Samples& samples, const LoadOptions& options, Data& data);

}  // namespace tiny::detail::data
