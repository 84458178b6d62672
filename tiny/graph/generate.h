// Lets a text model write. docs/text.md is the manual.
#pragma once

#include <functional>

#include "frozen.h"
#include "network.h"

namespace tiny {

struct GenerateOptions {
  std::string prompt = {};  // the text that the model continues
  int length = 256;         // the number of new tokens
  // The logits are divided by this before a token is drawn. With a higher temperature, unlikely
  // tokens are drawn more often. With 0, the likeliest token is always taken.
  double temperature = 0.8;
  uint64_t seed = 1;
  // Is called with the prompt, and then with the text of each new token.
  std::function<void(std::string_view)> on_text = {};
  std::function<bool()> should_stop = {};  // called after each token; return true to stop
  int context = 0;  // the most tokens that the model sees at a time; with 0, the model's own number
};

struct GeneratedText {
  std::string text = {};         // the prompt and its continuation
  std::vector<int> tokens = {};  // only the new tokens
  double tokens_per_second = 0;
};

// The same model and options give the same text on every machine.
GeneratedText generate(const FrozenModel& model, const GenerateOptions& options = {});
// A network in float writes in float. Any other network writes as its frozen model does.
GeneratedText generate(const Network& network, const GenerateOptions& options = {});

}  // namespace tiny
