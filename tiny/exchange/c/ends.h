// A model's input or output as the exported C sees it: runs of values that each have one map.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "../../model/offsets.h"
#include "map_rules.h"
#include "parts.h"
#include "text.h"

namespace tiny::detail::c {

// The model's input or output. Its values come in runs of equal length, and each run has one map
// and one offset.
struct End {
  End(Shape its_shape, const Quantization& its_grid, const Scaling& scaling, const Offsets& offsets,
      bool interleaved)
      : shape(its_shape),
        is_reordered(interleaved && shape.channels > 1 && shape.pixels() > 1),
        grid(its_grid),
        has_own_grids(!scaling.empty() || !offsets.empty()),
        has_changes(!scaling.changes_from.empty()),
        run(shape.size() /
            static_cast<int>(std::max({size_t{1}, scaling.mean.size(), offsets.each.size()}))) {
    for (int at = 0; at < shape.size(); at += run) {
      const double offset = offsets.at(at, shape.size());
      if (!offsets.empty()) whole_offsets.push_back(std::floor(offset));
      maps.push_back({unit_of(scaling, shape, at), offset - std::floor(offset)});
    }
  }

  // These return C expressions. The first is the position of `index` in C, H, W order. The second
  // is the number of the run that it belongs to.
  std::string planar_index() const {
    if (!is_reordered) return "index";
    return fmt::format("(index % {0} * {1} + index / {0})", shape.channels, shape.pixels());
  }
  std::string part() const { return planar_index() + (run > 1 ? fmt::format(" / {}", run) : ""); }

  // A reading that has an offset, such as 433920019.7 in tenths, may not fit 32 bits. Nor may a
  // forecast, which is the sum of a reading and a change.
  const char* reading_type() const {
    return whole_offsets.empty() && !has_changes ? "int32_t" : "int64_t";
  }

  Shape shape;
  bool is_reordered;
  Quantization grid;
  bool has_own_grids;
  bool has_changes;  // the maps work on a forecast's changes
  int run;
  std::vector<ReadingMap> maps;
  std::vector<double> whole_offsets;  // empty if no column has an offset
};

// The constants of one function, whose names begin with `role`: "input", "target", "score" or
// "output".
struct Constants {
  Constants(const End& end, const MapRules& all, const std::string& role, Ports& ports)
      : rule(fmt::format("{}_rules[{}]", role, end.part())) {
    const bool is_output = role == "output";
    text = array(fmt::format("struct {}_rule {}_rules", is_output ? "output" : "input", role),
                 all.rules);
    ports.constant_bytes += (is_output ? 12 : 16) * std::ssize(all.rules);
    if (all.has_pieces()) {
      text += array("int64_t " + role + "_ends", all.ends) +
              number_array("int32_t " + role + "_first", all.first);
      ports.constant_bytes += 8 * std::ssize(all.ends) + 4 * std::ssize(all.first);
      ports.routines.use("find_piece.c");
      rule = fmt::format("{0}_rules[find_piece({0}_ends, &{0}_first[{1}], {2})]", role, end.part(),
                         is_output ? "code" : "key");
    }
    if (end.whole_offsets.empty()) return;
    std::vector<std::string> offsets;
    offsets.reserve(end.whole_offsets.size());
    for (const double whole : end.whole_offsets) offsets.push_back(fmt::format("{:.0f}LL", whole));
    text += array("int64_t " + role + "_offsets", offsets);
    ports.constant_bytes += 8 * std::ssize(offsets);
    offset = fmt::format("&{}_offsets[{}]", role, end.part());
  }

  std::string text;
  std::string rule, offset;  // C expressions; the second is empty if there are no offsets
};

inline bool are_offsets_in_reach(const End& end) {
  return std::all_of(end.whole_offsets.begin(), end.whole_offsets.end(),
                     [](double offset) { return std::abs(offset) < 0x1p62; });
}

}  // namespace tiny::detail::c
