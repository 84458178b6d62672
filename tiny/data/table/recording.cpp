// Turns recordings into samples. Each recording is one sample, or it is cut into windows.
#include <algorithm>
#include <cmath>
#include <set>

#include "../formats/layout.h"
#include "../formats/limits.h"
#include "recordings.h"

namespace tiny::detail::data {
namespace {

// The options' settings, or else the model's.
Windowing settled_windowing(const LoadOptions& options) {
  Windowing windowing = options.model.recipe.windows;
  const auto settle = [&](int given, int& own, const Option& option) {
    if (given == 0 || given == own) return;
    if (own != 0)
      fail({option, fmt::format(": the model has {}, got {}; leave it out", own, given)});
    own = given;
  };
  settle(options.window, windowing.length, Option{"window"});
  settle(options.horizon, windowing.horizon, Option{"horizon"});
  if (options.stride > 0) windowing.stride = options.stride;
  const std::optional<Shape>& input = options.input;
  if (windowing.length == 0 && input && (windowing.horizon > 0 || !options.label_columns.empty()))
    windowing.length = input->pixels();
  if (windowing.horizon > 0 && windowing.length == 0) {
    fail(
        {Option{"horizon"}, " needs the number of steps to forecast from; add ", Option{"window"}});
  }
  if (windowing.length > 0 && input &&
      (input->pixels() != windowing.length || is_picture(*input))) {
    fail({Option{"window"},
          fmt::format(": windows of {0} steps need an input of Cx1x{0} for C channels, but the "
                      "model's input is {1}; change one of them",
                      windowing.length, to_string(*input))});
  }
  return windowing;
}

// A channel's value at each step. A missing reading repeats the one before it, as if the sensor had
// not been updated. A step between two rows lies on the straight line between their readings.
std::vector<float> readings_of(const Recording& recording, size_t place, int64_t& missing) {
  const Table& table = recording.log->table;
  const TableColumn& column = table.columns[place];
  std::vector<float> readings;
  for (size_t i = 0; i < recording.rows.size(); ++i) {
    if (column.is_number(recording.rows[i])) {
      const auto reading = static_cast<float>(column.number(recording.rows[i]));
      readings.resize(i, readings.empty() ? reading : readings.back());
      readings.push_back(reading);
    } else {
      ++missing;
    }
  }
  if (readings.empty()) table.fail("{} has no readings; correct it", table.name(place));
  readings.resize(recording.rows.size(), readings.back());
  if (recording.rows_per_step == 1) return readings;
  std::vector<float> steps(recording.steps());
  for (size_t step = 0; step < steps.size(); ++step) {
    const double at = static_cast<double>(step) * recording.rows_per_step;
    const size_t before = std::min(static_cast<size_t>(at), readings.size() - 1);
    const double low = readings[before], high = readings[std::min(before + 1, readings.size() - 1)];
    steps[step] = static_cast<float>(low + (high - low) * (at - static_cast<double>(before)));
  }
  return steps;
}

// Removes the first rows, until each channel has had a reading. Filling them in would need later
// readings, and a forecast must not see those. Rows at the end that have no reading are removed
// too.
void trim_to_readings(Recording& recording) {
  const auto has_reading = [&](int row) {
    const Places& channels = recording.log->schema.inputs;
    return std::any_of(channels.begin(), channels.end(),
                       [&](size_t i) { return recording.log->table.columns[i].is_number(row); });
  };
  while (!recording.rows.empty() && !has_reading(recording.rows.back())) recording.rows.pop_back();
  auto first = recording.rows.begin();
  for (const size_t i : recording.log->schema.inputs) {
    const TableColumn& column = recording.log->table.columns[i];
    first = std::max(first, std::find_if(recording.rows.begin(), recording.rows.end(),
                                         [&](int row) { return column.is_number(row); }));
  }
  recording.rows.erase(recording.rows.begin(), first);
}

class WindowCutter {
 public:
  WindowCutter(std::string name, std::vector<Log> logs, PathClasses classes,
               const LoadOptions& options)
      : name_(std::move(name)),
        logs_(std::move(logs)),
        options_(options),
        task_(options.model.task),
        windowing_(settled_windowing(options)),
        length_(options.input ? options.input->pixels() : windowing_.length) {
    for (Log& log : logs_) remove_totals(log.table);
    samples_.channels = find_channels(logs_, classes, windowing_, options);
    samples_.notes = logs_[0].table.notes;
    const Log& first = logs_[0];
    has_label_column_ = !first.schema.labels.empty();
    reads_answers_ = options.needs_answers && (has_label_column_ || !first.path_class.empty());
    has_targets_ = reads_answers_ && has_label_column_ && task_ == Task::regress;
    for (const Log& log : logs_) {
      if (!reads_answers_ || log.schema.labels.size() == first.schema.labels.size()) continue;
      log.table.fail("it has other label columns than {}; give all files the same",
                     first.table.file);
    }
    for (size_t i = 0;
         has_targets_ && !options.model.recipe.split && i < first.schema.labels.size(); ++i)
      check_targets(first.table, first.schema.labels[i], options);
  }

  Samples cut() && {
    find_recordings(true);
    if (length_ == 0) length_ = median_steps();
    if (windowing_.length == 0 && has_stray_blank_lines()) find_recordings(false);
    samples_.notes.insert(samples_.notes.end(), rate_notes_.begin(), rate_notes_.end());
    if (windowing_.stride == 0) windowing_.stride = usual_stride(length_, windowing_.horizon);
    for (const Recording& recording : recordings_) add_windows(recording);
    check_windows();
    copy_inputs();
    if (reads_answers_) has_targets_ ? copy_targets() : copy_labels();
    options_.test_only ? list_places()
                       : void(samples_.keys = keys_of_windows(windows_, span(), !has_cut_, task_));
    samples_.windowing = windowing_;
    return std::move(samples_);
  }

 private:
  // The steps of a sample, up to its target.
  int span() const { return length_ + (has_targets_ ? windowing_.horizon : 0); }

  // Without --window, a recording is one sample, unless that would lose a third of it or more.
  bool is_cut(const Recording& recording) const {
    return windowing_.length > 0 || 2 * recording.steps() >= 3 * int64_t{length_};
  }

  void find_recordings(bool at_blank_lines) {
    recordings_.clear();
    for (const Log& log : logs_) {
      // In a forecast's table, the times say whether any step is missing.
      const bool goes_by_time = windowing_.horizon > 0 && log.schema.time;
      for (Recording& one : recordings_in(log, task_, at_blank_lines && !goes_by_time))
        recordings_.push_back(std::move(one));
    }
    rate_notes_.clear();
    match_rates(recordings_, windowing_, has_time_in_seconds(samples_.channels), options_,
                rate_notes_);
  }

  int median_steps() const {
    std::vector<int64_t> steps;
    steps.reserve(recordings_.size());
    for (const Recording& recording : recordings_) steps.push_back(recording.steps());
    std::sort(steps.begin(), steps.end());
    return static_cast<int>(std::min<int64_t>(steps[steps.size() / 2], INT32_MAX));
  }

  // Blank lines part nothing if no file with such lines is longer than one sample.
  bool has_stray_blank_lines() const {
    std::map<const Log*, std::pair<int, int64_t>> totals;  // of its parts, and of their steps
    for (const Recording& recording : recordings_) {
      ++totals[recording.log].first;
      totals[recording.log].second += recording.steps();
    }
    return std::none_of(totals.begin(), totals.end(), [&](const auto& entry) {
      return entry.second.first > 1 && 2 * entry.second.second >= 3 * int64_t{length_};
    });
  }

  // Nothing if the recording must be left out, because its label is missing.
  std::optional<std::string> label_of(const Recording& recording) const {
    const Log& log = *recording.log;
    if (!reads_answers_ || has_targets_) return "";
    if (!has_label_column_) return log.path_class;
    const TableColumn& column = log.table.columns[log.schema.labels[0]];
    if (!column.is_missing(recording.rows[0])) return column.text(recording.rows[0]);
    return task_ == Task::reconstruct ? std::optional<std::string>("") : std::nullopt;
  }

  bool lacks_target(const Recording& recording, int64_t first) const {
    const Log& log = *recording.log;
    const int row = recording.row_at(first + span() - 1);
    return has_targets_ &&
           std::any_of(log.schema.labels.begin(), log.schema.labels.end(),
                       [&](size_t i) { return !log.table.columns[i].is_number(row); });
  }

  void add_windows(const Recording& whole) {
    const std::optional<std::string> label = label_of(whole);
    if (!label) return void(unlabelled_ += std::ssize(whole.rows));
    const size_t before = windows_.size();
    for (Recording& part : is_cut(whole) ? parted_at_gaps(whole) : std::vector<Recording>()) {
      trim_to_readings(part);
      const int64_t steps = part.rows.empty() ? 0 : part.steps();
      longest_ = std::max(longest_, steps);
      if (steps < span()) {
        short_parts_ += windowing_.length > 0;
        continue;
      }
      const Recording& kept = parts_.emplace_back(std::move(part));
      for (int64_t first = 0; first + span() <= steps; first += windowing_.stride) {
        lacks_target(kept, first) ? void(++unlabelled_)
                                  : windows_.push_back({&kept, first, *label});
      }
    }
    has_cut_ |= windows_.size() > before;
    long_ones_ += windowing_.length == 0 && windows_.size() > before;
    if (windowing_.length > 0 || windows_.size() > before) return;
    windows_.push_back({&whole, 0, *label});
    if (whole.steps() != length_) other_lengths_.insert(whole.steps());
  }

  void check_windows() {
    const auto note = [&](const std::string& text) { return Message(name_ + ": " + text); };
    std::vector<Message>& notes = samples_.notes;
    if (windows_.empty() && longest_ >= span()) fail("{}: none of its windows has a label", name_);
    if (windows_.empty()) {
      fail({name_,
            fmt::format(": a sample needs {} steps, but its longest recording has {}. A recording "
                        "ends at a blank line, a gap in time, or a change of label or group; ",
                        span(), longest_),
            teaches_recipe(options_)
                ? Message{"shorten the ", Option{"window"}, ", or correct the data"}
                : Message("give a longer recording")});
    }
    if (windowing_.length > 0) {
      notes.push_back(note(fmt::format(
          "{} cut into {} of {}, at a stride of {}",
          counted(std::ssize(parts_), "recording") + (parts_.size() == 1 ? " is" : " are"),
          counted(std::ssize(windows_), "window"), counted(length_, "step"), windowing_.stride)));
    }
    if (long_ones_ > 0) {
      notes.push_back(note(
          fmt::format("{} long recording(s) are cut into windows of {} steps, at a stride of {}",
                      long_ones_, length_, windowing_.stride)));
    }
    if (short_parts_ > 0) {
      notes.push_back(note(fmt::format("{} recording(s) of fewer than {} steps are left out",
                                       short_parts_, span())));
    }
    if (unlabelled_ > 0)
      notes.push_back(
          note(fmt::format("{} row(s) have no label, and give no sample", unlabelled_)));
    if (other_lengths_.empty()) return;
    const int64_t shortest = *other_lengths_.begin(), longest = *other_lengths_.rbegin();
    const Message words = note(fmt::format(
        "{} recording(s) of {} to {} steps are brought to {}, by cutting off the end or repeating "
        "the last reading",
        other_lengths_.size(), shortest, longest, length_));
    notes.push_back(longest > 2 * int64_t{length_} || 2 * shortest < length_ ? warning(words)
                                                                             : words);
  }

  void copy_inputs() {
    const int64_t count = std::ssize(windows_), channels = std::ssize(logs_[0].schema.inputs);
    if (channels * length_ > max_sample_size || count * channels * length_ > max_tensor_size) {
      fail({fmt::format("{}: {} samples of {} values are over the limit", name_, count,
                        channels * length_),
            "; use a shorter ", Option{"window"}, ", a longer ", Option{"stride"},
            " or fewer recordings"});
    }
    samples_.inputs = {name_, {count, channels, 1, length_}};
    std::vector<float>& values = samples_.inputs.numbers.reals;
    values.reserve(count * channels * length_);
    std::vector<std::vector<float>> readings;
    const Recording* last = nullptr;
    int64_t missing = 0;
    for (const WindowCut& window : windows_) {
      if (std::exchange(last, window.recording) != window.recording) {
        readings.clear();
        for (const size_t i : last->log->schema.inputs)
          readings.push_back(readings_of(*last, i, missing));
      }
      for (int64_t c = 0; c < channels; ++c) {
        const std::vector<float>& channel = readings[c];
        const TableColumn& column = last->log->table.columns[last->log->schema.inputs[c]];
        for (int64_t step = window.first; step < window.first + length_; ++step) {
          if (step >= std::ssize(channel) || !column.is_number(last->row_at(step))) {
            samples_.mark_filled(ValueOrigin::repeated, std::ssize(values), 1,
                                 count * channels * length_);
          }
          values.push_back(channel[std::min<int64_t>(step, std::ssize(channel) - 1)]);
        }
      }
    }
    if (missing == 0) return;
    samples_.notes.push_back(
        fmt::format("{}: {} missing reading(s) repeat the one before", name_, missing));
  }

  void copy_targets() {
    samples_.answers = {name_, {std::ssize(windows_), std::ssize(logs_[0].schema.labels)}};
    for (const auto& [recording, first, label] : windows_) {
      for (const size_t i : recording->log->schema.labels) {
        const double target =
            recording->log->table.columns[i].number(recording->row_at(first + span() - 1));
        samples_.answers.numbers.push_back(static_cast<float>(target));
      }
    }
  }

  void copy_labels() {
    Cells labels;
    for (const WindowCut& window : windows_) labels.push_back(window.label);
    const Log& log = logs_[0];
    samples_.has_class_folders = !has_label_column_;
    samples_.has_anomaly_column =
        has_label_column_ && is_for_anomalies(log.table, log.schema.labels[0], options_);
    const bool are_numbers = has_label_column_ &&
                             !contains(log.schema.categorical, log.schema.labels[0]) &&
                             std::all_of(labels.begin(), labels.end(), to_number);
    if (!are_numbers) return set_named_labels(labels, samples_);
    samples_.answers = {name_, {std::ssize(labels)}};
    for (const std::string& label : labels) {
      samples_.answers.numbers.push_back(
          static_cast<float>(to_number(label).value_or(Number{}).value));
    }
  }

  // Without a time column, the model's sampling rate gives the times, if it has one.
  std::string time_at(const Log& log, int row) const {
    if (log.schema.time) return log.table.columns[*log.schema.time].text(row);
    const double rate = windowing_.sampling_rate;
    return rate > 0 ? fmt::format("{:.6g}", row / rate) : "";
  }

  void list_places() {
    const bool has_many = has_cut_ || windows_.size() > logs_.size();
    for (const auto& [recording, first, label] : windows_) {
      const Log& log = *recording->log;
      const int row = recording->row_at(first), last = recording->row_at(first + length_ - 1);
      samples_.sources.push_back(
          has_many ? fmt::format("{}, row {}", log.table.file, log.table.row_numbers[row])
                   : log.table.file);
      if (has_many) samples_.windows.push_back({row, time_at(log, row), time_at(log, last)});
    }
  }

  const std::string name_;
  std::vector<Log> logs_;
  const LoadOptions& options_;
  const Task task_;
  Windowing windowing_;
  int length_;  // of a sample; 0 until it is known
  bool has_label_column_ = false, reads_answers_ = false, has_targets_ = false, has_cut_ = false;

  std::vector<Recording> recordings_;
  std::deque<Recording> parts_;  // of the recordings that are cut; a deque never moves them
  std::vector<WindowCut> windows_;
  Samples samples_ = {.inputs = {}};

  // For the notes.
  std::vector<Message> rate_notes_;
  std::multiset<int64_t> other_lengths_;
  int64_t longest_ = 0, long_ones_ = 0, short_parts_ = 0, unlabelled_ = 0;
};

// Tables that lie side by side may be recordings, but they may also be different data sets.
void check_are_recordings(std::span<const Log> logs, PathClasses classes,
                          const LoadOptions& options) {
  if (logs.size() < 2 || classes > PathClasses::file_names || cuts_windows(options) ||
      !teaches_recipe(options))
    return;
  std::set<std::string> names;
  bool has_blank_lines = false;
  for (const Log& log : logs) {
    names.insert(log.path_class);
    for (int64_t row = 0; row < log.table.rows(); ++row)
      has_blank_lines |= follows_blank_line(log.table, row);
  }
  if (has_blank_lines ||
      (names.size() < logs.size() && (names.size() > 1 || !wants_answers(options))))
    return;
  fail({"both ", logs[0].table.file, " and ", logs[1].table.file,
        " could be the data; name one of them. If they are long recordings, add ",
        Option{"window"}});
}

}  // namespace

bool cuts_windows(const LoadOptions& options) {
  return options.window > 0 || options.horizon > 0 || options.model.recipe.windows.length > 0;
}

bool is_one_recording(const Table& table, const LoadOptions& options) {
  if (cuts_windows(options)) return true;
  const bool knows_recordings = options.model.recipe.windows.stride > 0;
  if (!options.input || !is_signal(*options.input) ||
      (teaches_recipe(options) && !knows_recordings))
    return false;
  const int64_t listed = std::ssize(value_names(options.model.recipe));
  return listed > 0 ? listed == options.input->channels
                    : 2 * std::ssize(table.columns) < options.input->size();
}

Samples read_recording(Table table, const LoadOptions& options) {
  const std::string name = table.file;
  std::vector<Log> logs;
  logs.push_back({std::move(table)});
  if (contains(options.model.classes, class_in_name(name)))
    logs[0].path_class = class_in_name(name);
  return WindowCutter(name, std::move(logs), PathClasses::none, options).cut();
}

Samples read_recording_folder(const fs::path& folder, Samples listed, const LoadOptions& options) {
  std::vector<Log> logs = read_logs(folder, listed, options);
  const PathClasses classes = path_classes_of(folder, logs, options);
  check_are_recordings(logs, classes, options);
  for (Log& log : logs) {
    if (classes == PathClasses::none && !contains(options.model.classes, log.path_class))
      log.path_class.clear();
  }
  Samples samples = WindowCutter(folder.string(), std::move(logs), classes, options).cut();
  samples.notes.insert(samples.notes.begin(), listed.notes.begin(), listed.notes.end());
  return samples;
}

}  // namespace tiny::detail::data
