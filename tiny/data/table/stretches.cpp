// Parts a log into recordings, and brings them to the model's sampling rate.
#include <algorithm>
#include <cmath>

#include "../../training/splits.h"
#include "recordings.h"

namespace tiny::detail::data {
namespace {

// A step in time is a gap if it is longer than this many usual steps. So a reading that comes late,
// or a weekend between working days, is no gap.
constexpr double steps_in_gap = 4;
// Rates that differ by less than this factor count as equal. Clocks and sensors are not exact.
constexpr double rate_tolerance = 1.1;

struct TimeUnit {
  const char* name;
  double in_a_second;
};

// The unit that a column of numbers has in its name, or that Unix times must have.
std::optional<TimeUnit> unit_of_times(const std::string& name, double first) {
  constexpr TimeUnit seconds{"s", 1}, millis{"ms", 1e3}, micros{"us", 1e6}, nanos{"ns", 1e9};
  if (has_word(name, {"ms", "msec", "millis", "milliseconds"})) return millis;
  if (has_word(name, {"us", "usec", "micros", "microseconds"})) return micros;
  if (has_word(name, {"ns", "nanos", "nanoseconds"})) return nanos;
  if (has_word(name, {"s", "sec", "secs", "seconds"})) return seconds;
  for (const TimeUnit unit : {seconds, millis, micros, nanos}) {
    if (is_unix_second(first / unit.in_a_second)) return unit;
  }
  return std::nullopt;
}

std::vector<double> steps_in_time(const Recording& recording) {
  const std::vector<double>& times = recording.log->times;
  std::vector<double> steps;
  for (size_t i = 1; i < recording.rows.size() && !times.empty(); ++i) {
    steps.push_back(times[recording.rows[i]] - times[recording.rows[i - 1]]);
  }
  return steps;
}

// Puts the oldest row first, and finds the rate. A step of 0 shows that the clock ticks less often
// than the sensor is read, so the rate is taken from the sum of all steps.
void measure_clock(Recording& series) {
  std::vector<double> steps = steps_in_time(series);
  const auto falls = std::count_if(steps.begin(), steps.end(), [](double s) { return s < 0; });
  const auto rises = std::count_if(steps.begin(), steps.end(), [](double s) { return s > 0; });
  if (falls > rises) {
    std::reverse(series.rows.begin(), series.rows.end());
    steps = steps_in_time(series);
  }
  std::erase_if(steps, [](double step) { return step < 0; });
  std::sort(steps.begin(), steps.end());
  const auto ticks = std::upper_bound(steps.begin(), steps.end(), 0.0);
  if (ticks == steps.end()) return;
  series.longest_step = steps_in_gap * ticks[(steps.end() - ticks - 1) / 2];
  const auto gaps = std::upper_bound(ticks, steps.end(), series.longest_step);
  double duration = 0;
  for (auto tick = ticks; tick != gaps; ++tick) duration += *tick;
  // The duration may be wrong by one tick, which matters if there are only a few.
  const int least_ticks = ticks == steps.begin() ? 4 : 20;
  if (gaps - ticks >= least_ticks)
    series.rate = static_cast<double>(gaps - steps.begin()) / duration;
}

// A recording's rate divided by the model's. If a time's unit is not known, a factor of 1000 is
// another unit and not another rate. A spreadsheet writes a date as a number of days, such as
// 45292. Its steps then look 86,400 times shorter than the same steps in seconds.
double ratio_of_rates(double own, bool has_unit, double wanted, bool wanted_has_unit) {
  constexpr double seconds_in_day = 86400, least_for_days = 10000;
  const double ratio = own / wanted;
  if (has_unit && wanted_has_unit) return ratio;
  if (wanted_has_unit && ratio > least_for_days) return ratio / seconds_in_day;
  if (has_unit && ratio < 1 / least_for_days) return ratio * seconds_in_day;
  return ratio / std::pow(1000.0, std::round(std::log10(ratio) / 3));
}

// Parts the rows wherever `differ` is true for two neighbours.
std::vector<Recording> parted(const Recording& whole, const std::function<bool(int, int)>& differ) {
  std::vector<Recording> parts;
  for (size_t i = 0; i < whole.rows.size(); ++i) {
    if (i == 0 || differ(whole.rows[i - 1], whole.rows[i])) {
      parts.push_back(
          {whole.log, {}, whole.group, whole.rate, whole.longest_step, whole.rows_per_step});
    }
    parts.back().rows.push_back(whole.rows[i]);
  }
  return parts;
}

// The rows of each group. If the groups take turns from row to row, their rows are gathered first.
std::vector<Recording> series_of_groups(const Log& log) {
  const Recording all{&log, in_order(static_cast<int>(log.table.rows())), log.path_group};
  if (!log.schema.group) return {all};
  const std::vector<uint32_t> groups = hash_cells(log.table.columns[*log.schema.group]);
  const auto differ = [&](int a, int b) { return groups[a] != groups[b]; };
  std::vector<Recording> series = parted(all, differ);
  if (2 * series.size() > all.rows.size()) {
    Recording gathered = all;
    std::stable_sort(gathered.rows.begin(), gathered.rows.end(),
                     [&](int a, int b) { return groups[a] < groups[b]; });
    series = parted(gathered, differ);
  }
  for (Recording& one : series) one.group = log.path_group.value_or(groups[one.rows[0]]);
  return series;
}

// For each row, the number of blank lines before it. A file with a blank line after most of its
// rows is only written that way, and gets zeros.
std::vector<int> count_blank_lines(const Table& table) {
  std::vector<int> counts(table.rows());
  for (int64_t row = 1; row < table.rows(); ++row) {
    counts[row] = counts[row - 1] + follows_blank_line(table, row);
  }
  if (2 * int64_t{counts.back()} >= table.rows()) std::fill(counts.begin(), counts.end(), 0);
  return counts;
}

}  // namespace

int64_t Recording::steps() const {
  return static_cast<int64_t>(static_cast<double>(rows.size() - 1) / rows_per_step + 1e-6) + 1;
}

int Recording::row_at(int64_t step) const {
  const int64_t nearest = std::llround(static_cast<double>(step) * rows_per_step);
  return rows[std::min(nearest, std::ssize(rows) - int64_t{1})];
}

bool follows_blank_line(const Table& table, int64_t row) {
  return row > 0 && table.row_numbers[row] > table.row_numbers[row - 1] + 1;
}

void read_times(Log& log) {
  if (!log.schema.time) return;
  const TableColumn& column = log.table.columns[*log.schema.time];
  log.times = times_in(log.table, *log.schema.time);
  if (content_of(column) == Content::dates) {
    log.time_unit = "s";
  } else if (const auto unit = unit_of_times(column.name, log.times[0])) {
    log.time_unit = unit->name;
    for (double& time : log.times) time /= unit->in_a_second;
  }
}

std::vector<Recording> recordings_in(const Log& log, Task task, bool at_blank_lines) {
  const bool has_classes = task != Task::regress && !log.schema.labels.empty();
  const std::vector<uint32_t> classes =
      has_classes ? hash_cells(log.table.columns[log.schema.labels[0]]) : std::vector<uint32_t>();
  const std::vector<int> blanks = count_blank_lines(log.table);
  std::vector<Recording> recordings;
  for (Recording& series : series_of_groups(log)) {
    measure_clock(series);
    for (Recording& part : parted(series, [&](int a, int b) {
           return (has_classes && classes[a] != classes[b]) ||
                  (at_blank_lines && blanks[a] != blanks[b]);
         })) {
      recordings.push_back(std::move(part));
    }
  }
  return recordings;
}

std::vector<Recording> parted_at_gaps(const Recording& whole) {
  const std::vector<double>& times = whole.log->times;
  return parted(whole, [&](int a, int b) {
    return !times.empty() && (times[b] < times[a] || times[b] - times[a] > whole.longest_step);
  });
}

void match_rates(std::span<Recording> recordings, Windowing& windowing, bool is_in_seconds,
                 const LoadOptions& options, std::vector<Message>& notes) {
  std::vector<double> rates;
  for (const Recording& one : recordings) {
    if (one.rate > 0 && one.log->time_unit.empty() != is_in_seconds) rates.push_back(one.rate);
  }
  double& wanted = windowing.sampling_rate;
  if (wanted == 0 && !rates.empty() && teaches_recipe(options)) {
    std::sort(rates.begin(), rates.end());
    wanted = rates[(rates.size() - 1) / 2];
  }
  int64_t resampled = 0;
  std::string example;
  for (Recording& one : recordings) {
    if (one.rate == 0 || wanted == 0) continue;
    const bool has_unit = !one.log->time_unit.empty();
    const double ratio = ratio_of_rates(one.rate, has_unit, wanted, is_in_seconds);
    // A calendar's steps are uneven, so a forecast allows more. It is never resampled.
    const double tolerance = windowing.horizon > 0 ? 1.5 : rate_tolerance;
    if (ratio < tolerance && ratio * tolerance > 1) continue;
    const std::string own = rate_in_words(one.rate, has_unit);
    if (windowing.horizon > 0 || !(ratio * 2 * rate_tolerance > 1) || !std::isfinite(ratio)) {
      one.log->table.fail(
          {fmt::format("it has {}, but the model takes {}; record at the model's rate", own,
                       rate_in_words(wanted, is_in_seconds)),
           ". If the times are wrong, add ",
           Option{"ignored_columns", {std::to_string(one.log->schema.time.value_or(0) + 1)}}});
    }
    one.rows_per_step = ratio;
    if (resampled++ == 0) example = fmt::format("{}, which has {}", one.log->table.file, own);
  }
  if (resampled == 0) return;
  notes.push_back(fmt::format("{} {} resampled to the model's {}; the first is in {}",
                              counted(resampled, "recording"), resampled == 1 ? "is" : "are",
                              rate_in_words(wanted, is_in_seconds), example));
}

}  // namespace tiny::detail::data
