// QuantizeLinear and DequantizeLinear make no layers: they say which grid a layer's output, or its
// weights, lie on.
#include <cmath>

#include "../../../../layers/describe/arrays.h"
#include "operators.h"

namespace tiny::detail::exchange {
namespace {

// Reads the scale and the zero point from inputs 1 and 2. There is one pair for the whole tensor,
// or one for each index along "axis".
std::vector<Step> read_steps(Call& call, Type type) {
  if (!is_code(type) && type != Type::int32) {
    fail("its codes are {}; quantize the model to uint8 or int8", name_of(type));
  }
  call.require("block_size", 0);
  call.disregard({"axis", "saturate"});  // "saturate" is for float8 alone
  const std::vector<double>& scales = call.constant(1).values;
  const Ints zero_points = call.has_input(2) ? call.whole_numbers(2) : Ints{0};
  if (call.has_input(2) && call.constant(2).type != type) {
    fail("its codes are {}, but its zero point is {}", name_of(type),
         name_of(call.constant(2).type));
  }
  if (scales.empty() || (zero_points.size() != 1 && zero_points.size() != scales.size())) {
    fail("it has {} scales and {} zero points", scales.size(), zero_points.size());
  }
  std::vector<Step> steps;
  for (size_t i = 0; i < scales.size(); ++i) {
    const auto scale = static_cast<float>(scales[i]);
    // A bias's scale is the product of two others, and may underflow.
    if (!std::isfinite(scale) || scale < 0 || (scale == 0 && is_code(type))) {
      fail("a scale must be positive and finite, got {}", scale);
    }
    steps.push_back({scale, static_cast<int>(zero_points[i % zero_points.size()])});
  }
  return steps;
}

std::vector<Step> step_for_each(Call& call, const Constant& tensor, Type type) {
  call.reserve(tensor.dims);
  const std::vector<Step> steps = read_steps(call, type);
  int64_t run = 1;
  if (steps.size() > 1) {
    const size_t axis = axis_of(call.integer("axis", 1), tensor.dims.size());
    if (tensor.dims[axis] != std::ssize(steps)) {
      fail("it has {} scales for axis {} of {}", steps.size(), axis, shown(tensor.dims));
    }
    run = strides_of(tensor.dims)[axis];
  }
  std::vector<Step> each(tensor.values.size());
  for (size_t i = 0; i < each.size(); ++i) each[i] = steps[i / run % steps.size()];
  return each;
}

Type quantized_type(Call& call) {
  const auto stated = static_cast<Type>(to_size(call.integer("output_dtype", 0), "type", 0));
  const Type type = call.has_input(2)  ? call.constant(2).type
                    : stated != Type{} ? stated
                                       : Type::uint8;
  if (!is_code(type)) fail("its codes are {}; quantize the model to uint8 or int8", name_of(type));
  return type;
}

Quantization read_grid(Call& call, Type type) {
  const std::vector<Step> steps = read_steps(call, type);
  if (steps.size() != 1 || !is_code(type)) {
    fail("a layer's output needs 8-bit codes with one scale, got {} with {}", name_of(type),
         steps.size());
  }
  return {steps[0].scale, steps[0].zero_point + offset_to_uint8(type)};
}

}  // namespace

Activation import_quantize(Call& call) {
  Activation x = call.reals(0);
  const Type type = quantized_type(call);
  const Quantization grid = read_grid(call, type);
  Draft& draft = call.draft;
  const std::optional<Quantization> earlier = draft.grid_owner(x).grid;
  if (earlier != grid && !draft.is_quantized) {
    // A float model must still clamp here, because tools remove a ReLU if the grid's clamp does its
    // work.
    x = clamped(draft, x, grid.range());
    draft[x].grid = grid;
  } else if (earlier != grid) {
    if (earlier && !x.is_on_grid) throw LeftInFloat{draft.grid_owner(x).node};  // two grids at once
    // Max pooling gives the same result before and after rounding, so the grid may be given to the
    // layer before it. But if other nodes read that layer, its values must not change.
    if (earlier || x.is_shared) x = draft.add_elementwise({"table"}, x);
    draft.grid_owner(x).grid = grid;
    if (x.layer == 0) draft[x].requantizing = draft.requantizing;
  }
  x.type = type;
  x.is_on_grid = true;
  return x;
}

Activation import_dequantize(Call& call) {
  Activation x = call.activation(0);
  const Quantization grid = read_grid(call, x.type);
  std::optional<Quantization>& own = call.draft.grid_owner(x).grid;
  if (own.value_or(grid) != grid)
    fail("its scale and zero point differ from those that its codes were quantized with");
  own = grid;  // it is set already, except for a table's output and an input that comes as codes
  x.type = Type::float32;
  x.is_on_grid = true;
  return x;
}

// A graph may cast uint8 codes to int32, which Gather needs. tiny still treats them as codes.
Activation import_cast(Call& call) {
  Activation x = call.activation(0);
  call.disregard({"saturate"});
  const auto to = static_cast<Type>(to_size(call.integer("to", 0), "to"));
  if (is_real(to) && is_real(x.type)) return x;
  if (to != x.type && !(x.type == Type::uint8 && to == Type::int32)) {
    fail("tiny cannot turn a layer's {} values into {}", name_of(x.type), name_of(to));
  }
  x.type = to;
  return x;
}

// export.cpp writes a "table" layer as a Gather from 256 constant codes, indexed by the input
// codes.
Activation import_table(Call& call) {
  call.require("axis", 0);
  if (!call.is_constant(0) || call.constant(0).type != Type::uint8 ||
      call.constant(0).dims != Ints{256} || call.activation(1).type != Type::int32) {
    fail(
        "tiny supports Gather only on constants, or to look up a layer's output in a table of 256 "
        "codes");
  }
  const std::vector<double>& codes = call.constant(0).values;
  LayerDescription table{"table"};
  table.arrays["table"] = list_of(std::vector<uint8_t>(codes.begin(), codes.end()));
  Activation y = call.draft.add_elementwise(table, call.activation(1));
  y.type = Type::uint8;
  return y;
}

// After quantization-aware training, a graph has float weights, followed by QuantizeLinear and
// DequantizeLinear.
Constant fold_quantize(Call& call) {
  const Constant& reals = call.constant(0);
  Constant codes{quantized_type(call), reals.dims};
  const int low = -offset_to_uint8(codes.type);
  const std::vector<Step> steps = step_for_each(call, reals, codes.type);
  for (size_t i = 0; i < steps.size(); ++i) {
    const Quantization grid{steps[i].scale, steps[i].zero_point, low, low + 255};
    if (std::isnan(reals.values[i])) fail("its input holds NaN");
    codes.values.push_back(grid.code(static_cast<float>(reals.values[i])));
  }
  return codes;
}

Constant fold_dequantize(Call& call) {
  const Constant& codes = call.constant(0);
  Constant reals{Type::float32, codes.dims, {}, step_for_each(call, codes, codes.type), codes.type};
  for (size_t i = 0; i < reals.steps.size(); ++i) {
    reals.values.push_back((codes.values[i] - reals.steps[i].zero_point) * reals.steps[i].scale);
  }
  if (!is_code(codes.type)) reals.steps.clear();
  return reals;
}

}  // namespace tiny::detail::exchange
