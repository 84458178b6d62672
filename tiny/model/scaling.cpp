#include "scaling.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <functional>

#include "../../kernels/base/fail.h"
#include "forecast.h"

namespace tiny::detail {
namespace {

// The piece that x lies in. Piece i runs from points[i] to points[i + 1].
// This binary search has no branch on x, because the processor could not predict that branch.
size_t piece_among(std::span<const float> points, double x) {
  size_t first = 0;
  for (size_t pieces = points.size() - 1; pieces > 1; pieces -= pieces / 2) {
    first += pieces / 2 * !(x < points[first + pieces / 2]);
  }
  return first;
}

double slope_of_piece(std::span<const float> from, std::span<const float> to, size_t i) {
  return (double{to[i + 1]} - to[i]) / (double{from[i + 1]} - from[i]);
}

double interpolate(std::span<const float> from, std::span<const float> to, double x) {
  if (from.empty()) return x;
  const size_t piece = piece_among(from, x);
  // Start from the nearer end. The other end may be so large that x would be lost in rounding.
  const size_t end = piece + !(x - from[piece] < from[piece + 1] - x);
  return to[end] + (x - from[end]) * slope_of_piece(from, to, piece);
}

// Replaces values[i] with straight(values[i], mean, deviation), or with bent(its map, i).
template <class Straight, class Bent>
void change_values(const Scaling& scaling, Tensor& values, Straight straight, Bent bent) {
  if (scaling.empty()) return;
  const int64_t parts = std::ssize(scaling.mean), run = values.dims().sample().size() / parts;
  for (int64_t at = 0; at < values.size();) {
    for (int64_t part = 0; part < parts; ++part, at += run) {
      const float mean = scaling.mean[part], deviation = scaling.deviation[part];
      if (const Unit unit = unit_of(scaling, part); unit.is_bent()) {
        for (int64_t i = at; i < at + run; ++i) values[i] = static_cast<float>(bent(unit, i));
      } else {
        for (int64_t i = at; i < at + run; ++i) values[i] = straight(values[i], mean, deviation);
      }
    }
  }
}

void check_bend(const Bend& bend, std::string_view side) {
  const auto rises = [](const std::vector<float>& points) {
    return all_finite(points) &&
           std::adjacent_find(points.begin(), points.end(), std::greater_equal()) == points.end();
  };
  if (bend.from.size() != bend.to.size() || bend.from.size() == 1 || !rises(bend.from) ||
      !rises(bend.to)) {
    fail("a bend of the {}'s scaling needs two or more finite points that rise in `from` and `to`",
         side);
  }
}

}  // namespace

bool all_finite(std::span<const float> values) {
  int others = 0;  // a loop that never stops early can be vectorized
  for (const float value : values) others |= !(std::abs(value) <= FLT_MAX);
  return others == 0;
}

void check_scaling(const Scaling& scaling, Shape shape, std::string_view side) {
  const int64_t parts = std::ssize(scaling.mean);
  if (std::ssize(scaling.deviation) != parts ||
      (parts > 1 && parts != shape.channels && parts != shape.size())) {
    fail(
        "the {} is {}, but its scaling has {} means and {} deviations; give one mean and one "
        "deviation, or one of each for every channel",
        side, to_string(shape), parts, scaling.deviation.size());
  }
  for (int64_t i = 0; i < parts; ++i) {
    const float mean = scaling.mean[i], deviation = scaling.deviation[i];
    if (std::isfinite(mean) && std::isnormal(deviation) && deviation > 0) continue;
    fail("the {}'s scaling needs a finite mean and a positive deviation, got {} and {}", side, mean,
         deviation);
  }
  if (!scaling.bends.empty() && std::ssize(scaling.bends) != parts) {
    fail("the {}'s scaling has {} means and {} bends; give one bend for each mean, or none", side,
         parts, scaling.bends.size());
  }
  for (const Bend& bend : scaling.bends) check_bend(bend, side);
  if (!scaling.changes_from.empty() && parts != shape.size()) {
    fail("the {}'s scaling works on changes, so it needs a mean for each of its {} values, got {}",
         side, shape.size(), parts);
  }
}

void to_layer_units(const Scaling& scaling, Tensor& values) {
  windows_to_changes(scaling, values);
  change_values(
      scaling, values, [](float x, float mean, float deviation) { return (x - mean) / deviation; },
      [&](const Unit& unit, int64_t i) { return unit.to_layers(values[i]); });
}

void to_user_units(const Scaling& scaling, Tensor& values) {
  change_values(
      scaling, values, [](float x, float mean, float deviation) { return x * deviation + mean; },
      [&](const Unit& unit, int64_t i) { return unit.to_user(values[i]); });
  changes_to_windows(scaling, values);
}

void divide_by_deviation(const Scaling& scaling, const Tensor& values, Tensor& gradient) {
  change_values(
      scaling, gradient, [](float x, float, float deviation) { return x / deviation; },
      [&](const Unit& unit, int64_t i) {
        return gradient[i] / unit.piece_at(values[i]).deviation;
      });
}

void multiply_by_deviation(const Scaling& scaling, const Tensor& values, Tensor& gradient) {
  change_values(
      scaling, gradient, [](float x, float, float deviation) { return x * deviation; },
      [&](const Unit& unit, int64_t i) {
        return gradient[i] * unit.piece_at(values[i]).deviation;
      });
}

double Unit::to_layers(double value) const {
  return (interpolate(from, to, value) - mean) / deviation;
}

double Unit::to_user(double scaled) const {
  return interpolate(to, from, scaled * deviation + mean);
}

Unit Unit::piece_at(double value) const {
  if (!is_bent()) return *this;
  const size_t piece = piece_among(from, value);
  const double slope = slope_of_piece(from, to, piece);
  return {from[piece] + (mean - to[piece]) / slope, deviation / slope};
}

Unit unit_of(const Scaling& scaling, int64_t part) {
  if (scaling.empty()) return {};
  Unit unit = scaling.bends.empty() ? Unit{} : unit_of(scaling.bends[part]);
  unit.mean = scaling.mean[part];
  unit.deviation = scaling.deviation[part];
  return unit;
}

Unit unit_of(const Scaling& scaling, Shape shape, int64_t offset) {
  return unit_of(scaling, offset * std::ssize(scaling.mean) / shape.size());
}

Scaling for_each_value(const Scaling& scaling, Shape shape) {
  Scaling each;
  for (int64_t i = 0; !scaling.empty() && i < shape.size(); ++i) {
    const int64_t part = i * std::ssize(scaling.mean) / shape.size();
    each.mean.push_back(scaling.mean[part]);
    each.deviation.push_back(scaling.deviation[part]);
    if (!scaling.bends.empty()) each.bends.push_back(scaling.bends[part]);
  }
  return each;
}

}  // namespace tiny::detail
