// A frozen model that learns. Its whole runs are in training.cpp.
#include "../learning/learner.h"
#include "binding.h"

namespace tiny::python {

// A Learner keeps the GIL, so that no two threads are in one at once.
void bind_learning(nb::module_& module) {
  using Codes = const InArray<uint8_t>&;
  nb::class_<Learner>(module, "Learner")
      .def(nb::new_([](const HeldFrozen& held, const FixedLayers& fixed) {
        return Learner(held.model, fixed);
      }))
      .def("learn_label", [](Learner& learner, Codes input,
                             int label) { return learner.learn(values_in(input), label); })
      .def("learn_target", [](Learner& learner, Codes input,
                              Codes target) { learner.learn(values_in(input), values_in(target)); })
      .def_prop_rw("learning_rate", &Learner::learning_rate, &Learner::set_learning_rate)
      .def("model", [](const Learner& learner) { return HeldFrozen(learner.model()); });

  module.def("freeze_for_learning",
             [](HeldNetwork& held, const Data& data, double room, ScalingRule scaling) {
               return HeldFrozen(held.use([&](const Network& network) {
                 return freeze_for_learning(network, data, {room, scaling});
               }));
             });
  module.def("find_outgrown_grids", [](const HeldFrozen& held, const Dataset& data) {
    return without_gil([&] { return find_outgrown_grids(held.model, data); });
  });
  module.def("with_learned_state", [](const HeldFrozen& held, const Path& path) {
    return HeldFrozen(without_gil([&] { return with_learned_state(held.model, path); }));
  });
}

}  // namespace tiny::python
