// The words in the names of files, arrays and columns, and users' text in messages.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace tiny::detail::data {

using Words = std::initializer_list<std::string_view>;

inline bool is_one_of(std::string_view word, Words words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

std::string lowercase(std::string_view text);  // of A to Z alone

// Whether one of the words stands in the name: "test" does in "mnist_test.csv" and "MnistTest",
// but not in "latest.csv".
bool has_word(std::string_view name, Words words);

// Which part of a data set a file, folder or array is, going by its name.
enum class Split { unnamed, train, validation, test };
Split split_named(std::string_view name);

// "7" is 7. "07", "7a" and "-7" are names rather than class numbers.
std::optional<int> class_number(std::string_view name);

// Class numbers by value, so that "10" follows "9", and then other names by their bytes.
bool class_order(const std::string& a, const std::string& b);

bool is_utf8(std::string_view text);

// In quotes, escaped and cut short, so that a message stays one line.
std::string excerpt(std::string_view text);

}  // namespace tiny::detail::data
