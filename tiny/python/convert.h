// Values between C++ and Python. Each is copied or moved, so neither side holds the other's memory.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <exception>

#include "../../kernels/base/fail.h"
#include "../tiny.h"
#include "gil.h"

namespace tiny::python {

using detail::fail;
using nb::detail::const_name;
using Path = std::filesystem::path;

template <class Value>
using InArray = nb::ndarray<const Value, nb::c_contig, nb::device::cpu>;
template <class Value>
using OutArray = nb::ndarray<nb::numpy, Value>;

// Something of the package's Python half, such as "Shape" or "_messages.say".
nb::object in_package(std::string_view name);

template <class Value>
std::vector<Value> values_in(const InArray<Value>& array) {
  return {array.data(), array.data() + array.size()};
}

// The array owns `owner`, in which `values` lie.
template <class Owner, class Value>
OutArray<Value> array_in(std::shared_ptr<Owner> owner, Value* values,
                         const std::vector<size_t>& shape) {
  const nb::capsule kept(new auto(std::move(owner)), [](void* pointer) noexcept {
    delete static_cast<std::shared_ptr<Owner>*>(pointer);
  });
  return {values, shape.size(), shape.data(), kept};
}

template <class Value>
OutArray<Value> array_of(std::vector<Value> values, const std::vector<size_t>& shape) {
  const auto owner = std::make_shared<std::vector<Value>>(std::move(values));
  return array_in(owner, owner->data(), shape);
}

inline std::vector<size_t> axes_of(Dims dims) {
  return {size_t(dims.n), size_t(dims.c), size_t(dims.h), size_t(dims.w)};
}

// Each type that crosses has a specialization, with its `name` for the type stubs.
template <class Value>
struct Convert;

// These are in convert.cpp. A tensor may come with fewer axes than four, and leaves with all.
template <>
struct Convert<Shape> {
  static constexpr auto name = const_name("tiny.Shape");
  static Shape from_python(nb::handle object);
  static nb::object to_python(Shape value);
};
template <>
struct Convert<Tensor> {
  static constexpr auto name = const_name("numpy.typing.NDArray[numpy.float32]");
  static Tensor from_python(nb::handle object);
  static nb::object to_python(Tensor value);
};
template <>
struct Convert<Array> {
  static constexpr auto name = const_name("numpy.typing.NDArray[typing.Any]");
  static Array from_python(nb::handle object);
  static nb::object to_python(Array value);
};
template <>
struct Convert<QuantizedTensor> {
  static constexpr auto name = const_name("tiny.QuantizedTensor");
  static QuantizedTensor from_python(nb::handle object);
  static nb::object to_python(QuantizedTensor value);
};
template <>
struct Convert<Operand> {
  static constexpr auto name = const_name("object");
  static Operand from_python(nb::handle object);
};
template <>
struct Convert<OptionValue> {
  static constexpr auto name = const_name("typing.Any");
  static OptionValue from_python(nb::handle object);
  static nb::object to_python(OptionValue value);
};
// In messages.cpp.
template <>
struct Convert<Message> {
  static constexpr auto name = const_name("tiny.Note");
  static Message from_python(nb::handle object);
  static nb::object to_python(const Message& value);
};
// In datasets.cpp.
template <>
struct Convert<Dataset> {
  static constexpr auto name = const_name("tiny.Dataset");
  static Dataset from_python(nb::handle object);
  static nb::object to_python(Dataset value);
};

// nanobind's way to a Convert. A caster may not throw, so its error waits until the value is used.
template <class Type>
class Caster {
 public:
  using Value = Type;
  template <class As>
  using Cast = nb::detail::movable_cast_t<As>;
  static constexpr auto Name = Convert<Type>::name;  // NOLINT(readability-identifier-naming)

  bool from_python(nb::handle object, uint8_t, nb::detail::cleanup_list*) noexcept {
    try {
      value_.emplace(Convert<Type>::from_python(object));
    } catch (...) {
      error_ = std::current_exception();
    }
    return true;
  }

  template <class Given>
  static nb::handle from_cpp(Given&& value, nb::rv_policy, nb::detail::cleanup_list*) noexcept {
    if (PyErr_Occurred()) return {};  // a tuple goes on converting after an item has failed
    try {
      return Convert<Type>::to_python(std::forward<Given>(value)).release();
    } catch (nb::python_error& error) {
      error.restore();
    } catch (const std::exception& error) {
      if (!PyErr_Occurred()) PyErr_SetString(PyExc_RuntimeError, error.what());
    }
    return {};
  }

  template <class>
  bool can_cast() const noexcept {
    return value_.has_value();
  }
  explicit operator Value&() {
    if (!value_) std::rethrow_exception(error_);
    return *value_;
  }
  explicit operator Value&&() { return std::move(operator Value&()); }

 private:
  std::optional<Value> value_;
  std::exception_ptr error_;
};

template <class Type>
concept Converted = requires {
  Convert<Type>::name;
};

}  // namespace tiny::python

namespace nanobind::detail {

template <tiny::python::Converted Type>
struct type_caster<Type, enable_if_t<!std::is_enum_v<Type>>> : tiny::python::Caster<Type> {};
template <tiny::python::Converted Type>
struct type_caster<Type, enable_if_t<std::is_enum_v<Type>>> : tiny::python::Caster<Type> {};

}  // namespace nanobind::detail
