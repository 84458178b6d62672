// What the fuzzers of model files and of network files share.
#pragma once

#include <tiny/tiny.h>

#include <cstdlib>

#include "../../tiny/files/model_file.h"
#include "../../tiny/graph/wiring.h"

namespace fuzz {

// A few bytes may rightly ask for a network that takes gigabytes. That is no finding.
inline bool is_small(const tiny::ModelDescription& model) {
  tiny::detail::Wiring wiring(model.input);
  for (tiny::LayerDescription layer : model.layers) {
    layer.options.erase("arithmetic");
    layer.options.erase("trainable");
    wiring.append(wiring.connect(layer, [](tiny::OptionReader&) {}));
  }
  for (const tiny::LayerSummary& layer : wiring.summarize()) {
    if (layer.output.size() + layer.parameters + layer.multiplies > 20'000) return false;
  }
  return model.input.size() <= 2'000;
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

  Tensor input(batch_of(2, file.model.input));
  for (int64_t i = 0; i < input.size(); ++i) input[i] = static_cast<float>(i % 7) / 6;
  if (file.model.frozen) {
    FrozenModel(file.model).run(input);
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
