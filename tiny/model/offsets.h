// The offsets of a table's columns (Column::offset). A model's input and output floats are the
// reading minus its offset. So code that shows a reading, or gets one from a device, needs the
// offsets.
#pragma once

#include "model.h"

namespace tiny::detail {

// One offset for each value of a sample, or for each channel. There are none if all are 0.
struct Offsets {
  std::vector<double> each = {};

  bool empty() const { return each.empty(); }
  // For the value at `index` of a sample that has `size` values.
  double at(int64_t index, int64_t size) const {
    return empty() ? 0 : each[index * std::ssize(each) / size];
  }
};

Offsets input_offsets(const Recipe& recipe);
Offsets output_offsets(const Recipe& recipe, Task task);
// The offsets of the values that the maps get and give. A forecast's changes have none.
Offsets offsets_of_input_maps(const Recipe& recipe);
Offsets offsets_of_output_maps(const Recipe& recipe, Task task);

// Prints value + offset. It shows `digits` digits of the value, plus the leading digits that the
// offset adds.
std::string reading_text(double value, double offset, int digits = 7);

}  // namespace tiny::detail
