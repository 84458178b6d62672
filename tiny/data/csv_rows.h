#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "source.h"

struct csv_parser;

namespace tiny::detail::data {

using Cells = std::vector<std::string>;

// A finite number, with a point or a comma for its decimal mark.
std::optional<float> to_number(std::string_view text);

struct Row {
  int64_t number = 1;  // as a spreadsheet shows it
  Cells cells;         // without the empty ones at the end
};

// The rows of a CSV file that are not empty, one at a time. Cells may be separated by commas,
// semicolons, tabs, bars or spaces.
class CsvRows {
 public:
  explicit CsvRows(Source& source);
  std::optional<Row> next();

 private:
  void parse_more();
  void end_cell(std::string_view text);
  void end_row(int terminator);

  Source& source_;
  std::shared_ptr<csv_parser> parser_;
  std::deque<Row> ready_;
  Row row_;
  int last_terminator_ = 0;
  bool finished_ = false;
};

}  // namespace tiny::detail::data
