#include "binding.h"

namespace tiny::python {
namespace {

// A message may quote a file's name or bytes, which need not be UTF-8.
nb::bytes raw(std::string_view text) { return nb::bytes(text.data(), text.size()); }

void translate(const std::exception_ptr& thrown, void*) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const bool diverged = dynamic_cast<const Divergence*>(&error) != nullptr;
    const nb::object made = in_package("_messages.error_from")(raw(error.what()), diverged);
    PyErr_SetObject(made.type().ptr(), made.ptr());
  }
}

}  // namespace

void warn(const std::vector<std::string>& texts) {
  for (const std::string& text : texts) with_gil([&] { in_package("_messages.warn")(raw(text)); });
}

}  // namespace tiny::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace tiny::python;
  nb::set_leak_warnings(false);  // a notebook or a daemon thread may hold a model to the end
  nb::register_exception_translator(translate);
  module.def("version", tiny::version);
  bind_kernels(module);
  bind_models(module);
  bind_custom_layers(module);
  bind_files(module);
  bind_training(module);
  bind_learning(module);
  bind_explaining(module);
}
