// Reads and writes whole files. Every error names the file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "../../kernels/base/fail.h"

namespace tiny::detail {

// Runs `action`, and puts the file's name in front of any error that it throws.
template <class Action>
auto about(const std::filesystem::path& path, Action action) {
  try {
    return action();
  } catch (const Error& error) {
    fail({path.string(), ": ", error.message()});
  }
}

// In lower case, with the dot.
std::string extension_of(const std::filesystem::path& path);

std::string read_file(const std::filesystem::path& path, uint64_t max_bytes);

// Whatever happens meanwhile (a full disk, a kill, a power cut), the path afterwards holds either
// what it held before, or all of `bytes`.
void replace_file(const std::filesystem::path& path, std::string_view bytes);

// Creates the folder and its parent folders, if they do not exist.
void make_folder(const std::filesystem::path& path);

// Throws if replace_file could not write to this path. Call it before long work. It changes
// nothing.
void check_writable(const std::filesystem::path& path);

}  // namespace tiny::detail
