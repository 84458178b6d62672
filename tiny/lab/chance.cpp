#include "chance.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "../../kernels/base/random.h"

namespace tiny::lab {
namespace {

// The probability that a coin shows one of its sides at most `rarer` times.
double chance_of_coins(double throws, int64_t rarer) {
  double log_chance = -throws * std::numbers::ln2, sum = 0;  // first that of no heads at all
  for (int64_t heads = 0; heads <= rarer; ++heads) {
    sum += std::exp(log_chance);
    log_chance += std::log((throws - heads) / (heads + 1));
  }
  return std::min(2 * sum, 1.0);
}

double chance_by_trying(const std::vector<double>& changes) {
  constexpr int tries = 10'000;
  const double total = std::abs(std::accumulate(changes.begin(), changes.end(), 0.0));
  Random random;
  int as_far = 1;  // the real signs count as one more try
  for (int i = 0; i < tries; ++i) {
    double sum = 0;
    for (const double change : changes) sum += change * (2 * random.below(2) - 1);
    as_far += std::abs(sum) >= total;
  }
  return as_far / (tries + 1.0);
}

}  // namespace

double chance_of_total(std::vector<double> changes) {
  std::erase(changes, 0.0);
  const auto has_first_size = [&](double one) { return std::abs(one) == std::abs(changes[0]); };
  if (!std::all_of(changes.begin(), changes.end(), has_first_size)) {
    return chance_by_trying(changes);
  }
  const int64_t all = std::ssize(changes);
  const int64_t ups = std::count_if(changes.begin(), changes.end(), [](double x) { return x > 0; });
  return chance_of_coins(all, std::min(ups, all - ups));
}

}  // namespace tiny::lab
