// The product of two layers, value by value. kernels/ops/multiply.h explains broadcasting.
#include "integer/mul.h"
#include "core/layer.h"

namespace tiny::detail {
namespace {

class MulLayer final : public Layer {
 public:
  Shape connect(Options&) override {
    const Shape a = input_shapes[0], b = input_shapes[1];
    const auto longer = [&](int one, int other) {
      if (one != other && one != 1 && other != 1) {
        fail("its inputs must have the same shape, except for sides of length 1; got {} and {}",
             to_string(a), to_string(b));
      }
      return std::max(one, other);
    };
    return checked_shape(longer(a.channels, b.channels), longer(a.height, b.height),
                         longer(a.width, b.width));
  }

  // output = a * b
  void forward(Inputs inputs, Activations& output, const Context& context) override {
    const Activations &a = *inputs[0], &b = *inputs[1];
    const MulShapes shapes{input_shapes[0], input_shapes[1], output_shape};
    const int batch = output.dims.n;
    if (!a.is_codes()) {
      multiply_reals(shapes, batch, a.reals.data(), b.reals.data(), output.write_reals());
      return observer.observe_reals(output, context);
    }
    const Quantization grid = observer.grid(context, [&] {
      return IntegerMul(shapes, *a.grid, *b.grid, {}).range(batch, a.codes.data(), b.codes.data());
    });
    IntegerMul(shapes, *a.grid, *b.grid, grid)
        .run(batch, a.codes.data(), b.codes.data(), output.write_codes(grid),
             output.write_clip_mask(context.may_clip()));
  }

  // d a = d output * b, and d b = d output * a
  void backward(Inputs inputs, const Activations& output, Gradients gradients,
                const Context&) override {
    const float* given = gradients.output();
    for (const int own : {0, 1}) {
      if (!gradients.inputs[own]) continue;
      multiply_gradient({input_shapes[own], input_shapes[1 - own], output_shape}, output.dims.n,
                        given, inputs[1 - own]->as_reals(spare_), gradients.inputs[own]);
    }
  }

  OpPointer integer_form(const Grids& grids, const Arrays&) const override {
    return make_op<MulOp>(grids);
  }

  std::optional<Range> possible_range(std::span<const Quantization> inputs) const override {
    Extremes extremes;
    for (const float a : {inputs[0].range().min, inputs[0].range().max}) {
      for (const float b : {inputs[1].range().min, inputs[1].range().max}) extremes.add(a * b);
    }
    return extremes.range();
  }

 private:
  Buffer<float> spare_;
};

}  // namespace

const LayerKind mul_kind{.name = "mul", .make = make<MulLayer>, .most_inputs = 2};

}  // namespace tiny::detail
