#include "steps.h"

#include <cmath>
#include <functional>

#include "../../../kernels/base/limits.h"
#include "../../../kernels/tiled/kernel.h"

namespace tiny::detail::tflite {
namespace {

// TensorFlow Lite's weights have no zero point, and are from -127 to 127. Other weights are rounded
// to that range.
//
// Weights of fewer bits are multiplied by a whole factor to fill that range, and their scale is
// divided by it, so no value changes. The reason is that the runtime rounds a sum twice. Small
// codes need a large multiplier. The first rounding is then nearly as coarse as the second, and the
// outputs are too large on average.
struct SymmetricWeights {
  SymmetricWeights(const QuantizedWeights& given, float input_scale) : dims(given.codes.dims) {
    const int size = dims.sample().size();
    int widest = 1;
    for (int64_t i = 0; i < dims.size(); ++i) {
      const int zero_point = given.codes.grid(static_cast<int>(i / size)).zero_point;
      widest = std::max(widest, std::abs(given.codes.code(i) - zero_point));
    }
    for (int o = 0; o < dims.n; ++o) {
      const Quantization& grid = given.codes.grid(o);
      const auto distance = [&](int i) {
        return given.codes.code(int64_t{o} * size + i) - grid.zero_point;
      };
      int largest = 127;
      for (int i = 0; i < size; ++i) largest = std::max(largest, std::abs(distance(i)));
      const int64_t spread = std::clamp<int64_t>(127 / widest, 1, room_in_bias(given.bias[o]));
      const double factor = 127.0 / largest * static_cast<double>(spread);
      for (int i = 0; i < size; ++i) {
        codes.push_back(static_cast<int8_t>(std::lround(distance(i) * factor)));
      }
      bias.push_back(static_cast<int32_t>(std::lround(given.bias[o] * factor)));
      scales.push_back(static_cast<float>(grid.scale / factor));
      units.push_back(scales.back() * input_scale);
    }
  }

  // Writes the weights as a tensor of `sizes`. place_of(a weight's index in tiny) is its index in
  // that tensor.
  template <class PlaceOf>
  int write(Writer& writer, Dims sizes, int axis, const PlaceOf& place_of) const {
    if (sizes.size() > max_parameters) fail("its weights are over the limit of {}", max_parameters);
    std::vector<int8_t> arranged(sizes.size());
    const int8_t* code = codes.data();
    for (int o = 0; o < dims.n; ++o) {
      for (int c = 0; c < dims.c; ++c) {
        for (int y = 0; y < dims.h; ++y) {
          for (int x = 0; x < dims.w; ++x) {
            arranged[interleaved_offset(sizes.sample(), place_of(Index{o, c, y, x}))] = *code++;
          }
        }
      }
    }
    return writer.weights({sizes.n, sizes.h, sizes.w, sizes.c}, arranged, scales, axis);
  }

  Dims dims;
  std::vector<int8_t> codes;
  Indices bias;
  std::vector<float> scales, units;
};

}  // namespace

int64_t room_in_bias(int64_t bias) {
  return std::max<int64_t>(largest_foreign_bias / std::max<int64_t>(std::abs(bias), 1), 1);
}

Placed Steps::apply(Code code, const Indices& inputs, Shape shape, const Quantization& grid,
                    OpSettings settings) {
  return {add(code, inputs, activation(channels_last(shape), grid), settings),
          shape,
          {grid.scale, grid.zero_point}};
}

Placed Steps::requantized(const Placed& x, const Quantization& grid) {
  if (x.grid.scale == grid.scale && x.grid.zero_point == grid.zero_point) return x;
  return apply(Code::QUANTIZE, {x.index}, x.shape, grid);
}

Placed Steps::clamped(Placed x, int min_code, int max_code) {
  const auto limit = [&](Code code, int bound) {
    const int other = codes({1}, std::array{static_cast<uint8_t>(bound)}, x.grid);
    x = apply(code, {x.index, other}, x.shape, x.grid);
  };
  if (min_code > 0) limit(Code::MAXIMUM, min_code);
  if (max_code < 255) limit(Code::MINIMUM, max_code);
  return x;
}

// GATHER takes its places as int32, counted from 0.
Placed Steps::looked_up(const Placed& x, const Table& table, const Quantization& grid) {
  const int wide = add(Code::CAST, {x.index}, numbers(channels_last(x.shape)));
  const OpSettings adding = CreateAddOptions(builder);
  const int places = numbers(channels_last(x.shape));
  add(Code::ADD, {wide, list({128})}, places, adding);
  const OpSettings gathering = CreateGatherOptions(builder);
  return apply(Code::GATHER, {codes({256}, table, grid), places}, x.shape, grid, gathering);
}

std::pair<Placed, Border> Steps::padded_for(const Placed& x, const Window& window, uint8_t filler) {
  const Padding& padding = window.padding;
  if (padding == Padding(0)) return {x, Border::valid};
  Window same = window;
  same.padding = Padding::same();
  slide(same, x.shape);
  if (same.padding == padding) return {x, Border::same};
  Indices inputs{x.index, constant({4, 2}, {0, 0, padding.top, padding.bottom, padding.left,
                                            padding.right, 0, 0})};
  if (filler != x.grid.zero_point) inputs.push_back(codes({1}, std::array{filler}, x.grid));
  const Shape shape{x.shape.channels, x.shape.height + padding.top + padding.bottom,
                    x.shape.width + padding.left + padding.right};
  return {apply(inputs.size() == 2 ? Code::PAD : Code::PADV2, inputs, shape, x.grid),
          Border::valid};
}

Placed Steps::convolved(const Placed& x, const Convolution& conv, const QuantizedWeights& given,
                        const Quantization& grid) {
  const SymmetricWeights ours(given, x.grid.scale);
  const auto [input, border] = padded_for(x, conv.window, static_cast<uint8_t>(x.grid.zero_point));
  const Size stride = conv.window.stride, dilation = conv.window.dilation;
  const int offsets = bias(ours.bias, ours.units);
  if (conv.groups == 1 || conv.group_inputs() > 1) {
    const int filters = ours.write(*this, ours.dims, 0, std::identity());
    return apply(Code::CONV_2D, {input.index, filters, offsets}, conv.output, grid,
                 CreateConvOptions(builder, border, stride.width, stride.height, Fused::none,
                                   dilation.width, dilation.height));
  }
  const int filters =
      ours.write(*this, {1, ours.dims.n, ours.dims.h, ours.dims.w}, 3, [](Index at) {
        return Index{0, at.n, at.y, at.x};
      });
  return apply(
      Code::DEPTHWISE_CONV_2D, {input.index, filters, offsets}, conv.output, grid,
      CreateDepthwiseOptions(builder, border, stride.width, stride.height, conv.group_outputs(),
                             Fused::none, dilation.width, dilation.height));
}

// TRANSPOSE_CONV has no groups and no dilation, so both are expressed with weights of 0. If the
// padding is not the operator's "same", the whole output is computed, and the padding is cut off
// afterwards.
Placed Steps::deconvolved(const Placed& x, const Convolution& conv, const QuantizedWeights& given,
                          const Quantization& grid) {
  const SymmetricWeights ours(given, x.grid.scale);
  const auto& [kernel, stride, dilation, padding] = conv.window;
  const Dims dims{ours.dims.n, x.shape.channels, (kernel.height - 1) * dilation.height + 1,
                  (kernel.width - 1) * dilation.width + 1};
  const int filters = ours.write(*this, dims, 0, [&, spread = dilation](Index at) {
    const int group = at.n / (dims.n / conv.groups);
    return Index{at.n, group * ours.dims.c + at.c, at.y * spread.height, at.x * spread.width};
  });
  const Shape wanted = conv.layer_output();
  const bool is_same = wanted.height == x.shape.height * stride.height &&
                       wanted.width == x.shape.width * stride.width &&
                       padding.top == std::max(dims.h - stride.height, 0) / 2 &&
                       padding.left == std::max(dims.w - stride.width, 0) / 2;
  const Shape whole = is_same ? wanted
                              : Shape{wanted.channels, wanted.height + padding.top + padding.bottom,
                                      wanted.width + padding.left + padding.right};
  const OpSettings settings = CreateDeconvOptions(builder, is_same ? Border::same : Border::valid,
                                                  stride.width, stride.height);
  const Placed output =
      apply(Code::TRANSPOSE_CONV,
            {list(channels_last(whole)), filters, x.index, bias(ours.bias, ours.units)}, whole,
            grid, settings);
  return whole == wanted ? output
                         : cut(output, {0, 0, padding.top, padding.left}, {1, 1, 1, 1}, wanted);
}

Placed Steps::summed(const Placed& x, const Window& window, float weight, float offset,
                     const Quantization& grid) {
  const Convolution conv = Convolution::conv(x.shape, x.shape.channels, window, x.shape.channels);
  const Tensor all(conv.weight_dims(), std::vector(conv.weight_dims().size(), weight));
  QuantizedWeights quantized;
  quantize_weights(all, std::vector(x.shape.channels, offset), x.grid.scale, {}, quantized);
  return convolved(x, conv, quantized, grid);
}

// TensorFlow Lite Micro joins at most ten tensors at once.
Placed Steps::concatenated(std::span<const Placed> parts, const Quantization& grid) {
  constexpr size_t most = 10;
  if (parts.size() == 1) return parts[0];
  if (parts.size() > most) {
    std::vector<Placed> groups;
    for (size_t first = 0; first < parts.size(); first += most) {
      groups.push_back(
          concatenated(parts.subspan(first, std::min(most, parts.size() - first)), grid));
    }
    return concatenated(groups, grid);
  }
  Indices tensors;
  Shape shape{0, parts[0].shape.height, parts[0].shape.width};
  for (const Placed& part : parts) {
    tensors.push_back(part.index);
    shape.channels += part.shape.channels;
  }
  return apply(Code::CONCATENATION, tensors, shape, grid, CreateConcatOptions(builder, 3));
}

Placed Steps::relabelled(const Placed& x, Shape shape) {
  if (x.shape == shape) return x;
  return apply(Code::RESHAPE, {x.index, list(channels_last(shape))}, shape, x.grid);
}

Placed Steps::reshaped(const Placed& x, Shape shape) {
  if (x.shape.channels == shape.channels) return relabelled(x, shape);
  // The two orders differ only where there are several channels and several pixels.
  const auto are_mixed = [](Shape one) { return one.channels > 1 && one.pixels() > 1; };
  const Placed planar = are_mixed(x.shape) ? transposed(x, {2, 0, 1}) : x;
  if (!are_mixed(shape)) return relabelled(planar, shape);
  return transposed(relabelled(planar, {shape.width, shape.channels, shape.height}), {1, 2, 0});
}

Placed Steps::transposed(const Placed& x, std::array<int, 3> order) {
  constexpr std::array axes{3, 1, 2};
  const std::array sides{x.shape.channels, x.shape.height, x.shape.width};
  return apply(Code::TRANSPOSE,
               {x.index, list({0, axes[order[1]], axes[order[2]], axes[order[0]]})},
               {sides[order[0]], sides[order[1]], sides[order[2]]}, x.grid);
}

Placed Steps::cut(const Placed& x, Index first, Index step, Shape shape) {
  const Indices starts{0, first.y, first.x, first.c}, steps{1, step.y, step.x, step.c};
  Indices ends = channels_last(shape);
  for (size_t i = 0; i < 4; ++i) ends[i] = starts[i] + (ends[i] - 1) * steps[i] + 1;
  const OpSettings settings = CreateStridedOptions(builder);
  return apply(Code::STRIDED_SLICE, {x.index, list(starts), list(ends), list(steps)}, shape, x.grid,
               settings);
}

}  // namespace tiny::detail::tflite
