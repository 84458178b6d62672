// AVX-512 with VNNI (Intel from Cascade Lake, AMD from Zen 4): sixteen words a vector.
#include "../../tiled/depthwise_kernel.h"
#include "../../tiled/look_up_kernel.h"
#include "../../tiled/micro_kernel.h"
#include "../avx512/ops.h"

namespace tiny::detail::avx512_vnni {
namespace {

struct PairOps : avx512::IntegerOps<PairOps> {
  static void multiply_add(Sum& sum, __m512i a, __m512i b) { sum = _mm512_dpwssd_epi32(sum, a, b); }
};

struct QuadOps : avx512::OffsetOps<QuadOps> {
  static void multiply_add(Sum& sum, __m512i a, __m512i b) { sum = _mm512_dpbusd_epi32(sum, a, b); }
};

}  // namespace

extern const Isa isa{.name = "avx512-vnni",
                     .loops = Loops::avx512,
                     .lanes = avx512::Tiling::lanes,
                     .floats = avx512::multiply_floats,
                     .pairs = tiled::Multiplier<PairOps>::run,
                     .quads = tiled::Multiplier<QuadOps>::run,
                     .lanewise_floats = avx512::multiply_lanewise_floats,
                     .lanewise_pairs = tiled::Multiplier<PairOps, tiled::Form::lanewise>::run,
                     .depthwise_pairs = tiled::DepthwiseMultiplier<PairOps, 2>::run,
                     .depthwise_quads = tiled::DepthwiseMultiplier<QuadOps, 4>::run,
                     .sparse_pairs = tiled::Multiplier<PairOps, tiled::Form::sparse>::run,
                     .requantize = tiled::Rounder<PairOps>::run<false>,
                     .requantize_twice = tiled::Rounder<PairOps>::run<true>,
                     .requantizes_tiles = true,
                     .look_up = tiled::look_up<PairOps>};

}  // namespace tiny::detail::avx512_vnni
