// The middle of the stepper's screen for attention and the norms: one table, or a head's map.
#include <fmt/format.h>

#include <algorithm>

#include "../../explain/wording.h"
#include "stepper.h"
#include "terminal.h"

namespace tiny::command {

std::vector<std::string> draw_tables(const StepView& view, Size room) {
  const Trace& trace = view.trace;
  if (view.shows_map && trace.head) {
    return detail::map_lines(trace, *trace.head,
                             Size(room.height - 2, room.width - detail::map_margin - 1));
  }
  const auto [number, first_step] = view.table();
  const Trace::Table& table = trace.tables[number];
  std::vector<std::string> lines = detail::split_at(table.text, "\n");
  lines.insert(lines.begin(), styled(fmt::format("Table {} of {}: {}", number + 1,
                                                 trace.tables.size(), table.title),
                                     Style::bold));
  const std::vector<std::string> all = detail::table_lines(trace, table);
  lines.push_back(styled(all[0], Style::bold));

  const int count = static_cast<int>(table.rows.size()), now = view.item() - first_step;
  const int shown = std::min(count, room.height - static_cast<int>(lines.size()));
  const int top = std::clamp(now - shown / 2, 0, count - shown);
  for (int row = top; row < top + shown; ++row) {
    // The arrow marks the row also on a terminal without colours.
    lines.push_back(row == now ? styled(">" + all[row + 1].substr(1), Style::reversed)
                               : all[row + 1]);
  }
  return lines;
}

}  // namespace tiny::command
