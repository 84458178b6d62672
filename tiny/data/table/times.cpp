#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>

#include "steps.h"

namespace tiny::detail::data {
namespace {

// Whether this is a date from 2000 to 2039, in seconds, milli-, micro- or nanoseconds since 1970.
bool is_unix_time(double value) {
  const auto units = {1.0, 1e3, 1e6, 1e9};
  return std::any_of(units.begin(), units.end(),
                     [&](double unit) { return is_unix_second(value / unit); });
}

// With or without a unit. NaN for any other cell.
double reading_at(const TableColumn& column, int64_t row) {
  if (column.is_number(row)) return column.number(row);
  const auto quantity = column.is_missing(row) ? std::nullopt : to_quantity(column.text(row));
  return quantity ? quantity->number.value : NAN;
}

// The steps of a sorted measurement are uneven. Those of a log are not, except for a few gaps.
bool are_even(std::vector<double> steps) {
  std::sort(steps.begin(), steps.end());
  const double usual = steps[steps.size() / 2];
  const auto is_even = [&](double step) { return step / usual > 0.49 && step / usual < 2.01; };
  return 10 * std::count_if(steps.begin(), steps.end(), is_even) >= 9 * std::ssize(steps);
}

enum class DateOrder { day_first, month_first, year_first };

// Returns the times, or nothing if a cell is not a valid date in this order. A time of day without
// a date is on the next day if it is earlier than the time above it.
std::vector<double> read_moments(const TableColumn& column, DateOrder order) {
  std::vector<double> times;
  for (int64_t row = 0; row < column.rows(); ++row) {
    const auto moment =
        column.is_number(row) ? to_moment(column.text(row)) : column.word(row)->moment;
    times.push_back(times.empty() ? 0 : times.back());
    if (!moment) continue;
    auto [year, month, day, is_certain, seconds] = *moment;
    if (!is_certain && order != DateOrder::month_first) std::swap(month, day);
    if (!is_certain && order == DateOrder::year_first) std::swap(year, day);
    if (month > 12 || day > 31) return {};
    const auto first_of_month = std::chrono::year(year) / std::max(month, 1) / 1;
    const double days =
        month == 0 ? std::floor(times.back() / 86400)
                   : std::chrono::sys_days(first_of_month).time_since_epoch().count() + day - 1.0;
    const double time = days * 86400 + seconds;
    times.back() = month == 0 && time < times.back() ? time + 86400 : time;
  }
  return times;
}

// How often the times go against their usual direction.
int64_t count_turns(const std::vector<double>& times) {
  int64_t ups = 0, downs = 0;
  for (size_t i = 1; i < times.size(); ++i) {
    ups += times[i] > times[i - 1];
    downs += times[i] < times[i - 1];
  }
  return times.empty() ? INT64_MAX : std::min(ups, downs);
}

}  // namespace

bool is_unix_second(double value) { return value > 9.46e8 && value < 2.2e9; }

bool names_time(std::string_view name) {
  return has_word(name, {"time", "timestamp", "datetime", "date", "millis", "micros", "seconds",
                         "elapsed", "uptime"}) ||
         is_one_of(lowercase(name), {"t", "ts", "ms", "step", "sample"});
}

Trend trend_of(const TableColumn& column, const std::vector<bool>& restarts) {
  const int64_t rows = column.rows();
  const bool is_named = names_time(column.name);
  const Content content = column.words.empty() ? Content::numbers : content_of(column);
  // A column with one of these names is the time, in any order and however it is written.
  const bool is_surely_named = has_word(column.name, {"timestamp", "datetime", "date"});
  if (content == Content::dates || (is_surely_named && content != Content::categories))
    return Trend::time;
  if (content != Content::numbers || reading_at(column, 0) == reading_at(column, rows - 1))
    return Trend::none;

  std::vector<double> values, steps;  // a step of 0 only shows that the clock is coarse
  int64_t ups = 0, downs = 0;
  const int64_t slips = rows / 50;  // rows that may be out of order
  for (int64_t row = 0; row < rows && (is_named || std::min(ups, downs) <= slips); ++row) {
    const double value = reading_at(column, row), step = values.empty() ? 0 : value - values.back();
    if (std::isnan(value)) continue;
    values.push_back(value);
    if (step == 0 || (!restarts.empty() && restarts[row])) continue;
    steps.push_back(step);
    ++(step > 0 ? ups : downs);
  }
  // A few rows may be in order by chance. A few values that repeat may be years or grades.
  if (steps.size() < (2 * steps.size() < values.size() ? 20 : 7)) return Trend::none;
  // The day of the year also falls only seldom, but then by many steps at once.
  const auto [lowest, highest] = std::minmax_element(values.begin(), values.end());
  const auto falls_back = [&, range = *highest - *lowest](double step) {
    return (step > 0) != (ups > downs) && std::abs(step) > range / 2;
  };
  const bool is_in_order =
      std::min(ups, downs) <= slips && std::none_of(steps.begin(), steps.end(), falls_back);
  const bool is_unix = is_unix_time(*lowest) && is_unix_time(*highest);
  if (is_in_order) return is_named || is_unix || are_even(steps) ? Trend::time : Trend::sorted;
  if (!is_named) return Trend::none;
  if (is_unix || are_even(steps)) return Trend::time;
  std::sort(values.begin(), values.end());  // the rows of a log may have been shuffled
  std::adjacent_difference(values.begin(), values.end(), values.begin());
  return are_even(values) ? Trend::time : Trend::none;
}

std::vector<double> times_in(const Table& table, size_t place) {
  const TableColumn& column = table.columns[place];
  const Content content = content_of(column);
  std::vector<double> times;
  if (content != Content::dates) {  // text, and a year beside its months, go by the rows' order
    const bool counts_rows = content != Content::numbers || lowercase(column.name) == "year";
    for (int64_t row = 0; row < column.rows(); ++row) {
      const double time = counts_rows ? static_cast<double>(row) : reading_at(column, row);
      times.push_back(!std::isnan(time) ? time : times.empty() ? 0 : times.back());
    }
    return times;
  }
  // An unclear date such as 01/02/25 is read in the way that keeps the rows in order.
  times = read_moments(column, DateOrder::day_first);
  bool is_clear = true;
  for (const DateOrder order : {DateOrder::month_first, DateOrder::year_first}) {
    const std::vector<double> other = read_moments(column, order);
    const int64_t turns = count_turns(times), other_turns = count_turns(other);
    if (other_turns == turns && turns > 0 && other != times) is_clear = false;
    if (other_turns < turns) std::tie(times, is_clear) = std::pair(other, true);
  }
  if (is_clear && !times.empty()) return times;
  table.fail({"the dates in ", table.name(place),
              " may have the day first or the month first; write them as 2025-04-07, or add ",
              Option{"time_column", {"none"}}});
}

}  // namespace tiny::detail::data
