#include "packed.h"

#include "../../kernels/base/limits.h"
#include "../../kernels/quantize/packing.h"

namespace tiny::detail {
namespace {

template <class Code>
std::optional<PackedArray> packed_codes(const std::vector<Code>& codes) {
  if (codes.size() < 64) return {};
  const auto [low, high] = std::minmax_element(codes.begin(), codes.end());
  const Packing packing = Packing::of(*low, *high);
  if (packing.bits == 8) return {};
  PackedArray packed{std::is_signed_v<Code>, *low, static_cast<uint8_t>(packing.bits),
                     static_cast<uint32_t>(codes.size()),
                     std::vector<uint8_t>(packing.bytes(std::ssize(codes)))};
  for (size_t i = 0; i < codes.size(); ++i) {
    packed.bytes[i * packed.bits / 8] |= (codes[i] - packing.lowest) << i * packed.bits % 8;
  }
  return packed;
}

template <class Code>
bool unpack_codes(const PackedArray& packed, Array& array) {
  auto& codes = array.values.emplace<std::vector<Code>>(packed.count);
  for (size_t i = 0; i < codes.size(); ++i) {
    const int distance = packed.bytes[i * packed.bits / 8] >> i * packed.bits % 8;
    const int code = packed.lowest + distance % (1 << packed.bits);
    codes[i] = static_cast<Code>(code);
    if (codes[i] != code) return false;
  }
  return true;
}

}  // namespace

std::optional<PackedArray> packed_form(const Array& array) {
  if (const auto* codes = std::get_if<std::vector<int8_t>>(&array.values)) {
    return packed_codes(*codes);
  }
  if (const auto* codes = std::get_if<std::vector<uint8_t>>(&array.values)) {
    return packed_codes(*codes);
  }
  return {};
}

bool unpack(const PackedArray& packed, Array& array) {
  if ((packed.bits != 2 && packed.bits != 4) || packed.count > max_parameters ||
      std::ssize(packed.bytes) != Packing{0, packed.bits}.bytes(packed.count)) {
    return false;
  }
  return packed.is_signed ? unpack_codes<int8_t>(packed, array)
                          : unpack_codes<uint8_t>(packed, array);
}

}  // namespace tiny::detail
