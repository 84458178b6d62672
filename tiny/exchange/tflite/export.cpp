// Writes a frozen model layer by layer, with the steps of steps.h.
#include "../../../layers/integer/add.h"
#include "../../../layers/integer/bilinear.h"
#include "../../../layers/integer/concat.h"
#include "../../../layers/integer/gather.h"
#include "../../../layers/integer/mul.h"
#include "../../../layers/integer/pooling.h"
#include "../../../layers/integer/softmax.h"
#include "../../../layers/integer/table.h"
#include "../../files/disk.h"
#include "../../graph/frozen_graph.h"
#include "steps.h"
#include "tflite.h"
#include "user_units.h"

namespace tiny {
namespace detail::tflite {
namespace {

// SOFTMAX and LOGISTIC must have the first of these output grids, and TANH must have the second.
constexpr Quantization probabilities{1.0F / 256, 0}, minus_one_to_one{1.0F / 128, 128};

struct LayerWriter {
  static constexpr const char* format = "TensorFlow Lite";
  Steps& steps;
  const Link& link;
  const std::vector<Placed>& inputs;
  const Quantization& grid;
  bool is_last;
  int spread;  // the whole factor by which the first input's codes have been multiplied
  const Placed& x = inputs[0];

  Placed within_grid(const Placed& y) const {
    return steps.clamped(y, grid.min_code, grid.max_code);
  }
  float real(const char* name) const {
    return static_cast<float>(std::get<double>(link.options.at(name)));
  }

  // A fully connected layer is written as CONV_2D, because in older runtimes FULLY_CONNECTED has
  // only one scale for all weights.
  Placed operator()(const ProductOp& op) const {
    const Convolution& conv = op.product->convolution();
    QuantizedWeights weights = op.product->weights;
    for (int32_t& bias : weights.bias) bias *= spread;
    if (conv.transposed) return within_grid(steps.deconvolved(x, conv, weights, grid));
    if (op.rows == 0) return within_grid(steps.convolved(x, conv, weights, grid));
    const Shape rows{conv.input.channels, 1, op.rows};
    const Placed y =
        steps.convolved(steps.relabelled(steps.reshaped(x, {x.shape.size()}), rows),
                        Convolution::conv(rows, conv.output.channels, {}), weights, grid);
    return within_grid(steps.reshaped(steps.relabelled(y, {y.shape.size()}), op.output));
  }

  OpSettings pooling(Border border, const Window& window) const {
    return CreatePoolOptions(steps.builder, border, window.stride.width, window.stride.height,
                             window.kernel.width, window.kernel.height);
  }

  Placed operator()(const MaxPoolOp& op) const {
    const auto [input, border] = steps.padded_for(x, op.pool.window, 0);
    return steps.apply(Code::MAX_POOL_2D, {input.index}, op.pool.output, grid,
                       pooling(border, op.pool.window));
  }

  // AVERAGE_POOL_2D keeps its input's grid, which is coarser than ours, and never counts padding.
  Placed operator()(const AverageOp& op) const {
    const Pooling& pool = op.average.pool;
    const auto& [kernel, stride, dilation, padding] = pool.window;
    if (padding == Padding(0) && kernel == Size(x.shape.height, x.shape.width)) {
      const OpSettings settings = CreateReduceOptions(steps.builder, true);
      return within_grid(
          steps.apply(Code::MEAN, {x.index, steps.list({1, 2})}, pool.output, grid, settings));
    }
    if (pool.count_padding || padding == Padding(0)) {
      return within_grid(
          steps.summed(x, pool.window, 1 / static_cast<float>(kernel.area()), 0, grid));
    }
    // Average with "same" padding and a stride of 1, and then keep only the outputs that the layer
    // has.
    const Index first{0, 0, (kernel.height - 1) / 2 - padding.top,
                      (kernel.width - 1) / 2 - padding.left};
    if (first.y < 0 || first.x < 0 || padding.bottom > kernel.height / 2 ||
        padding.right > kernel.width / 2) {
      fail(
          "TensorFlow Lite can leave padding out of an average only up to half a window; set "
          "\"count_padding\"");
    }
    const Placed all = steps.apply(Code::AVERAGE_POOL_2D, {x.index}, x.shape, x.grid,
                                   pooling(Border::same, {kernel}));
    return within_grid(steps.requantized(
        steps.cut(all, first, {1, 1, stride.height, stride.width}, pool.output), grid));
  }

  // The runtime finds each source pixel in float. Measured from a pixel's corner, 41 * (1 / 41.0F)
  // is just under 1 and picks the pixel before. From its centre, rounding cannot change the pixel.
  Placed upsampled() const {
    const OpSettings settings =
        CreateResizeOptions(steps.builder, false, /*half_pixel_centers=*/true);
    const int size = steps.list({link.shape.height, link.shape.width});
    return steps.apply(Code::RESIZE_NEAREST_NEIGHBOR, {x.index, size}, link.shape, grid, settings);
  }

  // RESIZE_BILINEAR keeps its input's grid.
  Placed operator()(const BilinearOp& op) const {
    const Alignment alignment = op.plan.alignment;
    const OpSettings settings =
        CreateBilinearOptions(steps.builder, alignment == Alignment::corners,
                              /*half_pixel_centers=*/alignment == Alignment::edges);
    const int size = steps.list({op.output.height, op.output.width});
    const Placed y =
        steps.apply(Code::RESIZE_BILINEAR, {x.index, size}, op.output, x.grid, settings);
    return within_grid(steps.requantized(y, grid));
  }

  Placed operator()(const GatherOp& op) const {
    if (op.gather.is_reshape()) return steps.reshaped(x, op.output);
    if (link.kind == &upsample_kind) return upsampled();
    const Walk& walk = op.gather.walk();
    const Index c = walk.loops[0].step, y = walk.loops[1].step, column = walk.loops[2].step;
    if (link.kind == &slice_kind)
      return steps.cut(x, walk.first, {1, c.c, y.y, column.x}, op.output);
    if (link.kind != &transpose_kind) refuse_export(link.kind_name, format);
    const auto side = [](Index step) { return step.y + 2 * step.x; };
    return steps.transposed(x, {side(c), side(y), side(column)});
  }

  // ADD takes only two inputs. Each partial sum gets a grid that covers every sum of its two
  // inputs.
  Placed operator()(const AddOp&) const {
    Placed sum = x;
    for (size_t i = 1; i < inputs.size(); ++i) {
      const Range a = sum.grid.range(), b = inputs[i].grid.range();
      sum = steps.apply(
          Code::ADD, {sum.index, inputs[i].index}, link.shape,
          i + 1 == inputs.size() ? grid : Quantization::of({a.min + b.min, a.max + b.max}),
          CreateAddOptions(steps.builder));
    }
    return within_grid(sum);
  }

  Placed operator()(const MulOp& op) const {
    return within_grid(steps.apply(Code::MUL, {x.index, inputs[1].index}, op.output, grid,
                                   CreateMulOptions(steps.builder)));
  }

  Placed operator()(const ConcatOp&) const {
    std::vector<Placed> parts;
    parts.reserve(inputs.size());
    for (const Placed& input : inputs) parts.push_back(steps.requantized(input, grid));
    return within_grid(steps.concatenated(parts, grid));
  }

  // A probability at the end of the model stays on the grid that runtimes expect there.
  Placed from_fixed_grid(Code code, const Quantization& fixed, OpSettings settings = {}) const {
    const Placed y = steps.apply(code, {x.index}, x.shape, fixed, settings);
    return is_last ? y : within_grid(steps.requantized(y, grid));
  }

  Placed operator()(const TableOp& op) const {
    const auto is = [&](const LayerKind& kind) { return link.kind == &kind; };
    const auto by = [&](Code code, OpSettings settings = {}) {
      return within_grid(steps.apply(code, {x.index}, x.shape, grid, settings));
    };
    if (is(sigmoid_kind)) return from_fixed_grid(Code::LOGISTIC, probabilities);
    if (is(tanh_kind)) return from_fixed_grid(Code::TANH, minus_one_to_one);
    if (is(hardswish_kind)) return by(Code::HARD_SWISH);
    if (is(elu_kind) && real("alpha") == 1) return by(Code::ELU);
    if (is(leaky_relu_kind) && real("slope") >= 0) {
      return by(Code::LEAKY_RELU, CreateLeakyOptions(steps.builder, real("slope")));
    }
    const auto [low, high] = std::minmax_element(op.table.begin(), op.table.end());
    if (is(hardsigmoid_kind)) {
      return steps.clamped(steps.summed(x, {}, real("slope"), real("offset"), grid), *low, *high);
    }
    bool only_clips = true;
    for (int code = 0; code < 256; ++code) {
      only_clips &= op.table[code] == std::clamp<int>(grid.code(x.grid.real(code)), *low, *high);
    }
    return only_clips || link.kind->clips ? steps.clamped(steps.requantized(x, grid), *low, *high)
                                          : steps.looked_up(x, op.table, grid);
  }

  Placed operator()(const SoftmaxOp&) const {
    return from_fixed_grid(Code::SOFTMAX, probabilities, CreateSoftmaxOptions(steps.builder, 1));
  }

  Placed write(const IntegerOp& op) const {
    Placed result{};
    export_op<ProductOp, MaxPoolOp, AverageOp, GatherOp, AddOp, MulOp, ConcatOp, TableOp, SoftmaxOp,
              BilinearOp>(op, link.kind_name, format,
                          [&](const auto& own) { result = (*this)(own); });
    return result;
  }
};

// Narrow activations are spread over int8 before a layer sums them, for the same reason as narrow
// weights (steps.cpp). Returns the whole factor, which is 1 for an 8-bit input.
int spread_for(const IntegerOp& op) {
  const Quantization& input = op.grids.inputs[0];
  const auto* product = op.as<ProductOp>();
  if ((!product && !op.as<AverageOp>() && !op.as<BilinearOp>()) ||
      op.grids.requantizing != Requantizing::once) {
    return 1;
  }
  int64_t spread = 255 / std::max({input.max_code, input.zero_point, 1});
  for (size_t o = 0; product && o < product->product->weights.bias.size(); ++o) {
    spread = std::min(spread, room_in_bias(product->product->weights.bias[o]));
  }
  return static_cast<int>(spread);
}

std::map<std::string, std::string> metadata_of(const FrozenGraph& graph) {
  ModelDescription model = graph.description;
  model.recipe.input = graph.outer_input;  // any other scaling is among the layers
  model.recipe.output = graph.outer_output;
  exchange::Graph written;
  write_metadata(model, written);
  return written.metadata;
}

}  // namespace

std::string to_bytes(const FrozenModel& model) {
  const FrozenGraph& graph = graph_of(model);
  if (model.layers().empty()) fail("the model has no layers; add some");
  Steps steps;
  steps.name = "input";
  const Shape shape = model.input_shape();
  const int input = steps.activation(port_dims(shape), graph.grid(0));
  const int user_input = add_input_map(steps, graph, input);
  std::vector<Placed> outputs{{input, shape, graph.grid(0)}};
  if (shape.pixels() == 1) {
    outputs[0] =
        steps.apply(Code::RESHAPE, {input, steps.list(channels_last(shape))}, shape, graph.grid(0));
  }
  outputs[0] = steps.clamped(outputs[0], graph.grid(0).min_code, graph.grid(0).max_code);

  for (int i = 1; i < graph.wiring.size(); ++i) {
    const Link& link = graph.wiring[i];
    std::vector<Placed> inputs;
    inputs.reserve(link.inputs.size());
    for (const int from : link.inputs) inputs.push_back(outputs[from]);
    steps.name = link.name;
    const int spread = spread_for(graph.op(i));
    const Quantization& narrow = inputs[0].grid;
    inputs[0] = steps.requantized(
        inputs[0], {narrow.scale / static_cast<float>(spread), narrow.zero_point * spread});
    const LayerWriter writer{steps, link, inputs, graph.grid(i), i + 1 == graph.wiring.size(),
                             spread};
    outputs.push_back(in_layer(link.name, [&] { return writer.write(graph.op(i)); }));
  }

  steps.name = "output";
  const Placed& last = outputs.back();
  const Indices dims = port_dims(last.shape);
  const int output = steps.activation(dims, last.grid);
  steps.add(Code::RESHAPE, {last.index, steps.list(dims)}, output);
  return steps.finish(user_input, add_output_map(steps, graph, output, user_input),
                      metadata_of(graph));
}

}  // namespace detail::tflite

void export_tflite(const FrozenModel& model, const std::string& path) {
  detail::replace_file(path, detail::about(path, [&] { return detail::tflite::to_bytes(model); }));
}

}  // namespace tiny
