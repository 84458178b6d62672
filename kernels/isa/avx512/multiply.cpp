// AVX-512 without VNNI (Intel's Skylake servers): AVX2's multiply, on sixteen words a vector.
#include "../../tiled/depthwise_kernel.h"
#include "../../tiled/look_up_kernel.h"
#include "../../tiled/micro_kernel.h"
#include "ops.h"

namespace tiny::detail::avx512 {
namespace {

struct PairOps : IntegerOps<PairOps> {
  // In assembly for the reason that avx2/multiply.cpp gives.
  static void multiply_add(Sum& sum, __m512i a, __m512i b) {
    __m512i products;
    asm("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0" : "+v"(sum), "=v"(products) : "v"(a), "vm"(b));
  }
};

struct QuadOps : OffsetOps<QuadOps> {
  static void multiply_add(Sum& sum, __m512i a, __m512i b) {
    __m512i pairs;
    asm("vpmaddubsw %3, %2, %1\n\tvpmaddwd %4, %1, %1\n\tvpaddd %1, %0, %0"
        : "+v"(sum), "=&v"(pairs)
        : "v"(a), "vm"(b), "v"(_mm512_set1_epi16(1)));
  }
};

}  // namespace

void multiply_floats(const Tile& tile) { tiled::Multiplier<FloatOps>::run(tile); }
void multiply_lanewise_floats(const Tile& tile) {
  tiled::Multiplier<FloatOps, tiled::Form::lanewise>::run(tile);
}

extern const Isa isa{.name = "avx512",
                     .loops = Loops::avx512,
                     .lanes = Tiling::lanes,
                     .floats = multiply_floats,
                     .pairs = tiled::Multiplier<PairOps>::run,
                     .saturating_quads = tiled::Multiplier<QuadOps>::run,
                     .lanewise_floats = multiply_lanewise_floats,
                     .lanewise_pairs = tiled::Multiplier<PairOps, tiled::Form::lanewise>::run,
                     .depthwise_pairs = tiled::DepthwiseMultiplier<PairOps, 2>::run,
                     .sparse_pairs = tiled::Multiplier<PairOps, tiled::Form::sparse>::run,
                     .requantize = tiled::Rounder<PairOps>::run<false>,
                     .requantize_twice = tiled::Rounder<PairOps>::run<true>,
                     .requantizes_tiles = true,
                     .look_up = tiled::look_up<PairOps>};

}  // namespace tiny::detail::avx512
