#include "sample_origin.h"

#include <algorithm>
#include <filesystem>

namespace tiny::detail {

SampleOrigin origin_of(const Data& data, int index, const std::string& path) {
  const auto without_folder = [](const std::filesystem::path& file) {
    return (file.has_filename() ? file : file.parent_path()).filename().string();
  };
  // A source is a row of the table, a file of the folder, or a file and a row in it.
  const std::string source = data.test_sources.empty() ? path : data.test_sources[index];
  const size_t row = source.starts_with("row ") ? 0 : source.rfind(", row ");
  SampleOrigin origin{without_folder(source), ""};
  if (!data.test_sources.empty() && row == 0 && source != path) {
    origin = {without_folder(path), source};
  } else if (!data.test_windows.empty() && row != std::string::npos) {
    origin = {without_folder(source.substr(0, row)), "the window from" + source.substr(row + 1)};
  } else if (source == path && data.test.size() > 1) {
    origin.place = "sample " + std::to_string(index);
  }

  if (data.test_origins.empty()) return origin;
  const int64_t size = data.test.shape().size();
  const auto first = data.test_origins.begin() + index * size;
  const auto is_filled = [](ValueOrigin one) { return one != ValueOrigin::measured; };
  if (std::any_of(first, first + size, is_filled)) origin.values.assign(first, first + size);
  return origin;
}

}  // namespace tiny::detail
