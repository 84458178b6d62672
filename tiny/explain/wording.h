// A trace in words, in the pieces that the stepper shows one at a time.
#pragma once

#include "trace.h"

namespace tiny::detail {

using Lines = std::vector<std::string>;

std::string place_text(Trace::Place at, bool is_weight);  // as --at takes it
std::string title_of(const Trace& trace);
Lines grid_lines(const Trace& trace);  // range, scale and zero point of each operand and the result
// Under a line of headings, the readings of a layer that is not a sum.
Lines reading_lines(const Trace& trace);
Lines ending_lines(const Trace& trace);  // from the last term to the result, one step a line
Lines all_lines(const Trace& trace);

}  // namespace tiny::detail
