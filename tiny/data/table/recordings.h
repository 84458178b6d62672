// Recordings: tables with a row for each step and a column for each channel. docs/signals.md is the
// manual.
//
//   files -> Log, with the columns' roles -> Recording -> windows -> Samples
#pragma once

#include "steps.h"

namespace tiny::detail::data {

// The table of one file, or of one folder of sensors.
struct Log {
  Table table;
  std::string path_class = {};            // the class that its path gives, if any
  std::optional<double> path_group = {};  // the hash of the group that its path gives
  Schema schema = {};                     // its inputs are the channels
  std::vector<double> times = {};         // for each row; in seconds, if `time_unit` is known
  std::string time_unit = {};
};

// Which part of their paths gives the logs two or more classes.
enum class PathClasses { none, file_names, folders, pattern };

// recording_files.cpp

// Reads the files in `listed.sources`. Notes go to `listed.notes`.
std::vector<Log> read_logs(const fs::path& folder, Samples& listed, const LoadOptions& options);
PathClasses path_classes_of(const fs::path& folder, std::span<const Log> logs,
                            const LoadOptions& options);

// channels.cpp

// Fills in each log's schema, and reads its channels as numbers. Returns the recipe's columns: the
// model's, or else those of the first log.
std::vector<Column> find_channels(std::span<Log> logs, PathClasses classes,
                                  const Windowing& windowing, const LoadOptions& options);
bool is_surely_time(const TableColumn& column);  // by its name, or because it holds dates

// stretches.cpp

// Rows of one log that follow one another in time, and have one label and one group.
struct Recording {
  const Log* log = nullptr;
  std::vector<int> rows = {};
  std::optional<double> group = {};
  double rate = 0;           // rows in a unit of time; 0 if it is not known
  double longest_step = 0;   // a longer step in time is a gap
  double rows_per_step = 1;  // other than 1 if it is resampled

  int64_t steps() const;
  int row_at(int64_t step) const;  // the nearest row
};

// Fills in the log's times. Then it parts the rows where the group or the class changes. With
// `at_blank_lines`, it also parts them at each blank line.
void read_times(Log& log);
std::vector<Recording> recordings_in(const Log& log, Task task, bool at_blank_lines);
std::vector<Recording> parted_at_gaps(const Recording& whole);
bool follows_blank_line(const Table& table, int64_t row);

// Sets `rows_per_step`, or refuses a recording whose rate is too different. If the model has no
// rate yet, it gets the recordings' median rate.
void match_rates(std::span<Recording> recordings, Windowing& windowing, bool is_in_seconds,
                 const LoadOptions& options, std::vector<Message>& notes);

// window_keys.cpp

// A sample: some steps of a recording.
struct WindowCut {
  const Recording* recording = nullptr;
  int64_t first = 0;
  std::string label = {};
};

// The keys that decide which windows are held out. Each window covers `span` steps, with its
// target. `are_whole` says that each is a whole recording.
SplitKeys keys_of_windows(std::span<const WindowCut> windows, int span, bool are_whole, Task task);

}  // namespace tiny::detail::data
