// Every call about the terminal that differs between POSIX systems and Windows.
#pragma once

#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#include "../../../kernels/base/window.h"

namespace tiny::command {

// Call this before anything is printed.
void prepare_output();

bool is_terminal(std::FILE* stream);
bool is_file(std::FILE* stream);        // and not a terminal or a pipe
Size terminal_size(std::FILE* stream);  // 24 x 80 if it is none

// Like fmt::print, but it flushes the stream, and does not throw if the stream is full or closed.
// Windows' console would not show UTF-8 that is written with the C library.
void write_text(std::FILE* stream, std::string_view text);

// After this, Ctrl-C and the system's request to end no longer end the program. They only make
// is_asked_to_stop() true.
void catch_requests_to_stop();
bool is_asked_to_stop();

// Uses the whole terminal and reads single keys. The destructor restores the terminal.
class FullScreen {
 public:
  // Other keys are their characters.
  enum Key { closed = -1, resized = -2, up = -3, down = -4, right = -5, left = -6, other = -7 };

  FullScreen();
  FullScreen(const FullScreen&) = delete;
  ~FullScreen();

  static void show(const std::vector<std::string>& lines);  // long ones are cut, not wrapped
  static int next_key();
};

}  // namespace tiny::command
