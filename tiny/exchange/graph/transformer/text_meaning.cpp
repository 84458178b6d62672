// Decides whether a model that reads tokens is a text model.
#include "../../../../layers/describe/names.h"
#include "../../../graph/network.h"
#include "../../../graph/text_model.h"
#include "../../../model/text.h"
#include "transformer.h"

namespace tiny::detail::exchange {
namespace {

// A model that was written for generating often computes the logits only for its last step. A text
// model needs them for all steps, so this removes the slice before the last layers.
bool remove_slice_of_last_step(ModelDescription& model) {
  auto layer = model.layers.end() - 1;
  while (layer->inputs.empty() && contains(words("conv", "layernorm", "rmsnorm"), layer->kind)) {
    --layer;  // it ends at the embedding, if not before
  }
  if (layer->kind != "slice" ||
      layer->options.at("first") != OptionValue(std::vector{0, 0, model.input.width - 1})) {
    return false;
  }
  if (layer + 1 != model.layers.end()) (layer + 1)->inputs = layer->inputs;
  model.layers.erase(layer);
  return true;
}

}  // namespace

bool decide_text(const ImportOptions& options, Imported& imported) {
  if (imported.model.layers[0].kind != "embedding") {
    fail(
        "its input holds whole numbers, but no embedding reads them; export it with a float32 "
        "input");
  }
  if (options.task.value_or(Task::generate) != Task::generate) return false;
  ModelDescription text = imported.model;
  const bool had_one_step = remove_slice_of_last_step(text);
  text.options["task"] = std::string("generate");
  text.recipe.kind = InputKind::text;
  try {
    check_text_model(Network(text));
  } catch (const Error& error) {
    if (options.task || !options.vocabulary.empty()) throw;
    const bool has_steps = Network(text).output_shape().pixels() > 1;  // a classifier has none
    if (has_steps && !had_one_step) {
      imported.notes.push_back(
          {"It reads tokens, but cannot generate text: ", error.message(), "."});
    }
    return false;
  }
  if (!options.pixels.empty()) fail({"a text model has no pixels; leave out ", Option{"pixels"}});
  if (had_one_step) {
    imported.notes.emplace_back(
        "It gives the logits only for its last step. The imported model gives them for all steps.");
  }
  imported.model = std::move(text);
  return true;
}

}  // namespace tiny::detail::exchange
