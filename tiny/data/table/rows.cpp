#include "rows.h"

#include <csv.h>

#include <algorithm>
#include <array>

#include "../../model/text.h"
#include "../formats/limits.h"

namespace tiny::detail::data {
namespace {

constexpr size_t piece_bytes = 1 << 16;
constexpr int lenient = CSV_REPALL_NL, strict = lenient | CSV_STRICT | CSV_STRICT_FINI;

char separator_of(std::string_view start) {
  if (start.starts_with("sep=") && start.size() > 4) return start[4];  // Excel's hint
  std::array<int64_t, 256> counts{};                                   // outside quotes
  int64_t gaps = 0;  // runs of spaces between two numbers
  bool is_quoted = false;
  char last = 0, last_shown = 0;
  for (const char c : start) {
    is_quoted = c != '\n' && c != '\r' && is_quoted != (c == '"');
    if (is_quoted) continue;
    ++counts[static_cast<uint8_t>(c)];
    counts[';'] -=
        last == ';' && (c == '\n' || c == '\r');  // it ends the row, and separates nothing
    gaps += last == ' ' && is_digit(c) && is_digit(last_shown);
    last = c;
    if (c != ' ') last_shown = c;
  }
  // Numbers that are lined up with spaces may have a tab among those.
  if (counts[','] + counts[';'] + counts['|'] == 0 && gaps > counts['\t']) return ' ';
  // Commas may be decimal marks, so another separator wins if it is at least half as common.
  for (const uint8_t separator : {'\t', ';', '|'}) {
    if (counts[separator] > 0 && 2 * counts[separator] >= counts[',']) return separator;
  }
  return counts[','] > 0 ? ',' : ' ';
}

}  // namespace

CsvRows::CsvRows(Source& source)
    : source_(source), parser_(new csv_parser{}, [](csv_parser* parser) {
        csv_free(parser);
        delete parser;
      }) {
  if (const auto other = recognize(source.peek(512)); !other.empty()) {
    source.fail("expected CSV, found {}; give a table that is saved as CSV in UTF-8", other);
  }
  if (source.peek(3) == "\xEF\xBB\xBF") source.read(3);  // Excel's byte order mark
  csv_init(parser_.get(), strict);
  csv_set_delim(parser_.get(), separator_of(source.peek(piece_bytes)));
}

char CsvRows::separator() const { return static_cast<char>(csv_get_delim(parser_.get())); }

std::optional<Row> CsvRows::next() {
  while (ready_.empty() && !finished_) make_more_ready();
  if (ready_.empty()) return std::nullopt;
  Row row = std::move(ready_.front());
  ready_.pop_front();
  return row;
}

const std::deque<Row>& CsvRows::ahead() {
  for (int pieces = 0; pieces < 16 && ready_.size() < 200 && !finished_; ++pieces)
    make_more_ready();
  return ready_;
}

void CsvRows::next_block(RowBlock& block) {
  if (ready_.empty()) {
    while (parsed_.lines.empty() && !finished_) parse_more();
    return take_parsed(block);
  }
  block = {};
  for (Row& row : ready_) {
    row.cells.resize(row.width);
    for (const std::string& cell : row.cells) block.add_cell(cell);
    block.end_line(row.number);
  }
  ready_.clear();
}

void CsvRows::take_parsed(RowBlock& block) {
  std::swap(block, parsed_);
  parsed_.restart_after(block);
}

void CsvRows::make_more_ready() {
  parse_more();
  if (parsed_.lines.empty()) return;
  RowBlock block;
  take_parsed(block);
  for (const RowBlock::Line& line : block.lines) {
    Row& row = ready_.emplace_back(Row{line.number, Cells(line.cells), line.width});
    for (size_t i = 0; i < line.cells; ++i) row.cells[i] = block.cell(line, i);
  }
}

// An empty piece ends the file.
void CsvRows::parse(std::string_view piece) {
  const auto on_cell = [](void* text, size_t size, void* self) {
    static_cast<CsvRows*>(self)->end_cell({static_cast<const char*>(text), size});
  };
  const auto on_row = [](int terminator, void* self) {
    static_cast<CsvRows*>(self)->end_row(terminator);
  };
  csv_parser* parser = parser_.get();
  if (piece.empty() && csv_fini(parser, on_cell, on_row, this) != 0) fail_open_quote();
  while (!piece.empty()) {
    piece.remove_prefix(csv_parse(parser, piece.data(), piece.size(), on_cell, on_row, this));
    if (piece.empty()) return;
    if (csv_error(parser) != CSV_EPARSE) {
      source_.fail("row {}: {}", row_number_, csv_strerror(csv_error(parser)));
    }
    // A stray quote, as in 5" disk, is text. But in a cell that has run over a line's end, it is
    // the start of a later cell, and the quote that opened this one was never closed.
    const std::string_view cell(reinterpret_cast<const char*>(parser->entry_buf),
                                parser->entry_pos);
    if (cell.find_first_of("\r\n") != cell.npos) fail_open_quote();
    csv_set_opts(parser, lenient);
    csv_parse(parser, piece.data(), 1, on_cell, on_row, this);
    csv_set_opts(parser, strict);
    piece.remove_prefix(1);
  }
}

void CsvRows::fail_open_quote() const {
  source_.fail("row {}: a quote opens there and is never closed; close it or remove it",
               row_number_);
}

void CsvRows::parse_more() {
  std::string piece = source_.read(piece_bytes);
  if (piece.find('\0') != piece.npos) {
    source_.fail("expected CSV, found bytes that are not text; save the table as CSV in UTF-8");
  }
  if (separator() == ' ') std::replace(piece.begin(), piece.end(), '\t', ' ');
  finished_ = piece.empty();
  parse(piece);
  if (csv_get_buffer_size(parser_.get()) > max_cell_bytes) {
    source_.fail(
        "near row {}, a cell is over the limit of {} bytes; look for a quote that is not "
        "closed",
        row_number_, max_cell_bytes);
  }
  if (parsed_.open_cells() > max_columns) {
    source_.fail("row {} is over the limit of {} columns; put each sample on a row of its own",
                 row_number_, max_columns);
  }
}

void CsvRows::end_cell(std::string_view text) {
  // libcsv trims only cells without quotes.
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  const bool is_padding = text.empty() && separator() == ' ';
  if (!is_padding) parsed_.add_cell(text);
}

void CsvRows::end_row(int terminator) {
  const bool is_rest_of_crlf =
      last_terminator_ == '\r' && terminator == '\n' && parsed_.open_cells() == 0;
  last_terminator_ = terminator;
  if (is_rest_of_crlf) return;
  // Some loggers end each row with a semicolon, whatever separates its cells.
  if (separator() != ';') parsed_.trim_last_cell(';');
  parsed_.end_line(row_number_++);
}

}  // namespace tiny::detail::data
