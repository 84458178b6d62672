// A table as its file has it, column by column, before any column has a role.
//
//   bytes -> rows (rows.h) -> Table -> Schema -> labels and input values (steps.h)
#pragma once

#include <bit>
#include <map>
#include <unordered_map>

#include "../formats/load_options.h"
#include "cells.h"
#include "rows.h"

namespace tiny::detail::data {

// Each cell is a number or a word, and some words mean "missing". Rows count from 0, and do not
// include the header.
class TableColumn {
 public:
  std::string name;
  bool is_declared_category = false;  // by a program that has typed columns
  std::optional<int64_t> short_row;   // the first row that ends before this column
  std::string unit;                   // once it has been read as numbers
  std::string decimal_marks;          // those that its numbers have shown

  struct Word {
    std::string text;
    bool is_missing = false;
    int64_t uses = 0;
    std::optional<Moment> moment = {};  // if the text is a date or a time of day
  };
  std::vector<Word> words;

  // `missing` lists the cells that mean "missing". If it is not given, the usual words do.
  void add(std::string_view cell, const std::optional<Cells>& missing);
  void add_word(const std::string& text, bool is_missing) { set_word(rows(), text, is_missing); }
  void set_number(int64_t row, const Number& number);  // the row may be one past the last
  void reserve(int64_t rows);
  void mark_missing(double number);
  void remove_rows(int64_t first, int64_t end);

  bool is_number(int64_t row) const { return kinds_.empty() || kinds_[row] < 0; }
  const Word* word(int64_t row) const { return is_number(row) ? nullptr : &words[kinds_[row]]; }
  int word_index(int64_t row) const { return kinds_[row]; }  // in `words`, if it is no number
  bool is_missing(int64_t row) const { return !is_number(row) && word(row)->is_missing; }
  double number(int64_t row) const { return reals_.empty() ? bytes_[row] : reals_[row]; }
  char doubtful_mark(int64_t row) const;
  std::string text(int64_t row) const;

  int64_t rows() const { return std::ssize(bytes_) + std::ssize(reals_); }
  int64_t count_words(bool missing = false) const;
  int64_t count_numbers() const { return rows() - count_words() - count_words(true); }
  bool is_empty() const { return count_words(true) == rows(); }
  bool holds_only_bytes() const { return kinds_.empty() && reals_.empty(); }
  // How often each number occurs. It stops once it has found more than `most`.
  std::map<double, int64_t> tally_numbers(size_t most) const;

 private:
  int& slot_of(std::string_view text);
  void store(int64_t row, double value, int kind);
  void set_word(int64_t row, const std::string& text, bool is_missing);

  std::vector<uint8_t> bytes_;  // pixels take a byte each; any other number moves all to `reals_`
  std::vector<double> reals_;
  // For each cell: an index into `words`, or -1 for a number, or minus the number's doubtful mark.
  // The list is empty while all entries would be -1.
  std::vector<int> kinds_;
  // A hash table of indices into `words`, with -1 in its free slots. A column of dates has a new
  // word in every row, and std::unordered_map would allocate twice for each of them.
  std::vector<int> word_slots_ = std::vector<int>(2, -1);
  std::map<double, std::string> spellings_;  // of the first few numbers such as "+1" and "007"
};

// Remembers what a function gives for the cells of a column. So the function is called only once
// for each different cell. The function takes the cell's text.
template <class Result>
class OncePerCell {
 public:
  explicit OncePerCell(const TableColumn& column) : column_(column), words_(column.words.size()) {}

  Result at(int64_t row, const auto& function) {
    std::optional<Result>& known = column_.is_number(row)
                                       ? numbers_[std::bit_cast<uint64_t>(column_.number(row))]
                                       : words_[column_.word_index(row)];
    if (!known) known = function(column_.text(row));
    return *known;
  }

 private:
  const TableColumn& column_;
  std::vector<std::optional<Result>> words_;
  std::unordered_map<uint64_t, std::optional<Result>> numbers_;  // by their bits
};

struct Table {
  std::string file;
  bool has_header = false;
  char separator = ',';
  std::vector<TableColumn> columns = {};
  std::vector<uint32_t> row_numbers = {};  // as a spreadsheet shows them
  std::vector<Message> notes = {};         // what was decided, for the user

  int64_t rows() const { return std::ssize(row_numbers); }
  Cells header() const;                   // empty if it has none
  std::string name(size_t column) const;  // column 2 ("speed")
  std::string names(std::span<const size_t> some) const;

  template <class... Values>
  [[noreturn]] void fail(fmt::format_string<Values...> message, Values&&... values) const {
    detail::fail("{}: {}", file, fmt::format(message, std::forward<Values>(values)...));
  }
  [[noreturn]] void fail(std::initializer_list<Message> parts) const {
    detail::fail({file, ": ", Message(parts)});
  }
  // The message follows the cell's row and column.
  [[noreturn]] void fail_at(size_t column, int64_t row, const Message& message) const;
  template <class... Values>
  void note(fmt::format_string<Values...> text, Values&&... values) {
    notes.push_back(file + ": " + fmt::format(text, std::forward<Values>(values)...));
  }
};

// The cells that mean "missing", as the options or else the model name them.
inline const std::optional<Cells>& missing_cells(const LoadOptions& options) {
  return options.missing ? options.missing : options.model.recipe.missing;
}

Table read_table(Source source, const LoadOptions& options);

}  // namespace tiny::detail::data
