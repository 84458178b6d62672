// The library's Dataset. _dataset.py wraps it, and converts NumPy's arrays for it.
#include "../training/check.h"
#include "../training/fitting.h"
#include "binding.h"

namespace tiny::python {
namespace {

// nanobind's class for a Dataset. A plain Dataset crosses as the package's tiny.Dataset.
struct HeldDataset {
  Dataset data;
  bool holds_bytes = !data.pixels().empty();  // an empty subset still has the type of its source
};

// NumPy's uint8 may hold pixels or small measurements. Only pixels are divided. If the model does
// not say which it takes, samples with fewer than 8 x 8 values are not pixels.
ModelInfo for_bytes(ModelInfo info, Shape shape) {
  const InputKind kind = info.recipe.kind;
  const bool are_pixels = kind == InputKind::pixels ||
                          (kind == InputKind::unknown && shape.size() >= detail::least_picture);
  if (!are_pixels) info.pixel_divisor = 1;
  return info;
}

Batches batches_of(const Dataset& data, int size, Random* random, const ModelInfo& model) {
  const ModelInfo info = for_bytes(model, data.shape());
  return random ? data.batches(size, *random, info) : data.batches(size, info);
}

Tensor real_inputs(const Dataset& data, const ModelInfo& model) {
  if (data.pixels().empty()) return data.inputs();
  return batches_of(data, data.size(), nullptr, model).at(0).images;
}

// The samples in the form that a model with this input takes.
Dataset fitted_to(Dataset given, Shape input, const ModelInfo& model) {
  Data parts{std::move(given)};
  detail::reshape_data(parts, input);
  Dataset& data = parts.train;
  if (!data.empty()) detail::check_inputs(data, input);
  // The library takes all bytes as pixels, and learns targets only from real values.
  const bool stay_bytes = (data.targets().empty() || model.task == Task::segment) &&
                          for_bytes(model, input).pixel_divisor == model.pixel_divisor;
  if (!data.pixels().empty() && !stay_bytes) {
    Dataset reals(real_inputs(data, model),
                  std::vector(data.labels().begin(), data.labels().end()));
    if (!data.targets().empty()) reals.set_targets(data.targets());
    reals.set_keys(data.keys());
    data = std::move(reals);
  }
  if (auto renamed = detail::with_labels_as_names(data, model.classes)) return std::move(*renamed);
  return std::move(data);
}

// A read-only array that shares the data set's memory, and keeps the data set alive.
template <class Value>
OutArray<const Value> view_of(const HeldDataset& held, const Value* values,
                              const std::vector<size_t>& shape) {
  return {values, shape.size(), shape.data(), nb::find(held)};
}

void bind_arrays(nb::class_<HeldDataset>& type) {
  using Held = const HeldDataset&;
  type.def("inputs",
           [](Held held) {
             const Dataset& data = held.data;
             const std::vector<size_t> shape = axes_of(batch_of(data.size(), data.shape()));
             return !held.holds_bytes ? nb::cast(view_of(held, data.inputs().data(), shape))
                                      : nb::cast(view_of(held, data.pixels().data(), shape));
           })
      .def("labels",
           [](Held held) {
             return view_of(held, held.data.labels().data(), {held.data.labels().size()});
           })
      .def("targets",
           [](Held held) {
             return view_of(held, held.data.targets().data(), axes_of(held.data.targets().dims()));
           })
      .def("keys",
           [](Held held) {
             const auto& [by, values, starts, span] = held.data.keys();
             return std::tuple(by, values, starts, span);
           })
      .def("set_labels",
           [](HeldDataset& held, const InArray<int>& labels) {
             held.data.set_labels(values_in(labels));
           })
      .def("set_targets",
           [](HeldDataset& held, Tensor targets) { held.data.set_targets(std::move(targets)); })
      .def("set_keys", [](HeldDataset& held, SplitBy by, std::vector<double> values,
                          std::vector<int64_t> starts, int span) {
        held.data.set_keys({by, std::move(values), std::move(starts), span});
      });
}

}  // namespace

Dataset Convert<Dataset>::from_python(nb::handle object) {
  if (!nb::isinstance(object, in_package("Dataset"))) refuse_type(name.text, object);
  return nb::cast<const HeldDataset&>(object.attr("_held")).data;
}

nb::object Convert<Dataset>::to_python(Dataset value) {
  return in_package("Dataset._holding")(HeldDataset{std::move(value)});
}

void bind_datasets(nb::module_& module) {
  using Held = const HeldDataset&;
  nb::class_<Batches>(module, "Batches")
      .def("size", &Batches::size)
      .def("at", [](const Batches& batches, int index) {
        Batch batch = batches.at(index);
        return std::tuple(std::move(batch.images), batch.labels, std::move(batch.targets));
      });
  nb::class_<HeldDataset> type(module, "Dataset");
  bind_arrays(type);
  type.def("size", [](Held held) { return held.data.size(); })
      .def("shape", [](Held held) { return held.data.shape(); })
      .def("subset",
           [](Held held, const InArray<int>& samples) {
             return HeldDataset{held.data.subset(values_in(samples)), held.holds_bytes};
           })
      .def("fitted_to",
           [](Held held, Shape input, const ModelInfo& model) {
             return HeldDataset{fitted_to(held.data, input, model)};
           })
      .def("real_inputs",
           [](Held held, const ModelInfo& model) { return real_inputs(held.data, model); })
      .def(
          "batches",
          [](Held held, int size, Random* random, const ModelInfo& model) {
            return batches_of(held.data, size, random, model);
          },
          nb::arg("size"), nb::arg("random").none(), nb::arg("model"), nb::keep_alive<0, 1>());
  module.def("dataset_of_reals",
             [](Tensor inputs) { return HeldDataset{Dataset(std::move(inputs))}; });
  module.def("dataset_of_bytes", [](Shape shape, const InArray<uint8_t>& bytes) {
    return HeldDataset{Dataset(shape, values_in(bytes)), true};
  });
}

}  // namespace tiny::python
