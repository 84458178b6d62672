// Text for people: notes, tables, bars and pictures.
#pragma once

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#include "../../data/pictures/picture.h"
#include "../../model/text.h"
#include "console.h"
#include "flag_names.h"

namespace tiny::command {

bool uses_colour(std::FILE* stream);  // on a terminal, unless NO_COLOR is set

// With ANSI's numbers.
enum class Style { bold = 1, faint = 2, reversed = 7, red = 31, green = 32, yellow = 33 };
std::string styled(std::string_view text, Style style, std::FILE* stream = stdout);

// Escapes control characters. Names come from files, and such a character in a name could break a
// line or send a command to the terminal. Those in `kept` stay. If the text is not UTF-8, which
// Windows' console refuses, its bytes beyond ASCII are escaped too.
std::string printable(std::string_view text, std::string_view kept = "");
size_t width_of(std::string_view text);  // counts characters, not the bytes of their UTF-8

using detail::counted;
using detail::with_commas;

// One line on standard error: something worth knowing, something that may make the result wrong, or
// something that went wrong.
void note(const Message& text);
void warn(const Message& text);
void report(const Message& problem);
// The library's notes and warnings, each printed as its kind asks.
void say_notes(const std::vector<Message>& notes);
// The texts of all warnings that this process has printed, so that a page can repeat them.
const std::vector<std::string>& warnings_printed();

// Aligned columns on standard output, under a first row of headings. The first `text_columns` are
// flush left, and the rest flush right.
using Table = std::vector<std::vector<std::string>>;
void print_table(const Table& rows, int text_columns);

// In colour where the stream allows it, and in characters of growing density elsewhere.
void draw(const Picture& picture, std::FILE* stream);

// One line on standard error that redraws itself, on a terminal only.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  // Call this before building the texts. It returns true at most ten times a second.
  bool is_due() const;
  void show(std::string_view before, double done, std::string_view after);
  static void clear();

 private:
  bool enabled_ = is_terminal(stderr);
  static inline bool visible_ = false;  // all bars share one line
  std::chrono::steady_clock::time_point shown_;
};

}  // namespace tiny::command
