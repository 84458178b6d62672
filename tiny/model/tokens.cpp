#include "tokens.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <queue>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "../../kernels/base/fail.h"
#include "text.h"

namespace tiny {
namespace detail {
namespace {

using TokenNumbers = std::unordered_map<std::string_view, int>;

// Most characters of most texts are ASCII. An array finds them much faster than a hash table does.
constexpr int ascii_characters = 128;
bool is_ascii(char first) { return static_cast<uint8_t>(first) < ascii_characters; }

// In UTF-8, the first byte of a character tells how many bytes the character has.
size_t bytes_of_character(char first) {
  return std::max(1, std::countl_one(static_cast<uint8_t>(first)));
}

// Calls visit(character, its offset in bytes) for each character.
void for_each_character(std::string_view text, const auto& visit) {
  for (size_t at = 0, bytes = 0; at < text.size(); at += bytes) {
    bytes = is_ascii(text[at]) ? 1 : std::min(bytes_of_character(text[at]), text.size() - at);
    visit(std::string_view(&text[at], bytes), at);
  }
}

int64_t line_at(std::string_view text, size_t offset) {
  return 1 + std::count(text.begin(), text.begin() + static_cast<int64_t>(offset), '\n');
}

// A vocabulary of word pieces also has a token for each byte, with a text such as "<0x0A>".
std::string byte_token_text(char byte) {
  return fmt::format("<0x{:02X}>", static_cast<uint8_t>(byte));
}

std::optional<char> byte_in_token(std::string_view text) {
  if (text.size() != 6 || !text.starts_with("<0x") || !text.ends_with('>')) return {};
  uint8_t byte = 0;
  const char* end = std::from_chars(&text[3], &text[5], byte, 16).ptr;
  return end == &text[5] ? std::optional(static_cast<char>(byte)) : std::nullopt;
}

void check_has_vocabulary(const ModelInfo& model) {
  if (model.task != Task::generate) fail("this is not a text model, so it has no tokens");
  if (model.classes.empty()) fail("the model has no vocabulary yet; train it on a text");
  if (has_word_pieces(model) && (model.recipe.token_scores.size() != model.classes.size() ||
                                 std::ssize(model.classes) <= start_token)) {
    fail("the model has {}, but scores for {}; convert it again",
         counted(std::ssize(model.classes), "token"), model.recipe.token_scores.size());
  }
}

[[noreturn]] void fail_unknown_character(const ModelInfo& model, std::string_view text,
                                         std::string_view character, size_t offset) {
  const bool has_lines = text.find('\n') != text.npos;
  const bool lists_all = !has_word_pieces(model) && model.classes.size() <= 128;
  fail("the model does not know the character {:?}{}, which was not in its training text; {}",
       character, has_lines ? fmt::format(" in line {}", line_at(text, offset)) : "",
       lists_all ? fmt::format("use only these: {:?}", joined(model.classes, ""))
                 : "remove that character");
}

// Byte-pair encoding. Among all pairs of neighbours whose joined text is a token, it joins the pair
// with the highest score. It repeats this until there is no such pair.
class PairJoiner {
 public:
  PairJoiner(const ModelInfo& model, const TokenNumbers& numbers, std::span<const int> tokens)
      : model_(model), numbers_(numbers) {
    for (int i = 0; i < std::ssize(tokens); ++i) places_.push_back({tokens[i], i - 1, i + 1});
  }

  std::vector<int> join_all() {
    for (int left = 0; left < std::ssize(places_); ++left) offer(left);
    while (!pairs_.empty()) {
      const Pair best = pairs_.top();
      pairs_.pop();
      // An earlier join may have used one of the two tokens.
      if (token_of_pair(best.left) == best.token) join(best);
    }
    std::vector<int> tokens;
    for (const Place& place : places_) {
      if (place.token != removed) tokens.push_back(place.token);
    }
    return tokens;
  }

 private:
  static constexpr int removed = -1;

  struct Place {
    int token, before, after;  // `before` and `after` are the places of its neighbours
  };
  struct Pair {
    float score;
    int left, token;

    // Of two pairs with the same score, the earlier pair is joined first.
    bool operator<(const Pair& other) const {
      return score != other.score ? score < other.score : left > other.left;
    }
  };

  std::optional<int> token_of_pair(int left) const {
    if (left < 0 || places_[left].token == removed) return {};
    const int right = places_[left].after;
    if (right == std::ssize(places_)) return {};
    const auto found =
        numbers_.find(model_.classes[places_[left].token] + model_.classes[places_[right].token]);
    return found == numbers_.end() ? std::nullopt : std::optional(found->second);
  }

  void offer(int left) {
    if (const auto token = token_of_pair(left)) {
      pairs_.push({model_.recipe.token_scores[*token], left, *token});
    }
  }

  void join(const Pair& pair) {
    Place &left = places_[pair.left], &right = places_[left.after];
    left.token = pair.token;
    right.token = removed;
    left.after = right.after;
    if (left.after < std::ssize(places_)) places_[left.after].before = pair.left;
    offer(left.before);
    offer(pair.left);
  }

  const ModelInfo& model_;
  const TokenNumbers& numbers_;
  std::vector<Place> places_;
  std::priority_queue<Pair> pairs_;
};

}  // namespace

void check_utf8(std::string_view text) {
  for (size_t at = 0; at < text.size();) {
    const size_t end = std::min(text.find('\n', at), text.size());
    const std::string_view line = text.substr(at, end - at);
    // A text in UTF-16 has a zero byte beside each Latin letter.
    if (!data::is_utf8(line) || line.find('\0') != line.npos) {
      fail("line {} is not UTF-8 text; save the text as UTF-8", line_at(text, at));
    }
    at = end + 1;
  }
}

// UTF-8 is designed so that sorting by bytes gives Unicode's order.
std::vector<std::string> characters_in(std::string_view text) {
  std::unordered_set<std::string_view> seen;
  std::array<bool, ascii_characters> has_seen{};
  for_each_character(text, [&](std::string_view character, size_t) {
    if (is_ascii(character[0]) && std::exchange(has_seen[static_cast<uint8_t>(character[0])], true))
      return;
    seen.insert(character);
  });
  std::vector<std::string> characters(seen.begin(), seen.end());
  std::sort(characters.begin(), characters.end());
  return characters;
}

int token_before_text(const ModelInfo& model) {
  if (has_word_pieces(model)) return start_token;
  const auto found = std::find(model.classes.begin(), model.classes.end(), "\n");
  return found == model.classes.end() ? 0 : static_cast<int>(found - model.classes.begin());
}

std::string bytes_of_token(const ModelInfo& model, int previous, int token) {
  std::string piece = model.classes[token];
  if (!has_word_pieces(model)) return piece;
  if (token == start_token) piece = previous < 0 ? "" : "\n";
  // This is the space that to_tokens puts before the first word.
  if (previous == start_token && piece.starts_with(' ')) piece.erase(0, 1);
  if (const auto byte = byte_in_token(piece)) piece = std::string(1, *byte);
  return piece;
}

TokenDecoder::TokenDecoder(const ModelInfo& model) : model_(model) { check_has_vocabulary(model); }

std::string TokenDecoder::take(int token) {
  if (token < 0 || token >= std::ssize(model_.classes)) {
    fail("the model's tokens are 0 to {}, got {}", model_.classes.size() - 1, token);
  }
  waiting_ += bytes_of_token(model_, previous_, token);
  previous_ = token;
  std::string text;
  while (!waiting_.empty() && bytes_of_character(waiting_[0]) <= waiting_.size()) {
    const std::string character = waiting_.substr(0, bytes_of_character(waiting_[0]));
    const bool is_valid = data::is_utf8(character);
    text += is_valid ? character : "\xEF\xBF\xBD";  // Unicode's replacement character
    waiting_.erase(0, is_valid ? character.size() : 1);
  }
  return text;
}

}  // namespace detail

std::vector<int> to_tokens(const ModelInfo& model, std::string_view text) {
  using namespace detail;
  check_has_vocabulary(model);
  check_utf8(text);
  TokenNumbers numbers;
  for (int i = 0; i < std::ssize(model.classes); ++i) numbers.try_emplace(model.classes[i], i);

  std::array<std::optional<int>, ascii_characters> ascii_tokens;
  for (const auto& [piece, token] : numbers) {
    if (piece.size() == 1 && is_ascii(piece[0]))
      ascii_tokens[static_cast<uint8_t>(piece[0])] = token;
  }

  std::vector<int> tokens;
  tokens.reserve(text.size() + 1);
  const auto add = [&](std::string_view piece) {
    const auto found = numbers.find(piece);
    if (found != numbers.end()) tokens.push_back(found->second);
    return found != numbers.end();
  };
  // A piece that begins a word includes the space before that word. So the first word gets a space.
  if (has_word_pieces(model) && !text.empty()) add(" ");
  for_each_character(text, [&](std::string_view character, size_t offset) {
    const auto known =
        is_ascii(character[0]) ? ascii_tokens[static_cast<uint8_t>(character[0])] : std::nullopt;
    if (known) return tokens.push_back(*known);
    if (add(character)) return;
    for (const char byte : character) {
      if (!add(byte_token_text(byte))) fail_unknown_character(model, text, character, offset);
    }
  });
  if (!has_word_pieces(model)) return tokens;
  tokens = PairJoiner(model, numbers, tokens).join_all();
  tokens.insert(tokens.begin(), start_token);
  return tokens;
}

std::string to_text(const ModelInfo& model, std::span<const int> tokens) {
  detail::TokenDecoder decoder(model);
  std::string text;
  for (const int token : tokens) text += decoder.take(token);
  return text;
}

}  // namespace tiny
