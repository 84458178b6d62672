#include "integer/bilinear.h"

#include "core/layer.h"
#include "describe/names.h"

namespace tiny::detail {
namespace {

class BilinearLayer final : public Layer {
 public:
  explicit BilinearLayer(OptionReader& options)
      : factor_(options.size("factor", 2)),
        alignment_(static_cast<Alignment>(options.choice("align", alignment_names))) {}

  Shape connect(Options&) override {
    plan_ = Interpolation(input_shapes[0], factor_, alignment_);
    return plan_.output;
  }

  // output = the mean of the four inputs around its place, in which a nearer input weighs more
  void forward(Inputs inputs, Activations& output, const Context& context) override {
    const Activations& input = *inputs[0];
    const auto real_means = [&] {
      plan_.run(input.dims.n, input.as_reals(spare_), output.write_reals());
      return output.reals.data();
    };
    if (!input.is_codes()) {
      real_means();
      return observer.observe_reals(output, context);
    }
    const auto grid =
        observer.grid(context, [&] { return find_range(real_means(), output.size()); });
    plan_.run(input.dims.n, input.codes.data(), *input.grid, grid, output.write_codes(grid),
              output.write_clip_mask(observer.needs_clip_mask(context)));
  }

  // d input = the sum of d output * its weight, over the outputs that read it
  void backward(Inputs, const Activations& output, Gradients gradients, const Context&) override {
    plan_.gradient(output.dims.n, gradients.output(), gradients.inputs[0]);
  }

  OpPointer integer_form(const Grids& grids, const Arrays&) const override {
    return make_op<BilinearOp>(grids, plan_);
  }

 private:
  Size factor_;
  Alignment alignment_;
  Interpolation plan_;
  Buffer<float> spare_;
};

}  // namespace

const LayerKind bilinear_kind{
    .name = "bilinear", .make = make<BilinearLayer>, .gives = Gives::averages};

}  // namespace tiny::detail
