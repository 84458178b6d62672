// One attention head in 8 bits, forward and backward, with nothing added for speed. The library's
// layer gives exactly the same bits (tests/layers/attention_test.cpp). Read layer.h first. In real
// numbers, the head is
//
//   score[i, j] = sum over d of q[i, d] * k[j, d] / sqrt(size)      i, j: steps, d: channel
//   share[i, j] = exp(score[i, j]) / sum over j of exp(score[i, j])
//   y[i, d]     = sum over j of share[i, j] * v[j, d]
//
// In a causal head, step i sees only the steps j up to i.
#pragma once

#include "../base/exact_math.h"
#include "layer.h"

namespace tiny::detail::reference {

// A matrix with one row for each step. It holds codes minus their zero point, so an entry stands
// for entry * scale.
struct Centred {
  Integers at;
  float scale;
};

// Rotary positions turn each pair of neighbouring channels by an angle that grows with the step.
// The result is rounded to the same grid, so a pair that hardly turns keeps its codes exactly. But
// turning can change a value's sign. So if the zero point is not in the middle half of the codes,
// it moves to the middle, and the scale is doubled.
inline Centred rotated(const Centred& x, int zero_point) {
  const int steps = int(x.at.size()), size = int(x.at[0].size());
  const bool keeps_grid = zero_point >= 64 && zero_point < 192;
  const int shift = keeps_grid ? 14 : 15, lowest = keeps_grid ? -zero_point : -128;
  const auto rounded = [&](int64_t sum) {
    return std::clamp<int64_t>((sum + (1 << (shift - 1))) >> shift, lowest, lowest + 255);
  };
  Centred turned{zeros(steps, size), keeps_grid ? x.scale : 2 * x.scale};
  for (int i = 0; i < steps; ++i) {
    for (int d = 0; d < size; d += 2) {
      const double angle = i * exact::exp(-exact::log(10000) * d / size);
      const int64_t cos = std::lround(0x1p14 * exact::cos(angle));
      const int64_t sin = std::lround(0x1p14 * exact::sin(angle));
      turned.at[i][d] = rounded(x.at[i][d] * cos - x.at[i][d + 1] * sin);
      turned.at[i][d + 1] = rounded(x.at[i][d] * sin + x.at[i][d + 1] * cos);
    }
  }
  return turned;
}

struct HeadForward {
  Integers weights;             // [i][j], codes from 0 to 255
  std::vector<int64_t> totals;  // the sum of each row of weights
  Integers means;               // [i][d]; y is mean * v's scale / 2^12
};

// The layer then requantizes the means of all heads together, as in part 4 of layer.h.
inline HeadForward attend(const Centred& q, const Centred& k, const Centred& v, bool causal) {
  const int steps = int(q.at.size()), size = int(q.at[0].size());
  HeadForward f{zeros(steps, steps), std::vector<int64_t>(steps), zeros(steps, size)};

  // 1. A table holds 255 * exp(-t) for t = 0, 1/40, 2/40 and so on. Its last entry rounds to 0. One
  // unit of a score is worth `multiplier` / 2^23 entries.
  std::vector<int64_t> table(256);
  for (int i = 0; i < 256; ++i) table[i] = std::lround(255 * exact::exp(-i / 40.0));
  const double unit = double{q.scale} * k.scale / std::sqrt(size);
  const int64_t multiplier = std::llround(std::clamp(unit * 40, 0x1p-23, 255.0) * 0x1p23);

  for (int i = 0; i < steps; ++i) {
    // 2. The scores are exact integers, and are never rounded to 8 bits.
    std::vector<int64_t> scores(causal ? i + 1 : steps);
    for (size_t j = 0; j < scores.size(); ++j) {
      for (int d = 0; d < size; ++d) scores[j] += q.at[i][d] * k.at[j][d];
    }

    // 3. Subtracting the largest score changes no share. The largest weight is then always 255, so
    // every row uses all 8 bits. Shares that add up to 1 would be far smaller.
    const int64_t largest = *std::max_element(scores.begin(), scores.end());
    for (size_t j = 0; j < scores.size(); ++j) {
      const int64_t entry = ((largest - scores[j]) * multiplier + (1 << 22)) >> 23;
      f.weights[i][j] = table[std::min<int64_t>(entry, 255)];
      f.totals[i] += f.weights[i][j];
    }

    // 4. The weighted sum of the values is divided by the total. One division serves the whole row.
    const int64_t inverse = (int64_t{1} << 38) / f.totals[i];
    for (int d = 0; d < size; ++d) {
      int64_t sum = 0;
      for (int j = 0; j < steps; ++j) sum += f.weights[i][j] * v.at[j][d];
      f.means[i][d] = (sum * inverse + (1 << 25)) >> 26;
    }
  }
  return f;
}

struct HeadBackward {
  Tensor dq, dk, dv;
};

// `dy` is the output's gradient, rounded stochastically to 8 bits as in part 6 of layer.h.
//
//   dshare[i, j] = sum over d of dy[i, d] * v[j, d]
//   dscore[i, j] = share[i, j] * (dshare[i, j] - sum over j of share[i, j] * dshare[i, j])
//   dq[i, d]     = sum over j of dscore[i, j] * k[j, d] / sqrt(size)
//   dk[j, d]     = sum over i of dscore[i, j] * q[i, d] / sqrt(size)
//   dv[j, d]     = sum over i of share[i, j] * dy[i, d]
inline HeadBackward attend_backward(const Centred& q, const Centred& k, const Centred& v,
                                    const HeadForward& f, const Centred& dy, uint32_t noise_key) {
  const int steps = int(q.at.size()), size = int(q.at[0].size());
  HeadBackward b{Tensor({steps, size}), Tensor({steps, size}), Tensor({steps, size})};
  const auto share = [&](int i, int j) {
    return float(f.weights[i][j]) * (1 / float(f.totals[i]));
  };

  // 5. dshare is a product of codes. The slope of the softmax is then applied in float.
  Tensor dscore({steps, steps});
  float largest = 1;
  for (int i = 0; i < steps; ++i) {
    std::vector<int64_t> dshare(steps);
    int64_t weighted = 0;
    for (int j = 0; j < steps; ++j) {
      for (int d = 0; d < size; ++d) dshare[j] += dy.at[i][d] * v.at[j][d];
      weighted += f.weights[i][j] * dshare[j];
    }
    const float mean = float(weighted) / float(f.totals[i]);
    for (int j = 0; j < steps; ++j) {
      dscore(i, j) = share(i, j) * (float(dshare[j]) - mean);
      largest = std::max(largest, std::abs(dscore(i, j)));
    }
  }

  // 6. dscore is rounded stochastically to codes from -127 to 127. Each head has its own grid.
  Integers codes = zeros(steps, steps);
  for (int i = 0; i < steps; ++i) {
    for (int j = 0; j < steps; ++j) {
      const float code =
          std::floor(dscore(i, j) * (127 / largest) + noise(noise_key, i * steps + j));
      codes[i][j] = std::clamp(int(code), -127, 127);
    }
  }
  const float unit = largest / 127 * dy.scale * v.scale / std::sqrt(float(size));

  for (int j = 0; j < steps; ++j) {
    // 7. dv sums over i, and each i has another total. So the shares are rounded to 8 bits again,
    // with one scale for each j.
    float top = 0x1p-30F;
    for (int i = 0; i < steps; ++i) top = std::max(top, share(i, j));

    // 8. The three gradients are products of codes.
    for (int d = 0; d < size; ++d) {
      int64_t for_q = 0, for_k = 0, for_v = 0;
      for (int i = 0; i < steps; ++i) {
        for_q += codes[j][i] * k.at[i][d];
        for_k += codes[i][j] * q.at[i][d];
        for_v += int64_t(std::nearbyint(share(i, j) * (255 / top))) * dy.at[i][d];
      }
      b.dq(j, d) = float(for_q) * (unit * k.scale);
      b.dk(j, d) = float(for_k) * (unit * q.scale);
      b.dv(j, d) = float(for_v) * (top / 255 * dy.scale);
    }
  }
  return b;
}

}  // namespace tiny::detail::reference
