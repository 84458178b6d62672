// The offsets of a table's columns (Column::offset). A model takes and gives floats that are a
// reading minus its offset. Whatever shows a reading, or takes one from a device, needs these.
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

// value + offset, with so many digits of the value, and those that the offset adds before them.
std::string reading_text(double value, double offset, int digits = 7);

}  // namespace tiny::detail
