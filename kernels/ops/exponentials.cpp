#include "exponentials.h"

#include "../base/exact_math.h"
#include "../runtime/vectorized.h"

namespace tiny::detail {
namespace {

void exp_each_loop(double* values, int count) {
  for (int i = 0; i < count; ++i) values[i] = exact::exp(values[i]);
}

}  // namespace

void exp_each(double* values, int count) { vectorized<exp_each_loop>(values, count); }

}  // namespace tiny::detail
