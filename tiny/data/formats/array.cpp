#include "array.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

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

  while (numbers.size() < size) {
    const size_t wanted = std::min<int64_t>(size - numbers.size(), 1 << 16) * element.size;
    const std::string piece = source.read(wanted);
    if (piece.size() < wanted) {
      source.fail("it is cut short: expected {} values ({}), found {}; download or copy it again",
                  size, dims_text(dims), numbers.size() + piece.size() / element.size);
    }
    if (array.stored_as_bytes) {
      numbers.bytes.insert(numbers.bytes.end(), piece.begin(), piece.end());
      continue;
    }
    for (size_t i = 0; i < wanted; i += element.size) numbers.push_back(decode(&piece[i], element));
  }
  // Reading past the end is also what makes zlib and libzip compare their checksums.
  if (!source.read(1).empty()) {
    source.fail("expected {} values ({}), found more; download or copy it again", size,
                dims_text(dims));
  }
  return array;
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
