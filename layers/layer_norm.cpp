// Layer norm and RMS norm. kernels/ops/layer_norm.h has the formulas. Unlike batch norm, they treat
// each step alone, so they compute the same in training and in evaluation.
#include "integer/layer_norm.h"
#include "core/layer.h"
#include "describe/arrays.h"

namespace tiny::detail {
namespace {

template <bool subtracts_mean>
class NormLayer final : public Layer, public Stepwise<float> {
 public:
  explicit NormLayer(OptionReader& options)
      : shape_{0, subtracts_mean, options.real("epsilon", 1e-5, 1e-30, 1)},
        has_bias_(subtracts_mean && options.flag("bias", true)) {}

  Shape connect(Options&) override {
    shape_.channels = input_shapes[0].channels;
    if (shape_.channels > NormShape::most_channels) {
      fail("it can normalize at most {} channels, got {}", NormShape::most_channels,
           shape_.channels);
    }
    slots = {{"weight", {shape_.channels}, &weight_}};
    if (has_bias_) slots.push_back({"bias", {shape_.channels}, &bias_});
    return input_shapes[0];
  }

  void initialize(Random&) override { std::fill(weight_.value.begin(), weight_.value.end(), 1.0F); }

  // output = (input - mean) / deviation * weight + bias
  void forward(Inputs inputs, Activations& output, const Context& context) override {
    const Activations& input = *inputs[0];
    const int64_t rows = input.size() / shape_.channels;
    if (!input.is_codes()) {
      normalize_rows(shape_, weights(), rows, input.reals.data(), output.write_reals());
      return observer.observe_reals(output, context);
    }
    require_finite(find_range(weight_.value.data(), weight_.value.size()), "the weights");
    require_finite(find_range(bias_.value.data(), bias_.value.size()), "the bias");
    integer_.set_input(shape_, *input.grid);
    const Quantization grid = observer.grid(context, [&] {
      return integer_.measure(weights(), rows, input.codes.data(), measured_.resize(rows));
    });
    integer_.set_output(weights(), grid);
    integer_.run(rows, input.codes.data(), context.training() ? measured_.data() : nullptr,
                 output.write_codes(grid), output.write_clip_mask(context.may_clip()));
  }

  void backward(Inputs inputs, const Activations&, Gradients gradients,
                const Context& context) override {
    const Activations& input = *inputs[0];
    const NormBackward::Call call{
        .shape = shape_,
        .dims = input.dims,
        .weight = weight_.value.data(),
        .gradient = gradients.output(),
        .input_gradient = gradients.inputs[0],
        .weight_gradient = context.trainable ? weight_.gradient.data() : nullptr,
        .bias_gradient = context.trainable && has_bias_ ? bias_.gradient.data() : nullptr,
        .share = context.share};
    input.is_codes() ? backward_.run(call, input.codes.data(), *input.grid, measured_.data())
                     : backward_.run(call, input.reals.data());
  }

  void step(const StepCall<float>& call) const override {
    normalize_rows(shape_, weights(), 1, call.inputs[0], call.output);
  }

  // The weights stay floats in the file, as scales do. The op turns them into integer multipliers.
  void freeze(LayerDescription& frozen, const Grids&, const Precision&) const override {
    for (const Slot& slot : slots) {
      const Tensor& values = slot.tensor->value;
      frozen.arrays[slot.name] = list_of(std::vector(values.begin(), values.end()));
    }
  }

  OpPointer integer_form(const Grids& grids, const Arrays& arrays) const override {
    std::vector<std::string_view> names{"weight"};
    NormWeights stored{read_array<float>(arrays, "weight", {shape_.channels}), {}};
    if (has_bias_) {
      names.emplace_back("bias");
      stored.bias = read_array<float>(arrays, "bias", {shape_.channels});
    }
    check_array_names(arrays, names);
    return make_op<NormOp>(grids, shape_, stored);
  }

 private:
  NormWeights weights() const {
    return {{weight_.value.begin(), weight_.value.end()}, {bias_.value.begin(), bias_.value.end()}};
  }

  NormShape shape_;
  bool has_bias_;
  Parameter weight_, bias_;
  IntegerNorm integer_;
  Buffer<IntegerNorm::Row> measured_;  // in the last training pass
  NormBackward backward_;
};

}  // namespace

const LayerKind layer_norm_kind{.name = "layernorm",
                                .make = make<NormLayer<true>>,
                                .gives = Gives::any_value,
                                .has_frozen_arrays = true};
const LayerKind rms_norm_kind{.name = "rmsnorm",
                              .make = make<NormLayer<false>>,
                              .gives = Gives::any_value,
                              .has_frozen_arrays = true};

}  // namespace tiny::detail
