// Every call that differs between Linux and macOS. The rest of tiny needs only C++ and POSIX.
#pragma once

#include <filesystem>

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

}  // namespace tiny::detail
