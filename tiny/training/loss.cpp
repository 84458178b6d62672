#include "loss.h"

#include <algorithm>
#include <cmath>

#include "../../kernels/base/exact_math.h"
#include "../../kernels/base/fail.h"

namespace tiny {
namespace {

namespace exact = detail::exact;
using detail::fail;

// A probability that was quantized to 8 bits can be exactly 0 or 1. So the logarithm's argument has
// a lower limit, and a gradient never divides by less than half the step between two codes.
double cut_log(float probability) { return exact::log(std::max(probability, 1e-7F)); }
constexpr float smallest_divisor = 1.0F / 512;

// Writes one sample's probabilities, and returns log(sum of e^logit). Subtracting the largest logit
// changes neither, and keeps the powers from overflowing.
double softmax_of(std::span<const float> logits, float* probabilities) {
  const double largest = logits[argmax(logits)];
  double sum = 0;
  for (size_t i = 0; i < logits.size(); ++i) {
    const double power = exact::exp(logits[i] - largest);
    probabilities[i] = static_cast<float>(power);
    sum += power;
  }
  for (size_t i = 0; i < logits.size(); ++i) probabilities[i] /= static_cast<float>(sum);
  return largest + exact::log(sum);
}

// One output's part of a loss, and its derivative.
struct Term {
  double value;
  float slope;
};

// Adds up term(output, target) in order, and divides by `count`.
template <class TermOf>
void mean_of(const Tensor& output, const Tensor& targets, int64_t count, Loss& loss, TermOf term) {
  if (output.empty() || output.dims().n != targets.dims().n || output.size() != targets.size()) {
    fail("a loss needs one target for each output, got outputs of {} and targets of {}",
         to_string(output.dims()), to_string(targets.dims()));
  }
  loss.gradient.resize(output.dims());
  const float share = 1 / static_cast<float>(count);
  double sum = 0;
  for (int64_t i = 0; i < output.size(); ++i) {
    const Term one = term(output[i], targets[i]);
    sum += one.value;
    loss.gradient[i] = one.slope * share;
  }
  loss.value = sum / static_cast<double>(count);
}

}  // namespace

// The gradient is (probability - 1) / samples at the label, and probability / samples elsewhere.
void cross_entropy(const Tensor& logits, std::span<const int> labels, Loss& loss) {
  const int samples = logits.dims().n;
  const int classes = logits.dims().sample().size();
  if (samples == 0 || samples != std::ssize(labels)) {
    fail("cross-entropy needs one label for each sample, got {} for {} samples", labels.size(),
         samples);
  }
  loss.gradient.resize(logits.dims());
  double sum = 0;
  for (int n = 0; n < samples; ++n) {
    const int label = labels[n];
    if (label < 0 || label >= classes) {
      fail("cross-entropy over {} classes needs labels from 0 to {}, got {}", classes, classes - 1,
           label);
    }
    float* gradient = &loss.gradient(n);
    sum += softmax_of(logits.sample(n), gradient) - logits.sample(n)[label];
    gradient[label] -= 1;
  }
  for (float& slope : loss.gradient) slope /= static_cast<float>(samples);
  loss.value = sum / samples;
}

void mean_squared_error(const Tensor& output, const Tensor& targets, Loss& loss) {
  mean_of(output, targets, output.size(), loss, [](float y, float target) {
    const float error = y - target;
    return Term{static_cast<double>(error) * error, 2 * error};
  });
}

void mean_absolute_error(const Tensor& output, const Tensor& targets, Loss& loss) {
  mean_of(output, targets, output.size(), loss, [](float y, float target) {
    return Term{std::abs(y - target), static_cast<float>((y > target) - (y < target))};
  });
}

void binary_cross_entropy(const Tensor& output, const Tensor& targets, Loss& loss) {
  mean_of(output, targets, output.size(), loss, [](float p, float target) {
    // The top code of a probability may stand for a little over 1.
    if (p < 0 || p > 1.001F || target < 0 || target > 1) {
      fail(
          "binary cross-entropy needs outputs and targets from 0 to 1, got {} and {}; end the "
          "network with a sigmoid",
          p, target);
    }
    return Term{-target * cut_log(p) - (1 - target) * cut_log(1 - p),
                (p - target) / std::max(p * (1 - p), smallest_divisor)};
  });
}

void detail::cross_entropy_after_softmax(const Tensor& output, const Tensor& targets, Loss& loss) {
  mean_of(output, targets, output.dims().n, loss, [](float p, float target) {
    return target == 0 ? Term{0, 0} : Term{-cut_log(p), -1 / std::max(p, smallest_divisor)};
  });
}

Loss cross_entropy(const Tensor& logits, std::span<const int> labels) {
  Loss loss;
  cross_entropy(logits, labels, loss);
  return loss;
}

Loss mean_squared_error(const Tensor& output, const Tensor& targets) {
  Loss loss;
  mean_squared_error(output, targets, loss);
  return loss;
}

Loss mean_absolute_error(const Tensor& output, const Tensor& targets) {
  Loss loss;
  mean_absolute_error(output, targets, loss);
  return loss;
}

Loss binary_cross_entropy(const Tensor& output, const Tensor& targets) {
  Loss loss;
  binary_cross_entropy(output, targets, loss);
  return loss;
}

Tensor softmax(const Tensor& logits) {
  Tensor probabilities(logits.dims());
  const Shape shape = logits.dims().sample();
  // A softmax over one channel would always give 1, so that channel's values are taken as the
  // classes.
  const int places = shape.channels > 1 ? shape.pixels() : 1, classes = shape.size() / places;
  std::vector<float> scores(classes), shares(classes);
  for (int n = 0; n < logits.dims().n; ++n) {
    for (int place = 0; place < places; ++place) {
      const int64_t first = int64_t{n} * shape.size() + place;
      for (int64_t c = 0; c < classes; ++c) scores[c] = logits[first + c * places];
      softmax_of(scores, shares.data());
      for (int64_t c = 0; c < classes; ++c) probabilities[first + c * places] = shares[c];
    }
  }
  return probabilities;
}

}  // namespace tiny
