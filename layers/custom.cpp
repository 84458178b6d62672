// Runs a program's own layer inside a network, and freezes it into a table.
#include "core/layer.h"
#include "describe/arrays.h"

namespace tiny::detail {
namespace {

class Adapter final : public Layer {
 public:
  explicit Adapter(std::unique_ptr<CustomLayer> layer) : layer_(std::move(layer)) {}

  Shape connect(Options&) override {
    const Shape output = layer_->connect(input_shapes[0]);
    for (Parameter* parameter : layer_->parameters()) {
      const auto is_taken = [&](const Slot& slot) { return slot.name == parameter->name; };
      if (parameter->name.empty() || parameter->name == "range" || parameter->value.empty() ||
          std::any_of(slots.begin(), slots.end(), is_taken)) {
        fail("parameter \"{}\" needs values, and a name of its own other than \"range\"",
             parameter->name);
      }
      const Dims dims = parameter->value.dims();
      slots.push_back(
          {parameter->name, dims, parameter, dims.size() == dims.n && parameter->name != "weight"});
    }
    return output;
  }

  void initialize(Random& random) override { layer_->initialize(random); }

  void forward(Inputs inputs, Activations& output, const Context& context) override {
    input_ = inputs[0]->to_tensor();
    const Mode mode = context.learning() ? Mode::train : Mode::evaluate;
    const Tensor result = checked("forward", layer_->forward(input_, mode), output.dims);
    to_interleaved(result.data(), output.dims, output.write_reals());
    observer.observe_reals(output, context);
  }

  void backward(Inputs, const Activations& output, Gradients gradients,
                const Context& context) override {
    Tensor gradient(output.dims);
    to_planar(gradients.output(), output.dims, gradient.data());
    const Tensor result = checked("backward", layer_->backward(input_, gradient), input_.dims());
    if (gradients.inputs[0]) to_interleaved(result.data(), result.dims(), gradients.inputs[0]);
    if (context.trainable) return;
    // The user's code adds to its gradients even if it is held fixed. No optimizer clears them.
    for (const Slot& slot : slots) slot.tensor->gradient = Tensor(slot.dims);
  }

  // Runs the layer on each code's value several times, to check that it is element-wise.
  void freeze(LayerDescription& frozen, const Grids& grids, const Precision&) const override {
    if (!layer_->is_elementwise()) {
      fail(
          "a custom layer can be frozen only if it is element-wise, and says so in "
          "is_elementwise()");
    }
    Tensor values(batch_of(divide_up(4 * 257, output_shape.size()), input_shapes[0]));
    const auto code_at = [](int64_t i) { return static_cast<int>(i % 257 % 256); };
    for (int64_t i = 0; i < values.size(); ++i) values[i] = grids.inputs[0].real(code_at(i));
    const Tensor results =
        checked("forward", layer_->forward(values, Mode::evaluate), values.dims());
    std::vector<uint8_t> table(256);
    for (int64_t i = 0; i < values.size(); ++i) {
      const int code = grids.output.code(results[i]);
      if (i < 256) table[i] = static_cast<uint8_t>(code);
      if (code != table[code_at(i)]) {
        fail("it claims to be element-wise, but turns {} into both {} and {}", values[i],
             results[code_at(i)], results[i]);
      }
    }
    frozen.kind = "table";
    frozen.options.clear();
    frozen.arrays["table"] = list_of(std::move(table));
  }

  OpPointer integer_form(const Grids&, const Arrays&) const override {
    fail("a frozen model holds a custom layer as the kind \"table\"");
  }

 private:
  static Tensor checked(const char* method, Tensor result, Dims expected) {
    if (result.dims() != expected) {
      fail("{} must return {}, got {}", method, to_string(expected), to_string(result.dims()));
    }
    return result;
  }

  std::unique_ptr<CustomLayer> layer_;
  Tensor input_;
};

}  // namespace

const LayerKind custom_kind{.name = "", .always_float = true};

std::unique_ptr<Layer> adapt(std::unique_ptr<CustomLayer> layer) {
  return std::make_unique<Adapter>(std::move(layer));
}

}  // namespace tiny::detail
