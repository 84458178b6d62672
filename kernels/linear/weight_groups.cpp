// Rounds narrow weights in groups. weights.h says what a group is.
#include <algorithm>
#include <array>
#include <bit>

#include "../quantize/fast_rounding.h"
#include "../quantize/packing.h"
#include "../runtime/parallel.h"
#include "../runtime/vectorized.h"
#include "weights.h"

namespace tiny::detail {
namespace {

// The int8 code of a weight. `units` is the weight divided by its filter's scale.
int code_in_group(float units, int factor, int last_code) {
  const int narrow = round_to_even(units / static_cast<float>(factor));
  return saturate(narrow, -last_code, last_code) * factor;
}

// A factor that just covers the group's largest weight is not always the best. A smaller factor
// clips that weight, but gives all the others finer steps. So this tries every factor, and returns
// the one with the least squared error.
int best_group_factor(const float* weights, int count, float scale, int last_code,
                      int last_factor) {
  std::array<float, most_group_factor> errors{};
  for (int i = 0; i < count; ++i) {
    const float units = weights[i] / scale;
#pragma GCC unroll 1  // a loop that has been unrolled is not vectorized
    for (int k = 0; k < most_group_factor; ++k) {
      const float error = units - static_cast<float>(code_in_group(units, k + 1, last_code));
      errors[k] += error * error;
    }
  }
  // An error is never negative, so errors compare as their bits do. The factor goes below those
  // bits, so that the smaller factor wins a tie.
  int64_t best = INT64_MAX;
  for (int k = 0; k < last_factor; ++k) {
    best = std::min(best, int64_t{std::bit_cast<int32_t>(errors[k])} << 8 | (k + 1));
  }
  return static_cast<int>(best & 255);
}

void round_filter_in_groups(const float* __restrict weights, int size, float scale, WeightRule rule,
                            uint8_t* __restrict codes, uint8_t* __restrict factors) {
  const int last_code = rule.last_narrow_code(), last_factor = rule.last_factor(size);
  // `codes` first gets each weight's factor, so that one long loop can round the whole filter.
  for (int first = 0; first < size; first += rule.group_size) {
    const int count = std::min(rule.group_size, size - first);
    const int factor = best_group_factor(weights + first, count, scale, last_code, last_factor);
    std::fill_n(codes + first, count, *factors++ = static_cast<uint8_t>(factor));
  }
  for (int i = 0; i < size; ++i) {
    codes[i] = static_cast<uint8_t>(code_in_group(weights[i] / scale, codes[i], last_code));
  }
}

}  // namespace

void round_in_groups(const Tensor& weights, WeightRule rule, QuantizedWeights& result) {
  const int filters = weights.dims().n, size = weights.dims().sample().size();
  result.groups.size = rule.group_size;
  result.groups.last_code = rule.last_narrow_code();
  const int groups = result.groups.in_filter(size);
  result.groups.factors.resize(static_cast<size_t>(filters) * groups);
  for_samples(filters, size, [&](int64_t o) {
    vectorized<round_filter_in_groups>(
        weights.data() + o * size, size, result.codes.grid(static_cast<int>(o)).scale, rule,
        result.codes.bytes.data() + o * size, result.groups.factors.data() + o * groups);
  });
}

std::vector<int8_t> narrow_codes(const QuantizedWeights& weights) {
  const int size = weights.codes.dims.sample().size();
  std::vector<int8_t> narrow(weights.codes.bytes.size());
  for (int i = 0; i < std::ssize(narrow); ++i) {
    narrow[i] = static_cast<int8_t>(weights.codes.code(i) / weights.groups.factor_of(i, size));
  }
  return narrow;
}

int code_on_same_grid(const QuantizedWeights& weights, int weight, float real) {
  const int size = weights.codes.dims.sample().size();
  const Quantization& grid = weights.codes.grid(weight / size);
  const WeightGroups& groups = weights.groups;
  if (groups.size == 0) return grid.code(real);
  const float units = std::clamp(real / grid.scale, -256.0F, 256.0F);
  return code_in_group(units, groups.factor_of(weight, size), groups.last_code);
}

int packed_bits(const QuantizedWeights& weights) {
  if (weights.groups.size == 0) return packing_of(weights.codes).bits;
  const std::vector<int8_t> narrow = narrow_codes(weights);
  const auto needs_four = [](int8_t code) { return code < -1 || code > 1; };
  return std::any_of(narrow.begin(), narrow.end(), needs_four) ? 4 : 2;
}

}  // namespace tiny::detail
