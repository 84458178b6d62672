// Runs one 8-bit convolution, deconvolution or fully connected layer, without a network.
// examples/convolution.cpp is an example.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "../base/window.h"
#include "quantize.h"

namespace tiny {

// The weights or the input of an Operation. Codes (uint8 or int8) are used as they are. Floats are
// quantized for you: weights become int8 with one scale for each output channel, and other tensors
// become uint8 with a grid that covers their own range.
using Operand = std::variant<Tensor, QuantizedTensor>;

// These mean the same as the options of the layers Conv2d, Deconv2d and FullyConnected.
struct OperationOptions {
  Size stride = 1;
  Padding padding = 0;
  Size output_padding = 0;  // deconvolution only
  Size dilation = 1;
  int groups = 1;
  // For fully_connected only: how many of the axes N, C, H count as the batch.
  int batch_dims = 1;
  std::vector<float> bias = {};  // empty, or one value for each output channel
  bool relu = false;             // whether a ReLU is applied to the output
};

// The exact integer sums of an operation, in N, C, H, W order. Each is the bias plus the sum of
// (input code - input zero point) * (weight code - weight zero point).
struct Accumulators {
  Dims dims;
  std::vector<int64_t> values;
  std::vector<double> scales;  // for each output channel: real value = scale * sum
};

// The gradients of the loss for an operation's input, weights and bias.
struct OperationGradients {
  Tensor input, weights, bias;
};

// Weights and options that you can apply to inputs of any size. An Operation cannot be changed, so
// threads may share it. The first call packs the weights for the fast kernels. Later calls reuse
// the packed weights if their samples have the same size.
class Operation {
 public:
  // The weights are output channels x (input channels / groups) x kernel height x kernel width.
  static Operation conv2d(Operand weights, OperationOptions options = {});
  static Operation deconv2d(Operand weights, OperationOptions options = {});
  // The weights are units x inputs. A sample may have any shape with that number of inputs.
  static Operation fully_connected(Operand weights, OperationOptions options = {});

  // There is no move constructor, because moving would leave an Operation without its cache.
  Operation(const Operation&) = default;
  Operation& operator=(const Operation&) = default;

  // Returns the output as codes on `grid`. They are int8 if the grid's min_code is negative.
  // Without a grid, one is chosen that covers the range of this output.
  QuantizedTensor codes(const Operand& input, std::optional<Quantization> grid = {}) const;
  Tensor reals(const Operand& input) const;       // the output as floats
  Accumulators sums(const Operand& input) const;  // the integer sums, before any ReLU

  // The backward pass. `output_gradient` is the gradient of the loss for the output that `input`
  // gives. The gradients for the input and the weights are computed from integer sums too.
  OperationGradients gradients(const Operand& input, const Operand& output_gradient) const;

 private:
  enum class Kind { conv, deconv, fully_connected };
  class Call;
  struct Cache;

  Operation(Kind kind, Operand weights, OperationOptions options);

  Kind kind_;
  Operand weights_;
  OperationOptions options_;
  std::shared_ptr<Cache> cache_;  // copies have the same weights, and so share it
};

}  // namespace tiny
