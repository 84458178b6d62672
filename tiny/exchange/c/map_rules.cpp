#include "map_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace tiny::detail::c {
namespace {

constexpr const char* no_end = "0x7fffffffffffffffLL";

// From the reading `low` to the reading `high`, reading = origin + step * code.
struct StraightPiece {
  double low, high, origin, step;

  double reading(double code) const { return origin + step * code; }
  double code(double reading) const { return (reading - origin) / step; }
};

std::vector<StraightPiece> pieces_of(const ReadingMap& map, const Quantization& grid) {
  const std::span<const float> points = map.unit.from;
  const size_t count = points.empty() ? 1 : points.size() - 1;
  std::vector<StraightPiece> pieces;
  for (size_t i = 0; i < count; ++i) {
    const Unit line = map.unit.piece_at(points.empty() ? 0 : points[i]);
    pieces.push_back({i == 0 ? -HUGE_VAL : points[i] + map.fraction,
                      i + 1 == count ? HUGE_VAL : points[i + 1] + map.fraction,
                      line.origin(grid) + map.fraction, line.step(grid)});
  }
  return pieces;
}

// The shift that brings a number to just under 2^30.
int shift_for(double number) { return 29 - std::ilogb(number); }

}  // namespace

// A reading times a multiplier stays under 2^61, and so does each half of an offset.
std::optional<MapRules> input_rules(const std::vector<ReadingMap>& maps, const Quantization& grid) {
  constexpr double reach = 0x1p31;  // of a 32-bit reading
  MapRules all;
  for (const ReadingMap& map : maps) {
    all.first.push_back(static_cast<int>(all.rules.size()));
    for (const StraightPiece& piece : pieces_of(map, grid)) {
      if (piece.high <= -reach || piece.low >= reach) continue;
      const int shift = std::min(shift_for(1 / piece.step), 52);
      const bool is_too_large =
          !map.unit.is_bent() && (piece.origin <= -reach || piece.reading(255) >= reach);
      if (shift < 4 || is_too_large) return std::nullopt;
      const double multiplier = std::round(std::ldexp(1 / piece.step, shift));
      // The rule is exact at this reading. It is the reading for code 0, or the nearest reading
      // within the piece.
      const double exact =
          std::clamp(piece.origin, std::max(piece.low, -reach), std::min(piece.high, reach));
      const double code = std::clamp(piece.code(exact), -256.0, 256.0);
      const int64_t offset = std::llround(std::ldexp(code + 0.5, shift) - exact * multiplier);
      all.rules.push_back(fmt::format("{{{}LL, {:.0f}, {}}}", offset, multiplier, shift));
      all.ends.push_back(
          piece.high >= reach ? no_end : fmt::format("{:.0f}LL", std::ceil(piece.high * reach)));
    }
  }
  return all;
}

std::optional<MapRules> output_rules(const std::vector<ReadingMap>& maps,
                                     const Quantization& grid) {
  MapRules all;
  for (const ReadingMap& map : maps) {
    all.first.push_back(static_cast<int>(all.rules.size()));
    double first = 0;  // the piece's first code
    for (const StraightPiece& piece : pieces_of(map, grid)) {
      const double end = std::min(std::ceil(piece.code(piece.high)), 256.0);
      if (end <= first) continue;
      const double step = end - first > 1 ? piece.step : 0;
      const double largest =
          std::max({std::abs(piece.reading(first)), std::abs(piece.reading(end - 1)), 0x1p-40});
      const int shift = std::min(shift_for(largest), 62);
      if (shift < 0) return std::nullopt;
      all.rules.push_back(fmt::format("{{{}, {}, {}, {}}}",
                                      std::llround(std::ldexp(piece.reading(first), shift)),
                                      std::llround(std::ldexp(step, shift)), shift, first));
      all.ends.push_back(fmt::format("{}", end));
      first = end;
    }
  }
  return all;
}

}  // namespace tiny::detail::c
