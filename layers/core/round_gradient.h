#pragma once

#include "../../kernels/linear/gradient_codes.h"
#include "layer.h"

namespace tiny::detail {

// How the gradient of an output of these `dims` is rounded to codes.
inline GradientRule gradient_rule(const Gradients& gradients, Dims dims, const Context& context) {
  GradientRule rule{.bits = context.precision.gradient_bits,
                    .share = context.share,
                    .adds_up = false,
                    .counts_lost = gradients.counts_lost};
  if (context.precision.rounding == Rounding::stochastic) rule.noise_key = context.noise_key;
  if (!gradients.keeps_codes) {
    rule.room = context.scratch->keep<uint8_t>(dims.n, dims.sample().size());
  }
  return rule;
}

// Rounds the output's gradient to codes, for a layer that has no weight scales to put into it.
inline void round_gradient(const Gradients& gradients, Dims dims, const Context& context,
                           GradientCodes& codes) {
  static const QuantizedTensor scale_of_one{.dims = {}, .bytes = {}, .grids = {Quantization{}}};
  codes.quantize(gradients.unmasked, gradients.clip_mask, dims, scale_of_one,
                 gradient_rule(gradients, dims, context));
}

}  // namespace tiny::detail
