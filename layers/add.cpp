// In int8 the inputs have different grids, so each input is rescaled before it is added.
#include "integer/add.h"
#include "core/layer.h"

namespace tiny::detail {
namespace {

class AddLayer final : public Layer {
 public:
  Shape connect(Options&) override {
    for (const Shape shape : input_shapes) {
      if (shape != input_shapes[0]) {
        fail("its inputs must have the same shape, got {} and {}", to_string(input_shapes[0]),
             to_string(shape));
      }
    }
    return input_shapes[0];
  }

  // output = the sum of the inputs
  void forward(Inputs inputs, Activations& output, const Context& context) override {
    const int64_t size = output.size();
    if (!inputs[0]->is_codes()) {
      float* sums = output.write_reals();
      std::copy_n(inputs[0]->reals.data(), size, sums);
      for (const Activations* input : inputs.subspan(1)) add_to(sums, input->reals.data(), size);
      return observer.observe_reals(output, context);
    }
    const InputCodes codes(inputs);
    integer_.inputs.clear();
    for (const Activations* input : inputs) integer_.inputs.push_back(*input->grid);
    const auto grid = observer.grid(context, [&] { return integer_.range(codes.list, size); });
    integer_.plan(grid, observer.has_relu());
    integer_.run(codes.list, size, output.write_codes(grid),
                 output.write_clip_mask(observer.needs_clip_mask(context)));
  }

  // d input = d output, for each of them
  void backward(Inputs, const Activations& output, Gradients gradients, const Context&) override {
    copy_gradient(gradients.unmasked, output.size(), gradients.clip_mask, gradients.inputs);
  }

  OpPointer integer_form(const Grids& grids, const Arrays&) const override {
    return make_op<AddOp>(grids);
  }

  std::optional<Range> possible_range(std::span<const Quantization> inputs) const override {
    Range sum;
    for (const auto& input : inputs) {
      sum = {sum.min + input.range().min, sum.max + input.range().max};
    }
    return sum;
  }

 private:
  IntegerAdd integer_;
};

}  // namespace

const LayerKind add_kind{.name = "add",
                         .make = make<AddLayer>,
                         .most_inputs = max_merged,
                         .fuses_relu = true,
                         .backward_in_place = true};

}  // namespace tiny::detail
