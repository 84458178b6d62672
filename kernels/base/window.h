#pragma once

namespace tiny {

// A height and a width. If you give one number, it is used for both.
struct Size {
  int height = 1, width = 1;

  Size(int both = 1) : height(both), width(both) {}
  Size(int rows, int columns) : height(rows), width(columns) {}
  int area() const { return height * width; }
  bool operator==(const Size&) const = default;
};

// The rows and columns of zeros that are put around an input. Give one number for all sides, {rows,
// columns}, {top, left, bottom, right}, or Padding::same().
struct Padding {
  int top = 0, left = 0, bottom = 0, right = 0;
  bool is_same = false;

  Padding(int all = 0) : Padding(all, all) {}
  Padding(int rows, int columns) : Padding(rows, columns, rows, columns) {}
  Padding(int above, int before, int below, int after)
      : top(above), left(before), bottom(below), right(after) {}

  // As much padding as makes the output size ceil(input / stride), or input * stride for a
  // deconvolution. If the total is odd, the extra row goes at the bottom and the extra column at
  // the right.
  static Padding same() {
    Padding padding;
    padding.is_same = true;
    return padding;
  }
  static Padding valid() { return {}; }  // no padding
  bool operator==(const Padding&) const = default;
};

}  // namespace tiny
