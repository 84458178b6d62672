// reference::requantize, 16 sums at a time, as tiled/requantize_kernel.h explains.
// WebAssembly cannot shift each lane by an amount of its own, so that is a multiplication too.
#include <wasm_simd128.h>

#include "../../runtime/isa.h"

namespace tiny::detail::wasm {
namespace {

// The 32 bits of each a * b that begin at bit `from`.
v128_t product_bits(v128_t a, v128_t b, int from) {
  return wasm_i32x4_shuffle(wasm_u64x2_shr(wasm_i64x2_extmul_low_i32x4(a, b), from),
                            wasm_u64x2_shr(wasm_i64x2_extmul_high_i32x4(a, b), from), 0, 2, 4, 6);
}

// accumulator * multiplier >> (shift - 1). The last bit is left for rounding.
v128_t rescale(v128_t accumulator, const int32_t* multiplier, const int32_t* shift) {
  const v128_t high = product_bits(accumulator, wasm_v128_load(multiplier), 32);
  // 2^(63 - shift), which is at most 2^30, by way of a float's exponent.
  const v128_t exponent = wasm_i32x4_sub(wasm_i32x4_splat(127 + 63), wasm_v128_load(shift));
  return product_bits(high, wasm_i32x4_trunc_sat_f32x4(wasm_i32x4_shl(exponent, 23)), 30);
}

void store_bytes(uint8_t* at, v128_t low, v128_t high, int count) {
  const v128_t bytes = wasm_u8x16_narrow_i16x8(low, high);
  if (count >= 16) return wasm_v128_store(at, bytes);
  __builtin_memcpy(at, &bytes, count);
}

}  // namespace

void requantize(const int32_t* sums, const int32_t* bias, const int32_t* multiplier,
                const int32_t* shift, Clamp clamp, uint8_t* codes, uint8_t* mask, int count) {
  const auto all = [](int value) { return wasm_i16x8_splat(static_cast<int16_t>(value)); };
  for (int first = 0; first < count; first += 16) {  // buffers may be read that far past their end
    v128_t clamped[2], passes[2];
    for (int half = 0; half < 2; ++half) {
      const int i = first + 8 * half, j = i + 4;
      const v128_t a = wasm_i32x4_add(wasm_v128_load(sums + i), wasm_v128_load(bias + i));
      const v128_t b = wasm_i32x4_add(wasm_v128_load(sums + j), wasm_v128_load(bias + j));
      const v128_t doubled = wasm_i16x8_narrow_i32x4(rescale(a, multiplier + i, shift + i),
                                                     rescale(b, multiplier + j, shift + j));
      const v128_t code =
          wasm_i16x8_shr(wasm_i16x8_add_sat(doubled, all(2 * clamp.zero_point + 1)), 1);
      clamped[half] =
          wasm_i16x8_min(wasm_i16x8_max(code, all(clamp.min_code)), all(clamp.max_code));
      const v128_t positive = wasm_i16x8_gt(wasm_i16x8_narrow_i32x4(a, b), all(0));
      passes[half] = wasm_i16x8_eq(code, clamped[half]) & (positive | all(clamp.relu ? 0 : -1));
    }
    store_bytes(codes + first, clamped[0], clamped[1], count - first);
    if (mask) store_bytes(mask + first, passes[0] & all(1), passes[1] & all(1), count - first);
  }
}

}  // namespace tiny::detail::wasm
