// Reads and writes the structs of messages.h in protobuf's wire format, with protozero.
//
// In a file, a message is a row of fields. A field has a number, a wire type and a value. The wire
// type says only how long the value is: a varint, 4 bytes, 8 bytes, or a stated number of bytes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "../graph/graph.h"

namespace tiny::detail::exchange::proto {

using WireType = protozero::pbf_wire_type;

template <class T>
concept Text = std::is_convertible_v<T, std::string_view>;

template <class T>
inline constexpr WireType wire_type_of = std::is_class_v<T>          ? WireType::length_delimited
                                         : std::is_same_v<T, float>  ? WireType::fixed32
                                         : std::is_same_v<T, double> ? WireType::fixed64
                                                                     : WireType::varint;

// Calls use(number) for each of the numbers that lie one after another in `bytes`.
template <class Number>
void for_each_number(std::string_view bytes, const auto& use) {
  const char *at = bytes.data(), *end = at + bytes.size();
  if constexpr (wire_type_of<Number> == WireType::varint) {
    while (at != end) use(static_cast<Number>(protozero::decode_varint(&at, end)));
  } else {
    if (bytes.size() % sizeof(Number) != 0) throw protozero::invalid_length_exception();
    for (; at != end; at += sizeof(Number)) use(*protozero::const_fixed_iterator<Number>(at));
  }
}

// A long list of numbers, which is not copied out of the file. Nearly always it is one run.
template <class Number>
struct NumbersInPlace {
  std::vector<std::string_view> runs;
  size_t size = 0;

  void for_each(const auto& use) const {
    for (const std::string_view run : runs) for_each_number<Number>(run, use);
  }
};

// Follows protobuf's rules. A field with an unknown number or an unexpected wire type is skipped.
// If a field comes twice, a list grows, a message is merged, and any other value is replaced.
// Damaged bytes throw protozero::exception.
class Decoder {
 public:
  template <class T>
  void read(std::string_view bytes, T& value) {
    if constexpr (std::is_scalar_v<T>) {
      for_each_number<T>(bytes, [&](T number) { value = number; });
    } else if constexpr (Text<T>) {
      value = bytes;
    } else {
      for (protozero::pbf_reader reader(bytes.data(), bytes.size()); reader.next();) {
        const uint32_t tag = reader.tag();
        const WireType type = reader.wire_type();
        const std::string_view field = take_value(reader);
        T::fields(value, [&](uint32_t number, auto& member) {
          if (number == tag) this->store(type, field, member);
        });
      }
    }
  }

 private:
  static std::string_view take_value(protozero::pbf_reader& reader) {
    const char *start = reader.data().data(), *end = start + reader.length();
    if (reader.has_wire_type(WireType::length_delimited)) {
      // protozero's own check misses a length of 2^31 or more where pointers have 32 bits.
      const uint64_t length = protozero::decode_varint(&start, end);
      if (length > static_cast<uint64_t>(end - start)) throw protozero::end_of_buffer_exception();
    }
    reader.skip();
    return {start, static_cast<size_t>(reader.data().data() - start)};
  }

  template <class T>
  void store(WireType type, std::string_view bytes, T& value) {
    if (type == wire_type_of<T>) read(bytes, value);
  }

  template <class T>
  void store(WireType type, std::string_view bytes, std::optional<T>& value) {
    if (type == wire_type_of<T>) read(bytes, value ? *value : value.emplace());
  }

  // A list of numbers may have one field for each number, or be packed into one field.
  template <class T>
  static bool fits_list(WireType type) {
    return type == wire_type_of<T> || type == WireType::length_delimited;
  }

  template <class T>
  void store(WireType type, std::string_view bytes, std::vector<T>& list) {
    if (!fits_list<T>(type)) return;
    if constexpr (std::is_scalar_v<T>) {
      for_each_number<T>(bytes, [&](T number) { this->append(list) = number; });
    } else {
      read(bytes, append(list));
    }
  }

  template <class T>
  void store(WireType type, std::string_view bytes, NumbersInPlace<T>& list) {
    if (!fits_list<T>(type)) return;
    for_each_number<T>(bytes, [&](T) { ++list.size; });
    append(list.runs) = bytes;
  }

  // Two bytes of a file can ask for hundreds of bytes of memory, so the growth of lists is counted.
  template <class T>
  T& append(std::vector<T>& list) {
    if (list.size() == list.capacity()) {
      const size_t more = std::max<size_t>(list.size(), 1);
      memory_ += uint64_t{more} * sizeof(T);
      if (memory_ > max_structure_bytes) {
        fail("its structure is over the limit of {} bytes of memory", max_structure_bytes);
      }
      list.reserve(list.size() + more);
    }
    return list.emplace_back();
  }

  uint64_t memory_ = 0;
};

// Writes one field when it is called. A value of 0, an empty text and an empty message are left
// out, because a reader takes them as the default. In a std::optional or a list, 0 and "" are kept.
class Encoder {
 public:
  explicit Encoder(protozero::pbf_writer& writer) : writer_(writer) {}

  template <class T>
  void operator()(uint32_t tag, const T& value) const {
    if constexpr (std::is_scalar_v<T> || Text<T>) {
      if (value == T{}) return;
    }
    write(tag, value);
  }

  template <class T>
  void operator()(uint32_t tag, const std::optional<T>& value) const {
    if (value) write(tag, *value);
  }

  template <class T>
  void operator()(uint32_t tag, const std::vector<T>& list) const {
    for (const T& value : list) write(tag, value);
  }

  template <class T>
  void operator()(uint32_t tag, const NumbersInPlace<T>& list) const {
    (*this)(tag, list.runs);
  }

 private:
  template <class T>
  void write(uint32_t tag, const T& value) const {
    if constexpr (std::is_same_v<T, float>) {
      writer_.add_float(tag, value);
    } else if constexpr (wire_type_of<T> == WireType::varint) {
      writer_.add_int64(tag, static_cast<int64_t>(value));
    } else if constexpr (Text<T>) {
      writer_.add_bytes(tag, value.data(), value.size());
    } else {
      protozero::pbf_writer inner(writer_, tag);
      T::fields(value, Encoder(inner));
    }
  }

  protozero::pbf_writer& writer_;
};

// The bytes of memory that a copy of a message, or of one of its fields, takes.
template <class T>
uint64_t memory_of(const T& value) {
  uint64_t bytes = 0;
  if constexpr (std::is_scalar_v<T> || std::is_same_v<T, std::string_view>) {
    bytes = sizeof value;
  } else if constexpr (Text<T>) {
    bytes = sizeof value + value.size();
  } else if constexpr (requires { value.has_value(); }) {
    bytes = value ? memory_of(*value) : sizeof value;
  } else if constexpr (requires { value.runs; }) {
    bytes = memory_of(value.runs);
  } else if constexpr (requires { value.begin(); }) {
    bytes = sizeof value;
    for (const auto& item : value) bytes += memory_of(item);
  } else {
    T::fields(value, [&](uint32_t, const auto& member) { bytes += memory_of(member); });
  }
  return bytes;
}

}  // namespace tiny::detail::exchange::proto
