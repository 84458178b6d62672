// The steps that a frozen layer is written in. Each is one of TensorFlow Lite Micro's int8
// operators, or a few of them, on 1 x H x W x C codes.
#pragma once

#include "../../../kernels/base/geometry.h"
#include "../../../kernels/linear/weights.h"
#include "../../../kernels/ops/elementwise.h"
#include "writer.h"

namespace tiny::detail::tflite {

// A tensor of the file, and what we know of it.
struct Placed {
  int index;
  Shape shape;
  Quantization grid;
};

class Steps : public Writer {
 public:
  Placed apply(Code code, const Indices& inputs, Shape shape, const Quantization& grid,
               OpSettings settings = {});

  Placed requantized(const Placed& x, const Quantization& grid);
  Placed clamped(Placed x, int min_code, int max_code);
  Placed looked_up(const Placed& x, const Table& table, const Quantization& grid);

  // An operator has only the paddings "same" and "valid". For any other padding, this adds a PAD
  // operator first.
  std::pair<Placed, Border> padded_for(const Placed& x, const Window& window, uint8_t filler);
  Placed convolved(const Placed& x, const Convolution& conv, const QuantizedWeights& weights,
                   const Quantization& grid);
  Placed deconvolved(const Placed& x, const Convolution& conv, const QuantizedWeights& weights,
                     const Quantization& grid);
  // weight * the sum of each channel's window + bias
  Placed summed(const Placed& x, const Window& window, float weight, float bias,
                const Quantization& grid);

  // Along the channels. All parts must be on the grid.
  Placed concatenated(std::span<const Placed> parts, const Quantization& grid);

  Placed reshaped(const Placed& x, Shape shape);    // the same values in C, H, W order
  Placed relabelled(const Placed& x, Shape shape);  // the same values in H, W, C order
  // Side i of the result is side order[i] of x, where 0 is the channels.
  Placed transposed(const Placed& x, std::array<int, 3> order);
  Placed cut(const Placed& x, Index first, Index step, Shape shape);
};

// The largest whole factor by which a bias can be multiplied and still leave room for a sum.
int64_t room_in_bias(int64_t bias);

inline Indices channels_last(Shape shape) { return {1, shape.height, shape.width, shape.channels}; }
// The size of the file's input or output. A list of values has no height or width there.
inline Indices port_dims(Shape shape) {
  return shape.pixels() == 1 ? Indices{1, shape.channels} : channels_last(shape);
}

}  // namespace tiny::detail::tflite
