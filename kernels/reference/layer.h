// One fully connected layer in 8 bits, forward and backward, with nothing added for speed. The
// library's layer gives exactly the same bits when it trains with the default settings and writes
// codes (tests/layers/reference_test.cpp). In real numbers, the layer is
//
//   y[n, o] = b[o] + sum over i of x[n, i] * w[o, i]        n: sample, i: input, o: output
//
// In 8 bits, each real value is scale * (code - zero_point). The scales can be taken out of the
// sum, so only small integers are multiplied and added.
//
// A Tensor holds floats. Here each is a matrix, with dims().n rows and dims().c columns.
#pragma once

#include <algorithm>
#include <cmath>

#include "../quantize/quantization.h"
#include "../quantize/stochastic.h"

namespace tiny::detail::reference {

// A matrix of integers.
using Integers = std::vector<std::vector<int64_t>>;

inline Integers zeros(int rows, int columns) {
  return {size_t(rows), std::vector<int64_t>(columns)};
}

inline Range widened(Range range, float value) {
  return {std::min(range.min, value), std::max(range.max, value)};
}

// The results of forward. Backward reuses the codes of x and w.
struct Forward {
  Integers x, w, y;  // codes
  Quantization x_grid, y_grid;
  std::vector<Quantization> w_grids;  // one for each output
};

inline Forward forward(const Tensor& x, const Tensor& w, const Tensor& b) {
  const int samples = x.dims().n, inputs = x.dims().c, outputs = w.dims().n;
  Forward f{zeros(samples, inputs), zeros(outputs, inputs), zeros(samples, outputs), {}, {}, {}};

  // 1. The input becomes codes from 0 to 255, spread over its range in this batch.
  Range x_range;
  for (const float value : x) x_range = widened(x_range, value);
  f.x_grid = Quantization::of(x_range);
  for (int n = 0; n < samples; ++n) {
    for (int i = 0; i < inputs; ++i) f.x[n][i] = f.x_grid.code(x(n, i));
  }

  // 2. The weights become codes from -127 to 127. Their zero point is 0, so the sums need not
  // subtract it. Each output has its own scale, so an output with small weights still gets many
  // different codes. No scale is less than 1/16 of the largest scale; part 6 says why.
  float largest_of_all = 0;
  for (const float value : w) largest_of_all = std::max(largest_of_all, std::abs(value));
  for (int o = 0; o < outputs; ++o) {
    float largest = largest_of_all / 16;
    for (int i = 0; i < inputs; ++i) largest = std::max(largest, std::abs(w(o, i)));
    f.w_grids.push_back(Quantization::symmetric(largest));
    for (int i = 0; i < inputs; ++i) f.w[o][i] = f.w_grids[o].code(w(o, i));
  }

  // 3. The sums, or "accumulators", are exact integers. A sum stands for sum * unit, where the unit
  // is x's scale * w's scale. So the bias is rounded to whole units. Only y's range needs floats.
  const auto unit = [&](int o) { return double{f.x_grid.scale} * f.w_grids[o].scale; };
  Integers sums = zeros(samples, outputs);
  Range y_range;
  for (int n = 0; n < samples; ++n) {
    for (int o = 0; o < outputs; ++o) {
      sums[n][o] = int64_t(std::nearbyint(b[o] / unit(o)));
      for (int i = 0; i < inputs; ++i) sums[n][o] += (f.x[n][i] - f.x_grid.zero_point) * f.w[o][i];
      y_range = widened(y_range, float(sums[n][o]) * float(unit(o)));
    }
  }

  // 4. Requantizing: y's code = its zero point + sum * (unit / y's scale). The grid has moved a
  // little so that 0 has an exact code. So a value may fall just outside it, and is clamped.
  f.y_grid = Quantization::of(y_range);
  for (int o = 0; o < outputs; ++o) {
    const Rescale to_steps = Rescale::of(unit(o) / f.y_grid.scale);
    for (int n = 0; n < samples; ++n) {
      f.y[n][o] = std::clamp<int64_t>(f.y_grid.zero_point + to_steps.apply(sums[n][o]), 0, 255);
    }
  }
  return f;
}

struct Backward {
  Tensor dx, dw, db;  // the loss's gradients
};

// Rounding has a slope of 0 nearly everywhere, which would stop all learning. So backward treats
// that slope as 1 (the "straight-through estimator"). We get the usual formulas, in which x and w
// are the rounded values that forward used. `noise_key` seeds the random numbers of part 6.
//
//   dx[n, i] = sum over o of dy[n, o] * w[o, i]
//   dw[o, i] = sum over n of dy[n, o] * x[n, i]
//   db[o]    = sum over n of dy[n, o]
inline Backward backward(const Forward& f, const Tensor& dy, uint32_t noise_key) {
  const int samples = dy.dims().n, outputs = dy.dims().c, inputs = int(f.x[0].size());
  Backward d{Tensor({samples, inputs}), Tensor({outputs, inputs}), Tensor({outputs})};

  // 5. dx is a sum over o. The weights' scale changes with o, so it cannot be taken out of that
  // sum. We multiply dy by that scale instead, and quantize the product g:
  //
  //   dx[n, i] = sum over o of g[n, o] * w's code[o, i]        g[n, o] = dy[n, o] * w's scale[o]
  Range g_range;
  for (int n = 0; n < samples; ++n) {
    for (int o = 0; o < outputs; ++o) g_range = widened(g_range, dy(n, o) * f.w_grids[o].scale);
  }
  const Quantization g_grid = enclosing_grid(g_range, 8);

  // 6. g / its scale is rounded stochastically. We keep code - zero point, the number of steps from
  // 0. All outputs share this grid. If an output had a tiny weight scale, its g would be far less
  // than one step, and its dw would be mostly noise. That is why part 2 keeps each scale at 1/16 of
  // the largest or more: an output then loses at most 4 bits.
  Integers g_steps = zeros(samples, outputs);
  for (int n = 0; n < samples; ++n) {
    for (int o = 0; o < outputs; ++o) {
      const float exact = dy(n, o) * (f.w_grids[o].scale / g_grid.scale) + float(g_grid.zero_point);
      const float code = std::floor(exact + noise(noise_key, n * outputs + o));
      g_steps[n][o] = std::clamp(int(code), 0, 255) - g_grid.zero_point;
    }
  }

  // 7. The input's gradient. g already includes the weights' scale, so only g's scale is needed.
  for (int n = 0; n < samples; ++n) {
    for (int i = 0; i < inputs; ++i) {
      int64_t sum = 0;
      for (int o = 0; o < outputs; ++o) sum += g_steps[n][o] * f.w[o][i];
      d.dx(n, i) = float(sum) * g_grid.scale;
    }
  }

  // 8. The gradients of the weights and the bias. They need dy and not g, so we divide by the
  // weights' scale. The optimizer then updates the float weights, and forward quantizes them again.
  for (int o = 0; o < outputs; ++o) {
    const float dy_scale = g_grid.scale / f.w_grids[o].scale;
    for (int i = 0; i < inputs; ++i) {
      int64_t sum = 0;
      for (int n = 0; n < samples; ++n) sum += g_steps[n][o] * (f.x[n][i] - f.x_grid.zero_point);
      d.dw(o, i) = float(sum) * (dy_scale * f.x_grid.scale);
    }
    int64_t sum = 0;
    for (int n = 0; n < samples; ++n) sum += g_steps[n][o];
    d.db[o] = float(sum) * dy_scale;
  }
  return d;
}

}  // namespace tiny::detail::reference
