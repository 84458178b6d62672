// The operators that become one layer with one input.
#include <algorithm>

#include "../../../../layers/describe/catalog.h"
#include "../operators/operators.h"
#include "tracer.h"

namespace tiny::detail::exchange {
namespace {

// Adds a layer that gives as many values as it reads.
Traced add_along(Tracing& tracing, DraftLayer layer, const Traced& x, const Layout& layout) {
  layer.inputs = {tracing.layers.computing(x, layout)};
  layer.shape = tracing.layers[layer.inputs[0]].shape;
  return output_of(tracing.layers.add(std::move(layer)), layout, x.dims);
}

struct DraftedNode {
  int layer;
  Ints dims;
};

// Lets the operator's function for other networks make the layers. That function sees the layer
// `input` as a tensor of these dimensions.
DraftedNode add_as_usual(Tracing& tracing, int input, const Ints& dims) {
  const Shape shape = shape_of(dims);
  input = tracing.layers.reshaped(input, shape);
  Call& call = tracing.call_with({{tracing.node.inputs[0], Activation{.dims = dims}}}, shape);
  const Activation output = call.draft.shaped(find_operator(call.op())->to_layers(call));
  return {tracing.layers.add_draft(call.draft, input, output), output.dims};
}

// The first axis that a norm works on. It also works on all later axes.
size_t first_norm_axis(Call& call, size_t rank) {
  if (call.op() != "tiny.RmsNorm") return axis_of(call.integer("axis", -1), rank);
  call.require("keepdims", 1);
  call.disregard({"noop_with_empty_axes"});
  const Ints axes = call.list("axes", 2);
  if (axes.size() != 1 || axis_of(axes[0], rank) + 1 != rank || call.scalar(3) != 2) {
    fail("tiny reads this pattern only as an RMS norm: the mean of squares over the last axis");
  }
  return rank - 1;
}

}  // namespace

// A linear layer works on each step alone, so it is a 1x1 convolution.
Traced trace_linear(Tracing& tracing) {
  Call& call = tracing.call();
  const bool is_gemm = call.op() == "Gemm";
  if (is_gemm) call.require("transA", 0);
  const Traced& x = tracing.input(0);
  const Constant& given = call.constant(1);
  if (given.dims.size() != 2) fail("its weights must be a matrix, got {}", shown(given.dims));
  const Constant weights = is_gemm && call.integer("transB", 0) ? given : swap_channels(given, 1);
  const int units = to_size(weights.dims[0], "units"), depth = to_size(weights.dims[1], "inputs");
  if (x.dims.empty() || x.dims.back() != depth) {
    fail("its weights take {} values, but its input has the size {}", depth, shown(x.dims));
  }
  Layout layout = layout_along(x, tracing.samples, x.dims.size() - 1, x.dims.size());
  const int input = tracing.layers.computing(x, layout);
  const Shape from = tracing.layers[input].shape;
  Ints dims = x.dims;
  dims.back() = layout.channels = units;
  tracing.layers.reserve(dims);
  tracing.layers.reserve(weights.dims);
  DraftLayer layer{
      .description = {"conv", {{"filters", units}, {"kernel", 1}, {"groups", 1}}},
      .inputs = {input},
      .shape = checked_shape(units, from.height, from.width),
      .weights = Tensor({units, depth}, {weights.values.begin(), weights.values.end()})};
  if (layout.steps == 1 && !tracing.reads_tokens) layer.description = {"fc", {{"units", units}}};
  if (call.has_input(2)) layer.bias.resize(units);
  Traced y = output_of(tracing.layers.add(std::move(layer)), layout, dims);
  if (!is_gemm) return y;
  y = times_constant(std::move(y), {Type::float32, {}, {call.real("alpha", 1)}});
  const float beta = call.real("beta", 1);
  return call.has_input(2) ? plus_constant(std::move(y), call.constant(2), beta) : std::move(y);
}

// The layer starts with weights of 1. The node's weights are then folded in like any constant.
Traced trace_norm(Tracing& tracing) {
  Call& call = tracing.call();
  call.disregard({"stash_type"});  // the precision of the sums
  const Traced& x = tracing.input(0);
  const bool is_spelled = call.op() == "tiny.RmsNorm";
  const bool subtracts_mean = call.op() == "LayerNormalization";
  const Layout layout =
      layout_along(x, tracing.samples, first_norm_axis(call, x.dims.size()), x.dims.size());
  const double epsilon = is_spelled ? call.scalar(1) : call.real("epsilon", 1e-5F);
  const int channels = to_size(layout.channels, "channels");
  DraftLayer norm{.description = {subtracts_mean ? "layernorm" : "rmsnorm",
                                  {{"epsilon", epsilon == 0 ? 1e-30 : epsilon}}},
                  .weights = Tensor({channels}, std::vector<float>(channels, 1))};
  const bool has_bias = subtracts_mean && call.has_input(2);
  if (has_bias) norm.bias.resize(channels);
  Traced y = add_along(tracing, std::move(norm), x, layout);
  if (!is_spelled) y = times_constant(std::move(y), call.constant(1));
  return has_bias ? plus_constant(std::move(y), call.constant(2)) : std::move(y);
}

// Since opset 13 it works along one axis. Before, it took that axis and all later ones together.
Traced trace_softmax(Tracing& tracing) {
  Call& call = tracing.call();
  const Traced& x = tracing.input(0);
  const bool is_old = call.opset() < 13;
  const size_t axis = axis_of(call.integer("axis", is_old ? 1 : -1), x.dims.size());
  return add_along(tracing, {.description = Softmax()}, x,
                   layout_along(x, tracing.samples, axis, is_old ? x.dims.size() : axis + 1));
}

// The axes of the mean become the steps, and the layer takes the mean of all steps.
Traced trace_mean(Tracing& tracing) {
  Call& call = tracing.call();
  const Traced& x = tracing.input(0);
  std::set<int64_t> axes;
  for (const int64_t axis : call.list("axes", 1)) axes.insert(axis_of(axis, x.dims.size()));
  if (call.integer("noop_with_empty_axes", 0) != 0 && axes.empty()) return x;
  if (axes.empty()) fail("it takes the mean over the batch too; give it \"axes\"");
  const bool keeps_dims = call.integer("keepdims", 1) != 0;
  Ints order, dims;
  for (int64_t axis = 0; axis < std::ssize(x.dims); ++axis) {
    if (!axes.contains(axis)) order.push_back(axis);
    if (keeps_dims || !axes.contains(axis)) dims.push_back(axes.contains(axis) ? 1 : x.dims[axis]);
  }
  order.insert(order.end(), axes.begin(), axes.end());
  const int64_t channels = count_of(dims) / tracing.samples;
  const int64_t steps = count_of(x.dims) / count_of(dims);
  const int input = tracing.layers.computing(with_axes(x, order),
                                             Layout::plain(tracing.samples, channels, steps));
  const int mean = tracing.layers.add(
      {.description = GlobalAvgPool(), .inputs = {input}, .shape = checked_shape(channels, 1, 1)});
  return output_of(mean, Layout::plain(tracing.samples, channels, 1), dims);
}

Traced trace_elementwise(Tracing& tracing) {
  const Traced& x = tracing.input(0);
  const Layout layout = tracing.natural_layout_of(x);
  const int input = tracing.layers.computing(x, layout);
  const Shape shape = tracing.layers[input].shape;
  const Ints dims = {tracing.samples, shape.channels, shape.height, shape.width};
  return output_of(add_as_usual(tracing, input, dims).layer, layout, x.dims);
}

Traced trace_picture(Tracing& tracing) {
  const Traced& x = tracing.input(0);
  if (x.dims.size() < 2 || x.dims[0] != tracing.samples) {
    fail("its input of size {} must have the batch as its first axis", shown(x.dims));
  }
  const auto layout = [&](Shape shape) {
    return Layout::plain(tracing.samples, shape.channels, shape.pixels());
  };
  const int input = tracing.layers.computing(x, layout(shape_of(x.dims)));
  const DraftedNode output = add_as_usual(tracing, input, x.dims);
  tracing.layers.reserve(output.dims);
  return output_of(output.layer, layout(shape_of(output.dims)), output.dims);
}

}  // namespace tiny::detail::exchange
