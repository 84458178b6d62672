#include <tuple>

#include "core/layer.h"
#include "core/pool_window.h"
#include "integer/pooling.h"

namespace tiny::detail {
namespace {

class MaxPoolLayer final : public Layer {
 public:
  explicit MaxPoolLayer(OptionReader& options) : window_(read_pool_window(options)) {}

  Shape connect(Options& options) override {
    pool_ = Pooling::of(input_shapes[0], window_);
    options["padding"] = as_option(pool_.window.padding);
    return pool_.output;
  }

  // output = the largest value in the window
  void forward(Inputs inputs, Activations& output, const Context& context) override {
    inputs[0]->visit([&]<class Value>(const Value* values) {
      max_pool(pool_, output.dims.n, values, output.write_like<Value>(*inputs[0]),
               context.training() ? &std::get<Buffer<Value>>(winners_) : nullptr);
    });
  }

  // d input = d output at the place of that value, and 0 elsewhere
  void backward(Inputs inputs, const Activations& output, Gradients gradients,
                const Context&) override {
    inputs[0]->visit([&]<class Value>(const Value* values) {
      max_pool_gradient(pool_, output.dims.n, values, std::get<Buffer<Value>>(winners_),
                        gradients.output(), gradients.inputs[0]);
    });
  }

  const uint8_t* winners() const override {
    const auto& taps = std::get<Buffer<uint8_t>>(winners_);
    return tiles_by_2x2(pool_) && taps.size() > 0 ? taps.data() : nullptr;
  }

  OpPointer integer_form(const Grids& grids, const Arrays&) const override {
    return make_op<MaxPoolOp>(grids, pool_);
  }

 private:
  Window window_;
  Pooling pool_;
  std::tuple<Buffer<float>, Buffer<uint8_t>> winners_;
};

}  // namespace

const LayerKind max_pool_kind{
    .name = "maxpool", .make = make<MaxPoolLayer>, .gives = Gives::some_values};

}  // namespace tiny::detail
