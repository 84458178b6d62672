// The loops over one row of an attention head. The whole sequence and the single step share them.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "../runtime/fold.h"
#include "attention.h"
#include "fast_exp.h"

namespace tiny::detail::attention_rows {

// What the micro-kernel multiplies: floats, or codes minus their zero point.
template <class Value>
using Number = std::conditional_t<std::is_same_v<Value, float>, float, int16_t>;

// Turns one head's channels at one step.
template <class Stored>
void turn_head(Turns turns, int step, int size, const AttentionScales::Input& input,
               Stored* channels) {
  if (!turns.real) return;
  if constexpr (std::is_same_v<Stored, float>) {
    turn(turns.real + step * size / 2, size, 1.0F, channels);
  } else {
    turn(turns.whole + step * size / 2, size, input.turned, channels);
  }
}

// A row has `columns` scores, of which the first `seen` count. The others get a weight of 0.

// Writes the table's entries (part 3).
inline void write_entries(const int32_t* __restrict scores, int seen, int columns,
                          AttentionScales scales, uint8_t* __restrict entries) {
  int32_t largest = scores[0];
  for (int j = 0; j < columns; ++j) {
    const int32_t score = scores[j], counted = j < seen ? score : INT32_MIN;
    largest = counted > largest ? counted : largest;
  }
  for (int j = 0; j < columns; ++j) {
    // A score that does not count may be anything, so its distance must be allowed to wrap around.
    const auto distance = static_cast<int32_t>(static_cast<uint32_t>(largest) - scores[j]);
    entries[j] = scales.entry(j < seen ? distance : INT32_MAX);
  }
}

// Writes the softmax of the scores divided by sqrt(size).
inline void write_shares(float* __restrict scores, int seen, int columns, int size,
                         float* __restrict shares) {
  constexpr float lowest = -std::numeric_limits<float>::infinity();
  std::fill(scores + seen, scores + columns, lowest);
  const float largest = fold(
      columns, lowest, [&](int j) { return scores[j]; },
      [](float a, float b) { return a > b ? a : b; });
  const float factor = 1 / std::sqrt(static_cast<float>(size));
  for (int j = 0; j < columns; ++j) shares[j] = exp_of_negative((scores[j] - largest) * factor);
  const float inverse = 1 / sum_of_terms(columns, [&](int j) { return shares[j]; });
  for (int j = 0; j < columns; ++j) shares[j] *= inverse;
}

// Divides the weighted sums of the values by the weights' total (part 4).
inline void write_means(const int32_t* __restrict sums, int size, int32_t total,
                        int32_t* __restrict means) {
  const auto inverse = static_cast<int32_t>((int64_t{1} << 38) / total);  // total is 255 or more
  for (int d = 0; d < size; ++d) {
    means[d] = static_cast<int32_t>((int64_t{sums[d]} * inverse + (1 << 25)) >> 26);
  }
}

}  // namespace tiny::detail::attention_rows
