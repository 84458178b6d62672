// Models and data from and to files.
#include "../data/reading.h"
#include "../exchange/foreign.h"
#include "../files/model_file.h"
#include "binding.h"

namespace tiny::python {
namespace {

void bind_model_files(nb::module_& module) {
  module.def("save", [](const ModelDescription& model, const Path& path) {
    without_gil([&] { save(model, path); });
  });
  module.def("load_description",
             [](const Path& path) { return without_gil([&] { return load_description(path); }); });
  module.def("to_bytes", [](const ModelDescription& model) {
    const std::string bytes = detail::to_binary({model});
    return nb::bytes(bytes.data(), bytes.size());
  });
  module.def("from_bytes", [](const nb::bytes& bytes) {
    return detail::from_binary({bytes.c_str(), bytes.size()}).model;
  });
  module.def("save_with_optimizer", [](HeldNetwork& held, Optimizer optimizer, const Path& path) {
    held.use([&](Network& network) { save_with_optimizer(network, optimizer, path); });
  });
  module.def("load_optimizer",
             [](const Path& path) { return without_gil([&] { return load_optimizer(path); }); });
}

template <class Held>
void export_held(Held& held, const Path& path) {
  held.use([&](const auto& model) { export_onnx(model, path); });
}

template <detail::Foreign format>
std::pair<ModelDescription, std::vector<std::string>> import_as(const Path& path,
                                                                std::optional<Shape> input,
                                                                const std::string& output,
                                                                const Path& digits) {
  std::vector<std::string> notes;
  auto model = without_gil([&] {
    return open_foreign(format, path, {input, output, digits}, notes);
  });
  return {std::move(model), notes};
}

void bind_exchange(nb::module_& module) {
  module.def("import_onnx", import_as<detail::Foreign::onnx>);
  module.def("import_tflite", import_as<detail::Foreign::tflite>);
  module.def("export_tflite", [](const HeldFrozen& held, const Path& path) {
    without_gil([&] { export_tflite(held.model, path); });
  });
  module.def("export_onnx", export_held<HeldNetwork>);
  module.def("export_onnx", export_held<HeldFrozen>);
  module.def("export_c", [](const HeldFrozen& held, const Path& path, const std::string& prefix,
                            bool plain, bool interleaved, const std::vector<std::string>& learn) {
    const Footprint bytes = without_gil([&] {
      return export_c(held.model, path, prefix, {plain, interleaved, learn});
    });
    return std::tuple(bytes.constants, bytes.code, bytes.arena, bytes.stack, bytes.buffers);
  });
}

void bind_loading(nb::module_& module) {
  nb::class_<LoadOptions>(module, "LoadOptions")
      .def(nb::new_([](std::optional<Shape> input, const ModelInfo& model, int outputs,
                       bool test_only, double hold_out, double validation, uint64_t seed,
                       std::vector<std::string> labels, std::vector<std::string> ignored) {
        return LoadOptions{test_only,
                           hold_out,
                           seed,
                           input,
                           model,
                           outputs,
                           validation,
                           std::move(labels),
                           std::move(ignored),
                           /*text_as_categories=*/true};
      }));
  module.def("load_data", [](const Path& path, const LoadOptions& options) {
    return without_gil([&] { return load_data(path, options); });
  });
  module.def("load_to_predict", [](const Path& path, const LoadOptions& options) {
    return without_gil([&] { return detail::load_to_predict(path, options); });
  });
  module.def("load_for_fresh_network", [](const Path& path, const LoadOptions& options,
                                          const std::string& preset) {
    return without_gil([&] { return detail::load_for_fresh_network(path, options, preset, true); });
  });
  module.def("implied_recipe", detail::version1_recipe);
  module.def("count_classes", count_classes);
}

}  // namespace

void bind_files(nb::module_& module) {
  bind_model_files(module);
  bind_exchange(module);
  bind_loading(module);
}

}  // namespace tiny::python
