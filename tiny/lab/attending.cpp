#include <algorithm>
#include <numeric>

#include "../command/flags/values.h"
#include "../command/terminal/json.h"
#include "../explain/answers.h"
#include "../explain/attention_maps.h"
#include "../explain/text_sample.h"
#include "../model/tokens.h"
#include "questions.h"

namespace tiny::lab {
namespace {

using namespace command;

std::vector<float> last_row(const Tensor& maps, int head) {
  const int steps = maps.dims().w;
  const float* end = maps.data() + int64_t{head + 1} * steps * steps;
  return {end - steps, end};
}

// For each head of each attention layer: how much the last step takes from each step.
Json attention_of_last_step(const Recording& recording) {
  Json layers = Json::array();
  for (const detail::Stage& stage : detail::run_of(recording).stages) {
    if (!detail::attention_shape_of(stage)) continue;
    const Tensor weights = detail::attention_maps(stage), shares = recording.attention(stage.name);
    Json heads = Json::array();
    for (int head = 0; head < weights.dims().c; ++head) {
      heads.push_back({{"weights", last_row(weights, head)}, {"shares", last_row(shares, head)}});
    }
    layers.push_back({{"name", stage.name}, {"heads", heads}});
  }
  return layers;
}

// The likeliest next tokens, and also the token `written`, however unlikely it is.
Json likeliest_next(const detail::Run& run, std::optional<int> written) {
  const Tensor probabilities = detail::next_token_of(run).probabilities;
  std::vector<int> order(probabilities.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](int a, int b) { return probabilities[a] > probabilities[b]; });
  Json next = Json::array();
  for (const int token : order) {
    if (next.size() >= 5 && token != written) continue;
    next.push_back({{"number", token}, {"probability", probabilities[token]}});
    next.back()["name"] = detail::quoted_token(detail::class_name(run.info, token));
  }
  return next;
}

// Word pieces that a model has written need not be the pieces that their text is cut into. The text
// may even end in the middle of a character.
bool is_cut_into(const ModelInfo& info, const std::string& text, const std::vector<int>& tokens) {
  return !text.empty() && to_tokens(info, text) == tokens;
}

class Attending : public Command {
 public:
  void declare(CLI::App& app) override {
    app.add_option("MODEL", path_, "A trained or frozen text model")->required();
    add_value(app, "--tokens", "N,...", "The numbers of the tokens that the model reads",
              [this](const std::string& list) {
                for (const std::string& number : split_at(list, ",")) {
                  tokens_.push_back(static_cast<int>(parse_integer(number, 0, INT32_MAX)));
                }
              });
    add_integer(app, "--next", next_, 0, INT32_MAX, "The token that follows them in the text");
  }

  Status run(bool) override {
    Model model = Model::load(path_);
    const Tensor sample = detail::token_sample(tokens_);
    const Recording recording =
        model.frozen() ? Recording(*model.frozen(), sample) : Recording(*model.network(), sample);
    const detail::Run& recorded = detail::run_of(recording);
    Json names = Json::array();
    for (const std::string& text : recorded.tokens) names.push_back(detail::quoted_token(text));
    const std::string prompt = to_text(model.info(), tokens_);
    print_json({{"names", names},
                {"layers", attention_of_last_step(recording)},
                {"next", likeliest_next(recorded, next_)},
                {"prompt", prompt},
                {"is_prompt_exact", is_cut_into(model.info(), prompt, tokens_)}});
    return Status::done;
  }

 private:
  std::string path_;
  std::vector<int> tokens_;
  std::optional<int> next_;
};

}  // namespace

std::unique_ptr<Command> make_attending() { return std::make_unique<Attending>(); }

}  // namespace tiny::lab
