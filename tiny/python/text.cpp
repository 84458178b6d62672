// Text models: tokens, and writing.
#include "binding.h"

namespace tiny::python {
namespace {

template <class Held>
auto generate_held(Held& held, const std::string& prompt, int length, double temperature,
                   uint64_t seed, int context, nb::handle on_text) {
  GenerateOptions options{prompt, length, temperature, seed};
  options.context = context;
  if (!on_text.is_none()) {
    options.on_text = [&](std::string_view text) {
      with_gil([&] { on_text(nb::str(text.data(), text.size())); });
    };
  }
  options.should_stop = [interruption = Interruption()]() mutable {
    interruption();
    return false;
  };
  GeneratedText result = held.use([&](const auto& model) { return generate(model, options); });
  return std::tuple(std::move(result.text), std::move(result.tokens), result.tokens_per_second);
}

}  // namespace

void bind_text(nb::module_& module) {
  const auto bind_generate = [&](auto function) {
    module.def("generate", function, nb::arg("model"), nb::arg("prompt"), nb::arg("length"),
               nb::arg("temperature"), nb::arg("seed"), nb::arg("context"),
               nb::arg("on_text").none());
  };
  bind_generate(generate_held<HeldNetwork>);
  bind_generate(generate_held<HeldFrozen>);
  module.def("to_tokens", [](const ModelInfo& model, const std::string& text) {
    return to_tokens(model, text);
  });
  module.def("to_text", [](const ModelInfo& model, const std::vector<int>& tokens) {
    return to_text(model, tokens);
  });
  module.def("gpt", [](int tokens, int context, int blocks, int heads, int channels) {
    return gpt({tokens, context, blocks, heads, channels});
  });
  module.def("import_llama", [](const Path& checkpoint, const Path& tokenizer) {
    return without_gil([&] { return import_llama(checkpoint, tokenizer); });
  });
}

}  // namespace tiny::python
