#include "generate.h"

#include <chrono>

#include "../../kernels/ops/exponentials.h"
#include "../model/scaling.h"
#include "../model/tokens.h"
#include "text_model.h"
#include "token_runner.h"

namespace tiny {
namespace detail {
namespace {

// Draws a token with the probabilities softmax(logits / temperature).
int draw_token(std::span<const float> logits, double temperature, Random& random) {
  if (!all_finite(logits)) throw Divergence("NaN or infinity in the logits");
  const int best = argmax(logits);
  if (temperature == 0) return best;
  // Each token gets a piece of the line from 0 to `total`. The piece's length is the token's
  // weight.
  std::vector<double> ends(logits.size());
  double total = 0;
  for_powers(
      std::ssize(logits),
      [&](int64_t i) { return (double{logits[i]} - logits[best]) / temperature; },
      [&](int64_t i, double weight) { ends[i] = total += weight; });
  const double point = total * static_cast<double>(random.next() >> 32) / 0x1p32;
  return static_cast<int>(std::upper_bound(ends.begin(), ends.end(), point) - ends.begin());
}

// The text so far, and the part of it that is in the model's cache.
class GrowingText {
 public:
  // The model sees only the last `context` tokens of a long prompt.
  GrowingText(TokenRunner& runner, int context, std::span<const int> prompt)
      : runner_(runner),
        context_(context),
        window_(prompt.end() - std::min<int64_t>(std::ssize(prompt), context), prompt.end()) {
    while (cached_ + 1 < std::ssize(window_)) cache_next_token();
  }

  std::span<const float> next_logits() {
    while (cached_ + 1 < std::ssize(window_)) cache_next_token();
    return cache_next_token();
  }

  // The cached keys and values depend on their positions, so the window cannot simply slide. When
  // it is full, its second half becomes the first half, and the cache is filled again.
  void add(int token) {
    window_.push_back(token);
    if (std::ssize(window_) <= context_) return;
    window_.erase(window_.begin(), window_.end() - tokens_kept(context_));
    cached_ = 0;
  }

 private:
  std::span<const float> cache_next_token() {
    const int position = cached_++;
    return runner_.step(window_[position], position);
  }

  TokenRunner& runner_;
  int context_;
  std::vector<int> window_;
  int cached_ = 0;
};

void check_generating(ModelView model, const GenerateOptions& options) {
  if (model.info.task != Task::generate) {
    fail("this is not a text model, so it cannot write; train one with the preset gpt");
  }
  check_text_model(model);
  if (options.length < 0) fail("the length must be 0 or more tokens, got {}", options.length);
  if (!(options.temperature >= 0) || std::isinf(options.temperature)) {
    fail("the temperature must be finite and 0 or more, got {}", options.temperature);
  }
}

GeneratedText write_text(ModelView model, TokenRunner& runner, const GenerateOptions& options) {
  std::vector<int> prompt;
  try {
    prompt = to_tokens(model.info, options.prompt);
  } catch (const Error& error) {
    if (model.info.classes.empty()) throw;
    fail({Option{"prompt"}, ": ", error.message()});
  }
  TokenDecoder decoder(model.info);
  for (const int token : prompt) decoder.take(token);
  if (prompt.empty()) prompt = {token_before_text(model.info)};
  GrowingText text(runner, chosen_context(model, options.context), prompt);

  GeneratedText result;
  const auto write = [&](std::string_view piece) {
    result.text += piece;
    if (options.on_text && !piece.empty()) options.on_text(piece);
  };
  write(options.prompt);
  Random random(options.seed);
  const auto start = std::chrono::steady_clock::now();
  while (std::ssize(result.tokens) < options.length) {
    const int token = draw_token(text.next_logits(), options.temperature, random);
    text.add(token);
    result.tokens.push_back(token);
    write(decoder.take(token));
    if (options.should_stop && options.should_stop()) break;
  }
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  result.tokens_per_second =
      static_cast<double>(result.tokens.size()) / std::max(seconds.count(), 1e-9);
  return result;
}

}  // namespace
}  // namespace detail

GeneratedText generate(const FrozenModel& model, const GenerateOptions& options) {
  detail::check_generating(model, options);
  return detail::write_text(model, *detail::make_token_runner(model), options);
}

GeneratedText generate(const Network& network, const GenerateOptions& options) {
  detail::check_generating(network, options);
  if (rounds_activations(network.precision().arithmetic) && !network.info().classes.empty()) {
    return generate(freeze(network), options);
  }
  return detail::write_text(network, *detail::make_float_token_runner(network), options);
}

}  // namespace tiny
