#include "token_loss.h"

#include <algorithm>
#include <array>

#include "../../kernels/base/exact_math.h"
#include "../../kernels/base/fail.h"
#include "../../kernels/ops/exponentials.h"
#include "../../kernels/runtime/parallel.h"
#include "../../kernels/runtime/vectorized.h"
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
    if (is_class_or_none(target, dims.c)) continue;
    fail(
        "cross-entropy over {} classes or tokens needs targets from 0 to {}, or -1 for none, got "
        "{}",
        dims.c, dims.c - 1, target);
  }
  return count_tokens(targets);
}

constexpr int most_steps_in_run = 64;

// Some neighbouring steps of one sample. A step's logits lie `stride` apart, and so do its
// gradients.
struct RunOfSteps {
  const float *logits, *targets;
  float* gradient;  // may be null
  int steps, tokens;
  int64_t stride;
};

// Adds the steps to the sums. The inner loops go along the steps, which are neighbours in memory.
//
//   loss = log(sum of e^logit) - the target's logit
//   gradient = (probability - 1 for the target, or else probability) * weight * share
TokenSums add_token_steps(RunOfSteps run, std::span<const float> weights, float share,
                          TokenSums sums) {
  const auto [logits, targets, gradient, steps, tokens, stride] = run;
  std::array<float, most_steps_in_run> largest, factors{};
  std::array<int, most_steps_in_run> best{};
  std::copy_n(logits, steps, largest.begin());
  for (int i = 1; i < tokens; ++i) {
    for (int s = 0; s < steps; ++s) {
      const float logit = logits[i * stride + s], before = largest[s];
      best[s] += (logit > before) * (i - best[s]);
      largest[s] = logit > before ? logit : before;
    }
  }
  std::array<double, most_steps_in_run> powers, totals{};
  for (int i = 0; i < tokens; ++i) {
    // The largest logit is subtracted, so that no power overflows.
    for (int s = 0; s < steps; ++s) powers[s] = double{logits[i * stride + s]} - largest[s];
    exp_each(powers.data(), steps);
    for (int s = 0; s < steps; ++s) totals[s] += powers[s];
    if (gradient) std::copy_n(powers.begin(), steps, gradient + i * stride);
  }
  const auto weight_of = [&](int target) { return weights.empty() ? 1 : weights[target]; };
  for (int s = 0; s < steps; ++s) {
    if (targets[s] == no_token) continue;
    const auto target = static_cast<int>(targets[s]);
    ++sums.tokens;
    sums.right += best[s] == target;
    sums.loss +=
        weight_of(target) * (largest[s] + exact::log(totals[s]) - logits[target * stride + s]);
    factors[s] = static_cast<float>(weight_of(target) * share / totals[s]);
  }
  if (!gradient) return sums;
  for (int i = 0; i < tokens; ++i) {
    for (int s = 0; s < steps; ++s) {
      const float scaled = gradient[i * stride + s] * factors[s];
      gradient[i * stride + s] = targets[s] == no_token ? 0 : scaled;
    }
  }
  for (int s = 0; s < steps; ++s) {
    const auto target = static_cast<int>(targets[s]);
    if (targets[s] != no_token) gradient[target * stride + s] -= weight_of(target) * share;
  }
  return sums;
}

}  // namespace

void add_token_losses(const Tensor& logits, const Tensor& targets, TokenSums& sums,
                      Tensor* gradient, std::span<const float> weights) {
  const float share = 1 / static_cast<float>(std::max<int64_t>(count_targets(logits, targets), 1));
  const Shape shape = logits.dims().sample();
  const int steps = shape.pixels();
  if (gradient) gradient->resize(logits.dims());
  thread_local std::vector<TokenSums> kept;  // so that a training step allocates nothing
  std::vector<TokenSums>& windows = kept;
  windows.assign(logits.dims().n, {});
  for_samples(logits.dims().n, shape.size(), [&](int64_t n) {
    for (int step = 0; step < steps; step += most_steps_in_run) {
      const int64_t first = n * shape.size() + step;
      const RunOfSteps run{.logits = logits.data() + first,
                           .targets = targets.data() + n * steps + step,
                           .gradient = gradient ? gradient->data() + first : nullptr,
                           .steps = std::min(most_steps_in_run, steps - step),
                           .tokens = shape.channels,
                           .stride = steps};
      windows[n] = vectorized<add_token_steps>(run, weights, share, windows[n]);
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
