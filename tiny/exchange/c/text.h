// Writes numbers and names as C source. Names come from users' files, so they are always made safe
// first.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tiny::detail::c {

// Letters, digits and underscores, starting with a letter.
std::string identifier(std::string_view name);
std::string in_capitals(std::string name);
// Makes the text safe to put inside a C comment.
std::string comment(std::string_view text);
// A C string literal, with quotes, that holds exactly these bytes.
std::string literal(std::string_view text);

enum class Memory { flash, ram };

// static const <declaration>[n] IN_FLASH = {items}; on lines of at most 100 columns.
std::string array(std::string_view declaration, const std::vector<std::string>& items,
                  Memory memory = Memory::flash);

std::vector<std::string> texts_of(const auto& numbers) {
  std::vector<std::string> texts;
  texts.reserve(numbers.size());
  for (const auto number : numbers) texts.push_back(std::to_string(+number));
  return texts;
}

std::string number_array(std::string_view declaration, const auto& numbers,
                         Memory memory = Memory::flash) {
  return array(declaration, texts_of(numbers), memory);
}

}  // namespace tiny::detail::c
