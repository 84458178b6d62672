#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "../formats/source.h"
#include "row_block.h"

struct csv_parser;

namespace tiny::detail::data {

using Cells = std::vector<std::string>;

struct Row {
  int64_t number = 1;  // as a spreadsheet shows it
  Cells cells;         // without the empty ones at the end
  size_t width = 0;    // with them
};

// The rows of a CSV file that are not empty, one at a time. Cells may be separated by commas,
// semicolons, tabs, bars or spaces.
class CsvRows {
 public:
  explicit CsvRows(Source& source);
  char separator() const;
  std::optional<Row> next();
  // Some of the rows that follow: all, in a small file.
  const std::deque<Row>& ahead();
  void put_back(Row row) { ready_.push_front(std::move(row)); }
  // A faster way to take the next rows. The block gets no lines at the end of the file.
  void next_block(RowBlock& block);

 private:
  void parse_more();
  void take_parsed(RowBlock& block);
  void make_more_ready();
  void parse(std::string_view piece);
  [[noreturn]] void fail_open_quote() const;
  void end_cell(std::string_view text);
  void end_row(int terminator);

  Source& source_;
  std::shared_ptr<csv_parser> parser_;
  std::deque<Row> ready_;
  RowBlock parsed_;  // the rows after those that are ready
  int64_t row_number_ = 1;
  int last_terminator_ = 0;
  bool finished_ = false;
};

}  // namespace tiny::detail::data
