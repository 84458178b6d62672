#include "core/layer.h"
#include "core/pool_window.h"
#include "integer/pooling.h"

namespace tiny::detail {
namespace {

class AveragePoolLayer final : public Layer {
 public:
  AveragePoolLayer() = default;  // without a window it is global: one average for each channel
  explicit AveragePoolLayer(OptionReader& options)
      : window_(read_pool_window(options)), count_padding_(options.flag("count_padding", true)) {}

  Shape connect(Options& options) override {
    const Shape input = input_shapes[0];
    pool_ = Pooling::of(input, window_.value_or(Window{.kernel = {input.height, input.width}}),
                        count_padding_);
    if (window_) options["padding"] = as_option(pool_.window.padding);
    return pool_.output;
  }

  // output = the window's sum / its area
  void forward(Inputs inputs, Activations& output, const Context& context) override {
    const Activations& input = *inputs[0];
    const auto real_averages = [&] {
      input.visit([&]<class Value>(const Value* values) {
        average_pool<Value>(pool_, input.dims.n, {values, pool_.input, input.units().zero_point},
                            input.units().scale, output.write_reals());
      });
      return output.reals.data();
    };
    if (!input.is_codes()) {
      real_averages();
      return observer.observe_reals(output, context);
    }
    const auto grid =
        observer.grid(context, [&] { return find_range(real_averages(), output.size()); });
    integer_.plan(pool_, *input.grid, grid);
    integer_.run(input.dims.n, input.codes.data(), output.write_codes(grid),
                 output.write_clip_mask(observer.needs_clip_mask(context)));
  }

  // d input = d output / the area, for every window that held it
  void backward(Inputs, const Activations& output, Gradients gradients, const Context&) override {
    average_pool_gradient(pool_, output.dims.n, gradients.output(), gradients.inputs[0]);
  }

  OpPointer integer_form(const Grids& grids, const Arrays&) const override {
    return make_op<AverageOp>(grids, pool_);
  }

 private:
  std::optional<Window> window_;
  bool count_padding_ = true;
  Pooling pool_;
  IntegerAverage integer_;
};

std::unique_ptr<Layer> make_global(OptionReader&) { return std::make_unique<AveragePoolLayer>(); }

}  // namespace

const LayerKind average_pool_kind{
    .name = "avgpool", .make = make<AveragePoolLayer>, .gives = Gives::averages};
const LayerKind global_average_pool_kind{
    .name = "globalavgpool", .make = make_global, .gives = Gives::averages};

}  // namespace tiny::detail
