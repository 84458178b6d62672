#include "batch_norm.h"

#include <cmath>

#include "core/moving_average.h"

namespace tiny::detail {
namespace {

float values_per_channel(Dims dims, const Context& context) {
  return static_cast<float>(context.share.in_batch(dims.size() / dims.c));
}

}  // namespace

BatchNormLayer::BatchNormLayer(OptionReader& options)
    : momentum_(static_cast<float>(options.real("momentum", 0.1, 0, 1))),
      epsilon_(static_cast<float>(options.real("epsilon", 1e-5, 1e-30, 1))) {}

Shape BatchNormLayer::connect(Options&) {
  const Dims dims{input_shapes[0].channels};
  slots = {{"weight", dims, &weight_},
           {"bias", dims, &bias_},
           {"mean", dims, &mean_, true, false},
           {"variance", dims, &variance_, true, false}};
  return input_shapes[0];
}

void BatchNormLayer::initialize(Random&) {
  std::fill(weight_.value.begin(), weight_.value.end(), 1.0F);
  std::fill(variance_.value.begin(), variance_.value.end(), 1.0F);
}

// Once the statistics are known, each channel's output is factor * stored value + offset.
void BatchNormLayer::forward(Inputs inputs, Activations& output, const Context& context) {
  const Activations& input = *inputs[0];
  choose_statistics(input, context);
  affines_.resize(input.dims.c);
  for (int c = 0; c < input.dims.c; ++c) {
    const float factor = weight_.value[c] * inverse_deviations_[c] * input.units().scale;
    affines_[c] = {factor, bias_.value[c] - factor * statistics_[c].mean};
  }
  if (!input.is_codes()) {
    kernel_.apply(input.dims, input.reals.data(), affines_, output.write_reals());
    return observer.observe_reals(output, context);
  }
  const Quantization grid = observer.grid(context, [&] { return output_range(); });
  for (Affine& map : affines_) map = {map.factor / grid.scale, map.offset / grid.scale};
  kernel_.apply(input.dims, input.codes.data(), affines_, clamp_of(grid, observer.has_relu()),
                output.write_codes(grid),
                output.write_clip_mask(observer.needs_clip_mask(context)));
}

// With g = d output and z = (input - mean) / deviation:
//   d weight += sum of g * z;   d bias += sum of g;
//   d input = weight / deviation * (g - average of g - z * average of g * z).
// The two averages are there because a batch's statistics depend on the input. Fixed ones do not.
void BatchNormLayer::backward(Inputs inputs, const Activations&, Gradients gradients,
                              const Context& context) {
  const Dims dims = inputs[0]->dims;
  const float weight_of_one = uses_batch(dims, context) ? 1 / values_per_channel(dims, context) : 0;
  gains_.resize(dims.c);
  inputs[0]->visit([&](const auto* values) {
    const auto sums = kernel_.sum_gradient(dims, values, gradients.unmasked, gradients.clip_mask,
                                           statistics_, context.share);
    for (int c = 0; c < dims.c; ++c) {
      const float to_z = inverse_deviations_[c] * inputs[0]->units().scale;
      const float along_z = sums.weighted[c] * to_z;
      if (context.trainable) {
        weight_.gradient[c] += along_z;
        bias_.gradient[c] += sums.plain[c];
      }
      gains_[c] = weight_.value[c] * inverse_deviations_[c];
      affines_[c] = {-gains_[c] * along_z * weight_of_one * to_z,
                     -gains_[c] * sums.plain[c] * weight_of_one};
    }
    if (!gradients.inputs[0]) return;
    kernel_.plan_input_gradient(values, gradients.in_place(), gradients.clip_mask, gains_,
                                affines_);
    if (!gradients.may_defer) for_periods(dims, [&](int64_t at, int n) { finish_gradient(at, n); });
  });
}

void BatchNormLayer::finish_gradient(int64_t first, int count) const {
  kernel_.input_gradient(first, count);
}

// A single value has no variance, and would always be normalized to 0. So it uses the running
// statistics. This happens after a fully connected layer, if a batch has only one sample.
bool BatchNormLayer::uses_batch(Dims dims, const Context& context) {
  return context.learning() && context.trainable && values_per_channel(dims, context) > 1;
}

// Training uses the batch's statistics and updates the running ones. Otherwise those are used.
void BatchNormLayer::choose_statistics(const Activations& input, const Context& context) {
  const Dims dims = input.dims;
  statistics_.resize(dims.c);
  inverse_deviations_.resize(dims.c);
  if (context.training()) {
    input.is_codes() ? kernel_.measure(dims, input.codes.data(), context.share, statistics_)
                     : kernel_.measure(dims, input.reals.data(), statistics_);
  }
  const float scale = input.units().scale, zero = static_cast<float>(input.units().zero_point);
  const float count = values_per_channel(dims, context);
  const bool from_batch = uses_batch(dims, context);
  for (int c = 0; c < dims.c; ++c) {
    float variance = variance_.value[c];
    if (from_batch) {
      variance = statistics_[c].variance * scale * scale;
      require_finite({statistics_[c].mean, variance}, "the batch's statistics");
      const float unbiased = variance * count / (count - 1);
      mean_.value[c] =
          moving_average(mean_.value[c], (statistics_[c].mean - zero) * scale, momentum_);
      variance_.value[c] = moving_average(variance_.value[c], unbiased, momentum_);
    } else {
      statistics_[c].mean = mean_.value[c] / scale + zero;
    }
    inverse_deviations_[c] = 1 / std::sqrt(std::max(variance, 0.0F) + epsilon_);
  }
}

// Each channel's extremes come from its lowest and highest code, so the output need not be scanned.
Range BatchNormLayer::output_range() const {
  Extremes extremes;
  for (size_t c = 0; c < affines_.size(); ++c) {
    extremes.add(affines_[c].factor * statistics_[c].low + affines_[c].offset);
    extremes.add(affines_[c].factor * statistics_[c].high + affines_[c].offset);
  }
  return extremes.range();
}

LinearLayer::RealWeights BatchNormLayer::folded_into(LinearLayer::RealWeights before) const {
  const Dims dims = before.weights.dims();
  const int size = dims.sample().size();
  for (int o = 0; o < dims.n; ++o) {
    const double factor =
        weight_.value[o] / std::sqrt(std::max(double{variance_.value[o]}, 0.0) + epsilon_);
    for (int i = o * size; i < (o + 1) * size; ++i) {
      before.weights[i] = static_cast<float>(before.weights[i] * factor);
    }
    before.bias[o] =
        static_cast<float>((double{before.bias[o]} - mean_.value[o]) * factor + bias_.value[o]);
  }
  return before;
}

// If no layer before can take the batch norm, it is folded into a depthwise 1x1 convolution whose
// weights are 1. That convolution rescales each channel in integers.
void BatchNormLayer::freeze(LayerDescription& frozen, const Grids& grids, const Precision&) const {
  const int channels = output_shape.channels;
  const Tensor ones({channels}, std::vector<float>(channels, 1));
  frozen.kind = "conv";
  frozen.options = {{"filters", channels}, {"kernel", 1}, {"groups", channels}};
  freeze_weights(folded_into({ones, std::vector<float>(channels)}), grids.inputs[0].scale, {},
                 frozen);
}

OpPointer BatchNormLayer::integer_form(const Grids&, const Arrays&) const {
  fail("a frozen model holds batch norm folded into a \"conv\", \"deconv\" or \"fc\" layer");
}

const LayerKind batch_norm_kind{.name = "batchnorm",
                                .make = make<BatchNormLayer>,
                                .gives = Gives::any_value,
                                .fuses_relu = true,
                                .backward_in_place = true};

}  // namespace tiny::detail
