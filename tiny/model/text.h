// Finds words in the names of files, arrays and columns, and prints users' text in messages.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tiny::detail {

bool contains(const auto& items, const auto& item) {
  return std::find(items.begin(), items.end(), item) != items.end();
}

std::string with_commas(int64_t number);                         // "61,706"
std::string counted(int64_t number, std::string_view singular);  // "1 epoch", "4,000 samples"
// The pieces between the separators. An empty text is one empty piece.
std::vector<std::string> split_at(std::string_view text, std::string_view separators);

}  // namespace tiny::detail

namespace tiny::detail::data {

using Words = std::initializer_list<std::string_view>;

inline bool is_one_of(std::string_view word, Words words) { return contains(words, word); }

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::string lowercase(std::string_view text);  // changes only the letters A to Z

// Whether the name contains one of these as a whole word. "mnist_test.csv" and "MnistTest" contain
// the word "test", but "latest.csv" does not.
bool has_word(std::string_view name, Words words);

// Which split of a data set a file, folder or array holds, according to its name.
enum class Split { unnamed, train, validation, test };
Split split_named(std::string_view name);

// Whether a name such as "user" or "subject_id" means the person, the machine or the session that a
// sample comes from.
bool names_group(std::string_view name);

// "7" is 7. "07", "7a" and "-7" are names rather than class numbers.
std::optional<int> class_number(std::string_view name);

// Sorts class numbers first, by value, so that "10" follows "9". Other names follow, by their
// bytes.
bool class_order(const std::string& a, const std::string& b);

// Throws if a name is not UTF-8, or if it differs from one of `others` only in how Unicode spells
// an accent.
void check_spellings(std::span<const std::string> names, std::span<const std::string> others,
                     std::string_view file);

bool is_utf8(std::string_view text);

// In quotes, escaped and cut short, so that a message stays one line.
std::string excerpt(std::string_view text);
// "a", "b" and 3 more
std::string some_of(std::span<const std::string> items, size_t most = 4);

}  // namespace tiny::detail::data
