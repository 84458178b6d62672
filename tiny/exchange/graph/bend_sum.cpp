#include "bend_sum.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "../../../kernels/base/fail.h"

namespace tiny::detail::exchange {

BendSum sum_for(const std::vector<Bend>& bends, bool inverse) {
  constexpr int64_t most_terms = 1 << 22;
  BendSum sum;
  for (const Bend& bend : bends) {
    sum.pieces = std::max(sum.pieces, static_cast<int>(bend.from.size()) - 1);
  }
  if (sum.pieces * std::ssize(bends) > most_terms) {
    fail("the scaling's bends are over the limit of {} pieces", most_terms);
  }
  const Bend straight{{0, 1}, {0, 1}};
  for (const Bend& given : bends) {
    const Bend& bend = given.empty() ? straight : given;
    const std::vector<float>&x = inverse ? bend.to : bend.from, &y = inverse ? bend.from : bend.to;
    // The sum starts from the point whose result is nearest to 0, so that no large terms must
    // cancel.
    const auto is_nearer = [](float a, float b) { return std::abs(a) < std::abs(b); };
    const auto first = std::min_element(y.begin(), y.end(), is_nearer) - y.begin();
    sum.base.push_back(y[first]);
    for (size_t i = 0; i + 1 < x.size(); ++i) {
      sum.low.push_back(i == 0 ? -FLT_MAX : x[i]);
      sum.high.push_back(i + 2 == x.size() ? FLT_MAX : x[i + 1]);
      sum.start.push_back(std::clamp(x[first], sum.low.back(), sum.high.back()));
      sum.width.push_back(std::min(x[i + 1] - x[i], FLT_MAX));
      sum.rise.push_back(std::min(y[i + 1] - y[i], FLT_MAX));
    }
    for (std::vector<float>* terms : {&sum.low, &sum.high, &sum.start, &sum.rise}) {
      terms->resize(sum.base.size() * sum.pieces);
    }
    sum.width.resize(sum.rise.size(), 1);
  }
  return sum;
}

}  // namespace tiny::detail::exchange
