#include "constant.h"

#include <algorithm>

#include "../../../layers/describe/names.h"

namespace tiny::detail::exchange {

std::string name_of(Type type) {
  constexpr auto names =
      words("untyped", "float32", "uint8", "int8", "uint16", "int16", "int32", "int64", "string",
            "bool", "float16", "float64", "uint32", "uint64", "complex64", "complex128", "bfloat16",
            "float8", "float8", "float8", "float8", "uint4", "int4");
  const auto index = static_cast<size_t>(type);
  return index < names.size() ? std::string(names[index]) : "of an unknown type";
}

int64_t count_of(const Ints& dims) {
  if (dims.size() > max_rank) {
    fail("a tensor of {} dimensions is over the limit of {}", dims.size(), max_rank);
  }
  double bound = 1;  // counts a size of 0 as 1, so that it also bounds every partial product
  int64_t count = 1;
  for (const int64_t size : dims) {
    bound *= static_cast<double>(std::max<int64_t>(size, 1));
    if (size < 0 || bound > 0x1p53) fail("a tensor cannot have the size {}", shown(dims));
    count *= size;
  }
  return count;
}

std::string shown(const Ints& list) {
  const std::string text = joined(std::span(list).first(std::min(list.size(), max_rank)), ", ");
  return "[" + text + (list.size() > max_rank ? "...]" : "]");
}

Constant take(const Constant& from, const Ints& places, Ints dims) {
  Constant result{.type = from.type, .dims = std::move(dims), .code_type = from.code_type};
  result.values.reserve(places.size());
  for (const int64_t place : places) {
    result.values.push_back(from.values[place]);
    if (!from.steps.empty()) result.steps.push_back(from.steps[place]);
  }
  return result;
}

Ints walk(const Ints& dims, const Ints& strides, int64_t first) {
  if (count_of(dims) == 0) return {};
  Ints places = {first};
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    Ints finer;
    finer.reserve(places.size() * dims[axis]);
    for (const int64_t place : places) {
      for (int64_t i = 0; i < dims[axis]; ++i) finer.push_back(place + i * strides[axis]);
    }
    places = std::move(finer);
  }
  return places;
}

Ints strides_of(const Ints& dims) {
  Ints strides(dims.size(), 1);
  for (size_t axis = dims.size(); axis > 1; --axis) {
    strides[axis - 2] = strides[axis - 1] * dims[axis - 1];
  }
  return strides;
}

Constant swap_channels(const Constant& weights, int64_t groups) {
  const int64_t rows = weights.dims[0] / groups, columns = weights.dims[1];
  const int64_t taps = strides_of(weights.dims)[1];
  Ints dims = weights.dims;
  dims[0] = groups * columns;
  dims[1] = rows;
  const Ints strides = {rows * columns * taps, taps, columns * taps, 1};
  return take(weights, walk({groups, columns, rows, taps}, strides), dims);
}

}  // namespace tiny::detail::exchange
