#include "text.h"

#include <fmt/format.h>

namespace tiny::detail::c {
namespace {

// Not std::isalpha, whose answer depends on the locale.
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

bool is_plain(char c, std::string_view others) {
  return is_letter(c) || (c >= '0' && c <= '9') || others.find(c) != std::string_view::npos;
}

std::string keeping(std::string_view text, std::string_view others) {
  std::string kept;
  for (const char c : text) kept += is_plain(c, others) ? c : '_';
  return kept;
}

}  // namespace

std::string identifier(std::string_view name) {
  return (!name.empty() && is_letter(name[0]) ? "" : "model_") + keeping(name, "");
}

std::string in_capitals(std::string name) {
  for (char& c : name) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return name;
}

std::string comment(std::string_view text) { return keeping(text.substr(0, 60), " .-"); }

// An octal escape ends after three digits, so the next character cannot join it. Escaping ? leaves
// no trigraphs.
std::string literal(std::string_view text) {
  std::string escaped = "\"";
  for (const char c : text) {
    escaped += is_plain(c, " _.,-+/()") ? std::string(1, c)
                                        : fmt::format("\\{:03o}", static_cast<uint8_t>(c));
  }
  return escaped + '"';
}

std::string array(std::string_view declaration, const std::vector<std::string>& items,
                  Memory memory) {
  const bool in_flash = memory == Memory::flash;
  std::string text = fmt::format("static {}{}[{}]{} = {{\n ", in_flash ? "const " : "", declaration,
                                 items.size(), in_flash ? " IN_FLASH" : "");
  size_t column = 1;
  for (const std::string& item : items) {
    if (column + item.size() + 2 > 100) {
      text += "\n ";
      column = 1;
    }
    text.append(" ").append(item).append(",");
    column += item.size() + 2;
  }
  return text + "\n};\n";
}

}  // namespace tiny::detail::c
