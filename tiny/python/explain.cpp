// Recordings, and comparisons with float.
#include "../explain/html.h"
#include "../explain/text_sample.h"
#include "../learning/plan.h"
#include "binding.h"

namespace tiny::python {

void bind_explaining(nb::module_& module) {
  nb::class_<Recording>(module, "Recording")
      .def(
          "trace",
          [](const Recording& recording, const std::string& layer, const std::vector<int>& at,
             Pass pass, std::optional<int> key) {
            return without_gil([&] { return recording.trace(layer, at, pass, key); });
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def("attention", &Recording::attention)
      .def("values", &Recording::values)
      .def("codes", &Recording::codes)
      .def("gradient", &Recording::gradient)
      .def("page", [](const Recording& recording) {
        return without_gil(
            [&] { return detail::explore_page(recording, "The model", "the sample"); });
      });
  module.def("record", [](HeldNetwork& held, const Tensor& sample, std::optional<int> label,
                          const Tensor& target, double learning_rate) {
    return held.use([&](const Network& network) {
      InputCheck{network}(sample);
      return Recording(network, sample, {label, target, learning_rate});
    });
  });
  module.def("record", [](const HeldFrozen& held, const Tensor& sample) {
    held.check(sample);
    return without_gil([&] { return Recording(held.model, sample); });
  });
  module.def("record", [](const HeldFrozen& held, const Tensor& sample, std::optional<int> label,
                          const Tensor& target, std::optional<double> learning_rate) {
    held.check(sample);
    const double usual = detail::usual_rate_for(detail::graph_of(held.model)) / 1e6;
    return without_gil([&] {
      return Recording(held.model, sample, {label, target, learning_rate.value_or(usual)});
    });
  });

  module.def("prompt_sample", &detail::prompt_sample);

  module.def("compare", [](HeldNetwork& held, const Dataset& data) {
    return held.use([&](const Network& network) {
      LongWork watcher;
      detail::ScoreList scores;
      auto layers = detail::compare_layers(network, data, &scores);
      std::vector<std::pair<std::string, Evaluation>> each;
      for (const auto& [name, score] : scores) each.emplace_back(name, score.evaluation);
      const detail::LayerComparison* worst = detail::loses_most(layers);
      const auto index = worst ? std::optional(worst - layers.data()) : std::nullopt;
      std::string words = detail::largest_loss_in_words(layers);
      return std::tuple(std::move(each), std::move(layers), detail::fallen_in(scores), index,
                        std::move(words));
    });
  });
}

}  // namespace tiny::python
