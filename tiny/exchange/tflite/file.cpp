#include "file.h"

#include <cmath>
#include <cstring>

#include "../../../kernels/base/limits.h"
#include "../../../kernels/ops/merging.h"

namespace tiny::detail::tflite {
namespace {

template <class Item>
auto& item_of(const flatbuffers::Vector<Item>* list, int64_t index, const char* what) {
  if (!list || index < 0 || index >= list->size()) {
    fail("it refers to {} {}, which it does not have; the file is damaged", what, index);
  }
  return *list->Get(static_cast<uint32_t>(index));
}

// A sign, 5 bits of exponent and 10 of fraction.
double from_float16(uint16_t bits) {
  const int exponent = bits >> 10 & 31, fraction = bits & 1023;
  const double size = exponent == 31  ? HUGE_VAL
                      : exponent == 0 ? std::ldexp(fraction, -24)
                                      : std::ldexp(fraction + 1024, exponent - 25);
  return bits >> 15 ? -size : size;
}

std::string text_of(const flatbuffers::String* text) {
  return text ? std::string(text->c_str(), std::min(text->size(), 1024U)) : "";
}

}  // namespace

Ints short_list(const flatbuffers::Vector<int32_t>* list) {
  if (list && list->size() > max_merged) {
    fail("a list of {} sizes or tensors is over the limit of {}", list->size(), max_merged);
  }
  return list ? Ints(list->begin(), list->end()) : Ints();
}

File::File(std::string_view bytes) : bytes_(bytes) {
  flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
  if (bytes.size() < 8 || !VerifyModelBuffer(verifier)) {
    fail("it is not a TensorFlow Lite model, or is damaged or cut short; convert or copy it again");
  }
  model_ = GetModel(bytes.data());
  if (model_->version() != 3) {
    fail("its format's version is {}, and tiny reads 3", model_->version());
  }
  subgraph_ = &item_of(model_->subgraphs(), 0, "subgraph");
  const size_t operators = flatbuffers::VectorLength(subgraph_->operators());
  const size_t variables = flatbuffers::VectorLength(subgraph_->variables());
  if (operators == 0) fail("it has no operators");
  if (operators > max_operators || variables > max_variables) {
    fail("its {} operators and {} tensors are over the limit of {} and {}", operators, variables,
         max_operators, max_variables);
  }
}

const Opcode& File::opcode(const Operator& op) const {
  return item_of(model_->opcodes(), op.opcode(), "operator code");
}

Code File::code_of(const Operator& op) const {
  return std::max(opcode(op).code(), static_cast<Code>(opcode(op).small_code()));
}

std::string File::name_of(const Operator& op) const {
  const Code code = code_of(op);
  if (code == Code::CUSTOM) return "the custom " + text_of(opcode(op).custom_name());
  const std::string known = EnumNameCode(code);
  return known.empty() ? fmt::format("operator {}", static_cast<int>(code)) : known;
}

std::string_view File::buffer(uint32_t index) const {
  if (index == 0) return {};
  const Bytes& held = item_of(model_->buffers(), index, "buffer");
  if (held.data()) return {reinterpret_cast<const char*>(held.data()->data()), held.data()->size()};
  if (held.offset() <= 1) return {};
  if (held.offset() > bytes_.size() || held.size() > bytes_.size() - held.offset()) {
    fail("buffer {} lies outside the file, which is cut short; copy it again", index);
  }
  return bytes_.substr(held.offset(), held.size());
}

std::map<std::string, std::string> File::our_metadata() const {
  std::map<std::string, std::string> entries;
  uint64_t bytes = 0;
  for (uint32_t i = 0; i < flatbuffers::VectorLength(model_->metadata()); ++i) {
    const Entry& entry = *model_->metadata()->Get(i);
    const std::string name = text_of(entry.name());
    if (!name.starts_with("tiny.")) continue;
    bytes += name.size() + buffer(entry.buffer()).size();
    if (bytes > bytes_.size()) fail("its metadata is larger than the file, which is damaged");
    entries[name] = buffer(entry.buffer());
  }
  return entries;
}

std::string_view File::metadata(std::string_view name) const {
  for (uint32_t i = 0; i < flatbuffers::VectorLength(model_->metadata()); ++i) {
    const Entry& entry = *model_->metadata()->Get(i);
    if (text_of(entry.name()) == name) return buffer(entry.buffer());
  }
  return {};
}

const Variable& File::variable(int64_t index) const {
  return item_of(subgraph_->variables(), index, "tensor");
}

std::string File::name(int64_t index) const {
  const std::string given = text_of(variable(index).name());
  return given.empty() ? fmt::format("tensor {}", index) : given;
}

Ints File::dims(int64_t index) const { return short_list(variable(index).shape()); }

Ints File::open_dims(int64_t index) const {
  Ints sizes = dims(index);
  const Ints open = short_list(variable(index).open_shape());
  // The batch size is never made free, because the converter has built it into the graph.
  for (size_t axis = 1; axis < std::min(sizes.size(), open.size()); ++axis) {
    if (open[axis] < 0 && sizes[axis] <= 1) sizes[axis] = exchange::free_size;
  }
  return sizes;
}

Type File::type(int64_t index) const {
  const Variable& given = variable(index);
  if (given.sparsity()) throw Unsupported{"on sparse weights"};
  if (given.grids() && given.grids()->special_form() != 0) throw Unsupported{"on blockwise scales"};
  if (given.has_state()) throw Unsupported{"on a variable"};
  const Element element = given.element();
  if (element == Element::float32 || element == Element::float16) return Type::float32;
  if (element == Element::int8) return Type::int8;
  if (element == Element::uint8) return Type::uint8;
  if (is_constant(index) && element == Element::int32) return Type::int32;
  if (is_constant(index) && element == Element::int64) return Type::int64;
  const std::string known = EnumNameElement(element);
  throw Unsupported{"on " + (known.empty() ? "an unknown type" : known)};
}

Constant File::constant(int64_t index) try {
  if (!is_constant(index)) throw Unsupported{"with a computed size or weight"};
  Constant result{type(index), dims(index)};
  const int64_t count = exchange::count_of(result.dims);
  if ((stored_values_ += count) > max_parameters) {
    fail("its size, {}, takes the model over the limit of {} stored values",
         exchange::shown(result.dims), max_parameters);
  }
  const std::string_view data = buffer(variable(index).buffer());
  if (variable(index).element() == Element::float16) {
    result.values = exchange::numbers_in<uint16_t>(data, count);
    for (double& value : result.values) value = from_float16(static_cast<uint16_t>(value));
  } else {
    with_type(result.type, [&]<class Number>(Number) {
      result.values = exchange::numbers_in<Number>(data, count);
    });
  }
  return result;
} catch (const Error& error) {
  fail("tensor {}: {}", exchange::in_quotes(name(index)), error.what());
}

std::vector<Step> File::steps(int64_t index) const {
  const Grids* grids = variable(index).grids();
  const size_t count = grids ? flatbuffers::VectorLength(grids->scales()) : 0;
  if (count == 0) throw Unsupported{"on integers without a scale"};
  if (count > std::max<size_t>(buffer(variable(index).buffer()).size(), 1)) {
    throw Unsupported{"with a scale for each channel of an activation"};
  }
  const size_t zero_points = flatbuffers::VectorLength(grids->zero_points());
  const int low = -offset_to_uint8(type(index));
  std::vector<Step> all;
  for (size_t i = 0; i < count; ++i) {
    int64_t zero_point = 0;  // it is copied, because old converters did not align their numbers
    if (zero_points > 0)
      std::memcpy(&zero_point, grids->zero_points()->Data() + i % zero_points * 8, 8);
    const float scale = grids->scales()->Get(static_cast<uint32_t>(i));
    if (zero_point < low || zero_point > low + 255 || !(scale > 0) || std::isinf(scale)) {
      fail("tensor {} has an invalid scale or zero point, {} and {}; the file is damaged",
           exchange::in_quotes(name(index)), scale, zero_point);
    }
    all.push_back({scale, static_cast<int>(zero_point)});
  }
  return all;
}

std::optional<Quantization> File::grid(int64_t index) const {
  if (!is_code(type(index))) return {};
  const Step step = steps(index)[0];
  return Quantization{step.scale, step.zero_point + offset_to_uint8(type(index))};
}

}  // namespace tiny::detail::tflite
