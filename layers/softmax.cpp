#include "integer/softmax.h"
#include "core/layer.h"

namespace tiny::detail {
namespace {

class SoftmaxLayer final : public Layer {
 public:
  // output[c] = exp(input[c]) / the sum of exp(input) over the channels
  void forward(Inputs inputs, Activations& output, const Context& context) override {
    const Activations& input = *inputs[0];
    if (!input.is_codes()) {
      softmax(input.dims, input.reals.data(), output.write_reals());
      return observer.observe_reals(output, context);
    }
    const auto grid = observer.grid(context, [] { return Range{0, 1}; });
    IntegerSoftmax(output_shape, *input.grid, grid)
        .run(input.dims.n, input.codes.data(), output.write_codes(grid));
  }

  // d input = p * (d output - the sum of d output * p), where p is the output before rounding.
  // Rounding would turn a small p into 0, and a very wrong answer would then get no gradient.
  void backward(Inputs inputs, const Activations& output, Gradients gradients,
                const Context&) override {
    softmax(output.dims, inputs[0]->as_reals(spare_), unrounded_.resize(output.size()));
    softmax_gradient(output.dims, unrounded_.data(), gradients.output(), gradients.inputs[0]);
  }

  OpPointer integer_form(const Grids& grids, const Arrays&) const override {
    return make_op<SoftmaxOp>(grids);
  }

 private:
  Buffer<float> spare_, unrounded_;
};

}  // namespace

const LayerKind softmax_kind{
    .name = "softmax", .make = make<SoftmaxLayer>, .gives = Gives::distribution};

}  // namespace tiny::detail
