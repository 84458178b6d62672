// Isa::look_up for x86, which looks up a whole vector of codes at a time in a table of 256 bytes.
// micro_kernel.h says why this file may call no shared inline function.
//
// vpshufb (`Ops::pick_bytes`) looks up in only 16 bytes, by the low four bits of each index, and
// gives 0 for a negative index. So each half of the table is cut into eight rows of 16, and each
// row is stored as its XOR with the row before it. Subtracting 16 again and again keeps an index
// non-negative up to its own row, so the XOR of the eight results is the entry of that row.
#pragma once

#include "../runtime/isa.h"
#include "../runtime/lanes.h"

namespace tiny::detail::tiled {

template <class Ops>
void look_up(const uint8_t* table, const uint8_t* codes, int64_t count, uint8_t* result) {
  using Vector = typename Ops::Sum;
  constexpr int width = 4 * Ops::lanes;
  using Bytes = typename VectorsOf<width>::Bytes;
  int64_t i = 0;
  if (count >= width) {
    Vector changes[16];
#pragma GCC unroll 16
    for (int k = 0; k < 16; ++k) {
      changes[k] = Ops::repeat_row(table + 16 * k);
      if (k % 8 > 0) changes[k] ^= Ops::repeat_row(table + 16 * (k - 1));
    }
    const auto sixteen = Vector(Bytes{} + 16), top_bit = Vector(Bytes{} + 128);
    for (; i + width <= count; i += width) {
      // As int8, a code of the upper half is negative in `low`, and one of the lower half in
      // `high`.
      Vector low = Ops::load(reinterpret_cast<const std::byte*>(codes + i)), high = low ^ top_bit;
      Vector from_low = Ops::zero(), from_high = Ops::zero();
#pragma GCC unroll 8
      for (int k = 0; k < 8; ++k) {
        from_low ^= Ops::pick_bytes(changes[k], low);
        from_high ^= Ops::pick_bytes(changes[8 + k], high);
        low = Ops::subtract_bytes(low, sixteen);
        high = Ops::subtract_bytes(high, sixteen);
      }
      Ops::store(reinterpret_cast<std::byte*>(result + i), from_low ^ from_high, false);
    }
  }
  for (; i < count; ++i) result[i] = table[codes[i]];
}

}  // namespace tiny::detail::tiled
