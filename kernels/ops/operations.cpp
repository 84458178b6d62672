#include "operations.h"

#include <algorithm>
#include <mutex>

#include "../base/fail.h"
#include "../base/limits.h"
#include "../linear/integer_backward.h"
#include "../runtime/layout.h"
#include "elementwise.h"

namespace tiny {
namespace detail {
struct PackedKernels;
}  // namespace detail
namespace {

using namespace detail;

Dims dims_of(const Operand& operand) {
  const auto* codes = std::get_if<QuantizedTensor>(&operand);
  return codes ? codes->dims : std::get<Tensor>(operand).dims();
}

void check_operand(const Operand& operand, const char* what) {
  const Dims dims = dims_of(operand);
  if (std::min({dims.n, dims.c, dims.h, dims.w}) < 1) {
    fail("the {} cannot be {}: sizes must be positive", what, to_string(dims));
  }
  const auto* codes = std::get_if<QuantizedTensor>(&operand);
  if (!codes) return;
  check_codes(*codes);
  const int first = codes->type == CodeType::int8 ? -128 : 0;
  for (const Quantization& grid : codes->grids) {
    if (grid.zero_point < first || grid.zero_point > first + 255) {
      fail("the zero point of the {} must be one of its codes, {} to {}, got {}", what, first,
           first + 255, grid.zero_point);
    }
  }
}

// An activation or a gradient.
QuantizedTensor codes_of(const Operand& operand, const char* what) {
  check_operand(operand, what);
  const auto* codes = std::get_if<QuantizedTensor>(&operand);
  if (codes && codes->grids.size() != 1) {
    fail("the {} must have one scale, got {}; only weights may have more", what,
         codes->grids.size());
  }
  return codes ? *codes : quantize(std::get<Tensor>(operand));
}

// The kernels' activations are uint8. Adding 128 to int8 codes and to their zero point leaves the
// values as they are, and in two's complement that is flipping the top bit.
int shift_of(CodeType type) { return type == CodeType::int8 ? 128 : 0; }

Quantization shifted(const Quantization& grid, int by) {
  return {grid.scale, grid.zero_point + by, grid.min_code + by, grid.max_code + by};
}

// Codes as the kernels take them: unsigned, with their channels innermost.
Buffer<uint8_t> kernel_codes(const QuantizedTensor& codes, Dims dims) {
  Buffer<uint8_t> bytes;
  to_interleaved(codes.bytes.data(), dims, bytes.resize(dims.size()));
  for (int64_t i = 0; i < dims.size(); ++i) bytes[i] ^= shift_of(codes.type);
  return bytes;
}

}  // namespace

// The kernels for one size of sample, with the weights packed.
struct detail::PackedKernels {
  PackedKernels(const Convolution& conv, const Operand& weights, std::span<const float> bias,
                float input_scale)
      : forward(conv) {
    if (const auto* reals = std::get_if<Tensor>(&weights)) {
      quantize_weights(*reals, bias, input_scale, {}, forward.weights);
      largest_weights.resize({reals->dims().n});
      for (int o = 0; o < reals->dims().n; ++o) {
        const Range range = range_of(reals->sample(o));
        largest_weights[o] = std::max(-range.min, range.max);
      }
    } else {
      forward.weights.codes = std::get<QuantizedTensor>(weights);
    }
    forward.weights.codes.dims = conv.weight_dims();
    forward.pack_weights(Changes::never);
  }

  // Float weights have the same codes for any input, unless a large bias widens their scales.
  bool serves(Shape input, std::span<const float> bias, float input_scale) const {
    if (input != forward.convolution().layer_input() || isa != &current_isa()) return false;
    if (largest_weights.empty()) return true;
    std::vector<Quantization> grids;
    choose_channel_grids(largest_weights, bias, input_scale, {}, grids);
    return grids == forward.weights.codes.grids;
  }

  IntegerProduct forward;
  IntegerBackward backward{forward, Changes::never};
  const Isa* isa = &current_isa();
  Tensor largest_weights;  // of each filter, if the weights came as floats
};

// A call takes the kernels out of the cache, and puts them back when it ends. A second thread that
// calls in that time packs its own kernels.
struct Operation::Cache {
  std::mutex mutex;
  std::unique_ptr<PackedKernels> kernels;

  void exchange(std::unique_ptr<PackedKernels>& other) {
    const std::lock_guard lock(mutex);
    kernels.swap(other);
  }
};

// One input, ready for the kernels. A fully connected layer's rows are samples of their own there,
// so `from` and `to` may differ from the caller's dimensions; the order of the values does not.
class Operation::Call {
 public:
  Call(const Operation& operation, const Operand& given)
      : input(codes_of(given, "input")),
        from(rows_of(operation, input.dims)),
        conv(geometry(operation, from.sample())),
        to(batch_of(from.n, conv.layer_output())),
        output_dims(dims_for_caller(operation.options_.batch_dims)),
        source(kernel_codes(input, from)),
        cache_(*operation.cache_) {
    if (to.size() > max_tensor_size) {
      fail("an output of {} is over the limit of {} values", to_string(to), max_tensor_size);
    }
    const std::vector<float>& bias = operation.options_.bias;
    const Quantization grid = shifted(input.grid(), shift_of(input.type));
    cache_.exchange(kernels);
    if (!kernels || !kernels->serves(from.sample(), bias, grid.scale)) {
      kernels = std::make_unique<PackedKernels>(conv, operation.weights_, bias, grid.scale);
    }
    quantize_bias(bias, grid.scale, kernels->forward.weights);
    kernels->forward.set_input(grid);
  }
  Call(const Call&) = delete;
  ~Call() { cache_.exchange(kernels); }

  // Calls use(place, accumulator) for every output, with its place in the kernels' order.
  template <class Use>
  void for_accumulators(const Use& use) {
    const auto each = [&](const Sums& block) {
      block.integers([&](const auto* sums) {
        for (int64_t i = 0, at = block.first; i < block.count; ++i, ++at) {
          use(at, int64_t{sums[i]} + kernels->forward.weights.bias[at % to.c]);
        }
      });
    };
    kernels->forward.sum(to.n, source.data(), each, scratch);
  }

  const QuantizedTensor input;
  const Dims from;
  const Convolution conv;
  const Dims to, output_dims;
  const Buffer<uint8_t> source;
  std::unique_ptr<PackedKernels> kernels;
  Scratch scratch;

 private:
  static Dims rows_of(const Operation& operation, Dims dims) {
    checked_shape(dims.c, dims.h, dims.w);
    if (operation.kind_ != Kind::fully_connected) return dims;
    const int batch_dims = operation.options_.batch_dims;
    const int rows = dims.n * (batch_dims > 1 ? dims.c : 1) * (batch_dims > 2 ? dims.h : 1);
    return {rows, static_cast<int>(dims.size() / rows)};
  }

  static Convolution geometry(const Operation& operation, Shape shape) {
    const Dims weights = dims_of(operation.weights_);
    const OperationOptions& options = operation.options_;
    const bool is_full = operation.kind_ == Kind::fully_connected;
    const int64_t wanted = is_full ? weights.sample().size() : int64_t{weights.c} * options.groups;
    if (shape.channels != wanted) {
      fail("weights of {} in {} group(s) need {} input {}, got {}", to_string(weights),
           options.groups, wanted, is_full ? "values" : "channels", shape.channels);
    }
    if (is_full) return Convolution::fully_connected(shape, weights.n);
    const Window window{{weights.h, weights.w}, options.stride, options.dilation, options.padding};
    return operation.kind_ == Kind::conv
               ? Convolution::conv(shape, weights.n, window, options.groups)
               : Convolution::deconv(shape, weights.n, window, options.groups,
                                     options.output_padding);
  }

  Dims dims_for_caller(int batch_dims) const {
    const Dims given = input.dims;
    if (batch_dims == 1) return to;
    return batch_dims == 2 ? Dims{given.n, given.c, to.c} : Dims{given.n, given.c, given.h, to.c};
  }

  Cache& cache_;
};

Operation::Operation(Kind kind, Operand weights, OperationOptions options)
    : kind_(kind),
      weights_(std::move(weights)),
      options_(std::move(options)),
      cache_(std::make_shared<Cache>()) {
  check_operand(weights_, "weights");
  const auto* codes = std::get_if<QuantizedTensor>(&weights_);
  if (codes && codes->grids.size() > 1 && codes->axis != 0) {
    fail("the weights' scales must lie along axis 0, the output channels, got {}", codes->axis);
  }
  const int filters = dims_of(weights_).n;
  if (!options_.bias.empty() && std::ssize(options_.bias) != filters) {
    fail("the bias needs one value for each of the {} output channels, got {}", filters,
         options_.bias.size());
  }
  if (kind != Kind::deconv && options_.output_padding != Size(0)) {
    fail("output_padding is an option of deconv2d alone");
  }
  const bool slides = options_.stride != Size(1) || options_.padding != Padding(0) ||
                      options_.dilation != Size(1) || options_.groups != 1;
  if (kind == Kind::fully_connected && slides) {
    fail("fully_connected takes no stride, padding, dilation or groups");
  }
  if (options_.batch_dims < 1 || options_.batch_dims > (kind == Kind::fully_connected ? 3 : 1)) {
    fail("batch_dims must be 1, or up to 3 for fully_connected, got {}", options_.batch_dims);
  }
}

Operation Operation::conv2d(Operand weights, OperationOptions options) {
  return {Kind::conv, std::move(weights), std::move(options)};
}

Operation Operation::deconv2d(Operand weights, OperationOptions options) {
  return {Kind::deconv, std::move(weights), std::move(options)};
}

Operation Operation::fully_connected(Operand weights, OperationOptions options) {
  return {Kind::fully_connected, std::move(weights), std::move(options)};
}

QuantizedTensor Operation::codes(const Operand& input, std::optional<Quantization> grid) const {
  Call call(*this, input);
  IntegerProduct& product = call.kernels->forward;
  const uint8_t* source = call.source.data();
  const CodeType type = !grid                ? call.input.type
                        : grid->min_code < 0 ? CodeType::int8
                                             : CodeType::uint8;
  Buffer<uint8_t> output;
  output.resize(call.to.size());
  if (grid) {
    check_grid(*grid, type == CodeType::int8);
    Quantization limits = shifted(*grid, shift_of(type));
    if (options_.relu) {
      limits.min_code = std::clamp(limits.zero_point, limits.min_code, limits.max_code);
    }
    product.set_output(limits, options_.relu);
    product.to_codes(call.to.n, source, output.data(), nullptr, nullptr, call.scratch);
  } else {
    Range range = require_finite(product.accumulate(call.to.n, source, call.scratch), "the output");
    if (options_.relu) range.min = 0;
    grid = Quantization::of(range, 8, type);
    product.set_output(shifted(*grid, shift_of(type)), options_.relu);
    product.requantize(output.data(), nullptr);
  }
  QuantizedTensor result{call.output_dims, type, std::vector<uint8_t>(call.to.size()), {*grid}};
  to_planar(output.data(), call.to, result.bytes.data());
  for (uint8_t& byte : result.bytes) byte ^= shift_of(type);
  return result;
}

Tensor Operation::reals(const Operand& input) const {
  Call call(*this, input);
  Buffer<float> output;
  call.kernels->forward.to_reals(call.to.n, call.source.data(), output.resize(call.to.size()),
                                 call.scratch);
  Tensor result(call.output_dims);
  to_planar(output.data(), call.to, result.data());
  if (options_.relu) {
    for (float& value : result) value = std::max(value, 0.0F);
  }
  return result;
}

Accumulators Operation::sums(const Operand& input) const {
  Call call(*this, input);
  Accumulators result{call.output_dims, std::vector<int64_t>(call.to.size()), {}};
  const int channels = call.to.c, pixels = call.to.h * call.to.w;
  call.for_accumulators([&](int64_t at, int64_t accumulator) {
    const int64_t pixel = at / channels, o = at % channels;
    result.values[(pixel / pixels * channels + o) * pixels + pixel % pixels] = accumulator;
  });
  for (int o = 0; o < channels; ++o) {
    result.scales.push_back(call.kernels->forward.weights.sum_scale(o, call.input.grid().scale));
  }
  return result;
}

OperationGradients Operation::gradients(const Operand& input,
                                        const Operand& output_gradient) const {
  Call call(*this, input);
  const Dims to = call.to;
  if (dims_of(output_gradient) != call.output_dims) {
    fail("the gradient must have the output's size, {}, got {}", to_string(call.output_dims),
         to_string(dims_of(output_gradient)));
  }
  const QuantizedTensor codes = codes_of(output_gradient, "gradient");
  const auto* floats = std::get_if<Tensor>(&output_gradient);
  Buffer<float> gradient, input_gradient;
  to_interleaved((floats ? *floats : dequantize(codes)).data(), to, gradient.resize(to.size()));
  Buffer<uint8_t> mask;
  if (options_.relu) {
    mask.resize(to.size());
    call.for_accumulators([&](int64_t at, int64_t accumulator) { mask[at] = accumulator > 0; });
  }
  OperationGradients result{Tensor(call.input.dims), Tensor(dims_of(weights_)), Tensor({to.c})};
  for (int64_t i = 0; i < to.size(); ++i) {
    result.bias[i % to.c] += masked(gradient.data(), mask.data(), i);
  }

  // A network keeps its weight scales close together, so both gradients can use the same codes. A
  // caller's scales may differ greatly, so here the weight gradient uses the gradient's own grid.
  const Quantization own{codes.grid().scale, codes.grid().zero_point + shift_of(codes.type)};
  IntegerBackward& backward = call.kernels->backward;
  BackwardCall pass{to.n, call.source.data(), gradient.data(), mask.data()};
  pass.input_gradient = input_gradient.resize(call.from.size());
  if (call.kernels->forward.weights.codes.grids.size() > 1) {
    backward.run(pass, {}, call.scratch);
    pass.input_gradient = nullptr;
  }
  pass.weight_gradient = result.weights.data();
  backward.run(pass, {.grid = own}, call.scratch);
  to_planar(input_gradient.data(), call.from, result.input.data());
  return result;
}

}  // namespace tiny
