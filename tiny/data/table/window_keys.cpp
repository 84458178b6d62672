// Chooses what is held out of a data set of windows: whole groups, whole files, or the latest
// steps.
#include <algorithm>
#include <set>

#include "../../files/checksum.h"
#include "recordings.h"

namespace tiny::detail::data {
namespace {

// A log's name with its folder's name. It stays the same if the data set is moved.
std::string short_name_of(const Log& log) {
  const fs::path path = log.table.file;
  return (path.parent_path().filename() / path.filename()).generic_string();
}

// The smallest and the largest number of different keys that a class has.
std::pair<size_t, size_t> keys_per_class(std::span<const WindowCut> windows,
                                         const std::vector<double>& keys) {
  std::map<std::string, std::set<double>> classes;
  for (size_t i = 0; i < windows.size(); ++i) classes[windows[i].label].insert(keys[i]);
  size_t fewest = SIZE_MAX, most = 0;
  for (const auto& [name, own] : classes) {
    fewest = std::min(fewest, own.size());
    most = std::max(most, own.size());
  }
  return {fewest, most};
}

// The time at which each window ends. Returns nothing if a class's times ever go back.
std::vector<double> rising_times(std::span<const WindowCut> windows, int span) {
  std::map<std::string, double> latest;
  std::vector<double> ends;
  for (const auto& [recording, first, label] : windows) {
    if (recording->log->times.empty()) return {};
    ends.push_back(recording->log->times[recording->row_at(first + span - 1)]);
    double& last = latest.try_emplace(label, ends.back()).first->second;
    if (std::exchange(last, ends.back()) > ends.back()) return {};
  }
  return ends;
}

std::vector<double> places_in_class(std::span<const WindowCut> windows) {
  std::map<std::string, double> counts;
  std::vector<double> places;
  for (const WindowCut& window : windows) places.push_back(counts[window.label]++);
  return places;
}

}  // namespace

SplitKeys keys_of_windows(std::span<const WindowCut> windows, int span, bool are_whole, Task task) {
  std::vector<double> groups, files;
  SplitKeys keys{.by = SplitBy::group, .span = span};
  const Recording* last = nullptr;
  int64_t steps_before = 0;
  double file = 0;
  for (const WindowCut& window : windows) {
    if (window.recording != last) {
      steps_before += last ? std::max<int64_t>(last->steps(), span) : 0;
      last = window.recording;
      file = crc32_of(short_name_of(*last->log));
    }
    if (last->group) groups.push_back(*last->group);
    files.push_back(file);
    keys.starts.push_back(steps_before + window.first);
  }
  const bool has_groups =
      groups.size() == windows.size() && keys_per_class(windows, groups).second > 1;
  if (are_whole) return has_groups ? SplitKeys{SplitBy::group, groups} : SplitKeys{};

  const std::vector<double> times = rising_times(windows, span);
  // Files that continue one another in time are one log, and its end is what a forecast is for.
  const bool is_one_log = task == Task::regress && !times.empty();
  if (has_groups) {
    keys.values = groups;
  } else if (!is_one_log && keys_per_class(windows, files).first > 1) {
    keys.values = files;
  } else {
    keys.by = SplitBy::time;
    keys.values = times.empty() ? places_in_class(windows) : times;
  }
  return keys;
}

}  // namespace tiny::detail::data
