// NEON with the dot-product instructions (Cortex-A55 and A75 on, Apple M1, Raspberry Pi 5). sdot
// needs both operands signed, so packing subtracts 128 from each code and from the zero point.
#include "../../tiled/micro_kernel.h"
#include "../neon/ops.h"

namespace tiny::detail::neon_dot {
namespace {

struct QuadOps : neon::IntegerOps<QuadOps> {
  struct Codes {
    int8x16_t low, high;
  };
  static Sum start(const int32_t* column_sums, int32_t zero_point) {
    return {vmulq_n_s32(vld1q_s32(column_sums), -zero_point),
            vmulq_n_s32(vld1q_s32(column_sums + 4), -zero_point)};
  }
  static Codes load(const std::byte* at) {
    const auto* codes = reinterpret_cast<const int8_t*>(at);
    return {vld1q_s8(codes), vld1q_s8(codes + 16)};
  }
  static int8x16_t broadcast(const std::byte* at) {
    int32_t word = 0;
    __builtin_memcpy(&word, at, sizeof word);
    return vreinterpretq_s8_s32(vdupq_n_s32(word));
  }
  static void multiply_add(Sum& sum, int8x16_t a, Codes b) {
    sum = {vdotq_s32(sum.low, a, b.low), vdotq_s32(sum.high, a, b.high)};
  }
};

}  // namespace

extern const Isa isa{.name = "neon-dot",
                     .lanes = QuadOps::lanes,
                     .floats = neon::multiply_floats,
                     .pairs = neon::multiply_pairs,
                     .quads = tiled::Multiplier<QuadOps>::run,
                     .signed_quads = true,
                     .lanewise_floats = neon::multiply_lanewise_floats,
                     .lanewise_pairs = neon::multiply_lanewise_pairs,
                     .sparse_pairs = neon::multiply_sparse_pairs};

}  // namespace tiny::detail::neon_dot
