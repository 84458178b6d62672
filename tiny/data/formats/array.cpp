#include "array.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "../../../kernels/runtime/layout.h"
#include "../../training/progress.h"
#include "limits.h"

namespace tiny::detail::data {
namespace {

// IEEE binary16: a sign, 5 bits of exponent and 10 of fraction.
float from_half(uint64_t bits) {
  const int exponent = (bits >> 10) & 31, fraction = bits & 1023;
  if (exponent == 31) return std::numeric_limits<float>::quiet_NaN();
  const float size = std::ldexp(static_cast<float>(exponent ? fraction + 1024 : fraction),
                                std::max(exponent, 1) - 25);
  return bits >> 15 ? -size : size;
}

float decode(const char* bytes, Element element) {
  uint64_t bits = 0;
  for (int i = 0; i < element.size; ++i) {
    bits = bits << 8 | static_cast<uint8_t>(bytes[element.big_endian ? i : element.size - 1 - i]);
  }
  const int unused = 64 - 8 * element.size;
  if (element.kind == 'u') return static_cast<float>(bits);
  if (element.kind == 'i')
    return static_cast<float>(static_cast<int64_t>(bits << unused) >> unused);
  if (element.size == 2) return from_half(bits);
  if (element.size == 4) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  return static_cast<float>(std::bit_cast<double>(bits));
}

template <class Stored>
void convert_all(const char* bytes, std::span<float> values) {
  for (size_t i = 0; i < values.size(); ++i) {
    Stored stored;
    std::memcpy(&stored, bytes + i * sizeof stored, sizeof stored);
    values[i] = static_cast<float>(stored);
  }
}

// NumPy's usual floats have the processor's own form, and need no decoding.
void decode_all(const char* bytes, Element element, std::span<float> values) {
  const bool is_own_float =
      element.kind == 'f' && element.big_endian == (std::endian::native == std::endian::big);
  if (is_own_float && element.size == 4) return convert_all<float>(bytes, values);
  if (is_own_float && element.size == 8) return convert_all<double>(bytes, values);
  for (size_t i = 0; i < values.size(); ++i) values[i] = decode(bytes + i * element.size, element);
}

int64_t checked_size(const Source& source, const std::vector<int64_t>& dims) {
  if (dims.empty() || dims.size() > 4) {
    source.fail("expected an array of 1 to 4 dimensions, found {}; reshape it", dims.size());
  }
  double size = 1;
  for (const int64_t side : dims) size *= static_cast<double>(side);
  if (*std::min_element(dims.begin(), dims.end()) < 1) {
    source.fail("expected samples, found no records (its size is {}); get the data again",
                dims_text(dims));
  }
  if (size > max_tensor_size || size / static_cast<double>(dims[0]) > max_sample_size) {
    source.fail(
        "its size, {}, is over the limit of {} values in all or {} a sample; "
        "it is damaged, or needs splitting",
        dims_text(dims), max_tensor_size, max_sample_size);
  }
  return static_cast<int64_t>(size);
}

}  // namespace

void Numbers::append(std::span<const float> values) {
  size_t i = 0;
  for (; i < values.size() && reals.empty(); ++i) push_back(values[i]);
  reals.insert(reals.end(), values.begin() + i, values.end());
}

void Numbers::widen() {
  reals.reserve(bytes.capacity());
  reals.insert(reals.end(), bytes.begin(), bytes.end());
  bytes = std::vector<uint8_t>();
}

Array read_array(Source& source, const std::vector<int64_t>& dims, Element element) {
  const int64_t size = checked_size(source, dims);
  Array array{source.name(), dims, {}, element.kind == 'u' && element.size == 1};
  Numbers& numbers = array.numbers;
  // Reserved memory costs nothing until it is written, and saves copying when the list grows. The
  // header may be wrong, so the reserved size has a limit.
  numbers.bytes.reserve(std::min<int64_t>(size, 1 << 27));

  Progress progress("Reading the samples", static_cast<double>(size));
  std::vector<float> values;
  while (numbers.size() < size) {
    progress.reach(static_cast<double>(numbers.size()));
    const size_t wanted = std::min<int64_t>(size - numbers.size(), 1 << 16) * element.size;
    const std::string piece = source.read(wanted);
    if (piece.size() < wanted) {
      source.fail("it is cut short: expected {} values ({}), found {}; download or copy it again",
                  size, dims_text(dims), numbers.size() + piece.size() / element.size);
    }
    if (array.stored_as_bytes) {
      const auto* bytes = reinterpret_cast<const uint8_t*>(piece.data());
      numbers.bytes.insert(numbers.bytes.end(), bytes, bytes + piece.size());
      continue;
    }
    values.resize(wanted / element.size);
    decode_all(piece.data(), element, values);
    numbers.append(values);
  }
  // Reading past the end is also what makes zlib and libzip compare their checksums.
  if (!source.read(1).empty()) {
    source.fail("expected {} values ({}), found more; download or copy it again", size,
                dims_text(dims));
  }
  return array;
}

Array with_last_axis_second(const Array& array) {
  Array result{array.name, array.dims, {}, array.stored_as_bytes};
  std::rotate(result.dims.begin() + 1, result.dims.end() - 1, result.dims.end());
  const auto columns = static_cast<int>(array.dims.back());
  const auto rows = static_cast<int>(array.numbers.size() / array.count() / columns);
  const auto move = [&](const auto& from, auto& to) {
    to.resize(from.size());
    if (!from.empty()) transpose(from.data(), array.count(), rows, columns, to.data());
  };
  move(array.numbers.bytes, result.numbers.bytes);
  move(array.numbers.reals, result.numbers.reals);
  return result;
}

Array transposed(const Array& array, std::span<const int> order) {
  std::vector<int64_t> strides(array.dims.size(), 1);
  for (size_t axis = strides.size() - 1; axis > 0; --axis) {
    strides[axis - 1] = strides[axis] * array.dims[axis];
  }
  Array result{array.name, {}, {}, array.stored_as_bytes};
  for (const int axis : order) result.dims.push_back(array.dims[axis]);
  result.numbers.bytes.reserve(array.numbers.size());

  // Counts through the result's indices, last axis first. `from` is the matching place in `array`.
  std::vector<int64_t> index(order.size());
  for (int64_t from = 0; result.numbers.size() < array.numbers.size();) {
    result.numbers.push_back(array.numbers[from]);
    for (size_t axis = order.size(); axis-- > 0;) {
      from += strides[order[axis]];
      if (++index[axis] < result.dims[axis]) break;
      from -= strides[order[axis]] * index[axis];
      index[axis] = 0;
    }
  }
  return result;
}

}  // namespace tiny::detail::data
