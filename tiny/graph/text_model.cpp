#include "text_model.h"

namespace tiny::detail {
namespace {

// Whether the layer's output at one step may depend on another step, apart from causal attention.
bool mixes_steps(const Link& link, int steps) {
  if (link.shape.height != 1 || link.shape.width != steps) return true;
  OptionReader options(link.options);
  if (link.kind_name == "attention") return !options.flag("causal", false);
  if (!find_built_in(link.kind_name)) return false;  // we cannot see into a program's own layer
  for (const char* window : {"kernel", "size", "stride"}) {
    if (options.has(window) && options.size(window) != Size(1)) return true;
  }
  return link.kind_name == "transpose";
}

}  // namespace

void check_text_model(ModelView model) {
  const Wiring& wiring = model.wiring;
  const Shape input = wiring[0].shape, output = wiring.last().shape;
  if (input.size() != input.width || wiring.size() < 2 || wiring[1].kind_name != "embedding") {
    fail(
        "a text model needs an input of 1x1xN, and an embedding as its first layer; start from the "
        "preset gpt");
  }
  for (int i = 1; i < wiring.size(); ++i) {
    if (!mixes_steps(wiring[i], input.width)) continue;
    fail(
        "layer \"{}\" mixes the steps of the text, which only causal attention may do in a text "
        "model; use such attention, or a 1x1 convolution",
        wiring[i].name);
  }
  if (wiring.last().kind->gives_probabilities()) {
    fail("a text model must give logits; remove its last layer, \"{}\"", wiring.last().name);
  }
  const int tokens = wiring.tokens();
  const int64_t texts = std::ssize(model.info.classes);
  if (output.channels != tokens || (texts > 0 && texts != tokens)) {
    fail("the embedding has {} tokens, but {}; the two numbers must be equal", tokens,
         output.channels != tokens ? fmt::format("the last layer has {} outputs", output.channels)
                                   : fmt::format("the vocabulary has {}", texts));
  }
}

int chosen_context(ModelView model, int context) {
  const int own = model.wiring[0].shape.width;
  if (context < 0 || context > own) {
    fail({Option{"context"},
          fmt::format(" must be from 1 to the model's own {} tokens, got {}", own, context)});
  }
  return context == 0 ? own : context;
}

ModelDescription one_step_wide(ModelDescription model) {
  model.input.width = 1;
  for (LayerDescription& layer : model.layers) {
    if (layer.kind != "embedding") continue;
    layer.options["positions"] = false;
    std::erase_if(layer.arrays,
                  [](const auto& array) { return array.first.starts_with("positions"); });
  }
  return model;
}

void refuse_text_model(const ModelInfo& model, std::string_view job) {
  if (model.task == Task::generate) fail("{} does not work with a text model", job);
}

}  // namespace tiny::detail
