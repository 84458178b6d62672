#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>

#include "stepper.h"

namespace tiny::command {
namespace {

std::atomic<bool> told_to_stop;

// Returns the next byte, `closed` or `resized`. Returns `other` if no byte comes in time.
int next_byte(int milliseconds) {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  const int ready = told_to_stop ? 0 : poll(&input, 1, milliseconds);
  if (told_to_stop) return FullScreen::closed;
  if (ready < 0) return errno == EINTR ? FullScreen::resized : FullScreen::closed;
  if (ready == 0) return FullScreen::other;
  unsigned char byte = 0;
  return read(STDIN_FILENO, &byte, 1) == 1 ? int{byte} : int{FullScreen::closed};
}

}  // namespace

FullScreen::FullScreen() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    std::signal(signal, [](int) { told_to_stop = true; });
  }
  std::signal(SIGWINCH, [](int) {});  // it only has to wake next_byte
  tcgetattr(STDIN_FILENO, &before_);
  termios raw = before_;
  raw.c_lflag &= ~(ICANON | ECHO);
  raw.c_cc[VMIN] = 1;
  raw.c_cc[VSUSP] = raw.c_cc[VQUIT] = _POSIX_VDISABLE;  // these would leave the terminal raw
  tcsetattr(STDIN_FILENO, TCSANOW, &raw);
  std::fputs("\x1b[?1049h\x1b[?25l\x1b[?7l", stdout);  // second screen, no cursor, no wrapping
}

FullScreen::~FullScreen() {
  std::fputs("\x1b[?7h\x1b[?25h\x1b[?1049l", stdout);
  std::fflush(stdout);
  tcsetattr(STDIN_FILENO, TCSANOW, &before_);
}

void FullScreen::show(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += (text.empty() ? "\x1b[H\x1b[K" : "\n\x1b[K") + line;
  std::fputs(text.c_str(), stdout);
  std::fflush(stdout);
}

// An arrow is Escape, "[" or "O", and a letter from A to D.
int FullScreen::next_key() {
  const int first = next_byte(-1);
  if (first != '\x1b') return first;
  int byte = next_byte(50);
  if (byte != '[' && byte != 'O') return other;
  do {
    byte = next_byte(50);
  } while (byte >= ' ' && byte < '@');
  return byte >= 'A' && byte <= 'D' ? up - (byte - 'A') : other;
}

}  // namespace tiny::command
