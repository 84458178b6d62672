#include <algorithm>
#include <cmath>

#include "steps.h"

namespace tiny::detail::data {
namespace {

// Seconds since 1970, or thousandths or less of them, from 2000 to 2039.
bool is_unix_time(double value) {
  const auto units = {1.0, 1e3, 1e6, 1e9};
  return std::any_of(units.begin(), units.end(),
                     [&](double unit) { return value > 9.46e8 * unit && value < 2.2e9 * unit; });
}

// The times, or nothing if a month would be past 12. A time of day alone counts the rows.
std::vector<double> read_moments(const TableColumn& column, bool has_month_first) {
  std::vector<double> times;
  for (int64_t row = 0; row < column.rows(); ++row) {
    const auto moment = to_moment(column.text(row));
    times.push_back(times.empty() ? 0 : times.back());
    if (!moment) continue;
    auto [month, day] = std::pair(moment->first, moment->second);
    if (!has_month_first && !moment->has_month_first) std::swap(month, day);
    if (month > 12) return {};
    const double days = (moment->year * 13.0 + month) * 32 + day;
    times.back() = month == 0 ? static_cast<double>(row) : days * 86400 + moment->seconds;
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

Content content_of(const TableColumn& column) {
  if (column.is_declared_category) return Content::categories;
  struct Count {
    int64_t different = 0, cells = 0;
  } words, blanks, dates, figures, commonest_unit;
  std::map<std::string, Count> units;
  for (const auto& [text, is_missing, uses] : column.words) {
    if (is_missing || uses == 0) continue;
    const auto count_in = [uses = uses](Count& count) {
      count = {count.different + 1, count.cells + uses};
    };
    count_in(words);
    if (marks_missing_number(text)) count_in(blanks);
    if (to_moment(text)) count_in(dates);
    const auto is_letter = [](char c) { return c & 0x80 || ((c | 32) >= 'a' && (c | 32) <= 'z'); };
    if (std::any_of(text.begin(), text.end(), is_digit) &&
        std::none_of(text.begin(), text.end(), is_letter) &&
        text.find_first_of("-/", 1) == text.npos) {
      count_in(figures);  // such as (5) or 1,23,456
    }
    if (const auto quantity = to_quantity(text)) {
      Count& same = units[quantity->unit];
      count_in(same);
      if (same.different > commonest_unit.different) commonest_unit = same;
    }
  }
  const int64_t numbers = column.count_numbers();
  if (2 * dates.cells > words.cells + numbers) return Content::dates;
  // Among numbers, a few other words are slips. They are refused when the column is read.
  const int64_t others = words.different - blanks.different,
                other_cells = words.cells - blanks.cells;
  if (2 * commonest_unit.different > others) return Content::numbers;
  if (numbers >= std::max<int64_t>(other_cells, 1) && (others <= 3 || 20 * other_cells < numbers)) {
    return Content::numbers;
  }
  const int64_t different = words.different + std::ssize(column.tally_numbers(column.rows()));
  if (different > 1 && 2 * different <= numbers + words.cells) return Content::categories;
  // Such figures, and numbers in several units, are refused too, since leaving them out would lose
  // data.
  int64_t with_units = figures.cells;
  for (const auto& [unit, count] : units) with_units += count.different > 1 ? count.cells : 0;
  return 2 * with_units > numbers + words.cells ? Content::numbers : Content::text;
}

bool numbers_the_rows(const TableColumn& column) {
  const std::string name = lowercase(column.name);
  if (is_one_of(name, {"", "#", "id", "imageid", "index", "unnamed: 0"})) return true;
  // "humid" ends so too, but does not count up.
  const int64_t last = column.rows() - 1;
  const bool counts_up = column.number(last) - column.number(0) == static_cast<double>(last);
  return name.ends_with("id") && last > 0 && (has_word(column.name, {"id"}) || counts_up) &&
         std::ssize(column.tally_numbers(column.rows())) == column.rows();
}

bool names_time(std::string_view name) {
  return has_word(name, {"time", "timestamp", "millis", "micros", "seconds", "date"}) ||
         is_one_of(lowercase(name), {"t", "ts", "ms", "step", "sample"});
}

bool tells_the_time(const TableColumn& column, const std::vector<bool>& restarts) {
  if (column.count_words() > 0) return content_of(column) == Content::dates;
  const bool is_named = names_time(column.name);
  std::vector<double> steps;
  bool is_unix = true;
  int64_t ups = 0, downs = 0;
  for (int64_t row = 1; row < column.rows() && (is_named || ups == 0 || downs == 0); ++row) {
    if (!column.is_number(row) || !column.is_number(row - 1)) continue;
    is_unix &= is_unix_time(column.number(row));
    if (!restarts.empty() && restarts[row]) continue;
    steps.push_back(column.number(row) - column.number(row - 1));
    ups += steps.back() > 0;
    downs += steps.back() < 0;
  }
  // A few rows may be in order by chance.
  if (steps.size() < 7 || ups + downs == 0 || (!is_named && ups > 0 && downs > 0)) return false;
  if (is_unix || (is_named && downs == 0)) return true;
  // A sorted measurement rises too, but its steps are uneven. A log may have a few gaps.
  std::sort(steps.begin(), steps.end());
  const double usual = steps[steps.size() / 2];
  const auto is_even = [&](double step) { return step / usual > 0.49 && step / usual < 2.01; };
  return usual != 0 &&
         10 * std::count_if(steps.begin(), steps.end(), is_even) >= 9 * std::ssize(steps);
}

std::vector<double> times_in(const Table& table, size_t place) {
  const TableColumn& column = table.columns[place];
  std::vector<double> times;
  if (column.count_words() == 0) {
    for (int64_t row = 0; row < column.rows(); ++row) {
      times.push_back(column.is_number(row) || row == 0 ? column.number(row) : times.back());
    }
    return times;
  }
  if (content_of(column) != Content::dates) {
    table.fail("{} holds neither numbers nor dates such as 2025-04-07, so it cannot be the time",
               table.name(place));
  }
  // 01/02/2025 is read in the way that keeps the rows in order.
  times = read_moments(column, false);
  const std::vector<double> month_first = read_moments(column, true);
  const int64_t turns = count_turns(times), other_turns = count_turns(month_first);
  if (turns == other_turns && turns > 0 && (times != month_first || times.empty())) {
    table.fail(
        "the dates in {} may have the day first or the month first; write them as 2025-04-07, or "
        "add --time-column none",
        table.name(place));
  }
  return turns <= other_turns ? times : month_first;
}

}  // namespace tiny::detail::data
