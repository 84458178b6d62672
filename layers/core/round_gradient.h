#pragma once

#include "../../kernels/linear/gradient_codes.h"
#include "layer.h"

namespace tiny::detail {

// Rounds the output's gradient to codes, for a layer that has no weight scales to put into it.
inline void round_gradient(const Gradients& gradients, Dims dims, const Context& context,
                           GradientCodes& codes) {
  static const QuantizedTensor scale_of_one{.dims = {}, .bytes = {}, .grids = {Quantization{}}};
  GradientRule rule{.bits = context.precision.gradient_bits, .share = context.share};
  if (context.precision.rounding == Rounding::stochastic) rule.noise_key = context.noise_key;
  codes.quantize(gradients.unmasked, gradients.clip_mask, dims, scale_of_one, rule);
}

}  // namespace tiny::detail
