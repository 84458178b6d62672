#include "terminal.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>

namespace tiny::command {
namespace {

std::array<int, 3> colour_at(const Picture& picture, int y, int x) {
  const Shape shape = picture.shape;
  if (y >= shape.height) return {};
  const auto channel = [&](int c) -> int {
    return picture.pixels[(shape.channels == 3 ? c : 0) * shape.pixels() + y * shape.width + x];
  };
  return {channel(0), channel(1), channel(2)};
}

// Of the 256 colours that all terminals have, 232 to 255 are greys, and 16 to 231 a 6x6x6 cube.
int terminal_colour(std::array<int, 3> colour) {
  const auto [red, green, blue] = colour;
  if (red == green && green == blue) return 232 + red * 23 / 255;
  const auto level = [](int value) { return std::max(0, (value - 35) / 40); };
  return 16 + 36 * level(red) + 6 * level(green) + level(blue);
}

std::vector<std::string> all_warnings;

void say(const std::string& line) {
  ProgressBar::clear();
  std::fflush(stdout);  // keeps the order where both streams go to one place
  write_text(stderr, line + "\n");
}

}  // namespace

bool uses_colour(std::FILE* stream) {
  const char* no_colour = std::getenv("NO_COLOR");
  return is_terminal(stream) && !(no_colour && *no_colour);
}

std::string styled(std::string_view text, Style style, std::FILE* stream) {
  if (!uses_colour(stream)) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(style), text);
}

std::string printable(std::string_view text, std::string_view kept) {
  const bool is_utf8 = detail::data::is_utf8(text);
  std::string result;
  for (const unsigned char byte : text) {
    const bool is_control = (byte < ' ' || byte == 0x7F) && !detail::contains(kept, byte);
    if (is_control || (byte > 0x7F && !is_utf8)) {
      result += fmt::format("\\x{:02x}", byte);
    } else {
      result += static_cast<char>(byte);
    }
  }
  return result;
}

size_t width_of(std::string_view text) {
  return std::count_if(text.begin(), text.end(), [](char byte) { return (byte & 0xC0) != 0x80; });
}

void note(const Message& text) { say(printable(with_flag_names(text))); }
void warn(const Message& text) {
  all_warnings.push_back(printable(with_flag_names(text)));
  say(styled("Warning:", Style::yellow, stderr) + " " + all_warnings.back() + ".");
}
const std::vector<std::string>& warnings_printed() { return all_warnings; }
void report(const Message& problem) {
  say(styled("tiny:", Style::red, stderr) + " " + printable(with_flag_names(problem)));
}

void say_notes(const std::vector<Message>& notes) {
  for (const Message& one : notes) {
    one.kind == Message::Kind::warning ? warn(one) : note({"Note: ", one, "."});
  }
}

void print_table(const Table& rows, int text_columns) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], width_of(printable(row[i])));
    }
  }
  for (const auto& row : rows) {
    std::string line;
    for (int i = 0; i < std::ssize(row); ++i) {
      const std::string cell = printable(row[i]);
      const std::string gap(widths[i] - width_of(cell), ' ');
      line.append(i > 0 ? "  " : "").append(i < text_columns ? cell + gap : gap + cell);
    }
    line.erase(line.find_last_not_of(' ') + 1);
    fmt::print("{}\n", &row == &rows.front() ? styled(line, Style::bold) : line);
  }
}

// A character is about twice as high as it is wide, so each stands for two pixels, one above the
// other. In colour they are the foreground and the background of an upper half block.
void draw(const Picture& picture, std::FILE* stream) {
  constexpr std::string_view shades = " .:-=+*#%@";
  const int step = 1 + (picture.shape.width - 1) / terminal_size(stream).width;
  const bool in_colour = uses_colour(stream);
  for (int y = 0; y < picture.shape.height; y += 2 * step) {
    std::string line;
    for (int x = 0; x < picture.shape.width; x += step) {
      const auto upper = colour_at(picture, y, x), lower = colour_at(picture, y + step, x);
      if (in_colour) {
        line +=
            fmt::format("\x1b[38;5;{};48;5;{}m▀", terminal_colour(upper), terminal_colour(lower));
      } else {
        const int sum = upper[0] + upper[1] + upper[2] + lower[0] + lower[1] + lower[2];
        line += shades[sum * shades.size() / (6 * 255 + 1)];
      }
    }
    fmt::print(stream, "{}\n", in_colour ? line + "\x1b[0m" : "|" + line + "|");
  }
}

bool ProgressBar::is_due() const {
  using namespace std::chrono_literals;
  return enabled_ && (!visible_ || std::chrono::steady_clock::now() - shown_ >= 100ms);
}

void ProgressBar::show(std::string_view before, double done, std::string_view after) {
  // A line that wraps could not be redrawn, so the bar takes the room that is left.
  const int room = terminal_size(stderr).width - static_cast<int>(before.size() + after.size()) - 5;
  const int length = std::min(room, 30);
  if (!enabled_ || length < 1) return;
  std::string full, empty;
  for (int i = 0; i < length; ++i) {
    const bool is_done = i < done * length;
    (is_done ? full : empty) += is_done ? "█" : "░";
  }
  fmt::print(stderr, "\r{}  {}{}  {}\x1b[K", before, styled(full, Style::green, stderr),
             styled(empty, Style::faint, stderr), after);
  visible_ = true;
  shown_ = std::chrono::steady_clock::now();
}

void ProgressBar::clear() {
  if (visible_) write_text(stderr, "\r\x1b[K");
  visible_ = false;
}

}  // namespace tiny::command
