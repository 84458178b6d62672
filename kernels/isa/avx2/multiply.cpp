#include "../../tiled/depthwise_kernel.h"
#include "../../tiled/look_up_kernel.h"
#include "../../tiled/micro_kernel.h"
#include "ops.h"

namespace tiny::detail::avx2 {
namespace {

struct PairOps : IntegerOps<PairOps> {
  // vpmaddwd multiplies int16 pairs and adds each pair's products in 32 bits. Written with
  // intrinsics, GCC 12 reorders the additions and spills accumulators to the stack.
  static void multiply_add(Sum& sum, __m256i a, __m256i b) {
    __m256i products;
    asm("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0" : "+x"(sum), "=x"(products) : "x"(a), "xm"(b));
  }
  // With both multiplications first, Zen 3 spreads the instructions better over its four pipes.
  static void multiply_add_both(Sum (&sums)[2], __m256i a, const __m256i (&b)[2]) {
    __m256i products;
    asm("vpmaddwd %4, %3, %2\n\tvpmaddwd %5, %3, %3\n\tvpaddd %2, %0, %0\n\tvpaddd %3, %1, %1"
        : "+x"(sums[0]), "+x"(sums[1]), "=&x"(products), "+&x"(a)
        : "x"(b[0]), "x"(b[1]));
  }
};

struct QuadOps : OffsetOps<QuadOps> {
  static constexpr int short_rows = 5;  // the ones take a register
  static void multiply_add(Sum& sum, __m256i a, __m256i b) {
    __m256i pairs;
    asm("vpmaddubsw %3, %2, %1\n\tvpmaddwd %4, %1, %1\n\tvpaddd %1, %0, %0"
        : "+x"(sum), "=&x"(pairs)
        : "x"(a), "xm"(b), "x"(_mm256_set1_epi16(1)));
  }
};

}  // namespace

void multiply_floats(const Tile& tile) { tiled::Multiplier<FloatOps>::run(tile); }
void multiply_lanewise_floats(const Tile& tile) {
  tiled::Multiplier<FloatOps, tiled::Form::lanewise>::run(tile);
}

extern const Isa isa{.name = "avx2",
                     .loops = Loops::avx2,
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

}  // namespace tiny::detail::avx2
