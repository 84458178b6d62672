#include "console.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <stdexcept>

#ifdef _WIN32
#include <fcntl.h>
#include <windows.h>
#else
#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#endif

namespace tiny::command {
namespace {

std::atomic<bool> asked_to_stop;  // a signal may arrive on any of the kernels' threads

}  // namespace

#ifndef _WIN32

namespace {

termios usual_keyboard;

void note_request_to_stop(int /*signal*/) { asked_to_stop = true; }

void read_single_keys() {
  std::signal(SIGHUP, note_request_to_stop);
  std::signal(SIGWINCH, [](int) {});  // it only has to wake next_byte
  tcgetattr(STDIN_FILENO, &usual_keyboard);
  termios raw = usual_keyboard;
  raw.c_lflag &= ~(ICANON | ECHO);
  raw.c_cc[VMIN] = 1;
  raw.c_cc[VSUSP] = raw.c_cc[VQUIT] = _POSIX_VDISABLE;  // these would leave the terminal raw
  tcsetattr(STDIN_FILENO, TCSANOW, &raw);
}

void read_whole_lines() { tcsetattr(STDIN_FILENO, TCSANOW, &usual_keyboard); }

// Returns the next byte, `closed` or `resized`. Returns `other` if no byte comes in time.
int next_byte(int milliseconds) {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  const int ready = asked_to_stop ? 0 : poll(&input, 1, milliseconds);
  if (asked_to_stop) return FullScreen::closed;
  if (ready < 0) return errno == EINTR ? FullScreen::resized : FullScreen::closed;
  if (ready == 0) return FullScreen::other;
  unsigned char byte = 0;
  return read(STDIN_FILENO, &byte, 1) == 1 ? int{byte} : int{FullScreen::closed};
}

}  // namespace

void prepare_output() {
  std::signal(SIGXFSZ, SIG_IGN);  // a file-size limit then fails a write, as a full disk does
}

bool is_terminal(std::FILE* stream) {
  const char* kind = std::getenv("TERM");
  return isatty(fileno(stream)) == 1 && !(kind && std::string_view(kind) == "dumb");
}

Size terminal_size(std::FILE* stream) {
  winsize size{};
  ioctl(fileno(stream), TIOCGWINSZ, &size);
  return size.ws_row > 0 && size.ws_col > 0 ? Size(size.ws_row, size.ws_col) : Size(24, 80);
}

void catch_requests_to_stop() {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, note_request_to_stop);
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

#else  // Windows

namespace {

DWORD usual_keyboard;

HANDLE handle_of(std::FILE* stream) { return LongToHandle(_get_osfhandle(_fileno(stream))); }

// Windows calls this on a thread of its own. If the window is being closed, Windows ends the
// program when this returns, or after five seconds. So it waits, and the program can save its work.
BOOL WINAPI note_request_to_stop(DWORD event) {
  asked_to_stop = true;
  if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) Sleep(INFINITE);
  return TRUE;
}

void read_single_keys() {
  GetConsoleMode(handle_of(stdin), &usual_keyboard);
  SetConsoleMode(handle_of(stdin), ENABLE_PROCESSED_INPUT | ENABLE_WINDOW_INPUT);
}

void read_whole_lines() { SetConsoleMode(handle_of(stdin), usual_keyboard); }

}  // namespace

void prepare_output() {
  std::setvbuf(stderr, nullptr, _IONBF, 0);
  for (std::FILE* stream : {stdout, stderr}) {
    _setmode(_fileno(stream), O_BINARY);  // redirected output then has the same bytes as on Linux
    if (DWORD mode = 0; GetConsoleMode(handle_of(stream), &mode)) {
      SetConsoleMode(handle_of(stream),
                     mode | ENABLE_PROCESSED_OUTPUT | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    }
  }
}

// An old console does not understand the escape codes for colours and for moving the cursor.
bool is_terminal(std::FILE* stream) {
  DWORD mode = 0;
  return GetConsoleMode(handle_of(stream), &mode) &&
         (stream == stdin || (mode & ENABLE_VIRTUAL_TERMINAL_PROCESSING));
}

Size terminal_size(std::FILE* stream) {
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  if (!GetConsoleScreenBufferInfo(handle_of(stream), &screen)) return {24, 80};
  const SMALL_RECT window = screen.srWindow;
  return {window.Bottom - window.Top + 1, window.Right - window.Left + 1};
}

void catch_requests_to_stop() { SetConsoleCtrlHandler(note_request_to_stop, TRUE); }

int FullScreen::next_key() {
  while (!asked_to_stop) {
    if (WaitForSingleObject(handle_of(stdin), 100) == WAIT_TIMEOUT) continue;
    INPUT_RECORD input{};
    if (DWORD count = 0; !ReadConsoleInputW(handle_of(stdin), &input, 1, &count)) break;
    if (input.EventType == WINDOW_BUFFER_SIZE_EVENT) return resized;
    const KEY_EVENT_RECORD& key = input.Event.KeyEvent;
    if (input.EventType != KEY_EVENT || !key.bKeyDown) continue;
    if (key.wVirtualKeyCode == VK_UP) return up;
    if (key.wVirtualKeyCode == VK_DOWN) return down;
    if (key.wVirtualKeyCode == VK_RIGHT) return right;
    if (key.wVirtualKeyCode == VK_LEFT) return left;
    if (key.wVirtualKeyCode == VK_RETURN) return '\n';
    if (key.wVirtualKeyCode == VK_BACK) return '\x7f';
    if (key.uChar.UnicodeChar != 0) return key.uChar.UnicodeChar;  // Shift alone has none
  }
  return closed;
}

#endif

bool is_file(std::FILE* stream) {
  struct stat status {};
  return fstat(fileno(stream), &status) == 0 && S_ISREG(status.st_mode);
}

void write_text(std::FILE* stream, std::string_view text) try {
  fmt::print(stream, "{}", text);
  std::fflush(stream);
} catch (const std::runtime_error&) {
  return;  // there is no other place to say it
}

bool is_asked_to_stop() { return asked_to_stop; }

FullScreen::FullScreen() {
  catch_requests_to_stop();
  read_single_keys();
  write_text(stdout, "\x1b[?1049h\x1b[?25l\x1b[?7l");  // second screen, no cursor, no wrapping
}

FullScreen::~FullScreen() {
  write_text(stdout, "\x1b[?7h\x1b[?25h\x1b[?1049l");
  read_whole_lines();
}

void FullScreen::show(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += (text.empty() ? "\x1b[H\x1b[K" : "\n\x1b[K") + line;
  write_text(stdout, text);
}

}  // namespace tiny::command
