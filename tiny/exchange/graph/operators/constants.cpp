// Operators on constants alone are worked out while importing. Exporters use them to compute shapes
// (x.view(x.size(0), -1) is Shape, Gather, Unsqueeze and Concat) and to rearrange weights.
#include <algorithm>
#include <cmath>

#include "operators.h"

namespace tiny::detail::exchange {
namespace {

// Counts a negative index from the end. Throws if there is no such entry.
int64_t entry_of(int64_t index, int64_t size) {
  if (index < -size || index >= size) fail("a list of {} has no entry {}", size, index);
  return index < 0 ? index + size : index;
}

}  // namespace

double stored_as(Type type, double value) {
  if (is_real(type)) return type == Type::float32 ? static_cast<float>(value) : value;
  if (type == Type::flag) return value != 0;
  const double half = type == Type::int64 ? 0x1p63 : type == Type::int32 ? 0x1p31 : 128;
  const double low = type == Type::uint8 ? 0 : -half;
  if (!(value >= low && value - low <= 2 * half - 1)) {
    fail("{} does not fit {}", value, name_of(type));
  }
  return std::trunc(value);
}

Ints broadcast_dims(const Ints& a, const Ints& b) {
  Ints result(std::max(a.size(), b.size()), 1);
  for (const Ints* dims : {&a, &b}) {
    std::transform(dims->rbegin(), dims->rend(), result.rbegin(), result.rbegin(),
                   [&](int64_t size, int64_t so_far) {
                     if (size != 1 && so_far != 1 && size != so_far) {
                       fail("{} cannot be broadcast to {}", shown(a), shown(b));
                     }
                     return size == 1 ? so_far : size;
                   });
  }
  return result;
}

Ints broadcast(Ints from, const Ints& dims) {
  if (from.size() > dims.size()) fail("{} cannot be broadcast to {}", shown(from), shown(dims));
  from.insert(from.begin(), dims.size() - from.size(), 1);
  Ints strides = strides_of(from);
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (from[axis] == 1) {
      strides[axis] = 0;
    } else if (from[axis] != dims[axis]) {
      fail("{} cannot be broadcast to {}", shown(from), shown(dims));
    }
  }
  return walk(dims, strides);
}

Value fold_node(Call& call) {
  // An Identity copies nothing, because exporters use many such nodes to share weights.
  if (call.op() == "Identity") return call.value(0);
  return std::make_shared<const Constant>(find_operator(call.op())->fold(call));
}

Constant fold_constant(Call& call) {
  if (call.has("value_int")) {
    return {Type::int64, {}, {static_cast<double>(call.integer("value_int", 0))}};
  }
  if (call.has("value_float")) return {Type::float32, {}, {call.real("value_float", 0)}};
  if (call.has("value_ints"))
    return list_constant(Type::int64, call.attribute("value_ints", Ints()));
  if (call.has("value_floats")) {
    return list_constant(Type::float32, call.attribute("value_floats", std::vector<float>()));
  }
  if (!call.has("value")) fail("it holds no dense tensor of numbers");
  return call.attribute("value", Constant());
}

Constant fold_constant_of_shape(Call& call) {
  Constant result = call.attribute("value", Constant{Type::float32, {1}, {0}});
  if (result.values.size() != 1) fail("\"value\" must be one number");
  result.dims = call.whole_numbers(0);
  call.reserve(result.dims);
  result.values.resize(count_of(result.dims), double{result.values[0]});
  return result;
}

Constant fold_cast(Call& call) {
  const Constant& given = call.constant(0);
  call.disregard({"saturate"});
  const auto to = static_cast<Type>(to_size(call.integer("to", 0), "to"));
  if (!is_real(to) && !is_whole(to)) fail("tiny has no {}; export in float32", name_of(to));
  call.reserve(given.dims);
  if (to == given.type) return given;
  Constant result{to, given.dims};
  for (const double value : given.values) {
    if (given.type == Type::int64 && is_real(to) && value > 0 &&
        std::fmod(value, free_batch) == 0) {
      fail("it computes with the batch size, and a sample's answer may not depend on that");
    }
    result.values.push_back(stored_as(to, value));
  }
  return result;
}

Constant fold_arithmetic(Call& call) {
  const Constant &a = call.constant(0), &b = call.constant(1);
  Constant result{a.type, broadcast_dims(a.dims, b.dims)};
  call.reserve(result.dims);
  const Ints from_a = broadcast(a.dims, result.dims), from_b = broadcast(b.dims, result.dims);
  const std::string& op = call.op();
  for (size_t i = 0; i < from_a.size(); ++i) {
    const double x = a.values[from_a[i]], y = b.values[from_b[i]];
    const double exact = op == "Add"   ? x + y
                         : op == "Sub" ? x - y
                         : op == "Mul" ? x * y
                         : op == "Div" ? x / y
                                       : std::pow(x, y);
    result.values.push_back(stored_as(result.type, exact));
  }
  return result;
}

Constant fold_clip(Call& call) {
  const Range bounds = read_bounds(call);
  call.reserve(call.constant(0).dims);
  Constant result = call.constant(0);
  result.steps.clear();
  for (double& value : result.values) {
    value =
        stored_as(result.type, std::min<double>(std::max<double>(value, bounds.min), bounds.max));
  }
  return result;
}

Constant fold_concat(Call& call) {
  const Constant& first = call.constant(0);
  const size_t axis = axis_of(call.integer("axis", 0), first.dims.size());
  Constant result{.type = first.type, .dims = first.dims, .code_type = first.code_type};
  result.dims[axis] = 0;
  bool keeps_steps = true;
  std::vector<const Constant*> parts;
  for (size_t i = 0; i < call.inputs(); ++i) {
    const Constant& part = call.constant(i);
    Ints others = part.dims;
    if (axis < others.size()) others[axis] = first.dims[axis];
    if (others != first.dims || part.type != first.type) {
      fail("it cannot join {} {} and {} {}", name_of(first.type), shown(first.dims),
           name_of(part.type), shown(part.dims));
    }
    if (part.values.empty()) continue;
    call.reserve(part.dims);
    result.dims[axis] += part.dims[axis];
    keeps_steps = keeps_steps && !part.steps.empty() && part.code_type == first.code_type;
    parts.push_back(&part);
  }
  const int64_t rows = count_of({first.dims.begin(), first.dims.begin() + static_cast<int>(axis)});
  for (int64_t row = 0; row < rows && !parts.empty(); ++row) {
    for (const Constant* part : parts) {
      const int64_t length = std::ssize(part->values) / rows;
      for (int64_t i = row * length; i < (row + 1) * length; ++i) {
        result.values.push_back(part->values[i]);
        if (keeps_steps) result.steps.push_back(part->steps[i]);
      }
    }
  }
  return result;
}

Constant fold_gather(Call& call) {
  const Constant& whole = call.constant(0);
  const size_t axis = axis_of(call.integer("axis", 0), whole.dims.size());
  Ints dims = whole.dims;
  const Ints& index_dims = call.constant(1).dims;
  dims.insert(dims.erase(dims.begin() + static_cast<int>(axis)), index_dims.begin(),
              index_dims.end());
  call.reserve(dims);
  const Ints indices = call.whole_numbers(1);
  const int64_t size = whole.dims[axis], run = strides_of(whole.dims)[axis];
  Ints places(count_of(dims));
  for (int64_t i = 0; i < std::ssize(places); ++i) {
    const int64_t entry = entry_of(indices[i / run % std::ssize(indices)], size);
    places[i] = (i / run / std::ssize(indices) * size + entry) * run + i % run;
  }
  return take(whole, places, dims);
}

// Each row of the indices picks an entry along each of the first axes.
Constant fold_gather_nd(Call& call) {
  call.require("batch_dims", 0);
  const Constant& whole = call.constant(0);
  Ints dims = call.constant(1).dims;
  const int64_t depth = dims.empty() ? 0 : dims.back();
  if (depth < 1 || depth > std::ssize(whole.dims)) {
    fail("indices of size {} do not fit a tensor of size {}", shown(dims), shown(whole.dims));
  }
  dims.pop_back();
  dims.insert(dims.end(), whole.dims.begin() + depth, whole.dims.end());
  call.reserve(dims);
  const Ints indices = call.whole_numbers(1), strides = strides_of(whole.dims);
  const int64_t run = strides[depth - 1];
  Ints places(count_of(dims));
  for (int64_t i = 0; i < std::ssize(places); ++i) {
    places[i] = i % run;
    for (int64_t axis = 0; axis < depth; ++axis) {
      places[i] += entry_of(indices[i / run * depth + axis], whole.dims[axis]) * strides[axis];
    }
  }
  return take(whole, places, dims);
}

Constant fold_slice(Call& call) {
  const Constant& whole = call.constant(0);
  Ints dims, strides = strides_of(whole.dims);
  int64_t first = 0;
  for (const Span& span : read_spans(call, whole.dims)) {
    int64_t& stride = strides[dims.size()];
    first += span.first * stride;
    stride *= span.step;
    dims.push_back(span.count);
  }
  call.reserve(dims);
  return take(whole, walk(dims, strides, first), dims);
}

Constant fold_transpose(Call& call) {
  const Constant& given = call.constant(0);
  Ints dims, strides;
  for (const int64_t axis : read_order(call, given.dims)) {
    dims.push_back(given.dims[axis]);
    strides.push_back(strides_of(given.dims)[axis]);
  }
  call.reserve(dims);
  return take(given, walk(dims, strides), dims);
}

}  // namespace tiny::detail::exchange
