// The serial monitor of the Arduino IDE can put its own time before each line, as in
// "12:00:01.020 -> 0.1,0.5,9.8". That time becomes the table's first column.
#include <algorithm>

#include "steps.h"

namespace tiny::detail::data {
namespace {

constexpr std::string_view stamp_form = "00:00:00.000 ->";  // each 0 stands for a digit
constexpr size_t stamp_digits = 12;

bool starts_with_stamp(std::string_view line) {
  const auto fits = [](char form, char c) { return form == '0' ? is_digit(c) : c == form; };
  return line.size() >= stamp_form.size() &&
         std::equal(stamp_form.begin(), stamp_form.end(), line.begin(), fits);
}

}  // namespace

bool is_from_serial_monitor(Source& source) {
  const std::string_view start = source.peek(4096);
  for (size_t arrow = start.find(" ->"); arrow != start.npos;
       arrow = start.find(" ->", arrow + 1)) {
    const size_t at = arrow - std::min(arrow, stamp_digits);
    if (starts_with_stamp(start.substr(at)) && (at == 0 || start[at - 1] == '\n')) return true;
  }
  return false;
}

Table read_serial_monitor(Source source, const LoadOptions& options) {
  if (source.peek(3) == "\xEF\xBB\xBF") source.read(3);  // the byte order mark
  std::string text, rest;
  for (std::string more; !(more = source.read(1 << 16)).empty();) text += more;
  Cells stamps;  // one for each line
  for (std::string_view lines = text; !lines.empty();) {
    std::string_view line = lines.substr(0, lines.find('\n'));
    lines.remove_prefix(std::min(lines.size(), line.size() + 1));
    stamps.emplace_back(starts_with_stamp(line) ? line.substr(0, stamp_digits) : "");
    while (starts_with_stamp(line)) {
      line.remove_prefix(std::min(line.size(), line.find_first_not_of(' ', stamp_form.size())));
    }
    for (const char c : line) rest.append(c != '\r', c);
    rest += '\n';
  }
  std::string_view unread = rest;
  const auto reader = [&](char* buffer, size_t size) {
    const size_t count = unread.copy(buffer, size);
    unread.remove_prefix(count);
    return count;
  };
  Table table = read_table({source.name(), reader}, options);
  TableColumn times;
  if (table.has_header) times.name = "monitor time";
  for (const uint32_t number : table.row_numbers) times.add(stamps.at(number - 1), {});
  table.columns.insert(table.columns.begin(), std::move(times));
  return table;
}

}  // namespace tiny::detail::data
