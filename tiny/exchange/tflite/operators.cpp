// Translates each TensorFlow Lite operator into operators of the Graph.
#include "../../../layers/core/range_observer.h"
#include "translation.h"

namespace tiny::detail::tflite {
namespace {

using exchange::list_constant;

Name transposed(Translation& at, const Name& value, Ints order) {
  return at.add("Transpose", {value}, {{"perm", std::move(order)}});
}
Name channels_first(Translation& at, const Name& value) {
  return transposed(at, value, {0, 3, 1, 2});
}
Name channels_last(Translation& at, const Name& value) {
  return transposed(at, value, {0, 2, 3, 1});
}

Requantizing if_quantized(const Translation& at, Requantizing rule = Requantizing::tflite) {
  return at.output_grid() ? rule : Requantizing::once;
}

Attributes window_of(const auto& options) {
  return {{"auto_pad", options.border() == Border::same ? "SAME_UPPER" : "VALID"},
          {"strides", Ints{options.stride_y(), options.stride_x()}}};
}

// The inputs and the rounding of an operator with weights, which are its input 1.
struct Product {
  Product(Translation& at, size_t x, size_t bias) : inputs{at.input(x), at.input(1)} {
    const std::optional<Quantization> grid = at.input_grid(x);
    const Type type = at.file.type(at.tensor(1));
    if (!grid) {
      if (type == Type::uint8) throw Unsupported{"with uint8 weights on floats"};
      if (at.has_input(bias)) inputs.push_back(at.input(bias));
      return;
    }
    if (!is_code(type) || !at.file.is_constant(at.tensor(1))) {
      throw Unsupported{"with computed or float weights"};
    }
    std::vector<Step> units = at.file.steps(at.tensor(1));
    const bool is_dense = at.code == Code::FULLY_CONNECTED;
    requantizing = type == Type::uint8 || (is_dense && units.size() == 1)
                       ? Requantizing::tflite_per_tensor
                       : Requantizing::tflite;
    if (!at.has_input(bias)) return;
    // TensorFlow's kernels add the bias directly to the accumulator, and ignore the bias's own
    // scale.
    for (Step& unit : units) unit = {unit.scale * grid->scale};
    inputs.push_back(at.dequantized(at.file.constant(at.tensor(bias)), units));
  }

  std::vector<Name> inputs;
  Requantizing requantizing = Requantizing::once;
};

int64_t channels_of(const Translation& at, size_t place) {
  const Ints dims = at.file.dims(at.tensor(place));
  if (dims.size() != 4 || dims[3] < 1) {
    fail("input {} must have 4 dimensions, got {}", place + 1, exchange::shown(dims));
  }
  return dims[3];
}

// Weights are O, H, W, C, or 1, H, W, O if depthwise.
template <class Options>
void convolve(Translation& at) {
  constexpr bool is_depthwise = std::is_same_v<Options, DepthwiseOptions>;
  const Options& options = at.options<Options>();
  auto [inputs, requantizing] = Product(at, 0, 2);
  inputs[0] = channels_first(at, inputs[0]);
  inputs[1] = transposed(at, inputs[1], is_depthwise ? Ints{3, 0, 1, 2} : Ints{0, 3, 1, 2});
  Attributes attributes = window_of(options);
  attributes["dilations"] = Ints{options.dilation_y(), options.dilation_x()};
  if (const auto blocks = at.in_blocks.find(at.tensor(0)); blocks != at.in_blocks.end()) {
    const Ints ones = {1, 1};
    if (attributes != Attributes{{"auto_pad", "VALID"}, {"strides", ones}, {"dilations", ones}}) {
      throw Unsupported{"with a stride or padding, after SPACE_TO_BATCH_ND"};
    }
    attributes = {{"dilations", blocks->second.steps}, {"pads", blocks->second.pads}};
  }
  attributes["group"] = channels_of(at, 0) / (is_depthwise ? 1 : channels_of(at, 1));
  at.finish(channels_last(at, at.add("Conv", inputs, attributes, requantizing)), options.fused());
}

// Its inputs are the output's size, the weights, the values and the bias.
void deconvolve(Translation& at) {
  const auto& options = at.options<DeconvOptions>();
  auto [inputs, requantizing] = Product(at, 2, 3);
  inputs[0] = channels_first(at, inputs[0]);
  inputs[1] = transposed(at, inputs[1], {3, 0, 1, 2});
  Attributes attributes = window_of(options);
  const bool is_stated = at.file.is_constant(at.tensor(0));
  const Ints size = is_stated ? at.whole_numbers(0) : at.file.open_dims(at.outputs[0]);
  if (size.size() != 4) fail("its output must have 4 dimensions, got {}", exchange::shown(size));
  if (size[1] > 0 && size[2] > 0) attributes["output_shape"] = Ints{size[1], size[2]};
  at.finish(channels_last(at, at.add("ConvTranspose", inputs, attributes, requantizing)),
            options.fused());
}

void fully_connect(Translation& at) {
  const auto& options = at.options<DenseOptions>();
  if (options.is_shuffled()) throw Unsupported{"with shuffled weights"};
  auto [inputs, requantizing] = Product(at, 0, 2);
  const Ints weights = at.file.dims(at.tensor(1));
  if (!options.keeps_axes() && weights.size() == 2) {
    inputs[0] =
        at.add("Reshape", {inputs[0], at.store(list_constant(Type::int64, Ints{-1, weights[1]}))});
  }
  at.finish(at.add("Gemm", inputs, {{"transB", 1}}, requantizing), options.fused());
}

void pool(Translation& at) {
  const auto& options = at.options<PoolOptions>();
  Attributes attributes = window_of(options);
  attributes["kernel_shape"] = Ints{options.height(), options.width()};
  const Name x = channels_first(at, at.input(0));
  if (at.code == Code::MAX_POOL_2D) {
    return at.finish_moving(channels_last(at, at.add("MaxPool", {x}, attributes)), 0,
                            options.fused());
  }
  const bool is_signed = at.file.type(at.tensor(0)) == Type::int8;
  const Requantizing rule =
      if_quantized(at, is_signed ? Requantizing::tflite_pool : Requantizing::tflite_uint8_pool);
  at.finish(channels_last(at, at.add("AveragePool", {x}, attributes, rule)), options.fused());
}

void reduce(Translation& at) {
  const Attributes attributes = {{"axes", at.whole_numbers(1)},
                                 {"keepdims", int64_t{at.options<ReduceOptions>().keeps_axes()}},
                                 {"noop_with_empty_axes", 1}};
  if (at.code == Code::REDUCE_MAX) {
    return at.finish_moving(at.add("ReduceMax", {at.input(0)}, attributes));
  }
  at.finish(at.add("ReduceMean", {at.input(0)}, attributes, if_quantized(at)));
}

// ADD, SUB, MUL and DIV. On codes, TensorFlow rounds a constant input in the same way as a computed
// one. So a constant is turned into a layer.
void combine(Translation& at, const char* kind, Fused fused) {
  std::vector<Name> inputs = {at.input(0), at.input(1)};
  if (!at.output_grid()) return at.finish(at.add(kind, inputs), fused);
  if (at.code == Code::DIV) throw Unsupported{"on codes"};
  for (const size_t place : {0, 1}) {
    Quantization grid = at.input_grid(place).value_or(Quantization{});
    if (at.file.is_constant(at.tensor(place))) {
      inputs[place] = at.on_grid(at.add("tiny.Fill", {at.input(1 - place), inputs[place]}), grid);
    }
    if (at.code == Code::SUB && place == 1) {  // its negative, on the mirrored grid
      grid.zero_point = 255 - grid.zero_point;
      inputs[1] = at.on_grid(at.add("Mul", {inputs[1], at.store({Type::float32, {}, {-1}})}), grid);
    }
  }
  at.finish(at.add(at.code == Code::MUL ? "Mul" : "Add", inputs, {}, Requantizing::tflite), fused);
}

// MINIMUM and MAXIMUM with one number. On codes, TensorFlow compares the codes and ignores the
// scales.
void limit(Translation& at) {
  const size_t x = at.file.is_constant(at.tensor(0)) ? 1 : 0;
  const Constant other = at.file.constant(at.tensor(1 - x));
  if (other.values.size() != 1) throw Unsupported{"of several numbers"};
  const bool is_upper = at.code == Code::MINIMUM;
  const std::optional<Quantization> grid = at.input_grid(x);
  if (!grid) return at.finish(at.add(is_upper ? "Min" : "Max", {at.input(x), at.input(1 - x)}));
  if (!is_code(other.type)) throw Unsupported{"between floats and codes"};
  const int bound = static_cast<int>(other.values[0]) + offset_to_uint8(other.type);
  Table table{};
  for (int code = 0; code < 256; ++code) {
    table[code] = static_cast<uint8_t>(is_upper ? std::min(code, bound) : std::max(code, bound));
  }
  at.finish(
      at.look_up(at.input(x), table, "clip", {{is_upper ? "max" : "min", grid->real(bound)}}));
}

void concatenate(Translation& at) {
  const auto& options = at.options<ConcatOptions>();
  const std::optional<Quantization> grid = at.output_grid();
  std::vector<Name> parts;
  for (size_t place = 0; place < at.inputs.size(); ++place) {
    parts.push_back(at.input(place));
    const std::optional<Quantization> own = at.input_grid(place);
    if (own && grid && own != grid) {
      parts.back() = at.on_grid(at.look_up(parts.back(), concatenating_table(*own, *grid)), *grid);
    }
  }
  at.finish(at.add("Concat", parts, {{"axis", options.axis()}}), options.fused());
}

void pad(Translation& at) {
  if (at.has_input(2)) {
    const std::optional<Quantization> grid = at.input_grid(2);
    const Constant filler = at.file.constant(at.tensor(2));
    const double zero = !grid ? 0 : grid->zero_point - offset_to_uint8(filler.type);
    if (filler.values != std::vector{zero}) throw Unsupported{"with a value other than 0"};
  }
  if (at.input_grid() != at.output_grid()) throw Unsupported{"onto another grid"};
  const Ints pairs = at.whole_numbers(1);
  Ints pads;
  for (const size_t end : {0, 1}) {
    for (size_t i = end; i < pairs.size(); i += 2) pads.push_back(pairs[i]);
  }
  at.finish(at.add("Pad", {at.input(0)}, {{"pads", pads}}));
}

void reshape(Translation& at) {
  // With a free batch size, the graph may compute the shape. The output tensor's stored shape is
  // then used.
  const bool is_stated = at.has_input(1) && at.file.is_constant(at.tensor(1));
  Ints shape = is_stated ? at.whole_numbers(1) : short_list(at.options<ReshapeOptions>().shape());
  if (shape.empty()) shape = at.file.open_dims(at.outputs[0]);
  at.finish_moving(at.add("Reshape", {at.input(0), at.store(list_constant(Type::int64, shape))}));
}

void slice(Translation& at) {
  Ints starts = at.whole_numbers(1), ends = at.whole_numbers(2), steps(starts.size(), 1), dropped;
  const bool is_strided = at.code == Code::STRIDED_SLICE;
  if (is_strided) steps = at.whole_numbers(3);
  if (ends.size() != starts.size() || steps.size() != starts.size()) {
    fail("its lists differ in length");
  }
  const auto& options = at.options<StridedOptions>();
  if (options.ellipsis_mask() || options.new_axis_mask() || options.is_offset()) {
    throw Unsupported{"with an ellipsis, a new axis or an offset"};
  }
  for (size_t axis = 0; axis < starts.size(); ++axis) {
    if (steps[axis] < 0) throw Unsupported{"backwards"};
    if (!is_strided) ends[axis] = ends[axis] < 0 ? INT32_MAX : starts[axis] + ends[axis];  // a size
    if (options.begin_mask() >> axis & 1) starts[axis] = 0;
    if (options.end_mask() >> axis & 1) ends[axis] = INT32_MAX;
    if (options.shrink_mask() >> axis & 1) {
      ends[axis] = starts[axis] == -1 ? INT32_MAX : starts[axis] + 1;
      dropped.push_back(static_cast<int64_t>(axis));
    }
  }
  const Name part =
      at.add("Slice", {at.input(0)}, {{"starts", starts}, {"ends", ends}, {"steps", steps}});
  at.finish_moving(dropped.empty() ? part : at.add("Squeeze", {part}, {{"axes", dropped}}));
}

void split(Translation& at) {
  const Ints axis = at.whole_numbers(0);
  if (axis.size() != 1) fail("it needs one axis");
  for (size_t part = 0; part < at.outputs.size(); ++part) {
    const Attributes which = {
        {"axis", axis[0]}, {"part", static_cast<int64_t>(part)}, {"parts", std::ssize(at.outputs)}};
    at.finish_moving(at.add("tiny.Part", {at.input(1)}, which), 1, Fused::none, part);
  }
}

void enlarge(Translation& at) {
  if (at.options<ResizeOptions>().aligns_corners()) throw Unsupported{"with aligned corners"};
  const Name size = at.store(list_constant(Type::int64, at.whole_numbers(1)));
  at.finish_moving(channels_last(
      at,
      at.add("Resize", {channels_first(at, at.input(0)), "", "", size}, {{"axes", Ints{2, 3}}})));
}

void interpolate(Translation& at) {
  const auto& options = at.options<BilinearOptions>();
  const char* places = options.aligns_corners()       ? "align_corners"
                       : options.half_pixel_centers() ? "half_pixel"
                                                      : "asymmetric";
  const Name size = at.store(list_constant(Type::int64, at.whole_numbers(1)));
  const Attributes how = {
      {"axes", Ints{2, 3}}, {"mode", "linear"}, {"coordinate_transformation_mode", places}};
  at.finish(
      channels_last(at, at.add("Resize", {channels_first(at, at.input(0)), "", "", size}, how)));
}

// make_table(the input's grid, the output's grid) is called only if the operator works on codes.
void activate(Translation& at, const char* op, const auto& make_table, Attributes attributes = {}) {
  if (const std::optional<Quantization> from = at.input_grid()) {
    const Table table = make_table(*from, *at.output_grid());
    attributes["tiny.codes"] = Ints(table.begin(), table.end());
  }
  at.finish(at.add(op, {at.input(0)}, std::move(attributes)));
}

void clip(Translation& at, const char* kind, Range bounds) {
  const Attributes ends = {{"min", bounds.min}, {"max", bounds.max}};
  const std::optional<Quantization> from = at.input_grid();
  if (!from) return at.finish(at.add("Clip", {at.input(0)}, ends));
  at.finish(at.look_up(at.input(0), relu_table(*from, *at.output_grid(), bounds), kind,
                       std::string_view(kind) == "clip" ? ends : Attributes{}));
}

void leak(Translation& at) {
  const float slope = at.options<LeakyOptions>().slope();
  const auto make_table = [&](auto from, auto to) { return leaky_relu_table(from, to, slope); };
  activate(at, "LeakyRelu", make_table, {{"alpha", slope}});
}

void gelu(Translation& at) {
  if (!at.options<GeluOptions>().uses_tanh()) return activate(at, "Gelu", gelu_table);
  activate(at, "Gelu", tanh_gelu_table, {{"approximate", "tanh"}});
}

void quantize(Translation& at) {
  const std::optional<Quantization> from = at.file.grid(at.tensor(0)), to = at.output_grid();
  if (!to || from == to) return at.finish(at.input(0));
  at.finish(from ? at.look_up(at.input(0),
                              requantizing_table(*from, *to, double{from->scale} / to->scale))
                 : at.on_grid(at.input(0), *to, Requantizing::tflite));
}

void soften(Translation& at) {
  // On codes, our softmax can be a code away from TensorFlow's.
  if (at.input_grid() && !at.keeps_softmax) {
    throw Unsupported{"on codes, other than at the end of a classifier"};
  }
  const float beta = at.options<SoftmaxOptions>().beta();
  const Name x = at.input(0);
  at.finish(at.add("Softmax",
                   {beta == 1 ? x : at.add("Mul", {x, at.store({Type::float32, {}, {beta}})})}));
}

}  // namespace

void translate(Translation& at) {
  const auto move = [&](const char* kind, const char* attribute, const Ints& numbers) {
    at.finish_moving(at.add(kind, {at.input(0)}, {{attribute, numbers}}));
  };
  if (pass_on_blocks(at)) return;
  // clang-format off
  switch (at.code) {
    case Code::CONV_2D: return convolve<ConvOptions>(at);
    case Code::DEPTHWISE_CONV_2D: return convolve<DepthwiseOptions>(at);
    case Code::SPACE_TO_BATCH_ND: return begin_dilation(at);
    case Code::TRANSPOSE_CONV: return deconvolve(at);
    case Code::FULLY_CONNECTED: return fully_connect(at);

    case Code::MAX_POOL_2D: case Code::AVERAGE_POOL_2D: return pool(at);
    case Code::MEAN: case Code::REDUCE_MAX: return reduce(at);
    case Code::RESIZE_NEAREST_NEIGHBOR: return enlarge(at);
    case Code::RESIZE_BILINEAR: return interpolate(at);
    case Code::TILE: return move("Tile", "repeats", at.whole_numbers(1));
    case Code::PAD: case Code::PADV2: return pad(at);

    case Code::ADD: return combine(at, "Add", at.options<AddOptions>().fused());
    case Code::SUB: return combine(at, "Sub", at.options<SubOptions>().fused());
    case Code::MUL: return combine(at, "Mul", at.options<MulOptions>().fused());
    case Code::DIV: return combine(at, "Div", at.options<DivOptions>().fused());
    case Code::MINIMUM: case Code::MAXIMUM: return limit(at);

    case Code::RELU: return clip(at, "relu", {0, infinity});
    case Code::RELU6: return clip(at, "relu6", {0, 6});
    case Code::RELU_N1_TO_1: return clip(at, "clip", {-1, 1});
    case Code::RELU_0_TO_1: return clip(at, "clip", {0, 1});
    case Code::LEAKY_RELU: return leak(at);
    case Code::ELU: return activate(at, "Elu", elu_table);
    case Code::GELU: return gelu(at);
    case Code::HARD_SWISH: return activate(at, "HardSwish", hardswish_table);
    case Code::LOGISTIC: return activate(at, "Sigmoid", sigmoid_table);
    case Code::TANH: return activate(at, "Tanh", tanh_table);
    case Code::SOFTMAX: return soften(at);

    case Code::RESHAPE: return reshape(at);
    case Code::SQUEEZE: return move("Squeeze", "axes", short_list(at.options<SqueezeOptions>().axes()));
    case Code::EXPAND_DIMS: return move("Unsqueeze", "axes", at.whole_numbers(1));
    case Code::TRANSPOSE: return move("Transpose", "perm", at.whole_numbers(1));
    case Code::CONCATENATION: return concatenate(at);
    case Code::SLICE: case Code::STRIDED_SLICE: return slice(at);
    case Code::SPLIT: return split(at);

    case Code::QUANTIZE: case Code::DEQUANTIZE: return quantize(at);
    default: throw Unsupported{};
  }
  // clang-format on
}

}  // namespace tiny::detail::tflite
