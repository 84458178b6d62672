// Multi-head attention. It has no weights: its queries, keys and values come from three other
// layers. The int8 passes compute the same as kernels/reference/attention.h, with tuned kernels.
#include "integer/attention.h"

#include "../kernels/base/limits.h"
#include "core/round_gradient.h"

namespace tiny::detail {
namespace {

class AttentionLayer final : public Layer, public Stepwise<float> {
 public:
  explicit AttentionLayer(OptionReader& options)
      : heads_(static_cast<int>(options.integer("heads", 1, 1, max_side))),
        causal_(options.flag("causal", false)),
        rotary_(options.flag("rotary", false)) {}

  Shape connect(Options&) override {
    const Shape queries = input_shapes[0], keys = input_shapes[1], values = input_shapes[2];
    if (keys != values || keys.height != queries.height || keys.width != queries.width) {
      fail(
          "the keys and the values must have the same shape, with the height and width of the "
          "queries; got queries of {}, keys of {} and values of {}",
          to_string(queries), to_string(keys), to_string(values));
    }
    if (queries.channels % heads_ != 0) {
      fail("{} heads must divide the {} channels of the queries", heads_, queries.channels);
    }
    const int size = queries.channels / heads_, steps = queries.pixels();
    if (keys.channels % size != 0 || heads_ % (keys.channels / size) != 0) {
      fail(
          "the keys must have {} channels for each of their heads, and their number of heads must "
          "divide {}; got {} channels",
          size, heads_, keys.channels);
    }
    if (rotary_ && size % 2 != 0) {
      fail("\"rotary\" turns pairs of channels, so a head needs an even number of them; got {}",
           size);
    }
    const AttentionShape shape{steps, heads_, keys.channels / size, size, causal_, rotary_};
    check_limits(shape);
    kernel_.emplace(shape);
    const int64_t pairs = causal_ ? int64_t{steps} * (steps + 1) / 2 : int64_t{steps} * steps;
    multiplies = 2 * pairs * queries.channels;
    return queries;
  }

  // output = softmax(queries x keys / sqrt(size)) x values, for each head
  void forward(Inputs inputs, Activations& output, const Context& context) override {
    if (context.arithmetic() == Arithmetic::int8) return forward_int8(inputs, output, context);
    float* result = output.write_reals();
    const bool simulated = context.arithmetic() == Arithmetic::simulated;
    if (!simulated || context.training()) {  // backward needs the shares
      kernel_->forward(output.dims.n, reals_of(inputs), result,
                       room_for(shares_, output.dims.n, context), *context.scratch);
    }
    if (simulated) forward_simulated(inputs, output, context);
    observer.observe_reals(output, context);
  }

  void backward(Inputs inputs, const Activations& output, Gradients gradients,
                const Context& context) override {
    const std::array results{gradients.inputs[0], gradients.inputs[1], gradients.inputs[2]};
    if (context.arithmetic() != Arithmetic::int8) {
      return kernel_->backward(output.dims.n, reals_of(inputs), shares_.data(),
                               {gradients.output()}, results, *context.scratch);
    }
    round_gradient(gradients, output.dims, context, gradient_codes_);
    AttentionGradient<uint8_t> rounded{.values = gradient_codes_.images().data,
                                       .grid = gradient_codes_.grid(),
                                       .bits = context.precision.gradient_bits,
                                       .first_sample = context.share.first};
    if (context.precision.rounding == Rounding::stochastic) rounded.noise_key = context.noise_key;
    kernel_->backward(output.dims.n, codes_of(inputs), weights_.data(), rounded, results,
                      *context.scratch);
  }

  void step(const StepCall<float>& call) const override {
    kernel_->step(call.position, {call.inputs[0], call.inputs[1], call.inputs[2]}, call.cache,
                  call.output);
  }

  OpPointer integer_form(const Grids& grids, const Arrays&) const override {
    return make_op<AttentionOp>(grids, kernel_->shape);
  }

  // A weighted mean lies within the range of the values.
  std::optional<Range> possible_range(std::span<const Quantization> inputs) const override {
    return inputs[2].range();
  }

 private:
  static void check_limits(const AttentionShape& shape) {
    if (shape.steps > AttentionShape::most_steps || shape.size > AttentionShape::largest_size) {
      fail("it takes at most {} steps and {} channels for each head, got {} and {}",
           AttentionShape::most_steps, AttentionShape::largest_size, shape.steps, shape.size);
    }
    if (shape.heads * shape.weights_per_head() > max_sample_size) {
      fail(
          "{} heads of {} steps have more than {} weights for one sample; use fewer heads or steps",
          shape.heads, shape.steps, max_sample_size);
    }
  }

  void forward_int8(Inputs inputs, Activations& output, const Context& context) {
    const AttentionInputs<uint8_t> codes = codes_of(inputs);
    int32_t* means = means_.resize(output.size());
    kernel_->forward(output.dims.n, codes, means, room_for(weights_, output.dims.n, context),
                     *context.scratch);
    const Quantization grid =
        observer.grid(context, [&] { return range_of_means(means, output.size(), codes.scales); });
    requantize_means(means, output.size(), Rescale::of(codes.scales.mean_scale() / grid.scale),
                     grid, output.write_codes(grid), output.write_clip_mask(context.may_clip()));
  }

  // Attention also rounds inside: its weights, and its turned queries and keys. To include those
  // roundings, the simulated output is the real value of int8's means.
  void forward_simulated(Inputs inputs, Activations& output, const Context& context) {
    std::array<const Activations*, 3> rounded{};
    for (int i = 0; i < 3; ++i) rounded[i] = &inputs[i]->in_form(Arithmetic::int8, as_codes_[i]);
    const AttentionInputs<uint8_t> codes = codes_of(rounded);
    kernel_->forward<uint8_t>(output.dims.n, codes, means_.resize(output.size()), nullptr,
                              *context.scratch);
    const auto scale = static_cast<float>(codes.scales.mean_scale());
    for (int64_t i = 0; i < means_.size(); ++i)
      output.reals[i] = static_cast<float>(means_[i]) * scale;
  }

  static AttentionInputs<float> reals_of(Inputs inputs) {
    return {inputs[0]->reals.data(), inputs[1]->reals.data(), inputs[2]->reals.data()};
  }

  AttentionInputs<uint8_t> codes_of(Inputs inputs) const {
    return {inputs[0]->codes.data(),
            inputs[1]->codes.data(),
            inputs[2]->codes.data(),
            {kernel_->shape, *inputs[0]->grid, *inputs[1]->grid, *inputs[2]->grid}};
  }

  // Only a training pass keeps the weights of all heads.
  template <class Value>
  Value* room_for(Buffer<Value>& weights, int batch, const Context& context) const {
    if (!context.training()) return nullptr;
    const int64_t size = kernel_->shape.weights_per_head() * heads_ * batch;
    if (size > max_tensor_size) {
      fail("a batch of {} takes its weights over the limit of {} values; use a smaller batch",
           batch, max_tensor_size);
    }
    return weights.resize(size);
  }

  int heads_;
  bool causal_, rotary_;
  std::optional<AttentionKernel> kernel_;
  Buffer<float> shares_;
  Buffer<uint8_t> weights_;
  Buffer<int32_t> means_;
  std::array<Activations, 3> as_codes_;
  GradientCodes gradient_codes_;
};

}  // namespace

const LayerKind attention_kind{.name = "attention", .make = make<AttentionLayer>, .most_inputs = 3};

}  // namespace tiny::detail
