#include "token_loss.h"

#include <algorithm>
#include <cmath>

#include "../../kernels/base/exact_math.h"
#include "../../kernels/base/fail.h"
#include "../../kernels/ops/exponentials.h"
#include "../../kernels/runtime/parallel.h"
#include "loss.h"
#include "text_windows.h"

namespace tiny {
namespace detail {
namespace {

// Returns the number of steps that have a target.
int64_t count_targets(const Tensor& logits, const Tensor& targets) {
  const Dims dims = logits.dims();
  if (logits.empty() || targets.dims().n != dims.n ||
      targets.dims().sample().size() != dims.sample().pixels()) {
    fail(
        "cross-entropy needs one target for each step or pixel, got logits of {} and targets of {}",
        to_string(dims), to_string(targets.dims()));
  }
  for (const float target : targets) {
    if (target >= no_token && target < static_cast<float>(dims.c) && target == std::floor(target)) {
      continue;
    }
    fail(
        "cross-entropy over {} classes or tokens needs targets from 0 to {}, or -1 for none, got "
        "{}",
        dims.c, dims.c - 1, target);
  }
  return targets.size() - std::count(targets.begin(), targets.end(), no_token);
}

// Adds one step to the sums. Its `tokens` logits lie `stride` apart, and so do its gradients.
//
//   loss = log(sum of e^logit) - the target's logit
//   gradient = (probability - 1 for the target, or else probability) * share
void add_step(const float* logits, int tokens, int64_t stride, int target, float weight,
              float share, TokenSums& sums, float* gradient) {
  int best = 0;
  for (int i = 1; i < tokens; ++i) {
    if (logits[i * stride] > logits[best * stride]) best = i;
  }
  const double largest = logits[best * stride];  // subtracted, so that no power overflows
  double sum = 0;
  for_powers(
      tokens, [&](int64_t i) { return logits[i * stride] - largest; },
      [&](int64_t i, double power) {
        if (gradient) gradient[i * stride] = static_cast<float>(power);
        sum += power;
      });
  ++sums.tokens;
  sums.right += best == target;
  sums.loss += weight * (largest + exact::log(sum) - logits[target * stride]);
  if (!gradient) return;
  const auto factor = static_cast<float>(share / sum);
  for (int i = 0; i < tokens; ++i) gradient[i * stride] *= factor;
  gradient[target * stride] -= share;
}

}  // namespace

void add_token_losses(const Tensor& logits, const Tensor& targets, TokenSums& sums,
                      Tensor* gradient, std::span<const float> weights) {
  const float share = 1 / static_cast<float>(std::max<int64_t>(count_targets(logits, targets), 1));
  const Shape shape = logits.dims().sample();
  const int steps = shape.pixels();
  if (gradient) {
    gradient->resize(logits.dims());
    std::fill(gradient->begin(), gradient->end(), 0.0F);
  }
  thread_local std::vector<TokenSums> kept;  // so that a training step allocates nothing
  std::vector<TokenSums>& windows = kept;
  windows.assign(logits.dims().n, {});
  for_samples(logits.dims().n, shape.size(), [&](int64_t n) {
    for (int step = 0; step < steps; ++step) {
      const float target = targets[n * steps + step];
      if (target == no_token) continue;
      const int64_t first = n * shape.size() + step;
      const float weight = weights.empty() ? 1 : weights[static_cast<size_t>(target)];
      add_step(logits.data() + first, shape.channels, steps, static_cast<int>(target), weight,
               weight * share, windows[n], gradient ? gradient->data() + first : nullptr);
    }
  });
  // The windows are added in order, so the sum is the same for any number of threads.
  for (const TokenSums& window : windows) {
    sums.tokens += window.tokens;
    sums.right += window.right;
    sums.loss += window.loss;
  }
}

}  // namespace detail

void token_cross_entropy(const Tensor& logits, const Tensor& targets, Loss& loss) {
  detail::TokenSums sums;
  detail::add_token_losses(logits, targets, sums, &loss.gradient);
  loss.value = sums.loss / static_cast<double>(std::max<int64_t>(sums.tokens, 1));
}

Loss token_cross_entropy(const Tensor& logits, const Tensor& targets) {
  Loss loss;
  token_cross_entropy(logits, targets, loss);
  return loss;
}

}  // namespace tiny
