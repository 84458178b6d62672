// What the fuzzers of model files and of network files share.
#pragma once

#include <tiny/tiny.h>

#include <cstdlib>

#include "../../tiny/exchange/c/exported.h"
#include "../../tiny/files/model_file.h"
#include "../../tiny/graph/wiring.h"

namespace fuzz {

// A few bytes may rightly ask for a network that takes gigabytes. That is no finding, so the sizes
// are worked out first. If that fails, the model goes on to the library, which must refuse it too.
inline bool is_small(const tiny::ModelDescription& model) try {
  tiny::detail::Wiring wiring(model.input, model.frozen);
  if (model.input.size() > 2'000) return false;
  for (tiny::LayerDescription layer : model.layers) {
    // These options belong to the model, and the layer does not know them.
    for (const char* option : {"arithmetic", "trainable", "scale", "zero_point", "min_code",
                               "max_code", "rounding", "stands_for"}) {
      layer.options.erase(option);
    }
    wiring.append(wiring.connect(layer, [](tiny::OptionReader&) {}));
    const tiny::LayerSummary last = wiring.summarize().back();
    if (last.output.size() + last.parameters + last.multiplies > 20'000) return false;
  }
  return true;
} catch (const tiny::Error&) {
  return true;
}

// A frozen model runs, is written as C, and learns one step. It may refuse the last two.
inline void use_frozen(const tiny::FrozenModel& model, const tiny::Tensor& input) {
  model.run(input);
  tiny::detail::c::exported(model);
  const std::vector<uint8_t> codes(model.input_shape().size(), 200);
  tiny::Learner learner(model);
  if (model.info().task == tiny::Task::classify) return void(learner.learn(codes, 0));
  learner.learn(codes, std::vector<uint8_t>(model.output_shape().size(), 100));
}

// A text model continues a prompt that is made of its own tokens.
inline void use_text_model(const tiny::ModelDescription& model) {
  tiny::GenerateOptions options{.length = 6};
  if (!model.classes.empty()) options.prompt = model.classes.back();
  if (model.frozen) return void(tiny::generate(tiny::FrozenModel(model), options));
  tiny::generate(tiny::Network(model), options);
}

// Whatever is read must be written back unchanged, and must either be refused or run.
inline int use_model(tiny::detail::ModelFile (*read)(std::string_view),
                     std::string_view bytes) try {
  using namespace tiny;
  set_threads(1);
  const detail::ModelFile file = read(bytes);
  const std::string written = detail::to_binary(file);
  if (detail::to_binary(detail::from_json(detail::to_json(file))) != written) std::abort();
  if (!is_small(file.model)) return 0;
  if (file.model.recipe.kind == InputKind::text) {
    use_text_model(file.model);
    return 0;
  }

  Tensor input(batch_of(2, file.model.input));
  for (int64_t i = 0; i < input.size(); ++i) input[i] = static_cast<float>(i % 7) / 6;
  if (file.model.frozen) {
    use_frozen(FrozenModel(file.model), input);
  } else {
    Network network(file.model);
    network.backward(network.forward(input, Mode::train));
    freeze(network).run(input);
  }
  return 0;
} catch (const tiny::Error&) {
  return 0;
}

}  // namespace fuzz
