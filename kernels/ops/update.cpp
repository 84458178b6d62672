#include "update.h"

#include <cmath>

#include "../runtime/parallel.h"
#include "../runtime/vectorized.h"

namespace tiny::detail {
namespace {

using Rule = Update::Rule;

// If a weight gets no gradient, its averages decay into denormal floats, on which some processors
// are a hundred times slower. Setting them to 0 here works in the same way on every processor.
float flushed(float value) { return std::abs(value) < 1e-30F ? 0 : value; }

template <Rule rule>
void update_loop(Update with, float correction1, float correction2, float* __restrict values,
                 float* __restrict gradients, float* __restrict first, float* __restrict second,
                 int64_t begin, int64_t end) {
  const float rate = with.rate / correction1, unbias = 1 / correction2;
  for (int64_t i = begin; i < end; ++i) {
    const float gradient = gradients[i] + with.l2 * values[i];
    float step = gradient;
    if constexpr (rule == Rule::momentum || rule == Rule::nesterov) {
      first[i] = flushed(with.beta1 * first[i] + gradient);
      step = rule == Rule::nesterov ? gradient + with.beta1 * first[i] : first[i];
    } else {
      if constexpr (rule == Rule::adam) {
        step = first[i] = flushed(with.beta1 * first[i] + (1 - with.beta1) * gradient);
      }
      const float square = gradient * gradient;
      second[i] = rule == Rule::adagrad
                      ? second[i] + square
                      : flushed(with.beta2 * second[i] + (1 - with.beta2) * square);
      step /= std::sqrt(second[i] * unbias) + with.epsilon;
    }
    values[i] = values[i] * with.shrink - rate * step;
    gradients[i] = 0;
  }
}

template <Rule rule>
void update_all(const Update& with, std::span<const UpdateTarget> targets) {
  int64_t total = 0;
  for (const UpdateTarget& target : targets) total += target.size;
  // All targets are treated as one long array, so the threads wake up only once for all of them.
  Pieces(total).run([&](int64_t begin, int64_t count, int) {
    for (const UpdateTarget& one : targets) {
      vectorized<update_loop<rule>>(with, one.correction1, one.correction2, one.value, one.gradient,
                                    one.first, one.second, std::max<int64_t>(begin, 0),
                                    std::min(begin + count, one.size));
      begin -= one.size;
    }
  });
}

}  // namespace

void update(const Update& update, std::span<const UpdateTarget> targets) {
  switch (update.rule) {
    case Rule::momentum:
      return update_all<Rule::momentum>(update, targets);
    case Rule::nesterov:
      return update_all<Rule::nesterov>(update, targets);
    case Rule::adam:
      return update_all<Rule::adam>(update, targets);
    case Rule::rmsprop:
      return update_all<Rule::rmsprop>(update, targets);
    case Rule::adagrad:
      return update_all<Rule::adagrad>(update, targets);
  }
}

}  // namespace tiny::detail
