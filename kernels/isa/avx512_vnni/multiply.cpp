// AVX-512 with VNNI (Intel from Cascade Lake, AMD from Zen 4): sixteen words a vector.
#include "../../tiled/depthwise_kernel.h"
#include "../../tiled/micro_kernel.h"
#include "../avx2/look_up.h"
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
                     .depthwise = tiled::DepthwiseMultiplier<PairOps>::run,
                     .sparse_pairs = tiled::Multiplier<PairOps, tiled::Form::sparse>::run,
                     .requantize = avx512::requantize,
                     .requantize_twice = avx512::requantize_twice,
                     .look_up = avx2::look_up};

}  // namespace tiny::detail::avx512_vnni
