// The tensors that a graph holds, and ways to rearrange them.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "../../../kernels/base/fail.h"

namespace tiny::detail::exchange {

inline constexpr size_t max_rank = 8;

// The numbers are those of TensorProto.DataType. A file may hold others.
enum class Type { float32 = 1, uint8 = 2, int8 = 3, int32 = 6, int64 = 7, flag = 9, float64 = 11 };

inline bool is_code(Type type) { return type == Type::uint8 || type == Type::int8; }
inline bool is_real(Type type) { return type == Type::float32 || type == Type::float64; }
inline bool is_whole(Type type) {
  return is_code(type) || type == Type::int32 || type == Type::int64 || type == Type::flag;
}
std::string name_of(Type type);

// tiny's activations are uint8. Adding this to codes and to their zero point changes no real value.
inline int offset_to_uint8(Type type) { return type == Type::int8 ? 128 : 0; }

// Calls use(a number of the C++ type in which a file stores this type).
void with_type(Type type, const auto& use) {
  if (type == Type::float32) use(float{});
  if (type == Type::float64) use(double{});
  if (type == Type::uint8 || type == Type::flag) use(uint8_t{});
  if (type == Type::int8) use(int8_t{});
  if (type == Type::int32) use(int32_t{});
  if (type == Type::int64) use(int64_t{});
}

// Reads a tensor's data from a file. The bytes need not be aligned.
template <class Number>
std::vector<double> numbers_in(std::string_view bytes, uint64_t count) {
  static_assert(std::endian::native == std::endian::little, "the bytes are copied unchanged");
  if (const uint64_t size = count * sizeof(Number); bytes.size() != size) {
    fail("it has {} bytes of data, but its size needs {}; the file is damaged", bytes.size(), size);
  }
  std::vector<double> values(count);
  for (size_t i = 0; i < count; ++i) {
    Number value;
    std::memcpy(&value, bytes.data() + i * sizeof value, sizeof value);
    values[i] = static_cast<double>(value);
  }
  return values;
}

using Ints = std::vector<int64_t>;

struct Step {
  float scale = 1;
  int zero_point = 0;
  bool operator==(const Step&) const = default;
};

// A tensor that is known before the model runs.
struct Constant {
  Type type = Type::float32;
  Ints dims = {};
  std::vector<double> values = {};  // empty if the type is neither real nor whole

  // Dequantized weights remember the grid that each value came from. There is one Step for each
  // value, so the weights can be transposed and joined without tracking a quantization axis.
  std::vector<Step> steps = {};
  Type code_type = Type::int8;
  std::vector<std::string> texts = {};  // in place of values, for a list of names

  bool operator==(const Constant&) const = default;
};

// Returns the product of the sizes. Throws if a size is negative, or if there are too many sizes,
// or if the product is too large.
int64_t count_of(const Ints& dims);
std::string shown(const Ints& list);

// A constant of these dimensions, whose values are those of `from` at `places`.
Constant take(const Constant& from, const Ints& places, Ints dims);
// Lists the offsets of all elements of a tensor of `dims`, where one step along an axis adds that
// axis's stride to the offset.
Ints walk(const Ints& dims, const Ints& strides, int64_t first = 0);
Ints strides_of(const Ints& dims);
Constant list_constant(Type type, const auto& values) {
  return {type, {std::ssize(values)}, {values.begin(), values.end()}};
}

// ConvTranspose stores its weights as C, O/groups, H, W, and tiny stores them as O, C/groups, H, W.
// This swaps the first two axes within each group, which converts in either direction.
Constant swap_channels(const Constant& weights, int64_t groups);

}  // namespace tiny::detail::exchange
