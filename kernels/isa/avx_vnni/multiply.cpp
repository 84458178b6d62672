// AVX-VNNI (Intel from Alder Lake, AMD from Zen 5) multiplies and accumulates in one instruction,
// in 32 bits throughout, so its 8-bit form is exact where AVX2's is not.
#include "../../tiled/depthwise_kernel.h"
#include "../../tiled/look_up_kernel.h"
#include "../../tiled/micro_kernel.h"
#include "../avx2/ops.h"

namespace tiny::detail::avx_vnni {
namespace {

struct PairOps : avx2::IntegerOps<PairOps> {
  static void multiply_add(Sum& sum, __m256i a, __m256i b) { sum = _mm256_dpwssd_epi32(sum, a, b); }
};

struct QuadOps : avx2::OffsetOps<QuadOps> {
  static void multiply_add(Sum& sum, __m256i a, __m256i b) { sum = _mm256_dpbusd_epi32(sum, a, b); }
};

}  // namespace

extern const Isa isa{.name = "avx-vnni",
                     .loops = Loops::avx2,
                     .lanes = PairOps::lanes,
                     .floats = avx2::multiply_floats,
                     .pairs = tiled::Multiplier<PairOps>::run,
                     .quads = tiled::Multiplier<QuadOps>::run,
                     .lanewise_floats = avx2::multiply_lanewise_floats,
                     .lanewise_pairs = tiled::Multiplier<PairOps, tiled::Form::lanewise>::run,
                     .depthwise_pairs = tiled::DepthwiseMultiplier<PairOps, 2>::run,
                     .depthwise_quads = tiled::DepthwiseMultiplier<QuadOps, 4>::run,
                     .sparse_pairs = tiled::Multiplier<PairOps, tiled::Form::sparse>::run,
                     .requantize = tiled::Rounder<PairOps>::run<false>,
                     .requantize_twice = tiled::Rounder<PairOps>::run<true>,
                     .requantizes_tiles = true,
                     .look_up = tiled::look_up<PairOps>};

}  // namespace tiny::detail::avx_vnni
