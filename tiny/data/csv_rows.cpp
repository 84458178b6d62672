#include "csv_rows.h"

#include <csv.h>

#include <algorithm>
#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdlib>

#include "limits.h"

namespace tiny::detail::data {
namespace {

constexpr size_t piece_bytes = 1 << 16;

char separator_of(std::string_view start) {
  if (start.starts_with("sep=") && start.size() > 4) return start[4];  // Excel's hint
  const auto count = [&](char c) { return std::count(start.begin(), start.end(), c); };
  // Where commas are decimal marks, there are at most two of them to each separator.
  for (const char separator : {'\t', ';', '|'}) {
    if (count(separator) > 0 && 2 * count(separator) >= count(',')) return separator;
  }
  return count(',') > 0 ? ',' : ' ';
}

}  // namespace

std::optional<float> to_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  const char* end = text.data() + text.size();
  int whole = 0;  // Nearly all cells are pixels, and this is much the faster way.
  if (const auto [stop, error] = std::from_chars(text.data(), end, whole);
      error == std::errc() && stop == end) {
    return static_cast<float>(whole);
  }
  std::string spelled(text);
  std::replace(spelled.begin(), spelled.end(), ',', '.');
  if (spelled.empty() || spelled.find_first_not_of("0123456789+-.eE") != spelled.npos) return {};
  // Not from_chars, which reads only integers in libc++; nor strtod, which follows the locale.
  static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  char* stop = nullptr;
  const auto real = static_cast<float>(strtod_l(spelled.c_str(), &stop, plain));
  if (*stop != '\0' || !std::isfinite(real)) return {};
  return real;
}

CsvRows::CsvRows(Source& source)
    : source_(source), parser_(new csv_parser{}, [](csv_parser* parser) {
        csv_free(parser);
        delete parser;
      }) {
  if (const auto other = recognize(source.peek(512)); !other.empty()) {
    source.fail("expected CSV, found {}; give a table that is saved as CSV in UTF-8", other);
  }
  if (source.peek(3) == "\xEF\xBB\xBF") source.read(3);  // Excel's byte order mark
  csv_init(parser_.get(), CSV_REPALL_NL);
  csv_set_delim(parser_.get(), separator_of(source.peek(piece_bytes)));
}

std::optional<Row> CsvRows::next() {
  while (ready_.empty() && !finished_) parse_more();
  if (ready_.empty()) return std::nullopt;
  Row row = std::move(ready_.front());
  ready_.pop_front();
  return row;
}

void CsvRows::parse_more() {
  const auto on_cell = [](void* text, size_t size, void* self) {
    static_cast<CsvRows*>(self)->end_cell({static_cast<const char*>(text), size});
  };
  const auto on_row = [](int terminator, void* self) {
    static_cast<CsvRows*>(self)->end_row(terminator);
  };
  const std::string piece = source_.read(piece_bytes);
  if (piece.find('\0') != piece.npos) {
    source_.fail("expected CSV, found bytes that are not text; save the table as CSV in UTF-8");
  }
  finished_ = piece.empty();
  if (finished_) {
    csv_fini(parser_.get(), on_cell, on_row, this);
  } else if (csv_parse(parser_.get(), piece.data(), piece.size(), on_cell, on_row, this) <
             piece.size()) {
    source_.fail("row {}: {}", row_.number, csv_strerror(csv_error(parser_.get())));
  }
  if (csv_get_buffer_size(parser_.get()) > max_cell_bytes) {
    source_.fail(
        "near row {}, a cell is over the limit of {} bytes; look for a quote that is not "
        "closed",
        row_.number, max_cell_bytes);
  }
  if (row_.cells.size() > max_columns) {
    source_.fail("row {} is over the limit of {} columns; put each sample on a row of its own",
                 row_.number, max_columns);
  }
}

void CsvRows::end_cell(std::string_view text) {
  // libcsv trims only cells without quotes.
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  const bool is_padding = text.empty() && csv_get_delim(parser_.get()) == ' ';
  if (!is_padding) row_.cells.emplace_back(text);
}

void CsvRows::end_row(int terminator) {
  const bool is_rest_of_crlf = last_terminator_ == '\r' && terminator == '\n' && row_.cells.empty();
  last_terminator_ = terminator;
  if (is_rest_of_crlf) return;
  while (!row_.cells.empty() && row_.cells.back().empty()) row_.cells.pop_back();
  if (!row_.cells.empty()) {
    ready_.push_back({row_.number, std::move(row_.cells)});
    row_.cells.clear();
    row_.cells.reserve(ready_.back().cells.size());
  }
  ++row_.number;
}

}  // namespace tiny::detail::data
