// What the linear layers (convolution, deconvolution and fully connected) share: output = input x
// weights + bias, forward and backward, in each of the three arithmetics.
#pragma once

#include "../kernels/linear/float_product.h"
#include "../kernels/linear/integer_backward.h"
#include "core/layer.h"
#include "core/weight_groups.h"
#include "describe/catalog.h"

namespace tiny::detail {

class LinearLayer : public Layer {
 public:
  void initialize(Random& random) override;
  void forward(Inputs inputs, Activations& output, const Context& context) override;
  void backward(Inputs inputs, const Activations& output, Gradients gradients,
                const Context& context) override;
  void round_weights(const Precision& precision) override;
  void freeze(LayerDescription& frozen, const Grids& grids,
              const Precision& precision) const override;
  OpPointer integer_form(const Grids& grids, const Arrays& arrays) const override;

  bool joins_backward() const override { return true; }

  // Copies of the master weights (with the connection table applied) and of the bias.
  struct RealWeights {
    Tensor weights;
    std::vector<float> bias;
  };
  RealWeights real_weights() const;

  WeightRule weight_rule(const Precision& precision) const { return width_.rule(precision); }

  // Whether a batch norm after this layer scales the same channels as its filters.
  virtual bool can_fold() const { return true; }

  // The values that the last passes used, for traces and benchmarks.
  const Convolution& convolution() const { return kernels_->integer.convolution(); }
  const IntegerProduct& integer() const { return kernels_->integer; }
  const GradientCodes& gradient_codes() const { return kernels_->integer_backward.codes(); }
  std::span<const float> weight_gradient_scales() const {
    return kernels_->integer_backward.weight_gradient_scales();
  }
  bool writes_reals(const Context& context) const;
  std::string forward_kernel(Arithmetic arithmetic) const;
  std::string backward_kernels(Arithmetic arithmetic) const;

  Parameter weights, bias;  // the bias is empty if the layer has none

 protected:
  explicit LinearLayer(OptionReader& options);

  // For connect(). `connections` lists each filter's input channels; empty means all.
  Shape connect_as(const Convolution& conv, const IntegerLists& connections = {});

 private:
  void forward_float(const Activations& input, Activations& output, const Context& context);
  void forward_simulated(const Activations& input, Activations& output, const Context& context);
  void forward_int8(const Activations& input, Activations& output, const Context& context);
  void backward_float(const Activations& input, Dims dims, Gradients gradients,
                      const Context& context);
  void backward_int8(const Activations& input, Dims dims, Gradients gradients,
                     const Context& context);
  void quantize_weights_for(const Quantization& input, const Precision& precision);
  const Tensor& weights_alone_rounded(const Precision& precision);
  void dequantize_weights();
  void cut_connections(Tensor& values) const;

  struct Kernels {
    explicit Kernels(const Convolution& conv) : real(conv), integer(conv), real_gradients(conv) {}
    FloatProduct real;
    IntegerProduct integer;
    ProductGradients<float> real_gradients;
    IntegerBackward integer_backward{integer};
  };

  bool has_bias_;
  Initializer initializer_;
  OutputForm output_form_;
  OwnWidth width_;
  std::vector<bool> connected_;  // [filter][input channel of its group]; empty if all are
  std::unique_ptr<Kernels> kernels_;
  RealWeights rounded_;  // simulated and weight_only: the values that the weights' codes stand for
  ChannelTotals<float> bias_totals_;
};

// Stores quantized weights in a frozen layer's description.
void freeze_weights(const LinearLayer::RealWeights& real, float input_scale, WeightRule rule,
                    LayerDescription& frozen);

constexpr LayerKind linear_kind(std::string_view name, decltype(LayerKind::make) factory) {
  return {.name = name,
          .make = factory,
          .gives = Gives::any_value,
          .is_linear = true,
          .fuses_relu = true,
          .has_frozen_arrays = true};
}

}  // namespace tiny::detail
