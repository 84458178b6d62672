#include "vocabulary.h"

#include <algorithm>

#include "../data/text_file.h"
#include "../files/disk.h"
#include "../model/text.h"
#include "llama.h"

namespace tiny::detail::exchange {
namespace {

void read_vocabulary(const std::string& path, ModelDescription& model) {
  if (extension_of(path) != ".bin") {
    LoadOptions options;
    options.needs_answers = false;
    model.classes = data::read_text(path, options).classes;
    return;
  }
  const std::string bytes = read_file(path, llama_most_tokenizer_bytes);
  about(path, [&] { read_llama_tokenizer(bytes, model); });
}

}  // namespace

void give_vocabulary(const ImportOptions& options, Imported& imported) {
  ModelDescription& model = imported.model;
  if (!options.classes.empty() && !options.vocabulary.empty()) {
    fail(
        {Option{"classes"}, " and ", Option{"vocabulary"}, " both give the tokens; give only one"});
  }
  if (!options.classes.empty() || !options.vocabulary.empty()) {
    model.classes = options.classes;
    model.recipe.token_scores.clear();
  }
  if (!options.vocabulary.empty()) read_vocabulary(options.vocabulary, model);
  const int64_t tokens = std::get<int64_t>(model.layers[0].options.at("tokens"));
  if (model.classes.empty()) {
    imported.notes.push_back(
        {fmt::format("It is a text model, but the file does not have the texts of its {} tokens. ",
                     tokens),
         "To generate text, name the text that it was trained on with ", Option{"vocabulary"},
         ", or list the tokens with ", Option{"classes"}, "."});
  } else if (std::ssize(model.classes) != tokens) {
    fail("its embedding has {} tokens, but {} has {}; give the vocabulary that it was trained with",
         tokens, options.vocabulary.empty() ? "the list of tokens" : options.vocabulary,
         options.vocabulary.empty() ? std::to_string(model.classes.size())
                                    : counted(std::ssize(model.classes), "different character"));
  }
  const auto is_long = [](const std::string& token) {
    const auto starts_character = [](char byte) { return (byte & 0xC0) != 0x80; };
    return std::count_if(token.begin(), token.end(), starts_character) > 1;
  };
  if (std::any_of(options.classes.begin(), options.classes.end(), is_long)) {
    imported.notes.emplace_back(
        "Some tokens have several characters. The model can write them, but tiny cuts a prompt or "
        "a text into single characters, which the model may not be used to.");
  }
}

}  // namespace tiny::detail::exchange
