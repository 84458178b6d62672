#include "text_sample.h"

#include "../graph/text_model.h"
#include "../model/text.h"
#include "../model/tokens.h"

namespace tiny::detail {
namespace {

template <class Model>
Model with_context_of_sample(const Model& model, const Tensor& sample) {
  if (model.info().task != Task::generate) return model;
  check_text_model(model);
  const int steps = sample.dims().w, context = model.input_shape().width;
  if (steps != sample.dims().sample().size() || steps < 1) {
    fail("a text model reads token numbers as a sample of 1x1xN, got {}",
         to_string(sample.dims().sample()));
  }
  if (steps > context) {
    fail("the text has {}, but the model's context is {}; use a shorter text",
         counted(steps, "token"), context);
  }
  ModelDescription description = model.describe();
  description.input.width = steps;
  for (auto& named : description.layers[0].arrays) {  // of the embedding
    Array& array = named.second;
    if (!named.first.starts_with("positions")) continue;
    std::visit([&](auto& values) { values.resize(values.size() / context * steps); }, array.values);
    array.dims[0] = steps;
  }
  return Model(description);
}

}  // namespace

Tensor token_sample(std::span<const int> tokens) {
  return {{1, 1, 1, static_cast<int>(tokens.size())}, {tokens.begin(), tokens.end()}};
}

Tensor prompt_sample(const ModelInfo& model, std::string_view prompt) {
  const std::vector<int> tokens = to_tokens(model, prompt);
  if (tokens.empty()) fail("the prompt is empty; give at least one character");
  return token_sample(tokens);
}

Network cut_to_sample(const Network& network, const Tensor& sample) {
  return with_context_of_sample(network, sample);
}

FrozenModel cut_to_sample(const FrozenModel& model, const Tensor& sample) {
  return with_context_of_sample(model, sample);
}

std::string quoted_token(std::string_view text) { return fmt::format("{:?}", text); }

}  // namespace tiny::detail
