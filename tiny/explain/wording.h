// A trace in words, in the pieces that the stepper shows one at a time.
#pragma once

#include "../../kernels/base/window.h"
#include "trace.h"

namespace tiny::detail {

using Lines = std::vector<std::string>;

std::string place_text(Trace::Place at, bool is_weight);  // as --at takes it
std::string title_of(const Trace& trace);
Lines grid_lines(const Trace& trace);  // range, scale and zero point of each operand and the result
// Whether the readings are gradients that are multiplied by something before they are added up.
inline bool has_factors(const Trace& trace) { return trace.shares.headings.size() > 1; }
// A line of headings, and a line for each value that was read. For a layer that has a rule.
Lines reading_lines(const Trace& trace);
// A line of headings, and a line for each row.
Lines table_lines(const Trace& trace, const Trace::Table& table);
// The map of the trace's attention head, in characters: a caption, a ruler, and at most
// `steps.height` rows of `steps.width` keys, from around the query and the key.
Lines map_lines(const Trace& trace, const Trace::Head& head, Size steps);
inline constexpr int map_margin = 16;    // the columns before a row's first key
Lines ending_lines(const Trace& trace);  // the steps from the last term to the result
Lines all_lines(const Trace& trace);

}  // namespace tiny::detail
