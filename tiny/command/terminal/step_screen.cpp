// The stepper's screen, which fits 80 x 24:
//
//   title
//   the operand that the window   | the codes around this term, of both operands
//   slides over, with the window  | the last few terms
//   the scales, or the steps after the sum
//   keys
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "../../explain/wording.h"
#include "stepper.h"
#include "terminal.h"

namespace tiny::command {
namespace {

using detail::Lines;

constexpr int picture_columns = 32;
constexpr int grid_side = 5;
constexpr std::array cell_widths{4, 5};  // only the second operand can have a sign

const Trace::Reading& reading_at(const Trace& trace, int item) {
  return trace.is_sum() ? trace.terms[item].first : trace.readings[item];
}

// One channel of the operand that is being read. A list of values is folded into rows.
class Plane {
 public:
  enum Mark : char { padding, outside, plain, window, current };

  explicit Plane(const StepView& view) : now_(*view.reading()) {
    const Tensor& values = view.trace.operands[now_.operand].values;
    const Dims dims = values.dims();
    is_list_ = dims.h * dims.w == 1;
    size_ = is_list_ ? Size((dims.c + 15) / 16, std::min(dims.c, 16)) : Size(dims.h, dims.w);
    values_ = is_list_ ? values.sample(0)
                       : values.sample(0).subspan(size_t(now_.at.c) * size_.area(), size_.area());
    for (const float value : values_) largest_ = std::max(largest_, std::abs(value));
    for (int i = 0; i < view.items(); ++i) {
      const Trace::Reading& other = reading_at(view.trace, i);
      if (other.operand == now_.operand && (is_list_ || other.at.c == now_.at.c)) {
        window_.push_back(cell_of(other.at));
      }
    }
    std::sort(window_.begin(), window_.end());
  }

  // Each line is picture_columns wide, and shows two rows of dots.
  Lines draw(int rows) const {
    const int longest = std::max(size_.height, size_.width);
    const int zoom = longest <= 7 ? 4 : longest <= 16 ? 2 : 1;
    const auto [y, x] = cell_of(now_.at);
    const int top = first_shown(y, size_.height, 2 * rows / zoom);
    const int left = first_shown(x, size_.width, picture_columns / zoom);
    Lines lines(rows);
    for (int row = 0; row < rows; ++row) {
      for (int column = 0; column < picture_columns; ++column) {
        lines[row] += character(dot(top + 2 * row / zoom, left + column / zoom),
                                dot(top + (2 * row + 1) / zoom, left + column / zoom));
      }
    }
    return lines;
  }

 private:
  using Cell = std::pair<int, int>;
  struct Dot {
    Mark mark;
    float level;  // from 0 to 1
  };

  Cell cell_of(Trace::Place at) const {
    return is_list_ ? Cell(at.c / 16 + at.y, at.c % 16 + at.x) : Cell(at.y, at.x);
  }

  // A picture that fits is centred. A larger one is scrolled, so that `focus` stays in view.
  static int first_shown(int focus, int length, int room) {
    if (length > room)
      return std::clamp(focus - room / 2, std::min(focus, 0), std::max(focus + 1, length) - room);
    return std::clamp((length - room) / 2, focus - room + 1, focus);
  }

  Dot dot(int y, int x) const {
    const bool is_inside = y >= 0 && x >= 0 && x < size_.width && y < size_.height &&
                           y * size_.width + x < std::ssize(values_);
    const float level = is_inside ? std::abs(values_[y * size_.width + x]) / largest_ : 0;
    if (Cell(y, x) == cell_of(now_.at)) return {current, level};
    const bool is_read = std::binary_search(window_.begin(), window_.end(), Cell(y, x));
    if (!is_inside) return {is_read ? padding : outside, 0};
    return {is_read ? window : plain, level};
  }

  // One of the terminal's 256 colours: yellow for the current value, blue for the window, else
  // grey.
  static int colour(Dot dot) {
    constexpr std::array blues{18, 25, 32, 39, 81, 159};
    if (dot.mark == current) return 226;
    if (dot.mark == padding) return 54;
    if (dot.mark == window) return blues[std::lround(dot.level * 5)];
    return 234 + static_cast<int>(dot.level * 21);
  }

  static std::string character(Dot upper, Dot lower) {
    if (upper.mark == outside && lower.mark == outside) return " ";
    if (!uses_colour(stdout)) {
      const auto either = [&](Mark mark) { return upper.mark == mark || lower.mark == mark; };
      if (either(current)) return "@";
      const long level = std::lround(std::max(upper.level, lower.level) * 3);
      return {either(window) || either(padding) ? "oO0#"[level] : ".:-="[level]};
    }
    if (lower.mark == outside) return fmt::format("\x1b[38;5;{}m▀\x1b[0m", colour(upper));
    if (upper.mark == outside) return fmt::format("\x1b[38;5;{}m▄\x1b[0m", colour(lower));
    return fmt::format("\x1b[38;5;{};48;5;{}m▀\x1b[0m", colour(upper), colour(lower));
  }

  const Trace::Reading& now_;
  bool is_list_;
  Size size_;
  std::span<const float> values_;
  float largest_ = 1e-30F;
  std::vector<Cell> window_;
};

// Up to 5 x 5 terms around the current one, laid out as the second operand's places are.
Lines code_grids(const StepView& view) {
  const Trace& trace = view.trace;
  const Trace::Term& now = trace.terms[view.item()];
  const Dims dims = trace.operands[1].values.dims();
  const bool is_list = dims.h * dims.w == 1;
  const int top = now.second.at.y / grid_side * grid_side;
  const int left = now.second.at.x / grid_side * grid_side;
  const int first_listed = view.item() - view.item() % (grid_side * grid_side);

  std::array<std::array<std::array<std::string, grid_side>, grid_side>, 2> cells;
  for (int i = 0; i < view.items(); ++i) {
    const Trace::Term& term = trace.terms[i];
    const int y = is_list ? (i - first_listed) / grid_side : term.second.at.y - top;
    const int x = is_list ? (i - first_listed) % grid_side : term.second.at.x - left;
    if (y < 0 || x < 0 || y >= grid_side || x >= grid_side) continue;
    if (!is_list && term.first.at.c != now.first.at.c) continue;
    for (const Trace::Reading& reading : {term.first, term.second}) {
      const std::string text = fmt::format("{:>{}}", reading.code, cell_widths[reading.operand]);
      cells[reading.operand][y][x] = i == view.step  ? styled(text, Style::reversed)
                                     : i > view.step ? styled(text, Style::faint)
                                                     : text;
    }
  }
  Lines lines = {styled(fmt::format("{:>20}{:>26}", trace.operands[0].role + " codes",
                                    trace.operands[1].role + " codes"),
                        Style::bold)};
  for (int y = 0; y < grid_side; ++y) {
    std::string& line = lines.emplace_back();
    for (const int operand : {0, 1}) {
      for (const std::string& cell : cells[operand][y]) {
        line += cell.empty() ? std::string(cell_widths[operand], ' ') : cell;
      }
      if (operand == 0) line += ' ';
    }
  }
  return lines;
}

// Says which channel the two tables show, and whether the left table is turned.
std::string grids_caption(const StepView& view) {
  const Trace& trace = view.trace;
  const Dims dims = trace.operands[1].values.dims();
  if (dims.h * dims.w == 1) return "";
  const std::string channel =
      fmt::format("channel {} (0 to {})", trace.terms[view.item()].first.at.c,
                  trace.operands[0].values.dims().c - 1);
  // These sums walk up the picture as they walk down the kernel.
  const bool is_turned =
      trace.pass == (trace.kind == "deconv" ? Pass::forward : Pass::input_gradient);
  return is_turned ? channel + "; left table turned 180°" : channel;
}

Lines recent_terms(const StepView& view, int rows) {
  const Trace& trace = view.trace;
  Lines lines = {styled(
      fmt::format("{:^25}{:>10}{:>10}", "codes minus zero points", "product", "sum"), Style::bold)};
  const int last = std::min(view.step, view.items() - 1);
  for (int i = std::max(0, last - rows + 2); i <= last; ++i) {
    const auto factor = [&](const Trace::Reading& reading) {
      return fmt::format("({} - {})", reading.code,
                         trace.operands[reading.operand].grid->zero_point);
    };
    const Trace::Term& term = trace.terms[i];
    const std::string line = fmt::format("{:>11} × {:>11} ={:>8}{:>10}", factor(term.first),
                                         factor(term.second), term.product, term.sum);
    lines.push_back(i == view.step ? styled(line, Style::reversed) : line);
  }
  return lines;
}

Lines beside_picture(const StepView& view, int rows) {
  if (view.trace.is_sum()) {
    Lines lines = code_grids(view);
    lines.push_back(styled(grids_caption(view), Style::faint));
    for (std::string& line : recent_terms(view, rows - grid_side - 2))
      lines.push_back(std::move(line));
    return lines;
  }
  const Lines all = detail::reading_lines(view.trace);
  Lines lines = {styled(all[0], Style::bold)};
  // The inputs that are listed under a gradient are shown with it.
  const auto& shares = view.trace.shares.rows;
  int last = view.item();
  while (last + 1 < std::ssize(shares) && shares[last + 1].empty()) ++last;
  for (int i = std::clamp(last - rows + 2, 0, view.item()); i < view.items(); ++i) {
    const std::string line = printable(all[i + 1]);
    lines.push_back(i == view.item() ? styled(line, Style::reversed) : line);
  }
  return lines;
}

// The first of these rows says what the picture shows.
Lines upper_part(const StepView& view, int rows) {
  if (view.items() == 0) return {"", "Nothing was read for this value."};
  // Factors and the mark of a filled-in value need the room of the picture.
  const std::vector<Trace::Reading>& readings = view.trace.readings;
  const auto is_filled = [](const Trace::Reading& reading) { return reading.is_filled; };
  if (detail::has_factors(view.trace) || std::any_of(readings.begin(), readings.end(), is_filled)) {
    return beside_picture(view, rows);
  }
  const Trace::Reading& now = *view.reading();
  const Trace::Operand& from = view.trace.operands[now.operand];
  const bool is_summed = view.trace.is_sum() && view.step >= view.items();
  const std::string what = is_summed ? "the largest term" : from.role;
  Lines lines = Plane(view).draw(rows - 1);
  lines.insert(lines.begin(),
               styled(fmt::format("{:^{}.{}}",
                                  fmt::format("{} at {}", what, detail::place_text(now.at, false)),
                                  picture_columns, picture_columns),
                      Style::bold));
  const Lines beside = beside_picture(view, rows);
  for (size_t i = 0; i < std::min(lines.size(), beside.size()); ++i) lines[i] += "  " + beside[i];
  return lines;
}

std::string real_values(const Trace& trace, const Trace::Term& term) {
  return fmt::format("this term   {} {:.4g} × {} {:.4g} = {:.4g} in real values",
                     term.first.is_padding ? "padding" : trace.operands[0].role, term.first.real,
                     trace.operands[1].role, term.second.real,
                     term.first.real * term.second.real + 0.0F);
}

// A step that is too wide goes on in the next line, under its text.
Lines wrapped(const std::string& step, size_t width) {
  constexpr size_t name_columns = 12;
  Lines lines = {step};
  while (width_of(lines.back()) > width) {
    const size_t space = lines.back().rfind(' ', width);
    if (space == std::string::npos || space < name_columns) break;
    std::string rest = std::string(name_columns, ' ') + lines.back().substr(space + 1);
    lines.back().resize(space);
    lines.push_back(std::move(rest));
  }
  return lines;
}

Lines lower_part(const StepView& view, int rows, int width) {
  Lines lines;
  if (view.step < view.items()) {
    lines = detail::grid_lines(view.trace);
    if (view.trace.is_sum()) lines.push_back(real_values(view.trace, view.trace.terms[view.step]));
  } else {
    const int now = view.step - view.items();
    for (int i = 0; i <= now; ++i) {
      const bool is_marked = i == now && now + 1 < std::ssize(view.ending);
      for (const std::string& line : wrapped(view.ending[i], width))
        lines.push_back(is_marked ? styled(line, Style::reversed) : line);
    }
  }
  if (std::ssize(lines) > rows) lines.erase(lines.begin(), lines.end() - rows);
  return lines;
}

std::string progress(const StepView& view) {
  if (view.step < view.items()) {
    return fmt::format("{} {} of {}",
                       view.trace.is_sum()         ? "term"
                       : view.trace.tables.empty() ? "value"
                                                   : "row",
                       view.step + 1, view.items());
  }
  return view.step + 1 < view.items() + std::ssize(view.ending) ? "finishing" : "done";
}

}  // namespace

int StepView::items() const {
  return static_cast<int>(trace.is_sum() ? trace.terms.size() : trace.readings.size());
}

int StepView::item() const {
  if (step < items()) return step;
  const auto weight = [&](int i) {
    if (const auto& rows = trace.shares.rows; !rows.empty()) {
      return rows[i].empty() ? -1.0F : static_cast<float>(std::abs(rows[i].back()));
    }
    return trace.is_sum() ? static_cast<float>(std::abs(trace.terms[i].product))
                          : trace.readings[i].real;
  };
  // Of several tables, only the last one makes the result.
  int best = trace.tables.empty() ? 0 : items() - static_cast<int>(trace.tables.back().rows.size());
  for (int i = best + 1; i < items(); ++i) best = weight(i) > weight(best) ? i : best;
  return best;
}

const Trace::Reading* StepView::reading() const {
  return items() > 0 ? &reading_at(trace, item()) : nullptr;
}

std::pair<int, int> StepView::table() const {
  int number = 0, first = 0;
  for (; item() >= first + std::ssize(trace.tables[number].rows); ++number) {
    first += static_cast<int>(trace.tables[number].rows.size());
  }
  return {number, first};
}

std::vector<std::string> draw_step(const StepView& view, Size terminal) {
  if (terminal.height < 20 || terminal.width < 80) {
    Lines lines(terminal.height);
    lines[0] = "Needs 80 x 20. Enlarge the window, or press q and use --print.";
    return lines;
  }
  const int upper_rows = std::min(terminal.height - 9, 17);
  const std::string title = printable(detail::title_of(view.trace)), stand = "   " + progress(view);
  Lines lines = {styled(title, Style::bold) + stand};
  if (const std::string sample = "   (" + view.trace.sample + " of the file)";
      !view.trace.sample.empty() && std::ssize(title + stand + sample) <= terminal.width) {
    lines[0] += sample;
  }
  const auto append = [&](const Lines& part) {
    lines.insert(lines.end(), part.begin(), part.end());
  };
  const bool has_tables = !view.trace.tables.empty();
  if (has_tables && (view.step < view.items() || view.shows_map)) {
    append(draw_tables(view, Size(terminal.height - 3, terminal.width)));
  } else {
    // Attention, the norms and the embedding have many steps, which need the whole screen.
    if (!has_tables && view.trace.kind != "embedding") {
      Lines upper = upper_part(view, upper_rows);
      // A short list leaves its rows to the steps.
      upper.resize(std::min<size_t>(upper.size() + 1, upper_rows + (terminal.height > 26 ? 1 : 0)));
      append(upper);
    } else if (const Lines grids = detail::grid_lines(view.trace);
               view.step >= view.items() &&
               std::ssize(grids) + std::ssize(view.ending) + 4 <= terminal.height) {
      append(grids);
      lines.emplace_back();
    }
    append(lower_part(view, terminal.height - 2 - static_cast<int>(lines.size()), terminal.width));
  }
  lines.resize(terminal.height - 2);
  lines.push_back(
      view.message.empty()
          ? styled(
                fmt::format("space next   b back   tab {}   e end   s start   g gradients   q quit",
                            has_tables ? "next table" : "skip zeros"),
                Style::faint)
          : styled(printable(view.message), Style::red));
  lines.push_back(styled(fmt::format("arrows neighbour   [ ] channel   {}p layer before   r return",
                                     view.trace.pass == Pass::weight_gradient ? "{ } filter   "
                                     : view.trace.head                        ? "< > key   m map   "
                                                                              : ""),
                         Style::faint));
  return lines;
}

}  // namespace tiny::command
