// A model's maps as the integer rules of routines/input_code.c and routines/output_value.c.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "../../model/scaling.h"

namespace tiny::detail::c {

// The map of a run of values. `fraction` is the fractional part of the column's offset. It is added
// to the map's values to give the readings.
struct ReadingMap {
  Unit unit;
  double fraction = 0;
};

// One rule for each straight piece of each map, as C initializers.
struct MapRules {
  std::vector<std::string> rules = {};
  // For routines/find_piece.c: the key at which each piece ends, and each map's first piece.
  std::vector<std::string> ends = {};
  std::vector<int> first = {};

  bool has_pieces() const { return rules.size() > first.size(); }
};

// These return std::nullopt if some values are too large or too fine for 32-bit integers.

// From readings to codes. A key is the reading times 2^31.
std::optional<MapRules> input_rules(const std::vector<ReadingMap>& maps, const Quantization& grid);
// From codes to readings. A key is the code.
std::optional<MapRules> output_rules(const std::vector<ReadingMap>& maps, const Quantization& grid);

}  // namespace tiny::detail::c
