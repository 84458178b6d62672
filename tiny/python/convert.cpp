#include "../../kernels/base/limits.h"
#include "records.h"

namespace tiny::python {
namespace {

template <class Value>
InArray<Value> as_array(nb::handle object) {
  InArray<Value> array;
  if (!nb::try_cast(object, array)) refuse_type("an array of numbers", object);
  if (array.size() > detail::max_tensor_size) {
    fail("an array of {} values is over the limit of {}", array.size(), detail::max_tensor_size);
  }
  return array;
}

// Axes that are missing at the end are 1.
template <class Value>
Dims dims_in(const InArray<Value>& array) {
  if (array.ndim() > 4) fail("an array may have 4 axes at most, got {}", array.ndim());
  const auto axis = [&](size_t i) {
    return i < array.ndim() ? static_cast<int>(std::min<size_t>(array.shape(i), INT32_MAX)) : 1;
  };
  return {axis(0), axis(1), axis(2), axis(3)};
}

bool holds(nb::handle array, const char* type) {
  return nb::hasattr(array, "dtype") && array.attr("dtype").equal(nb::str(type));
}

template <class Value>
Array as_model_array(nb::handle object) {
  const InArray<Value> array = as_array<Value>(object);
  return {{array.shape_ptr(), array.shape_ptr() + array.ndim()}, values_in(array)};
}

}  // namespace

nb::object in_package(std::string_view name) {
  const size_t dot = name.rfind('.');
  const bool is_inner = dot != std::string_view::npos;
  const nb::object outer =
      is_inner ? in_package(name.substr(0, dot)) : nb::module_::import_("tiny");
  return nb::getattr(outer, nb::cast(is_inner ? name.substr(dot + 1) : name));
}

void refuse_type(std::string_view expected, nb::handle got) {
  const nb::str shown(nb::module_::import_("reprlib").attr("repr")(got));
  throw nb::type_error(fmt::format("expected {}, got {}", expected, shown.c_str()).c_str());
}

Shape Convert<Shape>::from_python(nb::handle object) {
  std::vector<int> sizes(1);
  if ((!nb::try_cast(object, sizes) && !nb::try_cast(object, (sizes = {1})[0])) || sizes.empty() ||
      sizes.size() > 3) {
    refuse_type("a shape, such as (1, 28, 28) or 10", object);
  }
  if (sizes.size() == 2) return {1, sizes[0], sizes[1]};  // a grey picture
  sizes.resize(3, 1);
  return {sizes[0], sizes[1], sizes[2]};
}

nb::object Convert<Shape>::to_python(Shape value) {
  return in_package("Shape")(value.channels, value.height, value.width);
}

Tensor Convert<Tensor>::from_python(nb::handle object) {
  const InArray<float> array = as_array<float>(object);
  return {dims_in(array), values_in(array)};
}

nb::object Convert<Tensor>::to_python(Tensor value) {
  const auto owner = std::make_shared<Tensor>(std::move(value));
  return nb::cast(array_in(owner, owner->data(), axes_of(owner->dims())));
}

Array Convert<Array>::from_python(nb::handle object) {
  if (holds(object, "uint8")) return as_model_array<uint8_t>(object);
  if (holds(object, "int8")) return as_model_array<int8_t>(object);
  if (holds(object, "int32")) return as_model_array<int32_t>(object);
  return as_model_array<float>(in_package("_arrays.floats")(object));
}

nb::object Convert<Array>::to_python(Array value) {
  const std::vector<size_t> shape(value.dims.begin(), value.dims.end());
  return std::visit([&](auto& values) { return nb::cast(array_of(std::move(values), shape)); },
                    value.values);
}

QuantizedTensor Convert<QuantizedTensor>::from_python(nb::handle object) {
  if (!nb::isinstance(object, in_package("QuantizedTensor"))) refuse_type(name.text, object);
  const nb::object codes = object.attr("codes");
  const InArray<uint8_t> bytes = as_array<uint8_t>(codes.attr("view")("uint8"));
  QuantizedTensor value{dims_in(bytes),
                        holds(codes, "int8") ? CodeType::int8 : CodeType::uint8,
                        values_in(bytes),
                        {}};
  for (const nb::handle grid : object.attr("grids")) {
    value.grids.push_back(nb::cast<Quantization>(grid));
  }
  if (!nb::try_cast(object.attr("axis"), value.axis)) refuse_type("an axis", object.attr("axis"));
  detail::check_codes(value);
  return value;
}

nb::object Convert<QuantizedTensor>::to_python(QuantizedTensor value) {
  const nb::object bytes = nb::cast(array_of(std::move(value.bytes), axes_of(value.dims)));
  return in_package("QuantizedTensor")(bytes.attr("view")(value.type), value.grids, value.axis);
}

Operand Convert<Operand>::from_python(nb::handle object) {
  if (nb::hasattr(object, "grids")) return nb::cast<QuantizedTensor>(object);
  return nb::cast<Tensor>(object);
}

// nanobind's own choice among a variant's types would turn numpy.float32(0.5) into 0.
OptionValue Convert<OptionValue>::from_python(nb::handle object) {
  const nb::object plain = nb::hasattr(object, "tolist") ? object.attr("tolist")() : borrow(object);
  OptionValue value;
  const auto is = [&]<class Type>(Type as, bool converts) {
    if (!nb::try_cast(plain, as, converts)) return false;
    value = std::move(as);
    return true;
  };
  if (is(false, false) || is(int64_t{}, false) || is(0.0, false) || is(std::string(), false) ||
      is(std::vector<int>(), true) || is(IntegerLists(), true)) {
    return value;
  }
  refuse_type("an option's value: a number, text, or a list of whole numbers", object);
}

nb::object Convert<OptionValue>::to_python(OptionValue value) {
  return std::visit([](const auto& held) { return nb::cast(held); }, value);
}

}  // namespace tiny::python
