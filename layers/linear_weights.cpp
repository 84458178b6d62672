// What a linear layer does with its weights outside training: it finds their shape, gives them
// their first values, applies the connection table, and freezes them.
#include <cmath>

#include "../kernels/ops/quantize.h"
#include "describe/arrays.h"
#include "integer/product.h"
#include "linear.h"

namespace tiny::detail {
namespace {

std::vector<bool> connection_mask(const Convolution& conv, const IntegerLists& connections) {
  const Dims dims = conv.weight_dims();
  if (std::ssize(connections) != dims.n) {
    fail("the connection table needs one list for each of the {} filters, got {}", dims.n,
         connections.size());
  }
  std::vector<bool> connected(static_cast<size_t>(dims.n) * dims.c);
  for (int o = 0; o < dims.n; ++o) {
    const int first = o / (dims.n / conv.groups) * dims.c;
    for (const int channel : connections[o]) {
      if (channel < first || channel >= first + dims.c) {
        fail(
            "the connection table gives filter {} the input channel {}, but it can read only {} to "
            "{}",
            o, channel, first, first + dims.c - 1);
      }
      connected[o * dims.c + channel - first] = true;
    }
  }
  return connected;
}

// One value for the layer, or one for each filter.
template <class T>
const std::vector<T>& read_per_filter(const Arrays& arrays, const char* name, int filters) {
  const auto found = arrays.find(name);
  const bool is_single = found != arrays.end() && found->second.dims == std::vector{1};
  return read_array<T>(arrays, name, {is_single ? 1 : filters});
}

QuantizedWeights read_weights(const Arrays& arrays, Dims dims, int group_size) {
  QuantizedWeights weights{.codes = {}, .bias = read_array<int32_t>(arrays, "bias", {dims.n})};
  for (const int32_t bias : weights.bias) {
    if (bias < -largest_foreign_bias || bias > largest_foreign_bias) {
      fail("a bias of {} is over the limit of 2^30", bias);
    }
  }
  QuantizedTensor& codes = weights.codes;
  codes.dims = dims;
  const auto found = arrays.find("weight");
  if (found != arrays.end() && std::holds_alternative<std::vector<uint8_t>>(found->second.values)) {
    codes.bytes = read_array<uint8_t>(arrays, "weight", dims);
  } else {
    const auto& values = read_array<int8_t>(arrays, "weight", dims);
    codes.bytes.assign(values.begin(), values.end());
    codes.type = CodeType::int8;
  }

  const auto& scales = read_per_filter<float>(arrays, "weight_scale", dims.n);
  const auto zero_points = arrays.contains("weight_zero_point")
                               ? read_per_filter<int32_t>(arrays, "weight_zero_point", dims.n)
                               : std::vector<int32_t>{0};
  const int first_code = codes.type == CodeType::int8 ? -128 : 0;
  for (size_t o = 0; o < std::max(scales.size(), zero_points.size()); ++o) {
    codes.grids.push_back({scales[o % scales.size()], zero_points[o % zero_points.size()],
                           first_code, first_code + 255});
  }
  check_codes(codes);
  read_groups(arrays, "weight", group_size, weights);
  return weights;
}

}  // namespace

LinearLayer::LinearLayer(OptionReader& options)
    : has_bias_(options.flag("bias", true)),
      initializer_(static_cast<Initializer>(options.choice("init", initializer_names))),
      output_form_(static_cast<OutputForm>(options.choice("output", output_form_names))),
      width_(options) {}

Shape LinearLayer::connect_as(const Convolution& conv, const IntegerLists& connections) {
  if (!connections.empty()) connected_ = connection_mask(conv, connections);
  kernels_ = std::make_unique<Kernels>(conv);
  multiplies = conv.multiplies();
  slots.push_back({"weight", conv.weight_dims(), &weights, false});
  if (has_bias_) slots.push_back({"bias", {conv.weight_dims().n}, &bias});
  return conv.layer_output();
}

void LinearLayer::initialize(Random& random) {
  const Convolution& conv = convolution();
  const Dims dims = conv.weight_dims();
  // In a deconvolution, each output uses only 1 / (stride * stride) of a filter's taps.
  const double taps = conv.transposed
                          ? std::max(1.0, 1.0 * dims.h * dims.w / conv.window.stride.height /
                                              conv.window.stride.width)
                          : dims.h * dims.w;
  const double fan_out = 1.0 * dims.n / conv.groups * dims.h * dims.w;
  float* weight = weights.value.data();
  for (int o = 0; o < dims.n; ++o) {
    int inputs = dims.c;
    for (int c = 0; c < dims.c && !connected_.empty(); ++c) inputs -= !connected_[o * dims.c + c];
    const double fan_in = std::max(inputs, 1) * taps;
    const double variance = initializer_ == Initializer::he       ? 2 / fan_in
                            : initializer_ == Initializer::xavier ? 2 / (fan_in + fan_out)
                                                                  : 1 / fan_in;
    const auto bound = static_cast<float>(std::sqrt(3 * variance));
    for (int i = 0; i < dims.sample().size(); ++i) *weight++ = random.uniform(-bound, bound);
  }
  cut_connections(weights.value);
}

// A connection table is a mask: the kernels see ordinary weights, some of which are 0.
void LinearLayer::cut_connections(Tensor& values) const {
  const int taps = values.dims().h * values.dims().w;
  for (size_t i = 0; i < connected_.size(); ++i) {
    if (!connected_[i]) std::fill_n(values.data() + i * taps, taps, 0.0F);
  }
}

LinearLayer::RealWeights LinearLayer::real_weights() const {
  RealWeights real{weights.value, {bias.value.begin(), bias.value.end()}};
  real.bias.resize(weights.value.dims().n);
  cut_connections(real.weights);
  return real;
}

void freeze_weights(const LinearLayer::RealWeights& real, float input_scale, WeightRule rule,
                    LayerDescription& frozen) {
  QuantizedWeights quantized;
  quantize_weights(real.weights, real.bias, input_scale, rule, quantized);
  const QuantizedTensor& codes = quantized.codes;
  std::vector<float> scales;
  scales.reserve(codes.grids.size());
  for (const Quantization& grid : codes.grids) scales.push_back(grid.scale);

  for (const char* spent : {"bias", "init", "output", "connections", "weight_bits", "group_size"}) {
    frozen.options.erase(spent);
  }
  if (codes.type == CodeType::int8) {
    store_signed_codes(quantized, "weight", frozen);
  } else {
    frozen.arrays["weight"] = {listed(codes.dims, false), codes.bytes};
    frozen.arrays["weight_zero_point"] = list_of(std::vector<int32_t>{codes.grid().zero_point});
  }
  frozen.arrays["weight_scale"] = list_of(std::move(scales));
  frozen.arrays["bias"] = list_of(std::move(quantized.bias));
}

void LinearLayer::freeze(LayerDescription& frozen, const Grids& grids,
                         const Precision& precision) const {
  freeze_weights(real_weights(), grids.inputs[0].scale, weight_rule(precision), frozen);
}

OpPointer LinearLayer::integer_form(const Grids& grids, const Arrays& arrays) const {
  check_array_names(arrays, words("weight", "weight_scale", "weight_zero_point", "weight_factor",
                                  "bias", "weight_low"));
  const Dims dims = convolution().weight_dims();
  // The low bytes of weights that have learned in integers. Only more learning needs them.
  if (arrays.contains("weight_low")) read_array<int8_t>(arrays, "weight_low", dims);
  return make_op<ProductOp>(grids, convolution(),
                            read_weights(arrays, dims, width_.group_size.value_or(0)),
                            Changes::never);
}

}  // namespace tiny::detail
