#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tiny::detail::data {

// Some rows of a table. The text of all their cells lies in one string, because a string for each
// cell would take longer to make than the cell takes to read.
class RowBlock {
 public:
  struct Line {
    int64_t number = 1;  // as a spreadsheet shows it
    size_t first = 0;    // the place of its first cell among all cells
    size_t cells = 0;    // without the empty ones at the end
    size_t width = 0;    // with them
  };
  std::vector<Line> lines;

  // A cell past the line's end is empty.
  std::string_view cell(const Line& line, size_t column) const {
    return column < line.cells ? cell_at(line.first + column) : std::string_view();
  }

  // The cells after the last line are "open". They become the next line.
  size_t open_cells() const { return ends_.size() - 1 - first_open_; }
  void add_cell(std::string_view text) {
    text_.append(text);
    ends_.push_back(static_cast<uint32_t>(text_.size()));
  }
  // Removes this character from the end of the last open cell, if it stands there.
  void trim_last_cell(char mark) {
    if (open_cells() == 0 || !cell_at(ends_.size() - 2).ends_with(mark)) return;
    text_.pop_back();
    --ends_.back();
  }
  // A line that has only empty cells is left out.
  void end_line(int64_t number) {
    Line line{number, first_open_, open_cells(), open_cells()};
    while (line.cells > 0 && cell_at(line.first + line.cells - 1).empty()) --line.cells;
    if (line.cells > 0) {
      lines.push_back(line);
      first_open_ += line.width;
    } else {
      ends_.resize(first_open_ + 1);
    }
  }

  // Removes everything, and then takes the open cells of another block.
  void restart_after(const RowBlock& other) {
    lines.clear();
    text_.clear();
    ends_.resize(1);
    first_open_ = 0;
    for (size_t i = 0; i < other.open_cells(); ++i) add_cell(other.cell_at(other.first_open_ + i));
  }

 private:
  std::string_view cell_at(size_t i) const {
    return {text_.data() + ends_[i], ends_[i + 1] - ends_[i]};
  }

  std::string text_;
  // Cell i runs from ends_[i] to ends_[i + 1]. A whole table has at most 2^31 bytes.
  std::vector<uint32_t> ends_ = {0};
  size_t first_open_ = 0;
};

}  // namespace tiny::detail::data
