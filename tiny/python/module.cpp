#include "binding.h"

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace tiny::python;
  nb::set_leak_warnings(false);  // a notebook or a daemon thread may hold a model to the end
  nb::register_exception_translator(translate_error);
  module.def("version", tiny::version);
  bind_kernels(module);
  bind_datasets(module);
  bind_models(module);
  bind_custom_layers(module);
  bind_files(module);
  bind_training(module);
  bind_text(module);
  bind_masks(module);
  bind_sound(module);
  bind_learning(module);
  bind_explaining(module);
}
