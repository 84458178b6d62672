#include <algorithm>
#include <cfloat>

#include "../../../../layers/describe/arrays.h"
#include "../../../../layers/describe/catalog.h"
#include "../activations.h"
#include "operators.h"

namespace tiny::detail::exchange {
namespace {

constexpr Range relu = {0, infinity}, relu6 = {0, 6};

// The attribute "tiny.codes" holds the layer's table, as TensorFlow Lite would compute it.
Activation add_with_table(Call& call, LayerDescription layer) {
  const Ints codes = call.attribute("tiny.codes", Ints());
  if (call.has("tiny.codes") && call.draft.is_quantized) {
    if (codes.size() != 256) fail("a table has 256 codes, got {}", codes.size());
    layer.arrays["table"] = list_of(std::vector<uint8_t>(codes.begin(), codes.end()));
  }
  return call.draft.add_elementwise(layer, call.reals(0));
}

}  // namespace

Range read_bounds(Call& call) {
  if (call.op() == "Relu") return relu;
  const auto input = [&](size_t index) { return static_cast<float>(call.scalar(index)); };
  if (call.op() == "Clip") {
    return {call.has_input(1) ? input(1) : call.real("min", -infinity),
            call.has_input(2) ? input(2) : call.real("max", infinity)};
  }
  if (call.inputs() != 2)
    fail("tiny supports it only between a layer's output and one constant number");
  return call.op() == "Min" ? Range{-infinity, input(1)} : Range{input(1), infinity};
}

Activation import_activation(Call& call) {
  const OnnxActivation& activation = *find_activation(&OnnxActivation::op, call.op());
  LayerDescription layer{activation.kind};
  for (const auto& [option, attribute, otherwise] : activation.settings) {
    if (const float* number = std::get_if<float>(&otherwise)) {
      layer.options[option] = double{call.real(attribute, *number)};
    } else {
      layer.options[option] = call.attribute(attribute, std::get<std::string>(otherwise));
    }
  }
  return add_with_table(call, layer);
}

// A table that moves codes to another grid, and may also clamp them.
Activation import_lookup(Call& call) {
  LayerDescription layer{call.text("kind", "table")};
  index_of("activation", layer.kind, words("table", "relu", "relu6", "clip"));
  for (const char* option : {"min", "max"}) {
    if (call.has(option)) layer.options[option] = double{call.real(option, 0)};
  }
  call.disregard({"tiny.codes"});  // a float model has no use for them
  return call.draft.is_quantized || layer.kind != "table" ? add_with_table(call, layer)
                                                          : call.reals(0);
}

Activation clamped(Draft& draft, Activation x, Range bounds) {
  if (!(bounds.min <= bounds.max)) fail("it cannot clip to [{}, {}]", bounds.min, bounds.max);
  if (bounds == unbounded) return x;
  LayerDescription layer{bounds == relu ? "relu" : bounds == relu6 ? "relu6" : "table"};

  if (draft.is_quantized) {
    // The bounds become the lowest and highest code of a grid that is still to come.
    if (x.is_shared || draft.grid_owner(x).grid) x = draft.add_elementwise(layer, x);
    Range& own = draft.grid_owner(x).bounds;
    own = {std::clamp(own.min, bounds.min, bounds.max),
           std::clamp(own.max, bounds.min, bounds.max)};
    return x;
  }
  // PyTorch's default exporter writes ReLU6 as Relu and then Min.
  if (bounds == Range{-infinity, 6} && draft[x].description.kind == "relu") {
    if (x.is_shared) return draft.add_elementwise(Relu6(), x);
    draft[x].description.kind = "relu6";
    return x;
  }
  if (layer.kind == "table") {
    layer = Clip(std::max(bounds.min, -FLT_MAX), std::min(bounds.max, FLT_MAX));
  }
  return draft.add_elementwise(layer, x);
}

Activation import_clamp(Call& call) {
  Draft& draft = call.draft;
  const Activation x = call.activation(0);
  Range bounds = read_bounds(call);
  const std::optional<Quantization> grid = draft.grid_owner(x).grid;
  if (!is_code(x.type) || !grid) return clamped(draft, call.reals(0), bounds);

  // Between QuantizeLinear and DequantizeLinear, it narrows the codes to fewer bits.
  const float zero_point = static_cast<float>(grid->zero_point - offset_to_uint8(x.type));
  bounds = {(bounds.min - zero_point) * grid->scale, (bounds.max - zero_point) * grid->scale};
  if (!x.is_shared) draft.grid_owner(x).grid.reset();  // so that the bounds can join it
  Activation y = clamped(draft, x, bounds);
  draft.grid_owner(y).grid = grid;
  y.type = x.type;
  return y;
}

// Since opset 13 it works along one axis. Before, it took that axis and all later ones together.
Activation import_softmax(Call& call) {
  const Activation x = call.reals(0);
  const bool is_old = call.integer("opset", call.opset()) < 13;  // QLinearSoftmax names its own
  const size_t axis = call.axis(call.integer("axis", is_old ? 1 : -1), x.dims.size());
  const Shape own = call.draft[x].shape;
  const int64_t after = strides_of(x.dims)[axis];
  if (axis == 0 || x.dims[axis] * after != own.size()) {
    if (axis == 0 || (is_old && after > 1)) {
      fail("\"axis\" is {}, and tiny's softmax is along one axis of a sample", axis);
    }
    Draft& draft = call.draft;
    const Activation first = draft.shaped(draft.with_axis_moved(x, axis, 1));
    return draft.with_axis_moved(draft.add_elementwise(Softmax(), first), 1, axis);
  }
  const int64_t channels = is_old ? own.size() : x.dims[axis];
  const Shape shape =
      own.channels == channels ? own : checked_shape(channels, own.size() / channels, 1);
  return call.draft.add_elementwise(Softmax(), call.draft.shaped(x, shape));
}

Activation import_dropout(Call& call) {
  Activation x = call.reals(0);
  call.require("is_test", 1);
  call.disregard({"seed"});
  if (call.has_input(2) && call.scalar(2) != 0) {
    fail("\"training_mode\" is on; export the model in evaluation mode");
  }
  const double rate = call.has_input(1) ? call.scalar(1) : call.real("ratio", 0.5F);
  return call.draft.is_quantized ? x : call.draft.add_elementwise(Dropout(rate), x);
}

}  // namespace tiny::detail::exchange
