// The operators that have weights.
#include <algorithm>
#include <cmath>

#include "../../../../layers/describe/arrays.h"
#include "../../../../layers/describe/catalog.h"
#include "operators.h"

namespace tiny::detail::exchange {
namespace {

const Constant& read_weights(Call& call, size_t rank) {
  const Constant& weights = call.constant(1);
  if (!is_real(weights.type) || weights.dims.size() != rank) {
    fail("its weights must be real values in {} dimensions, got {} {}", rank, name_of(weights.type),
         shown(weights.dims));
  }
  for (const int64_t size : weights.dims) to_size(size, "a size of the weights");
  return weights;
}

std::vector<double> per_channel(Call& call, size_t input, int channels) {
  const Constant& given = call.constant(input);
  if (std::ssize(given.values) != channels) {
    fail("input {} needs a value for each of {} channels, got {}", input + 1, channels,
         shown(given.dims));
  }
  return given.values;
}

// `weights` has the filters first.
void set_weights(DraftLayer& layer, const Constant& weights, Dims dims) {
  if (std::ssize(weights.values) != dims.size()) {
    fail("its input needs weights of {}, got {}", to_string(dims), shown(weights.dims));
  }
  layer.weights = Tensor(dims, {weights.values.begin(), weights.values.end()});
  layer.weight_type = weights.code_type;
  const int size = dims.sample().size();
  for (auto filter = weights.steps.begin(); filter != weights.steps.end(); filter += size) {
    if (std::count(filter, filter + size, *filter) != size) {
      fail(
          "its weights' scales vary within a filter; \"axis\" must be that of the output channels "
          "(0 for Conv, 1 for ConvTranspose)");
    }
    layer.weight_steps.push_back(*filter);
  }
}

Options window_options(const Window& window, int filters, int groups) {
  return {{"filters", filters},
          {"kernel", as_option(window.kernel)},
          {"stride", as_option(window.stride)},
          {"dilation", as_option(window.dilation)},
          {"padding", as_option(window.padding)},
          {"groups", groups}};
}

Activation add_convolution(Call& call, const LayerDescription& description, const Activation& x,
                           const Constant& weights, Size kernel, int groups) {
  Activation y = call.draft.add(description, {x}, x.dims.size());
  DraftLayer& layer = call.draft[y];
  const int filters = layer.shape.channels;
  set_weights(layer, weights,
              {filters, static_cast<int>(x.dims[1]) / groups, kernel.height, kernel.width});
  if (call.has_input(2)) layer.bias = per_channel(call, 2, filters);
  return y;
}

// Reorders the weights to match the shuffle, so that no input has to be reordered at run time.
Constant unshuffled_rows(const Constant& weights, const Shuffle& shuffle) {
  const Ints to = walk(shuffle.sizes, shuffle.strides);
  Ints places(weights.values.size());
  for (size_t i = 0; i < places.size(); ++i) {
    places[i - i % to.size() + to[i % to.size()]] = static_cast<int64_t>(i);
  }
  return take(weights, places, weights.dims);
}

// x times `weights`, which has one row for each unit, along the last axis of x.
Activation add_fully_connected(Draft& draft, Activation x, const Constant& weights) {
  const auto units = static_cast<int>(weights.dims[0]), depth = static_cast<int>(weights.dims[1]);
  if (x.dims.size() < 2 || x.dims.back() != depth) {
    fail("its weights take {} values, but its input's last size is {}", depth, x.dims.back());
  }
  LayerDescription description{"fc", {{"units", units}}};
  if (draft[x].shape.size() != depth) {
    description.options["batch_dims"] = std::ssize(x.dims) - 1;
    x = draft.shaped(x);
  }
  const Shape row = draft[x].shape.size() == depth ? draft[x].shape : Shape{depth};
  Activation y = draft.add(description, {x});
  y.dims = x.dims;
  y.dims.back() = units;
  set_weights(draft[y], x.shuffle.empty() ? weights : unshuffled_rows(weights, x.shuffle),
              batch_of(units, row));
  return y;
}

Constant transposed(const Constant& matrix) { return swap_channels(matrix, 1); }

}  // namespace

Activation import_conv(Call& call) {
  const Activation x = call.draft.shaped(call.reals(0));
  const Constant& weights = read_weights(call, std::max<size_t>(x.dims.size(), 2));
  const int groups = to_size(call.integer("group", 1), "group");
  Window window = read_window(call, x.dims.size(), {weights.dims.begin() + 2, weights.dims.end()});
  window.padding = sliding_padding(call, window, call.draft[x].shape);
  const Options options = window_options(window, static_cast<int>(weights.dims[0]), groups);
  return add_convolution(call, {"conv", options}, x, weights, window.kernel, groups);
}

Activation import_conv_transpose(Call& call) {
  const Activation x = call.draft.shaped(call.reals(0));
  const size_t rank = x.dims.size();
  const Constant& weights = read_weights(call, std::max<size_t>(rank, 2));
  const int groups = to_size(call.integer("group", 1), "group");
  Size extra = 0;
  Window window = read_window(call, rank, {weights.dims.begin() + 2, weights.dims.end()}, &extra);
  if (weights.dims[0] != x.dims[1] || x.dims[1] % groups != 0) {
    fail("weights of {} in {} groups do not fit {} input channels", shown(weights.dims), groups,
         x.dims[1]);
  }
  const int filters = to_size(weights.dims[1] * groups, "filters");
  const Size stated = read_size(call, "output_padding", rank, 0);
  extra = {extra.height + stated.height, extra.width + stated.width};

  // A node may give the output's size instead of the padding. The padding is then whatever must be
  // cut off to reach that size.
  if (call.has("output_shape") || window.padding.is_same) {
    const Shape input = call.draft[x].shape;
    window.padding = 0;
    const Shape whole = Convolution::deconv(input, filters, window, groups, extra).layer_output();
    const Size given = read_size(call, "output_shape", rank, 1);
    const auto cut = [&](int side, int wanted, int64_t from, int stride, int& added) {
      const int64_t total = side - (call.has("output_shape") ? wanted : from * stride);
      if (total < 0) added = to_size(added - total, "output_padding");
      return std::max<int64_t>(total, 0);
    };
    window.padding = pad_evenly(
        call, cut(whole.height, given.height, input.height, window.stride.height, extra.height),
        cut(whole.width, given.width, input.width, window.stride.width, extra.width));
  }
  Options options = window_options(window, filters, groups);
  options["output_padding"] = as_option(extra);
  return add_convolution(call, {"deconv", options}, x, swap_channels(weights, groups),
                         window.kernel, groups);
}

// y = alpha * x * weights + beta * bias
Activation import_gemm(Call& call) {
  call.require("transA", 0);
  call.disregard({"broadcast"});
  const Constant& weights = read_weights(call, 2);
  Activation y = add_fully_connected(call.draft, call.reals(0),
                                     call.integer("transB", 0) ? weights : transposed(weights));
  y = times(call.draft, y, {{call.real("alpha", 1)}});
  const float beta = call.real("beta", 1);
  if (!call.has_input(2)) return y;
  const Pattern bias = pattern_of(call.draft, call.constant(2), y);
  return plus(call.draft, y, bias, beta);
}

Activation import_mat_mul(Call& call) {
  const Activation x = call.reals(0);
  return add_fully_connected(call.draft, x, transposed(read_weights(call, 2)));
}

Activation import_batch_norm(Call& call) {
  call.require("training_mode", 0);
  if (call.outputs() > 1) {
    fail("it gives its batch's statistics, as in training; export the model in evaluation mode");
  }
  call.require("spatial", 1);
  call.require("is_test", 1);
  const Activation x = call.draft.shaped(call.reals(0));
  const Shape shape = call.draft[x].shape;
  const auto read = [&](size_t input) { return per_channel(call, input, shape.channels); };
  const double epsilon = call.real("epsilon", 1e-5F);
  const double momentum = 1 - double{call.real("momentum", 0.9F)};  // ONNX's is 1 minus tiny's

  if (call.draft.is_quantized) {
    Pattern factors{read(1), shape.pixels()}, terms{read(2), shape.pixels()};
    const std::vector<double> mean = read(3), variance = read(4);
    for (int c = 0; c < shape.channels; ++c) {
      factors.numbers[c] /= std::sqrt(variance[c] + epsilon);
      terms.numbers[c] -= mean[c] * factors.numbers[c];
    }
    return plus(call.draft, times(call.draft, x, factors), terms);
  }
  BatchNorm norm({.momentum = momentum, .epsilon = std::max(epsilon, 1e-30)});
  size_t input = 1;
  for (const char* name : {"weight", "bias", "mean", "variance"}) {
    const std::vector<double> values = read(input++);
    norm.arrays[name] = list_of(std::vector<float>(values.begin(), values.end()));
  }
  return call.draft.add_elementwise(norm, x);
}

}  // namespace tiny::detail::exchange
