// Converts text to token numbers and back. docs/text.md is the manual.
//
// The vocabulary of a text model is its list of classes: ModelInfo::classes has the text of each
// token. A model that tiny has trained has one token for each character. A model of llama2.c has
// pieces of words, and Recipe::token_scores says in which order its characters are joined.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model.h"

namespace tiny {

// Returns the numbers of the text's tokens. Throws if the model does not know a character.
std::vector<int> to_tokens(const ModelInfo& model, std::string_view text);

// The opposite conversion. The result is always valid UTF-8.
std::string to_text(const ModelInfo& model, std::span<const int> tokens);

namespace detail {

// In a vocabulary of word pieces, every text begins with this token.
inline constexpr int start_token = 1;

inline bool has_word_pieces(const ModelInfo& model) { return !model.recipe.token_scores.empty(); }

// Throws unless the text is UTF-8. The message names the line.
void check_utf8(std::string_view text);

// The different characters of a UTF-8 text, in Unicode's order.
std::vector<std::string> characters_in(std::string_view text);

// A model needs one token to begin with. Without a prompt, that is the start token, or a line break
// if the model knows one.
int token_before_text(const ModelInfo& model);

// The bytes that a token adds to a text. `previous` is the token before it, or -1.
std::string bytes_of_token(const ModelInfo& model, int previous, int token);

// Turns tokens into text, one token at a time. The model's info must outlive the decoder.
class TokenDecoder {
 public:
  explicit TokenDecoder(const ModelInfo& model);

  // Returns the text that this token completes. A token may be only one byte of a character. The
  // decoder then keeps that byte until the rest of the character has arrived.
  std::string take(int token);

 private:
  const ModelInfo& model_;
  std::string waiting_;
  int previous_ = -1;
};

}  // namespace detail
}  // namespace tiny
