// `tiny step` on a terminal: the screen, what is drawn on it, and what the keys do.
#pragma once

#include <string>
#include <vector>

#include "../../../kernels/base/window.h"
#include "../../explain/run.h"
#include "../../explain/trace.h"

namespace tiny::command {

// A trace, and how far into it the user is: first come its terms or readings, then its ending.
struct StepView {
  Trace trace;
  std::vector<std::string> ending;
  int step = 0;
  std::string message;
  bool shows_map = false;  // of an attention head, in place of the tables

  int items() const;
  // The term or reading of the current step. After the last of them, it is the largest one.
  int item() const;
  const Trace::Reading* reading() const;  // that item's, or null if there are none
  // If the trace has tables: the number of the table with that item, and the step of its first row.
  std::pair<int, int> table() const;
};

// One string for each row of the terminal.
std::vector<std::string> draw_step(const StepView& view, Size terminal);

// The part of draw_step for a trace that has tables. It is in table_screen.cpp.
std::vector<std::string> draw_tables(const StepView& view, Size room);

// `tiny step` on a terminal. Returns when the user leaves.
void step_through(const detail::Run& run, Trace first);

}  // namespace tiny::command
