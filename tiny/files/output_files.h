// Several files that belong together, such as a C file and its header.
#pragma once

#include <filesystem>
#include <span>
#include <string>

namespace tiny::detail {

struct OutputFile {
  std::filesystem::path path;
  std::string bytes;
  // Whether an existing file may be replaced. That is so if the user named it, or if tiny wrote it.
  bool may_replace = false;
};

// Writes all of the files or none of them. Throws if a file exists and may not be replaced.
void write_together(std::span<const OutputFile> files);
// The same, and it makes the folders that they need.
void write_with_folders(std::span<const OutputFile> files);

// What the file holds now. It is empty if there is no such file, or if it cannot be read.
std::string present_text(const std::filesystem::path& path);

}  // namespace tiny::detail
