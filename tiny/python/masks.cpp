// A class for each pixel. _masks.py wraps these functions.
#include "../data/pictures/mask_file.h"
#include "../training/segmenting.h"
#include "binding.h"

namespace tiny::python {

void bind_masks(nb::module_& module) {
  module.def("predict_masks", [](HeldNetwork& held, const Tensor& pictures) {
    return held.use([&](Network& network) { return predict_masks(network, pictures); });
  });
  module.def("predict_masks", [](const HeldFrozen& held, const Tensor& pictures) {
    return held.use([&](const FrozenModel& model) { return predict_masks(model, pictures); });
  });
  module.def("pixel_cross_entropy", [](const Tensor& logits, const Tensor& masks) {
    Loss loss = pixel_cross_entropy(logits, masks);
    return std::pair(loss.value, std::move(loss.gradient));
  });
  module.def("write_mask", [](const Tensor& masks, const ModelInfo& model,
                              const std::string& path) { write_mask(masks, 0, model, path); });
}

}  // namespace tiny::python
