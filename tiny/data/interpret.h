#pragma once

#include "formats/formats.h"

namespace tiny::detail::data {

// Decides what the arrays mean: a sample's shape, whether its values are pixels, and whether the
// answers are labels or targets. It follows the classes and the recipe in `data`. What they do not
// yet say is learned from the training samples. With `holds_out`, the samples that hold_out_test
// will move to the test split do not count as training samples. Notes go to `data.notes`.
Dataset interpret(Samples samples, const LoadOptions& options, Data& data, bool holds_out = false);

// labels.cpp: the samples' labels. If the classes have names, a label is an index into
// `data.classes`. That list is filled in if it is empty.
std::vector<int> number_classes(Samples& samples, const LoadOptions& options, Data& data);

// input_values.cpp: the shape of a sample, and whether its values are pixels.

// The array's axes after the first. The last is the width, but a plain row counts as channels.
Shape sample_shape(const Array& array);
// Keras keeps pictures as N, H, W, C, and PyTorch as N, C, H, W.
void put_channels_first(Array& array, const std::optional<Shape>& wanted);
void check_finite(const Array& array);

// Pixels stay bytes until a batch is made. Other values need no further change.
struct InputValues {
  Shape shape;
  Numbers numbers;
  bool are_bytes = false;

  Tensor to_tensor(float pixel_divisor) &&;
};

// `data.recipe.kind` says whether the values are pixels. If that is not known yet, it is decided
// from the training split.
InputValues read_inputs(Samples& samples, const LoadOptions& options, Data& data);

}  // namespace tiny::detail::data
