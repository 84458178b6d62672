#include "grouped_rows.h"

#include "../../../kernels/quantize/packing.h"

namespace tiny::detail::c {
namespace {

void append_narrow_group(std::span<const int8_t> codes, int bits, std::vector<uint8_t>& bytes) {
  const int count = static_cast<int>(codes.size()), in_byte = 8 / bits, in_word = 4 * in_byte;
  const size_t start = bytes.size();
  bytes.resize(start + Packing{0, bits}.bytes(count));
  for (int i = 0; i < count; ++i) {
    const bool fills_word = i < count / in_word * in_word;
    const int byte = fills_word ? i / in_word * 4 + i % 4 : i / in_byte;
    const int place = fills_word ? i % in_word / 4 : i % in_byte;
    bytes[start + byte] |= (codes[i] & ((1 << bits) - 1)) << place * bits;
  }
}

}  // namespace

int64_t grouped_row_bytes(int size, int group_size, int bits) {
  const Packing codes{0, bits}, factors{0, 4};
  return size / group_size * codes.bytes(group_size) + codes.bytes(size % group_size) +
         factors.bytes(WeightGroups{group_size}.in_filter(size));
}

GroupedRows grouped_rows(const QuantizedWeights& weights) {
  const WeightGroups& groups = weights.groups;
  const int size = weights.codes.dims.sample().size(), bits = packed_bits(weights);
  const std::vector<int8_t> narrow = narrow_codes(weights);
  GroupedRows rows{bits, grouped_row_bytes(size, groups.size, bits)};
  for (int row = 0; row < std::ssize(narrow); row += size) {
    size_t pair = 0;  // the byte that has the factors of two groups
    for (int first = 0; first < size; first += groups.size) {
      const int half = first / groups.size % 2;
      if (half == 0) {
        pair = rows.bytes.size();
        rows.bytes.push_back(0);
      }
      rows.bytes[pair] |= (groups.factor_of(row + first, size) - 1) << 4 * half;
      const int count = std::min(groups.size, size - first);
      append_narrow_group(std::span(narrow).subspan(row + first, count), bits, rows.bytes);
    }
  }
  return rows;
}

}  // namespace tiny::detail::c
