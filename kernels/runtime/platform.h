// Every call of the library that differs between Linux, macOS and Windows. The rest needs only C++.
#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <string>
#include <system_error>
#include <vector>

namespace tiny::detail {

#ifdef __EMSCRIPTEN__
inline constexpr bool has_threads = false;  // workers of a page from a file cannot share memory
#else
inline constexpr bool has_threads = true;
#endif

// The cores that this process may run on, within its quota.
int usable_cores();

// A container often sees all of its host's cores, but Linux's control groups (cgroups) may limit
// its time on them. This returns that limit as a number of cores, rounded up, but at most `cores`.
// It reads proc/ and sys/ under `root`.
int cores_within_quota(int cores, const std::filesystem::path& root);

// Whether this is an ARM processor with the dot-product instructions.
bool has_arm_dot_product();

// The file of the running program, or an empty path if the system does not tell.
std::filesystem::path program_path();

// std::strtod with a point for the decimal mark, whichever locale the program has set.
double strtod_in_c_locale(const char* text, char** end);

int process_id();

// Has the child of each later fork() call `action`. Windows has no fork().
void call_after_fork(void (*action)());

// The path with / between its names. Windows understands that too, so files can be named in the
// same way on every system.
std::string with_slashes(const std::filesystem::path& path);

// The standard library's own functions for these two do not keep Windows' \\server\share.
// The first follows no links, and removes . and .. from the path. The second follows links.
std::filesystem::path absolute_path(const std::filesystem::path& path);
std::filesystem::path real_path(const std::filesystem::path& path);

// The sorted paths that match an argument such as *.png, or else the argument itself. Only Windows
// leaves this to the program. On other systems the shell has done it already.
std::vector<std::string> expand_wildcards(const std::string& argument);

// Whether the path is a pipe, or a device such as /dev/null or NUL.
bool is_device(const std::filesystem::path& path);

// These three set errno if they fail. Files are opened in binary mode.
bool may_write(const std::filesystem::path& file);
std::FILE* open_to_write(const std::filesystem::path& path, bool must_be_new);
bool flush_to_disk(std::FILE* file);

// Renames a closed file in one step, replacing `to`. The new name survives a power cut.
std::error_code rename_on_disk(const std::filesystem::path& from, const std::filesystem::path& to);

// A file that only one process at a time can hold. The system lets it go if that process is killed.
// If the file cannot be made, for example because its name is too long, nobody holds it.
class LockFile {
 public:
  explicit LockFile(std::filesystem::path path);
  LockFile(const LockFile&) = delete;
  ~LockFile();

  bool is_held_by_another() const { return is_held_by_another_; }

 private:
  std::filesystem::path path_;
  intptr_t handle_ = -1;
  bool is_held_by_another_ = false;
};

}  // namespace tiny::detail
