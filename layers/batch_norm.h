#pragma once

#include "../kernels/ops/normalization.h"
#include "linear.h"

namespace tiny::detail {

// output = weight * (input - mean) / sqrt(variance + epsilon) + bias, channel by channel. Its own
// maths is float in every arithmetic; in int8 it reads and writes codes.
class BatchNormLayer final : public Layer {
 public:
  explicit BatchNormLayer(OptionReader& options);

  Shape connect(Options& options) override;
  void initialize(Random& random) override;
  void forward(Inputs inputs, Activations& output, const Context& context) override;
  void backward(Inputs inputs, const Activations& output, Gradients gradients,
                const Context& context) override;
  void finish_gradient(int64_t first, int count) const override;
  void freeze(LayerDescription& frozen, const Grids& grids,
              const Precision& precision) const override;
  OpPointer integer_form(const Grids& grids, const Arrays& arrays) const override;

  // Returns the weights of the layer before, changed so that they do the batch norm's work too.
  LinearLayer::RealWeights folded_into(LinearLayer::RealWeights before) const;

 private:
  static bool uses_batch(Dims dims, const Context& context);
  void choose_statistics(const Activations& input, const Context& context);
  Range output_range() const;

  float momentum_, epsilon_;
  Parameter weight_, bias_, mean_, variance_;

  // In stored units, which in int8 are codes.
  std::vector<ChannelStatistics> statistics_;
  std::vector<float> inverse_deviations_;  // in real units
  std::vector<Affine> affines_;
  std::vector<float> gains_;
  Normalization kernel_;
};

}  // namespace tiny::detail
