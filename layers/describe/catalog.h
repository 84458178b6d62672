// The built-in layers, which you pass to Network::add. Each struct here only describes a layer. The
// classes that do the work are in the folder above. docs/layers.md has the formulas.
#pragma once

#include <optional>

#include "../../kernels/base/tensor.h"
#include "../../kernels/base/window.h"
#include "description.h"

namespace tiny {

// How a new layer's weights are drawn. They are uniformly random, with a variance of 2 / inputs
// (he), 2 / (inputs + outputs) (xavier) or 1 / inputs (lecun).
enum class Initializer { he, xavier, lecun };

// Whether a layer with weights gives codes or real values, in simulated and int8 arithmetic.
enum class OutputForm {
  automatic,  // real values if it is the network's last layer, and otherwise codes
  codes,
  real,
};

struct Conv2dOptions {
  int filters = 0;  // the number of output channels; required
  Size kernel = 0;  // the height and width of a filter; required
  Size stride = 1;  // how far the filter moves from one output to the next
  Padding padding = 0;
  Size dilation = 1;  // the distance between the inputs that a filter reads
  int groups = 1;     // splits channels and filters into groups; a filter reads its own group
  bool bias = true;
  // If this is not empty, it lists the input channels that each filter reads.
  IntegerLists connections = {};
  Initializer init = Initializer::he;
  OutputForm output = OutputForm::automatic;
};
struct Conv2d : LayerDescription {
  explicit Conv2d(const Conv2dOptions& conv);
};

// A deconvolution (transposed convolution) enlarges a picture by the factor `stride`. The options
// without a comment are the same as in Conv2dOptions.
struct Deconv2dOptions {
  int filters = 0;
  Size kernel = 0;
  Size stride = 1;
  Padding padding = 0;      // rows and columns that are cut from the output
  Size output_padding = 0;  // rows and columns that are added at the bottom and the right
  Size dilation = 1;
  int groups = 1;
  bool bias = true;
  IntegerLists connections = {};
  Initializer init = Initializer::he;
  OutputForm output = OutputForm::automatic;
};
struct Deconv2d : LayerDescription {
  explicit Deconv2d(const Deconv2dOptions& deconv);
};

struct FullyConnectedOptions {
  int units = 0;  // the number of outputs; required
  bool bias = true;
  int batch_dims = 1;  // how many of the axes N, C, H count as the batch; the others are flattened
  Initializer init = Initializer::he;
  OutputForm output = OutputForm::automatic;
};
struct FullyConnected : LayerDescription {
  explicit FullyConnected(const FullyConnectedOptions& fc);
};

struct MaxPool2dOptions {
  Size size = 2;                    // the height and width of the window
  std::optional<Size> stride = {};  // the default is `size`, so windows do not overlap
  Padding padding = 0;
};
struct MaxPool2d : LayerDescription {
  explicit MaxPool2d(const MaxPool2dOptions& pool = {});
};

struct AvgPool2dOptions {
  Size size = 2;
  std::optional<Size> stride = {};  // the default is `size`
  Padding padding = 0;
  bool count_padding = true;  // whether the zeros of the padding count in the mean
};
struct AvgPool2d : LayerDescription {
  explicit AvgPool2d(const AvgPool2dOptions& pool = {});
};

struct BatchNormOptions {
  double momentum = 0.1;  // how much each new batch counts in the running mean and variance
  double epsilon = 1e-5;  // added to the variance, so that nothing is divided by 0
};
struct BatchNorm : LayerDescription {
  explicit BatchNorm(const BatchNormOptions& norm = {});
};

// The layers of a transformer. A sequence is a signal with C channels, height 1 and one column for
// each step. Its linear layers are convolutions with a kernel of 1.

struct EmbeddingOptions {
  int tokens = 0;          // the size of the vocabulary, at most 65,536; required
  int channels = 0;        // the length of each token's vector; required
  bool positions = false;  // whether a learned vector for each step is added
};
// Replaces each token number with a learned vector. It reads the network's input, which has the
// shape {1, 1, steps} and holds whole numbers from 0 to tokens - 1.
struct Embedding : LayerDescription {
  explicit Embedding(const EmbeddingOptions& embedding);
};

struct LayerNormOptions {
  double epsilon = 1e-5;  // added to the variance, so that nothing is divided by 0
  bool bias = true;
};
// Gives the channels of each step a mean of 0 and a variance of 1. Then it multiplies each channel
// by a learned weight, and adds a learned bias.
struct LayerNorm : LayerDescription {
  explicit LayerNorm(const LayerNormOptions& norm = {});
};
// Divides the channels of each step by their root mean square, and multiplies by learned weights.
struct RmsNorm : LayerDescription {
  explicit RmsNorm(double epsilon = 1e-5) : LayerDescription{"rmsnorm", {{"epsilon", epsilon}}} {}
};

struct AttentionOptions {
  int heads = 1;        // splits the queries' channels into this many equal parts
  bool causal = false;  // whether a step sees only itself and the steps before it
  bool rotary = false;  // whether queries and keys are rotated by an angle that grows with the step
};
// Each step's output is a weighted mean of the values of all steps. `layers` names the queries, the
// keys and the values. If keys and values have fewer channels than queries, heads share them.
struct Attention : LayerDescription {
  explicit Attention(std::vector<std::string> layers, const AttentionOptions& attention = {});
};

// Enlarges a picture by repeating each pixel.
struct Upsample : LayerDescription {
  explicit Upsample(Size factor = 2);
};
// Upsamples smoothly. `align` is "edges", "corners" or "origin" (docs/layers.md).
struct Bilinear : LayerDescription {
  explicit Bilinear(Size factor = 2, const std::string& align = "edges");
};
struct Reshape : LayerDescription {
  explicit Reshape(Shape shape);
};
// Takes a part of each sample. Each list has a number for the channels, then for the rows, then for
// the columns. If a list is shorter, the remaining axes are kept whole.
struct Slice : LayerDescription {
  Slice(std::vector<int> first, std::vector<int> count)
      : LayerDescription{"slice", {{"first", std::move(first)}, {"count", std::move(count)}}} {}
};
// Reorders the axes of each sample. For example, {1, 2, 0} turns C x H x W into H x W x C.
struct Transpose : LayerDescription {
  explicit Transpose(std::vector<int> order)
      : LayerDescription{"transpose", {{"order", std::move(order)}}} {}
};
// Clamps each value to the range from `min` to `max`.
struct Clip : LayerDescription {
  Clip(double min, double max) : LayerDescription{"clip", {{"min", min}, {"max", max}}} {}
};
// Computes slope * x + offset, clamped to the range from 0 to 1.
struct Hardsigmoid : LayerDescription {
  explicit Hardsigmoid(double slope = 1.0 / 6, double offset = 0.5)
      : LayerDescription{"hardsigmoid", {{"slope", slope}, {"offset", offset}}} {}
};
// In training, sets a random fraction `rate` of the values to 0, and scales up the others.
struct Dropout : LayerDescription {
  explicit Dropout(double rate = 0.5) : LayerDescription{"dropout", {{"rate", rate}}} {}
};
// Computes x for a positive x, and otherwise slope * x.
struct LeakyRelu : LayerDescription {
  explicit LeakyRelu(double slope = 0.01) : LayerDescription{"leakyrelu", {{"slope", slope}}} {}
};
// Computes x for a positive x, and otherwise alpha * (exp(x) - 1).
struct Elu : LayerDescription {
  explicit Elu(double alpha = 1) : LayerDescription{"elu", {{"alpha", alpha}}} {}
};
// x times the probability that a standard normal number is less than x. With "tanh", that
// probability is approximated, as in PyTorch's GELU(approximate="tanh").
struct Gelu : LayerDescription {
  explicit Gelu(std::string approximate = "none")
      : LayerDescription{"gelu", {{"approximate", std::move(approximate)}}} {}
};

// clang-format off
struct GlobalAvgPool : LayerDescription { GlobalAvgPool() : LayerDescription{"globalavgpool"} {} };
struct Flatten : LayerDescription { Flatten() : LayerDescription{"flatten"} {} };
struct Softmax : LayerDescription { Softmax() : LayerDescription{"softmax"} {} };  // over channels
struct Relu : LayerDescription { Relu() : LayerDescription{"relu"} {} };
struct Relu6 : LayerDescription { Relu6() : LayerDescription{"relu6"} {} };
struct Sigmoid : LayerDescription { Sigmoid() : LayerDescription{"sigmoid"} {} };
struct Hardswish : LayerDescription { Hardswish() : LayerDescription{"hardswish"} {} };
struct Tanh : LayerDescription { Tanh() : LayerDescription{"tanh"} {} };
// clang-format on

// These layers combine the outputs of several layers, which you give by name. Add and Mul work
// value by value, and Concat joins the channels.
struct Add : LayerDescription {
  explicit Add(std::vector<std::string> layers)
      : LayerDescription{"add", {}, {}, std::move(layers)} {}
};
struct Mul : LayerDescription {
  explicit Mul(std::vector<std::string> layers)
      : LayerDescription{"mul", {}, {}, std::move(layers)} {}
};
struct Concat : LayerDescription {
  explicit Concat(std::vector<std::string> layers)
      : LayerDescription{"concat", {}, {}, std::move(layers)} {}
};

}  // namespace tiny
