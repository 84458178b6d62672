#include "../command/flags/values.h"
#include "../command/terminal/json.h"
#include "../files/disk.h"
#include "../graph/generate.h"
#include "../graph/text_model.h"
#include "../model/tokens.h"
#include "questions.h"

namespace tiny::lab {
namespace {

using namespace command;

// Each token, with the text that it adds. `from` is the place of the first token that `generate`
// lets the model see when it reads this one. The start of a long prompt is never read, and has
// null.
Json tokens_in_place(const Model& model, std::span<const int> tokens, int given, bool has_prompt) {
  const int context = model.input_shape().width;
  detail::TokenDecoder decoder(model.info());
  Json list = Json::array();
  int from = std::max(given - context, 0);
  for (int i = 0; i < std::ssize(tokens); ++i) {
    if (i - from == context) from = i + 1 - detail::tokens_kept(context);
    list.push_back({{"number", tokens[i]},
                    {"text", i > 0 || has_prompt ? decoder.take(tokens[i]) : ""},
                    {"from", i >= from ? Json(from) : Json()}});
  }
  return list;
}

class Writing : public Command {
 public:
  void declare(CLI::App& app) override {
    app.add_option("MODEL", path_, "A trained or frozen text model")->required();
    app.add_option("--prompt", options_.prompt, "The text that the model continues");
    add_integer(app, "--length", options_.length, 1, 1000, "How many tokens to write (256)");
    add_real(app, "--temperature", options_.temperature, 0, 1e6, "Higher is more varied (0.8)");
    add_integer(app, "--seed", options_.seed, 0, INT64_MAX, "The seed of the random choices (1)");
  }

  Status run(bool) override {
    Model model = Model::load(path_);
    model.require_ranges();
    const GeneratedText written = detail::about(path_, [&] {
      return model.frozen() ? generate(*model.frozen(), options_)
                            : generate(*model.network(), options_);
    });
    const bool has_prompt = !options_.prompt.empty();
    std::vector<int> tokens = has_prompt ? to_tokens(model.info(), options_.prompt)
                                         : std::vector{detail::token_before_text(model.info())};
    const int given = static_cast<int>(tokens.size());
    tokens.insert(tokens.end(), written.tokens.begin(), written.tokens.end());
    print_json({{"given", given},
                {"arithmetic", model.arithmetic()},
                {"has_word_pieces", detail::has_word_pieces(model.info())},
                {"tokens", tokens_in_place(model, tokens, given, has_prompt)}});
    return Status::done;
  }

 private:
  std::string path_;
  GenerateOptions options_;
};

}  // namespace

std::unique_ptr<Command> make_writing() { return std::make_unique<Writing>(); }

}  // namespace tiny::lab
