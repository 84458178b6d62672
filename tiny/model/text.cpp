#include "text.h"

#include <charconv>
#include <limits>
#include <locale>
#include <map>

#include "../../kernels/base/fail.h"
#include "../../kernels/base/format.h"

namespace tiny::detail {

std::string with_commas(int64_t number) { return fmt::format("{}", fmt::group_digits(number)); }

std::string counted(int64_t number, std::string_view singular) {
  return fmt::format("{} {}{}", with_commas(number), singular, number == 1 ? "" : "s");
}

std::vector<std::string> split_at(std::string_view text, std::string_view separators) {
  std::vector<std::string> parts(1);
  for (const char letter : text) {
    if (separators.find(letter) == std::string_view::npos) {
      parts.back() += letter;
    } else {
      parts.emplace_back();
    }
  }
  return parts;
}

}  // namespace tiny::detail

namespace tiny::detail::data {
namespace {

bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
bool is_lower(char c) { return c >= 'a' && c <= 'z'; }

// A mark is a combining accent, a voicing mark of kana, or a vowel or ending of a Hangul syllable.
// Together with the character before it, it forms a character that Unicode can also write as a
// single code point.
bool starts_with_mark(std::string_view text) {
  const auto is_between = [&](std::string_view first, std::string_view last) {
    return text.substr(0, first.size()) >= first && text.substr(0, last.size()) <= last;
  };
  return is_between("\u0300", "\u036F") || is_between("\u3099", "\u309A") ||
         is_between("\u1160", "\u11FF");
}

bool has_mark(std::string_view text) {
  for (; !text.empty(); text.remove_prefix(1)) {
    if (starts_with_mark(text)) return true;
  }
  return false;
}

// Each character beyond ASCII becomes "?", however it is spelled.
std::string without_accents(std::string_view name) {
  const std::string text = lowercase(name);
  std::string outline;
  for (size_t i = 0; i < text.size(); ++i) {
    if ((text[i] & 0xC0) == 0x80) continue;  // the rest of a character
    if (starts_with_mark(std::string_view(text).substr(i)) && !outline.empty()) outline.pop_back();
    outline += text[i] & 0x80 ? '?' : text[i];
  }
  return outline;
}

}  // namespace

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c += is_upper(c) ? 'a' - 'A' : 0;
  return lower;
}

bool has_word(std::string_view name, Words words) {
  const auto is_boundary = [&](size_t i) {
    if (i == 0 || i == name.size()) return true;
    return is_lower(name[i - 1])
               ? !is_lower(name[i])
               : !is_upper(name[i - 1]) || !(is_lower(name[i]) || is_upper(name[i]));
  };
  const std::string lower = lowercase(name);
  for (const auto word : words) {
    for (size_t i = lower.find(word); i != lower.npos; i = lower.find(word, i + 1)) {
      if (is_boundary(i) && is_boundary(i + word.size())) return true;
    }
  }
  return false;
}

Split split_named(std::string_view name) {
  if (has_word(name, {"train", "training", "data_batch"})) return Split::train;
  if (has_word(name, {"test", "testing", "t10k"})) return Split::test;
  if (has_word(name, {"val", "valid", "validation"})) return Split::validation;
  return Split::unnamed;
}

bool names_group(std::string_view name) {
  std::string word = lowercase(name);
  std::erase_if(word, [](char c) { return !is_lower(c); });
  const auto remove_ending = [&](std::string_view ending) {
    const bool has_it = word.ends_with(ending);
    if (has_it) word.resize(word.size() - ending.size());
    return has_it;
  };
  const Words endings = {"id", "ids", "no", "number", "name"};
  const bool is_identifier = std::any_of(endings.begin(), endings.end(), remove_ending);
  remove_ending("s");
  // A column named only "device" often holds a type of device, which is an input and not a group.
  return is_one_of(word, {"user", "subject", "participant", "volunteer", "patient", "speaker",
                          "session"}) ||
         (is_one_of(word, {"person", "machine"}) && !lowercase(name).ends_with('s')) ||
         (is_identifier && word == "device");
}

std::optional<int> class_number(std::string_view name) {
  int number = -1;
  std::from_chars(name.data(), name.data() + name.size(), number);
  if (number < 0 || std::to_string(number) != name) return std::nullopt;
  return number;
}

bool class_order(const std::string& a, const std::string& b) {
  constexpr int last = std::numeric_limits<int>::max();
  const int first = class_number(a).value_or(last), second = class_number(b).value_or(last);
  return first != second ? first < second : a < b;
}

void check_spellings(std::span<const std::string> names, std::span<const std::string> others,
                     std::string_view file) {
  std::map<std::pair<std::string, bool>, std::string_view> outlines;
  for (const std::string& name : others) outlines[{without_accents(name), has_mark(name)}] = name;
  for (const std::string& name : names) {
    if (!is_utf8(name))
      fail("{}: {} is not UTF-8 text; save the file as UTF-8, or change the name", file,
           excerpt(name));
    const auto twin = outlines.find({without_accents(name), !has_mark(name)});
    if (twin == outlines.end()) continue;
    fail(
        "{}: {} and {} look alike, but Unicode spells their accents in two ways; write them the "
        "same way",
        file, excerpt(twin->second), excerpt(name));
  }
}

bool is_utf8(std::string_view text) {
  using Decoder = std::codecvt<char32_t, char8_t, std::mbstate_t>;
  const std::u8string bytes(text.begin(), text.end());
  std::mbstate_t state{};
  return std::use_facet<Decoder>(std::locale::classic())
             .length(state, bytes.data(), bytes.data() + bytes.size(), bytes.size()) ==
         std::ssize(bytes);
}

std::string excerpt(std::string_view text) {
  constexpr size_t most = 60;
  return fmt::format("{:?}{}", text.substr(0, most), text.size() > most ? "..." : "");
}

std::string some_of(std::span<const std::string> items, size_t most) {
  if (items.size() <= most) return joined(items, ", ");
  return fmt::format("{} and {} more", joined(items.first(most), ", "), items.size() - most);
}

}  // namespace tiny::detail::data
