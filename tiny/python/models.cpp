// Networks and frozen models.
#include "../../layers/describe/arrays.h"
#include "../data/reading.h"
#include "../exchange/freezing.h"
#include "../graph/graph.h"
#include "../graph/weight_sizes.h"
#include "../training/anomaly.h"
#include "../training/check.h"
#include "../training/fitting.h"
#include "../training/ranges.h"
#include "binding.h"

namespace tiny::python {

void HeldNetwork::require_idle() const {
  if (!is_busy) return;
  throw std::runtime_error(
      "this network is in use, by another thread or by your own layer or loss; give each thread a "
      "copy, or freeze the network and share the frozen model");
}

void HeldNetwork::require_no_training() const {
  if (is_training)
    throw std::runtime_error("this must wait until the network's training has ended");
}

void InputCheck::operator()(const Tensor& batch) const {
  if (batch.dims().sample() != limits_.shape) return;  // the model will say so
  detail::check_pixel_scale(limits_.info, batch);
  const int run = limits_.shape.size() / limits_.parts;
  int strays = 0;
  for (int64_t at = 0; at < batch.size() && strays == 0; at += run) {
    const auto [low, high] = tolerated_[at / run % limits_.parts];
    for (int i = 0; i < run; ++i) strays += !(batch[at + i] >= low) + (batch[at + i] > high);
  }
  if (strays > 0) (*this)(Dataset(batch));
}

void InputCheck::operator()(const Dataset& data) const {
  detail::check_pixel_scale(limits_.info, data.inputs());
  say(detail::find_stray_samples(limits_, data));
}

HeldFrozen::HeldFrozen(FrozenModel frozen)
    : model(std::move(frozen)),
      check(model),
      samples_at_once(detail::samples_at_once(model.layers())) {}

namespace {

Tensor tensor_or_empty(nb::handle object) {
  return object.is_none() ? Tensor() : Convert<Tensor>::from_python(object);
}

// What both kinds of model have.
template <class Held>
nb::class_<Held> bind_model(nb::module_& module, const char* name) {
  const auto asking = [](auto question) {
    return [question](Held& held) { return held.use(question); };
  };
  return nb::class_<Held>(module, name)
      .def("input_shape", asking([](auto& model) { return model.input_shape(); }))
      .def("output_shape", asking([](auto& model) { return model.output_shape(); }))
      .def("load_options",
           [](Held& held, bool test_only) {
             return held.use(
                 [&](auto& model) { return detail::load_options_for(model, test_only); });
           })
      .def("info", asking([](auto& model) { return model.info(); }))
      .def("layers", asking([](auto& model) { return model.layers(); }))
      .def("weight_sizes", asking([](auto& model) {
             std::vector<std::pair<int, int64_t>> sizes;
             for (const detail::WeightSize& size : detail::weight_sizes(model)) {
               sizes.emplace_back(size.bits, size.bytes);
             }
             return sizes;
           }))
      .def("describe", asking([](auto& model) { return model.describe(); }));
}

// A function of a network and its arguments, as a method of one that is held.
template <class... Arguments>
auto using_network(auto work) {
  return [work](HeldNetwork& held, Arguments... arguments) {
    return held.use([&](Network& network) { return work(network, arguments...); });
  };
}

using Name = const std::string&;

void bind_passes(nb::class_<HeldNetwork>& type) {
  type.def("forward",
           using_network<const Tensor&, Mode>([](Network& network, const Tensor& input, Mode mode) {
             if (mode == Mode::evaluate) InputCheck{network}(input);
             return network.forward(input, mode);
           }))
      .def("backward", using_network<const Tensor&, bool>(
                           [](Network& network, const Tensor& gradient, bool to_input) {
                             Tensor back;
                             to_input ? network.backward(gradient, back)
                                      : network.backward(gradient);
                             return back;
                           }))
      .def("values", using_network<Name>(std::mem_fn(&Network::values)));
}

std::vector<std::string> learned_names(Network& network) {
  std::vector<std::string> names;
  for (const Parameter* parameter : network.parameters()) names.push_back(parameter->name);
  return names;
}

Tensor& part_of(Network& network, Name name, bool is_gradient) {
  Parameter& parameter = network.parameter(name);
  if (is_gradient && parameter.gradient.empty())
    fail("{} is not learned, so has no gradient", name);
  return is_gradient ? parameter.gradient : parameter.value;
}

// The array's shape as a model file has it. For example, a bias is a plain list.
std::vector<int> listed_dims(const Network& network, Name name) {
  for (const detail::Link& link : detail::wiring_of(network)) {
    if (!link.layer) continue;
    for (const detail::Layer::Slot& slot : link.layer->slots) {
      if (slot.tensor->name == name) return detail::listed(slot.dims, slot.is_list);
    }
  }
  return {};
}

void bind_parameters(nb::class_<HeldNetwork>& type) {
  type.def("parameters", using_network(learned_names))
      .def("read", using_network<Name, bool>([](Network& network, Name name, bool is_gradient) {
             return std::pair(part_of(network, name, is_gradient), listed_dims(network, name));
           }))
      .def("write", using_network<Name, bool, const Tensor&>(
                        [](Network& network, Name name, bool is_gradient, const Tensor& values) {
                          Tensor& part = part_of(network, name, is_gradient);
                          part = Tensor(part.dims(), {values.begin(), values.end()});
                        }))
      .def("clear_gradients", using_network(std::mem_fn(&Network::clear_gradients)))
      .def("set_trainable", using_network<Name, bool>(std::mem_fn(&Network::set_trainable)));
}

void bind_settings(nb::class_<HeldNetwork>& type) {
  type.def("precision", using_network(std::mem_fn(&Network::precision)))
      .def("set_precision", using_network<const Precision&>(std::mem_fn(&Network::set_precision)))
      .def("set_arithmetic",
           using_network<Name, Arithmetic>([](Network& network, Name layer, Arithmetic arithmetic) {
             network.set_arithmetic(layer, arithmetic);
           }))
      .def("clear_arithmetic", using_network<Name>([](Network& network, Name layer) {
             network.set_arithmetic(layer, std::nullopt);
           }))
      .def("range", using_network<Name>(std::mem_fn(&Network::range)))
      .def("set_range", using_network<Name, Range>(std::mem_fn(&Network::set_range)))
      .def("range_owners", using_network(std::mem_fn(&Network::range_owners)))
      .def("set_info", [](HeldNetwork& held, const ModelInfo& info) {
        held.require_no_training();
        held.use([&](Network& network) {
          ModelDescription checked = network.describe();
          detail::write_info(info, checked);
          network.info() = Network(checked).info();
        });
      });
}

void bind_network(nb::module_& module) {
  nb::class_<HeldNetwork> type = bind_model<HeldNetwork>(module, "Network");
  type.def("add", [](HeldNetwork& held, const LayerDescription& layer) {
    held.require_no_training();
    return held.use([&](Network& network) { return network.add(layer); });
  });
  // `changed` describes the same layers with other options. The gradients are kept.
  type.def("rebuild", [](HeldNetwork& held, const ModelDescription& changed) {
    held.require_no_training();
    held.use([&](Network& network) {
      Network rebuilt(changed);
      for (Parameter* parameter : rebuilt.parameters()) {
        parameter->gradient = network.parameter(parameter->name).gradient;
      }
      network = std::move(rebuilt);
    });
  });
  bind_passes(type);
  bind_parameters(type);
  bind_settings(type);
  module.def("network", [](const ModelDescription& description) {
    return without_gil([&] { return HeldNetwork{Network(description)}; });
  });
}

// Runs the samples in parts, so that little memory is needed and Ctrl-C is noticed.
Tensor run_frozen(const HeldFrozen& held, const Tensor& input) {
  thread_local Workspace workspace;
  held.check(input);
  const auto [samples, shape] = std::pair(input.dims().n, input.dims().sample());
  Tensor output(batch_of(samples, held.model.output_shape()));
  if (samples > 0 && samples <= held.samples_at_once) {
    held.model.run(input, output, workspace);
    return output;
  }
  Tensor part, result;
  Interruption interruption;
  for (int first = 0; first < samples; first += part.dims().n) {
    part.resize(batch_of(std::min(held.samples_at_once, samples - first), shape));
    std::copy_n(input.sample(first).data(), part.size(), part.data());
    held.model.run(part, result, workspace);
    std::copy(result.begin(), result.end(), &output(first));
    interruption();
  }
  return output;
}

OutArray<uint8_t> as_batch(std::vector<uint8_t> codes, Shape shape) {
  const auto samples = static_cast<int>(codes.size() / shape.size());
  return array_of(std::move(codes), axes_of(batch_of(samples, shape)));
}

void bind_frozen(nb::module_& module) {
  using Held = const HeldFrozen&;
  bind_model<HeldFrozen>(module, "FrozenModel")
      .def("run",
           [](Held held, const Tensor& input) {
             return without_gil([&] { return run_frozen(held, input); });
           })
      .def("run_codes",
           [](Held held, const InArray<uint8_t>& input) {
             const std::vector<uint8_t> codes = values_in(input);
             return as_batch(without_gil([&] { return held.model.run_codes(codes); }),
                             held.model.output_shape());
           })
      .def("input_codes",
           [](Held held, const Tensor& input) {
             held.check(input);
             Shape shape = held.model.input_shape();
             shape.width *= detail::wiring_of(held.model).codes_per_input();
             return as_batch(held.model.input_codes(input), shape);
           })
      .def(
          "output_values",
          [](Held held, const InArray<uint8_t>& codes, nb::handle input) {
            return held.model.output_values({codes.data(), codes.size()}, tensor_or_empty(input));
          },
          nb::arg(), nb::arg().none())
      .def(
          "output_codes",
          [](Held held, const Tensor& output, nb::handle input) {
            return as_batch(held.model.output_codes(output, tensor_or_empty(input)),
                            held.model.output_shape());
          },
          nb::arg(), nb::arg().none())
      .def("codes",
           [](Held held, Name layer, const Tensor& input) {
             return without_gil([&] {
               Workspace workspace;
               Tensor output;
               held.check(input);
               held.model.run(input, output, workspace);
               return held.model.codes(layer, workspace);
             });
           })
      .def("output_quantization", [](Held held) { return held.model.output_quantization(); })
      .def("quantization", [](Held held, Name layer) { return held.model.quantization(layer); })
      .def("isa", [](Held held) { return held.model.isa(); });
  module.def("frozen_model", [](const ModelDescription& description) {
    return without_gil([&] { return HeldFrozen(FrozenModel(description)); });
  });
  module.def("freeze", using_network([](Network& network) { return HeldFrozen(freeze(network)); }));
  module.def("freeze_with_data",
             [](HeldNetwork& held, const Data& data, std::optional<CalibrationMethod> method,
                std::optional<double> percentile, int samples, std::optional<int64_t> flash) {
               const FreezeResult result = held.use([&](Network& network) {
                 LongWork watcher;
                 return freeze(network, data, {method, percentile, samples, flash});
               });
               if (result.score) say({result.score->text});
               for (const WeightWidth& width : result.widths) {
                 say({fmt::format("{} has {}-bit weights", width.layer, width.bits)});
               }
               say(result.notes);
               return HeldFrozen(result.model);
             });
  module.def("anomaly_scores", anomaly_scores);
}

}  // namespace

void bind_models(nb::module_& module) {
  bind_network(module);
  bind_frozen(module);
  module.def("preset_names",
             [] { return std::vector(preset_names().begin(), preset_names().end()); });
  module.def("preset",
             [](Name name, Shape input, int classes) { return preset(name, input, classes); });
  module.def("preset_for", [](Name name, const Data& data) { return preset(name, data); });
  module.def("shape_of", [](Shape shape) { return shape; });
  module.def("same_models", std::equal_to<ModelDescription>());
  module.def("same_layers", std::equal_to<LayerDescription>());
}

}  // namespace tiny::python
