#include "call.h"

#include <algorithm>

#include "../../../kernels/base/limits.h"

namespace tiny::detail::exchange {

const Value& Call::value(size_t index) const {
  if (!has_input(index)) fail("it lacks input {}; the file is damaged", index + 1);
  const auto found = scope_.values.find(node_.inputs[index]);
  if (found == scope_.values.end()) {
    fail("it reads {}, which is neither a dense constant nor an earlier node's first output",
         in_quotes(node_.inputs[index]));
  }
  return found->second;
}

const Constant& Call::constant(size_t index) const {
  const std::string name = in_quotes(node_.input(index));
  if (!is_constant(index)) fail("{} must be a constant, but depends on the model's input", name);
  const Constant& given = *std::get<0>(value(index));
  if (!is_real(given.type) && !is_whole(given.type)) {
    fail("{} is {}; export the model in float32, or with 8-bit codes", name, name_of(given.type));
  }
  return given;
}

double Call::scalar(size_t index) const {
  const Constant& given = constant(index);
  if (given.values.size() != 1) {
    fail("{} must be one number, but has the size {}", in_quotes(node_.inputs[index]),
         shown(given.dims));
  }
  return given.values[0];
}

Ints Call::whole_numbers(size_t index) const {
  const Constant& given = constant(index);
  if (!is_whole(given.type)) fail("{} must hold whole numbers", in_quotes(node_.inputs[index]));
  Ints numbers;
  for (const double number : given.values) {
    numbers.push_back(static_cast<int64_t>(std::clamp(number, -0x1p60, 0x1p60)));
  }
  return numbers;
}

Activation Call::activation(size_t index) const {
  if (is_constant(index)) {
    fail("{} is a constant, where tiny needs a layer's output", in_quotes(node_.inputs[index]));
  }
  return std::get<Activation>(value(index));
}

Activation Call::reals(size_t index) const {
  Activation given = activation(index);
  if (given.type != Type::float32) {
    fail("it works on {} values, but tiny supports it only for float32", name_of(given.type));
  }
  return given;
}

Ints Call::dims(size_t index) const {
  return is_constant(index) ? constant(index).dims : activation(index).graph_dims();
}

bool Call::lacks_batch() const {
  for (size_t i = 0; i < inputs(); ++i) {
    if (has_input(i) && !is_constant(i) && activation(i).lacks_batch) return true;
  }
  return false;
}

size_t Call::axis(int64_t given, size_t rank) const {
  return lacks_batch() ? axis_of(given, rank - 1) + 1 : axis_of(given, rank);
}

Ints Call::list(const char* name, size_t or_input) {
  return has_input(or_input) ? whole_numbers(or_input) : attribute(name, Ints());
}

void Call::require(const char* name, int64_t only) {
  const int64_t given = integer(name, only);
  if (given != only) fail("\"{}\" is {}, but tiny supports only {}", name, given, only);
}

void Call::disregard(std::initializer_list<const char*> names) {
  understood_.insert(names.begin(), names.end());
}

void Call::finish() const {
  for (const auto& entry : node_.attributes) {
    if (!understood_.contains(entry.first)) {
      fail("tiny does not support the attribute {}; export the model without it",
           in_quotes(entry.first));
    }
  }
}

void Call::reserve(const Ints& dims) {
  scope_.room -= count_of(dims);
  if (scope_.room < 0) {
    fail("its result of size {} is over the limit for computed constants", shown(dims));
  }
}

size_t axis_of(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  if (axis < -count || axis >= count) fail("a tensor of {} dimensions has no axis {}", rank, axis);
  return axis < 0 ? axis + count : axis;
}

int to_size(int64_t number, std::string_view what, int min) {
  if (number < min || number > max_side) {
    fail("\"{}\" must be from {} to {}, got {}", what, min, max_side, number);
  }
  return static_cast<int>(number);
}

}  // namespace tiny::detail::exchange
