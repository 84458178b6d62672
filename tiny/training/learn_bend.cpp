#include "learn_bend.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "../../kernels/base/exact_math.h"
#include "../model/scaling.h"
#include "radix_sort.h"

namespace tiny::detail {
namespace {

using Sorted = std::vector<double>;

// A curve is made of this many pieces, and a map is judged by a histogram of as many bins.
constexpr int curve_pieces = 32;

// Sorts the values, and limits the copies of each value to 1% of the column. Otherwise a column of
// mostly zeros would be judged by its zeros, which need only one code.
Sorted sorted_with_few_copies(std::vector<float> values) {
  radix_sort(values);
  const size_t most_copies = 1 + values.size() / 100;
  Sorted kept;
  kept.reserve(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    if (i < most_copies || values[i - most_copies] != values[i]) kept.push_back(values[i]);
  }
  return kept;
}

// Skips the point if, after rounding to float, it is not above the previous point.
void add_point(Bend& bend, double from, double to) {
  const auto x = static_cast<float>(std::clamp<double>(from, -FLT_MAX, FLT_MAX));
  const auto y = static_cast<float>(std::clamp<double>(to, -FLT_MAX, FLT_MAX));
  if (!bend.empty() && (x <= bend.from.back() || y <= bend.to.back())) return;
  bend.from.push_back(x);
  bend.to.push_back(y);
}

// Narrows each gap that is over twice as wide as all narrower gaps together. An example is the gap
// between -9999 and a column's temperatures. All groups of values between the gaps get the same
// slope.
Bend narrow_gaps(const Sorted& values) {
  constexpr size_t most_gaps = 4;
  const auto width = [&](size_t gap) { return values[gap + 1] - values[gap]; };
  std::vector<size_t> gaps;  // each lies after the value with this index; the widest comes first
  double rest = 0;           // the width of the gaps that stay as they are
  for (size_t i = 0; i + 1 < values.size(); ++i) {
    if (width(i) == 0) continue;
    // Only the widest few gaps are listed. A gap that drops off the list stays as it is.
    auto place = gaps.end();
    while (place != gaps.begin() && width(place[-1]) < width(i)) --place;
    gaps.insert(place, i);
    if (gaps.size() <= most_gaps + 1) continue;
    rest += width(gaps.back());
    gaps.pop_back();
  }

  while (!gaps.empty()) {
    const size_t gap = gaps.back();
    gaps.pop_back();
    rest += width(gap);
    const bool is_only_rounding = rest < 1e-6 * std::abs(values[gap]);
    if (gaps.empty() || is_only_rounding) continue;
    if (width(gaps.back()) > 2 * rest) break;
  }
  if (gaps.empty()) return {};

  // Each group keeps its slope for a margin on both sides, because new values may lie a little
  // outside it. The rest of the gap is narrowed to the width of one margin.
  const double margin = rest / 6;
  std::sort(gaps.begin(), gaps.end());
  gaps.push_back(values.size() - 1);
  Bend bend;
  double to = 0;
  size_t first = 0;
  for (const size_t last : gaps) {
    add_point(bend, values[first] - margin, to);
    to += values[last] - values[first] + 2 * margin;
    add_point(bend, values[last] + margin, to);
    to += margin;
    first = last + 1;
  }
  return bend;
}

// asinh((x - centre) / width): a straight line near the centre, and a logarithm far from it.
struct Curve {
  double centre, width;

  double at(double x) const {
    const double size = std::abs(x - centre) / width;
    return std::copysign(exact::log(size + std::sqrt(size * size + 1)), x - centre);
  }
  // The ends of the pieces, from `low` to `high`. The curve rises equally over each piece.
  Sorted ends_of_pieces(double low, double high) const {
    const double first = at(low), rise = (at(high) - first) / curve_pieces;
    Sorted ends{low};
    for (int i = 1; i < curve_pieces; ++i) {
      const double power = exact::exp(first + i * rise);
      ends.push_back(centre + width * (power - 1 / power) / 2);
    }
    ends.push_back(high);
    return ends;
  }
};

// The entropy of the values' histogram, in bits: 5 if all 32 bins are equally full, and near 0 if
// nearly all values share one bin.
double bits_kept(const Sorted& values, const Sorted& ends) {
  double entropy = 0;
  auto begin = values.begin();
  for (int bin = 1; bin <= curve_pieces; ++bin) {
    const auto end =
        bin == curve_pieces ? values.end() : std::lower_bound(begin, values.end(), ends[bin]);
    const double share = static_cast<double>(end - begin) / static_cast<double>(values.size());
    if (share > 0) entropy -= share * exact::log(share);
    begin = end;
  }
  return entropy / exact::log(2);
}

// Finds the curve with the highest bits_kept, if that is clearly more than for a straight line.
// `zero` is the column's 0 after its gaps were narrowed.
std::optional<Curve> find_curve(const Sorted& values, double zero) {
  constexpr double least_gain = 1.5, all_bits = 5;
  const double low = values.front(), high = values.back();
  Sorted even;
  for (int i = 0; i <= curve_pieces; ++i) even.push_back(low + (high - low) * i / curve_pieces);
  double most_bits = bits_kept(values, even) + least_gain;
  std::optional<Curve> best;
  if (most_bits >= all_bits) return best;
  for (int halvings = 1; halvings <= 40; ++halvings) {
    for (const double centre :
         {std::clamp(zero, low, high), values[values.size() / 2], low, high}) {
      const Curve curve{centre, std::ldexp(high - low, -halvings)};
      const double bits = bits_kept(values, curve.ends_of_pieces(low, high));
      if (bits <= most_bits) continue;
      most_bits = bits;
      best = curve;
    }
  }
  return best;
}

}  // namespace

Bend learn_bend(std::vector<float> values) {
  if (values.empty() || !all_finite(values)) return {};  // training reports such a value later
  Sorted sorted = sorted_with_few_copies(std::move(values));
  if (sorted.front() == sorted.back()) return {};

  Bend gaps = narrow_gaps(sorted);
  const Unit narrowing = unit_of(gaps);
  if (narrowing.is_bent()) {
    for (double& value : sorted) value = narrowing.to_layers(value);
  }
  const std::optional<Curve> curve = find_curve(sorted, narrowing.to_layers(0));
  if (!curve) return gaps;

  // One bend does both steps, so it has the points of both.
  std::vector<float> points = gaps.from;
  for (const double end : curve->ends_of_pieces(sorted.front(), sorted.back())) {
    points.push_back(static_cast<float>(narrowing.to_user(end)));
  }
  std::sort(points.begin(), points.end());
  Bend bend;
  for (const float point : points) add_point(bend, point, curve->at(narrowing.to_layers(point)));
  return bend;
}

}  // namespace tiny::detail
