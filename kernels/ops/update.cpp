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
  int64_t largest = 0;
  for (const UpdateTarget& target : targets) largest = std::max(largest, target.size);
  // The threads wake up only once for all targets. Each updates the part of every target that it
  // also quantizes, so those weights stay in its cache.
  const int pieces = Pieces(largest).count();
  Workers(pieces).run([&](int piece, int) {
    for (const UpdateTarget& one : targets) {
      const int own = Pieces(one.size).count();
      const auto start = [&](int at) { return one.size * divide_up(at * own, pieces) / own; };
      vectorized<update_loop<rule>>(with, one.correction1, one.correction2, one.value, one.gradient,
                                    one.first, one.second, start(piece), start(piece + 1));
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
