// A layer that is written in Python. Its other half is `Running`, in _custom.py.
#include "../../layers/describe/registry.h"
#include "binding.h"

namespace tiny::python {
namespace {

// Each option has the type of its default.
OptionValue read_like(OptionReader& options, const std::string& name, const OptionValue& usual) {
  if (const auto* flag = std::get_if<bool>(&usual)) return options.flag(name, *flag);
  if (const auto* real = std::get_if<double>(&usual)) return options.real(name, *real);
  if (const auto* text = std::get_if<std::string>(&usual)) return options.text(name, *text);
  if (const auto* whole = std::get_if<int64_t>(&usual)) {
    return options.integer(name, *whole, INT64_MIN, INT64_MAX);
  }
  return options.has(name) ? options.list(name) : usual;
}

class PythonLayer final : public CustomLayer {
 public:
  PythonLayer(const std::string& kind, OptionReader& options) {
    with_gil([&] {
      auto chosen = nb::cast<Options>(in_package("_custom.usual_options")(kind));
      for (auto& [name, value] : chosen) value = read_like(options, name, value);
      running_ = in_package("_custom.Running")(kind, chosen);
    });
  }
  PythonLayer(const PythonLayer&) = delete;
  ~PythonLayer() override {
    with_gil([&] { running_.reset(); });
  }

  Shape connect(Shape input) override {
    return with_gil([&] {
      const auto output = nb::cast<Shape>(running_.attr("connect")(input));
      for (const nb::handle entry : running_.attr("values")()) {
        parameters_.push_back({nb::cast<std::string>(entry[0]), nb::cast<Tensor>(entry[1])});
      }
      return output;
    });
  }

  std::vector<Parameter*> parameters() override {
    std::vector<Parameter*> all;
    all.reserve(parameters_.size());
    for (Parameter& parameter : parameters_) all.push_back(&parameter);
    return all;
  }

  void initialize(Random& random) override {
    with_gil([&] {
      running_.attr("initialize")(Random(random));
      const nb::object entries = running_.attr("values")();
      for (size_t i = 0; i < parameters_.size(); ++i) {
        parameters_[i].value = shaped_like(parameters_[i], entries[i][1]);
      }
    });
  }

  Tensor forward(const Tensor& input, Mode mode) override {
    return with_gil(
        [&] { return nb::cast<Tensor>(running_.attr("forward")(values(), input, mode)); });
  }

  Tensor backward(const Tensor& input, const Tensor& output_gradient) override {
    return with_gil([&] {
      const nb::object result = running_.attr("backward")(values(), input, output_gradient);
      for (size_t i = 0; i < parameters_.size(); ++i) {
        const Tensor added = shaped_like(parameters_[i], result[i + 1]);
        for (int64_t at = 0; at < added.size(); ++at) parameters_[i].gradient[at] += added[at];
      }
      return nb::cast<Tensor>(result[0]);
    });
  }

  bool is_elementwise() const override {
    return with_gil([&] { return nb::cast<bool>(running_.attr("is_elementwise")); });
  }

 private:
  static Tensor shaped_like(const Parameter& parameter, const nb::object& array) {
    const auto values = nb::cast<Tensor>(array);
    return {parameter.value.dims(), {values.begin(), values.end()}};
  }

  std::vector<Tensor> values() const {
    std::vector<Tensor> all;
    all.reserve(parameters_.size());
    for (const Parameter& parameter : parameters_) all.push_back(parameter.value);
    return all;
  }

  nb::object running_;
  std::vector<Parameter> parameters_;
};

}  // namespace

void bind_custom_layers(nb::module_& module) {
  // The registry outlives Python, and so holds only the kind's name.
  module.def("register_layer", [](const std::string& kind) {
    detail::register_custom(kind, [kind](OptionReader& options) {
      return std::make_unique<PythonLayer>(kind, options);
    });
  });
}

}  // namespace tiny::python
