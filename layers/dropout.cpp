#include "../kernels/quantize/stochastic.h"
#include "../kernels/runtime/per_channel.h"
#include "core/layer.h"
#include "describe/catalog.h"
#include "integer/gather.h"

namespace tiny::detail {
namespace {

template <class Value>
void drop_loop(const Value* __restrict values, Value zero, Value gain, float rate, uint32_t key,
               uint32_t base, const uint32_t* __restrict offsets, Value* __restrict result,
               int count) {
  for (int i = 0; i < count; ++i) {
    const auto kept = static_cast<Value>(values[i] * gain);
    result[i] = noise(key, base + offsets[i]) < rate ? zero : kept;
  }
}

class DropoutLayer final : public Layer {
 public:
  explicit DropoutLayer(OptionReader& options)
      : rate_(static_cast<float>(options.real("rate", 0.5, 0, 0.999))) {}

  // In training, output = 0 for a random fraction `rate`, and input / (1 - rate) for the rest.
  // Codes are not divided; their scale is divided instead.
  void forward(Inputs inputs, Activations& output, const Context& context) override {
    const Activations& input = *inputs[0];
    input.visit([&]<class Value>(const Value* values) {
      Value* result = output.write_like<Value>(input);
      if (!context.learning()) return void(std::copy_n(values, input.size(), result));
      drop(input.dims, values, static_cast<Value>(input.units().zero_point),
           static_cast<Value>(input.is_codes() ? 1 : gain()), result, context);
      if (output.grid) output.grid->scale *= gain();
    });
  }

  // The same hash picks the same values again, so no mask is kept.
  void backward(Inputs, const Activations& output, Gradients gradients,
                const Context& context) override {
    if (!context.learning())
      return void(std::copy_n(gradients.output(), output.size(), gradients.inputs[0]));
    drop(output.dims, gradients.output(), 0.0F, gain(), gradients.inputs[0], context);
  }

  void freeze(LayerDescription& frozen, const Grids&, const Precision&) const override {
    frozen.kind = "reshape";
    frozen.options = Reshape(output_shape).options;
  }

  OpPointer integer_form(const Grids& grids, const Arrays&) const override {
    return make_op<GatherOp>(grids, Walk::over(output_shape));
  }

 private:
  float gain() const { return 1 / (1 - rate_); }

  template <class Value>
  void drop(Dims dims, const Value* values, Value zero, Value factor, Value* result,
            const Context& context) {
    indices_.run(dims, context.share.before(dims.size()),
                 [&](int64_t at, int count, uint32_t base, const uint32_t* offsets, int) {
                   vectorized<drop_loop<Value>>(values + at, zero, factor, rate_, context.noise_key,
                                                base, offsets, result + at, count);
                 });
  }

  float rate_;
  PlanarIndices indices_;
};

}  // namespace

const LayerKind dropout_kind{.name = "dropout",
                             .make = make<DropoutLayer>,
                             .gives = Gives::same_values,
                             .training_only = true};

}  // namespace tiny::detail
