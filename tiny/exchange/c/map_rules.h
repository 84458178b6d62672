// A model's maps as the integer rules of routines/input_code.c and routines/output_value.c.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "../../model/scaling.h"

namespace tiny::detail::c {

// The map of a run of values, whose readings are the user's values plus `fraction`. That is what is
// left of a column's offset once its whole part has been subtracted.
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

// These give nothing if some values are too large or too fine for 32-bit integers.

// From readings to codes. A key is the reading times 2^31.
std::optional<MapRules> input_rules(const std::vector<ReadingMap>& maps, const Quantization& grid);
// From codes to readings. A key is the code.
std::optional<MapRules> output_rules(const std::vector<ReadingMap>& maps, const Quantization& grid);

}  // namespace tiny::detail::c
