#include "cells.h"

#include <array>
#include <charconv>
#include <cmath>
#include <vector>

#include "../../../kernels/base/format.h"
#include "../../../kernels/runtime/platform.h"
#include "../../model/text.h"

namespace tiny::detail::data {
namespace {

constexpr const char* decimal_digits = "0123456789";

// How many characters at the start are digits in groups of three, as in 12,345,678. It is 0 unless
// there are two groups or more.
size_t grouped_length(std::string_view text) {
  size_t end = text.find_first_not_of(decimal_digits);
  if (end == 0 || end > 3 || text[0] == '0' || !contains(std::string_view(".,' "), text[end])) {
    return 0;
  }
  const size_t first = end;
  while (end < text.size() && text[end] == text[first] &&
         std::min(text.find_first_not_of(decimal_digits, end + 1), text.size()) == end + 4) {
    end += 4;
  }
  return end == first ? 0 : end;
}

// Reads a number of the most common form, such as 12, 0.5 or 1.25e-3, without a sign. It gives the
// same result as read_any_number, but faster. It returns false for other texts.
bool read_plain_number(std::string_view text, Number& number) {
  const char *at = text.data(), *const end = at + text.size();
  const auto read_digits = [&](uint64_t& value) {
    const char* const first = at;
    for (; at != end && is_digit(*at); ++at) value = 10 * value + (*at - '0');  // may wrap around
    return static_cast<int>(at - first);
  };
  const auto skip = [&](char c) { return at != end && *at == c && ++at; };
  uint64_t digits = 0, power = 0;
  const int whole = read_digits(digits);
  const bool has_point = skip('.');
  const int decimals = read_digits(digits);
  const bool has_power = skip('e') || skip('E');
  const bool is_power_negative = has_power && !skip('+') && skip('-');
  const int power_digits = has_power ? read_digits(power) : 1;
  if (at != end || whole == 0 || power_digits < 1 || power_digits > 3) return false;

  const bool is_doubtful = whole <= 3 && text[0] != '0' && decimals == 3 && !has_power;
  number.doubtful_mark = is_doubtful ? '.' : '\0';
  number.decimal_mark = has_point && !is_doubtful ? '.' : '\0';
  // A double holds 15 digits exactly, and also the powers of ten up to 10^22. One product or
  // quotient of two such numbers is rounded only once, so it is the nearest double.
  static constexpr std::array tens = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                      1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                      1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
  const int exponent = (is_power_negative ? -1 : 1) * static_cast<int>(power) - decimals;
  if (whole + decimals <= 15 && std::abs(exponent) < std::ssize(tens)) {
    const auto exact = static_cast<double>(digits);
    number.value = exponent < 0 ? exact / tens[-exponent] : exact * tens[exponent];
    return true;
  }
#ifdef __cpp_lib_to_chars
  if (std::from_chars(text.data(), end, number.value).ec == std::errc()) return true;
#endif
  return false;
}

// Reads a number without a sign, with any decimal mark and thousands separator.
bool read_any_number(std::string_view text, Number& number) {
  std::string plain(text);
  for (const std::string_view space : {"\u00A0", "\u202F"}) {  // spaces that do not break a line
    for (size_t i; (i = plain.find(space)) != plain.npos;) plain.replace(i, space.size(), " ");
  }
  number = {};
  if (const size_t end = grouped_length(plain); end > 0) {
    const char separator = plain[end - 4], other = separator == '.' ? ',' : '.';
    const bool is_mark = separator == '.' || separator == ',';
    if (is_mark && end <= 7 && end == plain.size()) {
      number.doubtful_mark = separator;
    } else if (end == plain.size() || (plain[end] | 32) != 'e') {
      plain.erase(std::remove(plain.begin(), plain.begin() + end, separator), plain.begin() + end);
      if (contains(plain, separator)) return false;
      if (is_mark) number.decimal_mark = other;
    }
  }
  const auto is_decimal_mark = [](char c) { return c == '.' || c == ','; };
  if (const auto mark = std::find_if(plain.begin(), plain.end(), is_decimal_mark);
      mark != plain.end()) {
    if (!number.doubtful_mark) number.decimal_mark = *mark;
    *mark = '.';
  }
  const auto belongs = [](char c) {
    return is_digit(c) || c == '.' || c == '+' || c == '-' || c == 'e' || c == 'E';
  };
  if (!std::all_of(plain.begin(), plain.end(), belongs)) return false;
  // Not from_chars, which reads only integers in libc++.
  char* stop = nullptr;
  number.value = strtod_in_c_locale(plain.c_str(), &stop);
  return *stop == '\0';
}

// From 1 to 12, or 0 if the word is no month.
int month_named(std::string_view word) {
  constexpr std::array<std::string_view, 12> months = {
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};
  const auto is_it = [&](std::string_view month) {
    return word.size() >= 3 && month.starts_with(word);
  };
  return static_cast<int>(std::find_if(months.begin(), months.end(), is_it) - months.begin() + 1) %
         13;
}

}  // namespace

bool read_number(std::string_view text, Number& number) {
  if (text.empty()) return false;
  // Signs come in no order, so the processor could not predict a branch on them.
  const int long_minus = text[0] == '\xE2' && text.starts_with("\u2212");
  const int minus = (text[0] == '-') + long_minus;
  text.remove_prefix(minus + (text[0] == '+') + 2 * long_minus);
  if (text.empty() || !(is_digit(text[0]) || text[0] == '.' || text[0] == ',')) return false;
  if (!read_plain_number(text, number) && !read_any_number(text, number)) return false;
  number.value *= 1 - 2 * minus;
  return std::abs(number.value) < 3.4028235e38;
}

std::optional<Number> to_number(std::string_view text) {
  Number number;
  return read_number(text, number) ? std::optional(number) : std::nullopt;
}

std::optional<Quantity> to_quantity(std::string_view text) {
  if (const std::string word = lowercase(text); is_one_of(word, {"true", "false"})) {
    return Quantity{{word == "true" ? 1.0 : 0.0}, ""};
  }
  for (const std::string currency : {"$", "\u20AC", "\u00A3", "\u00A5"}) {
    const size_t at = text.find(currency);
    if (at > size_t{text.starts_with('-')}) continue;
    const std::string rest = std::string(text).erase(at, currency.size());
    const auto number = to_number(rest.substr(rest.starts_with(' ')));
    return number ? std::optional(Quantity{*number, currency}) : std::nullopt;
  }
  // A unit has no digits, except for a power as in m2 or m/s^2.
  const bool has_power = text.size() > 2 && contains(std::string_view("23"), text.back()) &&
                         contains(std::string_view("ms^"), text[text.size() - 2]);
  const size_t end = text.substr(0, text.size() - has_power).find_last_of(decimal_digits) + 1;
  const std::string_view unit =
      text.substr(std::min(text.find_first_not_of(' ', end), text.size()));
  const auto number = to_number(text.substr(0, end));
  if (!number || unit.empty() || contains(std::string_view(".,-+_)"), unit[0])) return {};
  return Quantity{*number, std::string(unit)};
}

std::optional<Moment> to_moment(std::string_view cell) {
  const std::string text = lowercase(cell);
  std::vector<int> date;
  date.reserve(4);
  Moment moment;
  int month = 0, marks = 0;
  double unit = 3600;  // of the next part of the time of day
  for (size_t at = 0, end = 0; at < text.size(); at = std::max(end, at + 1)) {
    // A word is a run of digits, or a run of letters.
    const bool has_digits = is_digit(text[at]);
    for (end = at; has_digits ? is_digit(text[end]) : text[end] >= 'a' && text[end] <= 'z';) ++end;
    if (end == at) continue;
    const std::string_view word(&text[at], end - at);
    const char before = at > 0 ? text[at - 1] : ' ', after = text[end];
    int number = 0;
    if (std::from_chars(word.data(), word.data() + word.size(), number).ec != std::errc()) {
      if (is_one_of(word, {"am", "pm"})) {
        moment.seconds = std::fmod(moment.seconds, 43200) + (word == "pm" ? 43200 : 0);
      }
      month = std::max(month, month_named(word));
    } else if (unit == 3600 ? after == ':' && is_digit(text[end + 1])
                            : before == ':' && unit >= 1) {
      moment.seconds += number * unit;
      unit /= 60;
    } else if (unit == 3600 || (before == ' ' && word.size() == 4)) {
      date.push_back(number);
      marks += after == '-' || after == '/' || after == '.';
    }
  }
  if (date.empty()) return unit < 60 && month == 0 ? std::optional(moment) : std::nullopt;
  const bool has_year_first = date[0] > 31;
  if (month > 0) {  // as in "5 Jan 2020" and "Jan-20"
    date.insert(date.begin() + has_year_first, month);
  } else if (marks + 1 < std::ssize(date) || !is_digit(text[0])) {
    return {};
  }
  if (date.size() == 2 && (month > 0 || (has_year_first && text[4] == '-'))) {
    date.insert(date.begin() + 1 + has_year_first, 1);
  }
  if (date.size() != 3) return {};
  if (!has_year_first) std::rotate(date.begin(), date.begin() + 2, date.end());
  moment = {date[0], date[1], date[2], has_year_first || month > 0, moment.seconds};
  const auto [smaller, larger] = std::minmax(date[1], date[2]);
  if (smaller < 1 || smaller > 12 || larger > 31 || moment.year > 9999) return {};
  return moment;
}

bool marks_missing(std::string_view text) {
  return is_one_of(lowercase(text), {"", "?", "na", "n/a", "<na>", "nan", "nat", "null", "#n/a",
                                     "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"});
}

bool marks_missing_number(std::string_view text) {
  return is_one_of(lowercase(text), {"none", "missing", "unknown", "n.a.", "-", "--", "."});
}

std::string category_key(std::string_view text) {
  if (const auto number = to_number(text)) return fmt::format("{}", number->value);
  if (text.size() > 1 && text.ends_with('.')) text.remove_suffix(1);
  const std::string word = text.size() > 1 ? lowercase(text) : std::string(text);
  return is_one_of(word, {"true", "yes"}) ? "1" : is_one_of(word, {"false", "no"}) ? "0" : word;
}

}  // namespace tiny::detail::data
