// The specification of convolution, deconvolution and fully connected layers. Each of the three
// sums computes one value. Every tuned integer kernel returns exactly the same bits.
//
// `Value` is uint8_t for codes, or float. Indexing a batch or the weights gives a Factor, whose
// centred() is code - zero point. Outside the picture, in the padding, centred() is 0. `Wide` is
// the type of the sum, and a "tap" is one place (ky, kx) in the window. On a first reading, assume
// that there is one group, and that `transposed` is false.
#pragma once

#include "../base/geometry.h"
#include "../quantize/operands.h"

namespace tiny::detail::reference {

// output[n, o, y, x] = sum over i, ky, kx of
//     input[n, i, row(y, ky), column(x, kx)] * w[o, i, ky, kx]
template <class Value>
Wide<Value> output_sum(const Convolution& conv, Images<Value> input, const Weights<Value>& weights,
                       Index at) {
  const Window& window = conv.window;
  const int inputs = conv.group_inputs();
  const int group = at.c / conv.group_outputs(), o = at.c % conv.group_outputs();
  Wide<Value> sum = 0;
  for (int i = 0; i < inputs; ++i) {
    for (int ky = 0; ky < window.kernel.height; ++ky) {
      for (int kx = 0; kx < window.kernel.width; ++kx) {
        const auto a =
            input[{at.n, group * inputs + i, window.row(at.y, ky), window.column(at.x, kx)}];
        const auto b = weight(weights, conv.weight_at(group, o, i, ky, kx));
        sum += a.centred() * b.centred();
      }
    }
  }
  return sum;
}

// d input[n, i, y, x] = sum of d output[n, o, oy, ox] * w[o, i, ky, kx], over every filter o and
// every window (oy, ox) that had this input under its tap (ky, kx).
template <class Value>
Wide<Value> input_gradient_sum(const Convolution& conv, Images<Value> gradient,
                               const Weights<Value>& weights, Index at) {
  const Window& window = conv.window;
  const int outputs = conv.group_outputs();
  const int group = at.c / conv.group_inputs(), i = at.c % conv.group_inputs();
  Wide<Value> sum = 0;
  for (int ky = 0; ky < window.kernel.height; ++ky) {
    for (int kx = 0; kx < window.kernel.width; ++kx) {
      const int down = at.y - window.row(0, ky), across = at.x - window.column(0, kx);
      if (down % window.stride.height != 0 || across % window.stride.width != 0) continue;
      const int oy = down / window.stride.height, ox = across / window.stride.width;
      if (!gradient.contains(oy, ox)) continue;
      for (int o = 0; o < outputs; ++o) {
        const auto a = gradient[{at.n, group * outputs + o, oy, ox}];
        const auto b = weight(weights, conv.weight_at(group, o, i, ky, kx));
        sum += a.centred() * b.centred();
      }
    }
  }
  return sum;
}

// d w[o, i, ky, kx] = sum over n, y, x of
//     input[n, i, row(y, ky), column(x, kx)] * d output[n, o, y, x]
template <class Value>
Wide<Value> weight_gradient_sum(const Convolution& conv, int batch, Images<Value> input,
                                Images<Value> gradient, Index at) {
  const Window& window = conv.window;
  const Dims dims = conv.weight_dims();
  const int filter = at.n, group = filter / (dims.n / conv.groups);
  const int channel = group * dims.c + at.c;  // the channel that this weight reads
  const int o = conv.transposed ? channel : filter, i = conv.transposed ? filter : channel;
  Wide<Value> sum = 0;
  for (int n = 0; n < batch; ++n) {
    for (int y = 0; y < conv.output.height; ++y) {
      for (int x = 0; x < conv.output.width; ++x) {
        const auto a = input[{n, i, window.row(y, at.y), window.column(x, at.x)}];
        const auto b = gradient[{n, o, y, x}];
        sum += a.centred() * b.centred();
      }
    }
  }
  return sum;
}

}  // namespace tiny::detail::reference
