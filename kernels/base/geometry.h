// Where a sliding window goes.
#pragma once

#include <algorithm>

#include "index.h"
#include "window.h"

namespace tiny::detail {

struct Window {
  Size kernel = 1, stride = 1, dilation = 1;
  Padding padding = 0;

  // The input row or column under tap `k` of the window at output row `y` or column `x`.
  int row(int y, int k) const { return y * stride.height - padding.top + k * dilation.height; }
  int column(int x, int k) const { return x * stride.width - padding.left + k * dilation.width; }
};

// Turns "same" padding into numbers, and returns the output's height and width. Throws if the
// window does not fit the input.
Size slide(Window& window, Shape input);

// Throws if a sample of this size is over the limit.
Shape checked_shape(int64_t channels, int64_t height, int64_t width);

// A convolution from `input` to `output`. It describes all three layers that multiply:
//
//  - A fully connected layer is a convolution whose kernel covers the whole input.
//  - A deconvolution (`transposed`) is a convolution run backwards: it reads `output` and writes
//    `input`. Its forward pass is the convolution's input gradient, and the other way round.
//
// Either way the weights are O, C / groups, H, W, where O counts the *layer's* output channels.
struct Convolution {
  Shape input, output;
  Window window;
  int groups = 1;
  bool transposed = false;

  // These throw if the numbers are impossible.
  static Convolution conv(Shape input, int filters, Window window, int groups = 1);
  static Convolution deconv(Shape input, int filters, Window window, int groups = 1,
                            Size output_padding = 0);
  static Convolution fully_connected(Shape input, int units);

  Shape layer_input() const { return transposed ? output : input; }
  Shape layer_output() const { return transposed ? input : output; }
  int group_inputs() const { return input.channels / groups; }
  int group_outputs() const { return output.channels / groups; }
  bool is_depthwise() const { return groups > 1 && group_inputs() == 1 && group_outputs() == 1; }
  // Whether each output reads the whole input, as in a fully connected layer.
  bool is_dense() const {
    return !transposed && groups == 1 && output.pixels() == 1 &&
           window.kernel == Size(input.height, input.width) && window.padding == Padding(0);
  }

  Dims weight_dims() const {
    return {layer_output().channels, layer_input().channels / groups, window.kernel.height,
            window.kernel.width};
  }

  // The weight between channel `i` of `input` and channel `o` of `output`, both counted in `group`.
  Index weight_at(int group, int o, int i, int ky, int kx) const {
    return transposed ? Index{group * group_inputs() + i, o, ky, kx}
                      : Index{group * group_outputs() + o, i, ky, kx};
  }

  // The rows and columns at the end of `input` that no window reaches.
  Size output_padding() const {
    const Size last{window.row(output.height - 1, window.kernel.height - 1),
                    window.column(output.width - 1, window.kernel.width - 1)};
    return {input.height + window.padding.bottom - 1 - last.height,
            input.width + window.padding.right - 1 - last.width};
  }

  int64_t multiplies() const { return weight_dims().size() * output.pixels(); }  // for one sample
};

// A window that looks at each channel alone.
struct Pooling {
  Shape input, output;
  Window window;
  bool count_padding = true;  // in an average's divisor

  // Throws if the window does not fit, or could lie wholly in the padding.
  static Pooling of(Shape input, Window window, bool count_padding = true);

  // The part of the window at output (y, x) that lies inside the input.
  struct Patch {
    int top, bottom, left, right;
    int area() const { return (bottom - top) * (right - left); }
  };
  Patch patch(int y, int x) const {
    const int top = window.row(y, 0), left = window.column(x, 0);
    return {std::max(top, 0), std::min(top + window.kernel.height, input.height), std::max(left, 0),
            std::min(left + window.kernel.width, input.width)};
  }
  int divisor(Patch part) const { return count_padding ? window.kernel.area() : part.area(); }
};

}  // namespace tiny::detail
