#include "platform.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <clocale>
#include <cstdlib>
#include <fstream>
#include <string>
#include <thread>
#include <utility>

#ifdef _WIN32
#include <windows.h>
#else
#include <pthread.h>
#include <sys/file.h>
#endif

#if defined(__linux__)
#include <sched.h>
#include <sys/auxv.h>
#elif defined(__APPLE__)
#include <mach-o/dyld.h>
#include <sys/sysctl.h>
#include <xlocale.h>  // after <cstdlib>, for which it then declares strtod_l
#endif

namespace tiny::detail {
namespace {

// A group may run for `quota` microseconds in every `period`. Version 2 of cgroups has both numbers
// in one file, and version 1 a file for each. No quota is written as "max" or -1.
int cores_within_group(int cores, const std::filesystem::path& group) {
  std::string quota_text, period_text;
  std::ifstream(group / "cpu.max") >> quota_text >> period_text;
  std::ifstream(group / "cpu.cfs_quota_us") >> quota_text;
  std::ifstream(group / "cpu.cfs_period_us") >> period_text;
  const long long quota = std::strtoll(quota_text.c_str(), nullptr, 10),
                  period = std::strtoll(period_text.c_str(), nullptr, 10);
  if (quota < 1 || period < 1) return cores;
  return static_cast<int>(std::min<long long>(cores, (quota - 1) / period + 1));
}

int visible_cores() {
#ifdef __linux__
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

}  // namespace

int usable_cores() { return cores_within_quota(visible_cores(), "/"); }

int cores_within_quota(int cores, const std::filesystem::path& root) {
  // Each line is like "4:cpu,cpuacct:/parent/group". Version 2's names no controllers: "0::/group".
  std::ifstream lines(root / "proc/self/cgroup");
  for (std::string id, controllers, group; std::getline(lines, id, ':') &&
                                           std::getline(lines, controllers, ':') &&
                                           std::getline(lines, group);) {
    std::filesystem::path folder = root / "sys/fs/cgroup";
    if (("," + controllers + ",").find(",cpu,") != std::string::npos) {
      folder /= "cpu";
    } else if (!controllers.empty()) {
      continue;
    }
    // Every group from the top down to ours may set a quota. In a container, the top is its own.
    cores = cores_within_group(cores, folder);
    for (const auto& name : std::filesystem::path(group).relative_path()) {
      folder /= name;
      cores = cores_within_group(cores, folder);
    }
  }
  return cores;
}

bool has_arm_dot_product() {
#if defined(__aarch64__) && defined(__linux__)
  return getauxval(AT_HWCAP) & HWCAP_ASIMDDP;
#elif defined(__aarch64__) && defined(__APPLE__)
  int has = 0;
  size_t size = sizeof has;
  return sysctlbyname("hw.optional.arm.FEAT_DotProd", &has, &size, nullptr, 0) == 0 && has;
#else
  return false;
#endif
}

int process_id() { return getpid(); }

std::string with_slashes(const std::filesystem::path& path) {
  std::string text = path.string();
  std::replace(text.begin(), text.end(), char{std::filesystem::path::preferred_separator}, '/');
  return text;
}

#ifndef _WIN32

std::filesystem::path program_path() {
  std::error_code error;
#ifdef __APPLE__
  char path[PATH_MAX];
  uint32_t size = sizeof path;
  if (_NSGetExecutablePath(path, &size) != 0) return {};
  return std::filesystem::canonical(path, error);  // it may have been started through a link
#else
  return std::filesystem::read_symlink("/proc/self/exe", error);
#endif
}

double strtod_in_c_locale(const char* text, char** end) {
  static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  return strtod_l(text, end, plain);
}

void call_after_fork(void (*action)()) { pthread_atfork(nullptr, nullptr, action); }

std::filesystem::path absolute_path(const std::filesystem::path& path) {
  return std::filesystem::absolute(path).lexically_normal();
}

std::filesystem::path real_path(const std::filesystem::path& path) {
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path));
}

std::vector<std::string> expand_wildcards(const std::string& argument) { return {argument}; }

bool is_device(const std::filesystem::path& path) {
  std::error_code missing;
  return std::filesystem::is_other(path, missing);
}

bool may_write(const std::filesystem::path& file) { return access(file.c_str(), W_OK) == 0; }

std::FILE* open_to_write(const std::filesystem::path& path, bool must_be_new) {
  return std::fopen(path.c_str(), must_be_new ? "wbx" : "wb");
}

bool flush_to_disk(std::FILE* file) { return fsync(fileno(file)) == 0; }

std::error_code rename_on_disk(const std::filesystem::path& from, const std::filesystem::path& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) return {errno, std::generic_category()};
  // This makes the rename permanent. Errors are ignored, because some file systems cannot do it,
  // and the file is complete anyway.
  if (const int folder = open((to.parent_path() / ".").c_str(), O_RDONLY); folder >= 0) {
    fsync(folder);
    close(folder);
  }
  return {};
}

LockFile::LockFile(std::filesystem::path path) : path_(std::move(path)) {
  while (!is_held_by_another_) {
    const int file = open(path_.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0) return;
    is_held_by_another_ = flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    // A process that has just ended may have removed the file after we opened it. Then try again.
    struct stat locked {};
    if (!is_held_by_another_ && (fstat(file, &locked) != 0 || locked.st_nlink > 0)) {
      handle_ = file;
      return;
    }
    close(file);
  }
}

LockFile::~LockFile() {
  if (handle_ < 0) return;
  unlink(path_.c_str());
  close(static_cast<int>(handle_));
}

#else  // Windows

namespace {

namespace fs = std::filesystem;

// Calls one of Windows' functions that write a path into a buffer. Such a function returns the
// path's length, or 0 if it fails.
std::wstring path_from(const auto& fill) {
  wchar_t buffer[32768];  // no path is longer
  const DWORD length = fill(buffer, static_cast<DWORD>(std::size(buffer)));
  return {buffer, length < std::size(buffer) ? length : 0};
}

// Gives `ask` a handle of a file or a folder. It returns an empty answer if there is none.
auto ask_about(const fs::path& path, const auto& ask) {
  HANDLE file = CreateFileW(path.c_str(), 0, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                            nullptr, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, nullptr);
  if (file == INVALID_HANDLE_VALUE) return decltype(ask(file)){};
  auto answer = ask(file);
  CloseHandle(file);
  return answer;
}

// Windows' own FindFirstFile also matches a file's hidden short name, so that *1.png would find
// picture-2.png as PICTUR~1.PNG.
bool matches_wildcards(std::wstring_view name, std::wstring_view pattern) {
  if (pattern.empty()) return name.empty();
  if (pattern[0] == L'*') {
    return matches_wildcards(name, pattern.substr(1)) ||
           (!name.empty() && matches_wildcards(name.substr(1), pattern));
  }
  constexpr BOOL ignores_case = TRUE;
  return !name.empty() &&
         (pattern[0] == L'?' ||
          CompareStringOrdinal(name.data(), 1, pattern.data(), 1, ignores_case) == CSTR_EQUAL) &&
         matches_wildcards(name.substr(1), pattern.substr(1));
}

std::vector<fs::path> paths_matching(const fs::path& pattern) {
  std::error_code error;
  if (pattern.native().find_first_of(L"*?") == std::wstring::npos || !pattern.has_relative_path()) {
    return pattern.empty() || exists(pattern, error) ? std::vector{pattern}
                                                     : std::vector<fs::path>{};
  }
  const std::wstring wanted = pattern.filename();
  std::vector<fs::path> found;
  for (const fs::path& folder : paths_matching(pattern.parent_path())) {
    if (wanted.empty() && is_directory(folder, error)) found.push_back(folder);  // as in data\*\ .
    for (const auto& entry : fs::directory_iterator(folder / ".", error)) {
      const std::wstring name = entry.path().filename();
      const bool is_hidden = name.starts_with(L'.') && !wanted.starts_with(L'.');
      if (!is_hidden && matches_wildcards(name, wanted)) found.push_back(folder / name);
    }
  }
  return found;
}

}  // namespace

fs::path program_path() {
  return path_from(
      [](wchar_t* text, DWORD size) { return GetModuleFileNameW(nullptr, text, size); });
}

// Windows' _strtod_l may get the last bit wrong. MinGW's strtod does not, but it expects the
// locale's decimal mark. So that mark and the point change places.
double strtod_in_c_locale(const char* text, char** end) {
  const char mark = *std::localeconv()->decimal_point;
  std::string local = text;
  for (char& letter : local) letter = letter == '.' ? mark : letter == mark ? '.' : letter;
  char* stop = nullptr;
  const double value = __mingw_strtod(local.c_str(), &stop);
  if (end) *end = const_cast<char*>(text) + (stop - local.c_str());
  return value;
}

void call_after_fork(void (*)()) {}

fs::path absolute_path(const fs::path& path) {
  return path_from([&](wchar_t* text, DWORD size) {
    return GetFullPathNameW(path.c_str(), size, text, nullptr);
  });
}

fs::path real_path(const fs::path& path) {
  const std::wstring real = ask_about(path, [](HANDLE file) {
    return path_from(
        [&](wchar_t* text, DWORD size) { return GetFinalPathNameByHandleW(file, text, size, 0); });
  });
  // The answer is \\?\UNC\server\share or \\?\C:\folder, and the C library knows neither form.
  if (real.starts_with(LR"(\\?\UNC\)")) return L'\\' + real.substr(7);
  return real.empty() ? absolute_path(path) : fs::path(real.substr(4));
}

std::vector<std::string> expand_wildcards(const std::string& argument) {
  std::vector<std::string> names;
  for (const fs::path& path : paths_matching(argument)) names.push_back(with_slashes(path));
  std::sort(names.begin(), names.end());
  return names.empty() ? std::vector{argument} : names;
}

bool is_device(const fs::path& path) {
  return absolute_path(path).native().starts_with(LR"(\\.\)") ||
         ask_about(path, [](HANDLE file) { return GetFileType(file) != FILE_TYPE_DISK; });
}

// The permissions do not tell, because a program such as Excel may keep the file to itself.
bool may_write(const fs::path& file) {
  const int opened = _wopen(file.c_str(), O_WRONLY);
  return opened >= 0 && close(opened) == 0;
}

std::FILE* open_to_write(const fs::path& path, bool must_be_new) {
  const int file = _wopen(path.c_str(), O_WRONLY | O_BINARY | (must_be_new ? O_CREAT | O_EXCL : 0),
                          S_IREAD | S_IWRITE);
  return file < 0 ? nullptr : _fdopen(file, "wb");
}

bool flush_to_disk(std::FILE* file) { return _commit(_fileno(file)) == 0; }

// A file cannot be replaced while another program reads it. A virus scanner does that for a moment
// with every new file, and so does `tiny eval` during a run. So this tries for five seconds.
std::error_code rename_on_disk(const fs::path& from, const fs::path& to) {
  for (int tries = 1;; ++tries) {
    if (MoveFileExW(from.c_str(), to.c_str(), MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH)) {
      return {};
    }
    const DWORD error = GetLastError();
    const bool is_in_use = error == ERROR_SHARING_VIOLATION || error == ERROR_ACCESS_DENIED;
    if (!is_in_use || tries == 500) return {static_cast<int>(error), std::system_category()};
    Sleep(10);
  }
}

// The file is opened without sharing it. Windows removes it when it is closed, even after a kill.
LockFile::LockFile(fs::path path) : path_(std::move(path)) {
  HANDLE file = CreateFileW(path_.c_str(), GENERIC_READ, 0, nullptr, OPEN_ALWAYS,
                            FILE_ATTRIBUTE_HIDDEN | FILE_FLAG_DELETE_ON_CLOSE, nullptr);
  is_held_by_another_ = file == INVALID_HANDLE_VALUE && GetLastError() == ERROR_SHARING_VIOLATION;
  handle_ = reinterpret_cast<intptr_t>(file);
}

LockFile::~LockFile() {
  if (handle_ != -1) CloseHandle(LongToHandle(handle_));
}

#endif

}  // namespace tiny::detail
