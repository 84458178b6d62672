#include "slopes.h"

#include "../runtime/parallel.h"
#include "../runtime/vectorized.h"

namespace tiny::detail {
namespace {

void slope_table_loop(const float* __restrict slopes, const uint8_t* __restrict codes,
                      const float* __restrict gradient, int64_t count, float* __restrict result) {
  for (int64_t i = 0; i < count; ++i) result[i] = gradient[i] * slopes[codes[i]];
}

}  // namespace

void multiply_by_slopes(const RealTable& slopes, const uint8_t* codes, const float* gradient,
                        int64_t count, float* result) {
  Pieces(count).run([&](int64_t at, int64_t n, int) {
    vectorized<slope_table_loop>(slopes.data(), codes + at, gradient + at, n, result + at);
  });
}

}  // namespace tiny::detail
