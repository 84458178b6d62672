#include "../../tiled/depthwise_kernel.h"
#include "../../tiled/micro_kernel.h"
#include "look_up.h"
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
                     .depthwise = tiled::DepthwiseMultiplier<PairOps>::run,
                     .sparse_pairs = tiled::Multiplier<PairOps, tiled::Form::sparse>::run,
                     .requantize = requantize,
                     .requantize_twice = requantize_twice,
                     .look_up = look_up};

}  // namespace tiny::detail::avx2
