#include "output_files.h"

#include <optional>
#include <vector>

#include "disk.h"

namespace tiny::detail {
namespace {

constexpr uint64_t max_output_bytes = 1 << 30;

bool holds_a_file(const std::filesystem::path& path) {
  std::error_code missing;
  return std::filesystem::is_regular_file(path, missing);
}

void check_none_in_the_way(std::span<const OutputFile> files) {
  for (const OutputFile& file : files) {
    if (file.may_replace || !holds_a_file(file.path)) continue;
    fail("{}: it would be replaced, but tiny did not write it; move it, or choose another name",
         file.path.string());
  }
}

// Restores what the path held before. Errors are ignored, so that the original error is reported.
void restore_file(const std::filesystem::path& path, const std::optional<std::string>& before) try {
  std::error_code ignored;
  if (before) return replace_file(path, *before);
  if (holds_a_file(path)) std::filesystem::remove(path, ignored);
} catch (const Error&) {
  return;
}

}  // namespace

void write_together(std::span<const OutputFile> files) {
  check_none_in_the_way(files);
  for (const OutputFile& file : files) check_writable(file.path);
  std::vector<std::optional<std::string>> replaced;
  try {
    for (const OutputFile& file : files) {
      std::optional<std::string> before;
      if (holds_a_file(file.path)) before = read_file(file.path, max_output_bytes);
      replace_file(file.path, file.bytes);
      replaced.push_back(std::move(before));
    }
  } catch (const Error&) {  // such as a full disk
    for (size_t i = replaced.size(); i-- > 0;) restore_file(files[i].path, replaced[i]);
    throw;
  }
}

void write_with_folders(std::span<const OutputFile> files) {
  check_none_in_the_way(files);
  for (const OutputFile& file : files) {
    if (file.path.has_parent_path()) make_folder(file.path.parent_path());
  }
  write_together(files);
}

std::string present_text(const std::filesystem::path& path) try {
  return holds_a_file(path) ? read_file(path, max_output_bytes) : "";
} catch (const Error&) {
  return "";
}

}  // namespace tiny::detail
