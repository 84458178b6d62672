#include "table.h"

#include <algorithm>

#include "../../training/in_parallel.h"
#include "../../training/progress.h"
#include "steps.h"

namespace tiny::detail::data {

void TableColumn::store(int64_t row, double value, int kind) {
  if (row == rows() && !reals_.empty() && (kind == -1 || !kinds_.empty())) {
    if (!kinds_.empty()) kinds_.push_back(kind);
    return reals_.push_back(value);
  }
  const int64_t size = std::max(rows(), row + 1);
  if (kind != -1 || !kinds_.empty()) {
    kinds_.resize(size, -1);
    kinds_[row] = kind;
  }
  if (reals_.empty() && value >= 0 && value <= 255 && value == static_cast<int>(value)) {
    bytes_.resize(size);
    bytes_[row] = static_cast<uint8_t>(value);
    return;
  }
  if (reals_.empty()) reals_.assign(bytes_.begin(), bytes_.end());
  bytes_ = std::vector<uint8_t>();
  reals_.resize(size);
  reals_[row] = value;
}

void TableColumn::reserve(int64_t rows) {
  reals_.empty() ? bytes_.reserve(rows) : reals_.reserve(rows);
  if (!kinds_.empty()) kinds_.reserve(rows);
}

void TableColumn::add(std::string_view cell, const std::optional<Cells>& missing) {
  // Nearly all cells are pixels: a few digits, with no 0 in front.
  int whole = cell.size() == 1 || (cell.size() < 6 && !cell.empty() && cell[0] > '0') ? 0 : -1;
  for (size_t i = 0; i < cell.size() && whole >= 0; ++i) {
    whole = is_digit(cell[i]) ? 10 * whole + (cell[i] - '0') : -1;
  }
  if (whole >= 0 && whole < 256 && holds_only_bytes()) return bytes_.push_back(whole);
  if (whole >= 0) return store(rows(), whole, -1);
  if (Number number; read_number(cell, number)) {
    if (spellings_.size() < 64) spellings_.try_emplace(number.value, cell);
    return set_number(rows(), number);
  }
  if (const int known = slot_of(cell); known >= 0) {
    ++words[known].uses;
    return store(rows(), 0, known);
  }
  const auto is_it = [&](const std::string& word) { return lowercase(word) == lowercase(cell); };
  add_word(std::string(cell),
           missing ? cell.empty() || std::any_of(missing->begin(), missing->end(), is_it)
                   : marks_missing(cell));
}

// Returns the slot that holds this word, or else the free slot where it belongs.
int& TableColumn::slot_of(std::string_view text) {
  const size_t last = word_slots_.size() - 1;  // the size is a power of two
  size_t at = std::hash<std::string_view>()(text) & last;
  while (word_slots_[at] >= 0 && words[word_slots_[at]].text != text) at = (at + 1) & last;
  return word_slots_[at];
}

void TableColumn::set_word(int64_t row, const std::string& text, bool is_missing) {
  if (2 * words.size() >= word_slots_.size()) {  // half of the slots stay free
    word_slots_.assign(4 * word_slots_.size(), -1);
    for (int i = 0; i < std::ssize(words); ++i) slot_of(words[i].text) = i;
  }
  int& index = slot_of(text);
  if (index < 0) {
    words.push_back({.text = text, .is_missing = is_missing, .moment = to_moment(text)});
    index = static_cast<int>(words.size()) - 1;
  }
  ++words[index].uses;
  store(row, 0, index);
}

void TableColumn::mark_missing(double value) {
  for (int64_t row = 0; row < rows(); ++row) {
    if (is_number(row) && number(row) == value) set_word(row, "", true);
  }
}

void TableColumn::set_number(int64_t row, const Number& number) {
  if (row < rows() && !is_number(row)) --words[kinds_[row]].uses;
  const char mark = number.decimal_mark;
  if (mark && mark != decimal_marks[0] && !contains(decimal_marks, mark)) decimal_marks += mark;
  store(row, number.value, number.doubtful_mark ? -number.doubtful_mark : -1);
}

void TableColumn::remove_rows(int64_t first, int64_t end) {
  for (int64_t row = first; row < end; ++row) {
    if (!is_number(row)) --words[kinds_[row]].uses;
  }
  const auto remove = [&](auto& values) {
    if (!values.empty()) values.erase(values.begin() + first, values.begin() + end);
  };
  remove(kinds_);
  remove(bytes_);
  remove(reals_);
  if (short_row >= first)
    short_row = short_row < end ? std::nullopt : std::optional(*short_row - (end - first));
}

char TableColumn::doubtful_mark(int64_t row) const {
  return static_cast<char>(!kinds_.empty() && kinds_[row] < -1 ? -kinds_[row] : 0);
}

std::string TableColumn::text(int64_t row) const {
  if (!is_number(row)) return word(row)->text;
  const auto spelling = spellings_.find(number(row));
  return spelling != spellings_.end() ? spelling->second : fmt::format("{}", number(row));
}

int64_t TableColumn::count_words(bool missing) const {
  int64_t count = 0;
  for (const Word& word : words) count += word.is_missing == missing ? word.uses : 0;
  return count;
}

std::map<double, int64_t> TableColumn::tally_numbers(size_t most) const {
  std::map<double, int64_t> uses;
  for (int64_t row = 0; row < rows() && uses.size() <= most; ++row) {
    if (is_number(row)) ++uses[number(row)];
  }
  return uses;
}

Cells Table::header() const {
  Cells cells;
  for (size_t i = 0; has_header && i < columns.size(); ++i) cells.push_back(columns[i].name);
  return cells;
}

std::string Table::name(size_t column) const {
  if (!has_header) return fmt::format("column {}", column + 1);
  return fmt::format("column {} ({})", column + 1, excerpt(columns[column].name));
}

std::string Table::names(std::span<const size_t> some) const {
  if (some.size() == 1) return name(some[0]);
  Cells items;
  for (const size_t i : some) {
    items.push_back(has_header ? excerpt(columns[i].name) : std::to_string(i + 1));
  }
  return "columns " + some_of(items, 6);
}

void Table::fail_at(size_t column, int64_t row, const Message& message) const {
  fail({fmt::format("row {}, {}: ", row_numbers[row], name(column)), message});
}

Table read_table(Source source, const LoadOptions& options) {
  if (is_from_serial_monitor(source)) return read_serial_monitor(std::move(source), options);
  CsvRows rows(source);
  std::optional<Row> row;
  Table table{.file = source.name(), .separator = rows.separator()};
  const Cells header = read_header(rows, row, options.model, table);
  if (!row) table.fail("expected rows of numbers, found no records; give one sample a row");
  table.has_header = !header.empty();
  table.columns.resize(header.empty() ? row->width : header.size());
  for (size_t i = 0; i < header.size(); ++i) table.columns[i].name = header[i];

  // Short rows are filled up with empty cells. Their number is limited, so that a small file cannot
  // take a huge amount of memory.
  int64_t absent_cells = 0;
  const int width = static_cast<int>(table.columns.size());
  const auto repeats_header = [&](const RowBlock& block, const RowBlock::Line& line) {
    bool is_same = line.cells == header.size();
    for (size_t i = 0; is_same && i < line.cells; ++i) is_same = block.cell(line, i) == header[i];
    return is_same;
  };
  // Returns false at the end of the file.
  const auto read_block = [&](RowBlock& block) {
    rows.next_block(block);
    if (block.lines.empty()) return false;
    size_t kept = 0;
    for (const RowBlock::Line& line : block.lines) {
      if (table.rows() > 0 && repeats_header(block, line)) continue;  // where files were joined
      absent_cells += std::max<int64_t>(0, width - static_cast<int64_t>(line.width) - 8);
      if (line.cells > table.columns.size() || absent_cells > 1 << 20) {
        table.fail("row {}: expected {} cells, found {}; correct the row or remove it", line.number,
                   width, line.cells);
      }
      for (size_t i = line.width; i < table.columns.size(); ++i) {
        if (!table.columns[i].short_row) table.columns[i].short_row = table.rows();
      }
      table.row_numbers.push_back(line.number);
      block.lines[kept++] = line;
    }
    block.lines.resize(kept);
    return true;
  };

  // One task reads the next block of rows. Meanwhile, each other task adds the cells of the last
  // block to some of the columns.
  Progress progress("Reading the table");
  const int groups = std::min(width, 4);
  const std::optional<Cells>& missing = missing_cells(options);
  RowBlock block, next;
  int64_t room = 0;  // the number of rows for which the columns have memory
  rows.put_back(std::move(*row));
  for (bool has_more = read_block(block); has_more; std::swap(block, next)) {
    const double share = source.share_read();
    progress.reach(share);
    if (table.rows() > room && table.rows() > std::ssize(block.lines) && share > 0) {
      // Growing in few steps saves copying. The first rows may be untypical, so a step has a limit.
      room = static_cast<int64_t>(std::min(1.1 / share, 32.0) * static_cast<double>(table.rows()));
      for (TableColumn& column : table.columns) column.reserve(room);
    }
    in_parallel(1 + groups, [&](int task) {
      if (task == 0) return void(has_more = read_block(next));
      const int first = width * (task - 1) / groups, end = width * task / groups;
      for (const RowBlock::Line& line : block.lines) {
        for (int i = first; i < end; ++i) table.columns[i].add(block.cell(line, i), missing);
      }
    });
  }
  return table;
}

}  // namespace tiny::detail::data
