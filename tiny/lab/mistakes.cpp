#include "mistakes.h"

#include <algorithm>

#include "../../kernels/reference/convolution.h"
#include "../../kernels/runtime/layout.h"

namespace tiny::lab {
namespace {

using namespace detail;

// A padded term should be 0. With the byte 0 as its code, it is -zero_point * the weight.
void find_padding_errors(const IntegerProduct& product, LayerDamage& layer) {
  const Convolution& conv = product.convolution();
  const Shape shape = conv.layer_output();
  layer.padding_errors.resize(shape.size());
  if (conv.transposed) return;  // a deconvolution reads no padding
  layer.pads = conv.window.padding != Padding(0);
  // On a picture whose bytes are all 0, the mistaken layer gives -zero_point * the weight for every
  // tap. The right sum leaves out the padded taps, so the difference is the error.
  const QuantizedTensor& weights = product.weights.codes;
  const int zero_point = product.input().zero_point, taps = weights.dims.sample().size();
  std::vector<int64_t> mistaken(shape.channels);
  for (int i = 0; i < weights.dims.size(); ++i) {
    mistaken[i / taps] -= zero_point * (weights.code(i) - weights.grid(i / taps).zero_point);
  }
  const std::vector<uint8_t> codes(conv.input.size());
  const Images<uint8_t> input{codes.data(), conv.input, zero_point};
  for (int i = 0; i < shape.size(); ++i) {
    const int pixel = i / shape.channels;
    const Index at{0, i % shape.channels, pixel / shape.width, pixel % shape.width};
    layer.padding_errors[i] = mistaken[at.c] - reference::output_sum(conv, input, weights, at);
  }
}

}  // namespace

MistakenModel::MistakenModel(FrozenModel model, Mistake mistake)
    : model_(std::move(model)), graph_(graph_of(model_)), mistake_(mistake) {
  for (int link = 1; link < graph_.wiring.size(); ++link) {
    const auto* op = graph_.product(link);
    if (!op) continue;
    LayerDamage& layer = layers_.emplace_back(LayerDamage{.link = link});
    if (mistake == Mistake::padding) find_padding_errors(*op->product, layer);
  }
}

uint8_t MistakenModel::mistaken_code(const IntegerProduct& product, int channel,
                                     int64_t sum) const {
  if (mistake_ == Mistake::narrow_accumulator) sum = static_cast<int16_t>(sum);
  const int64_t accumulator = sum + product.weights.bias[channel];
  const Rescale rescale = product.rescale(channel);
  const int64_t steps = mistake_ == Mistake::truncation
                            ? (accumulator * rescale.multiplier) >> rescale.shift
                            : rescale.apply(accumulator);
  const Quantization& grid = product.output();
  return std::clamp<int64_t>(grid.zero_point + steps, grid.min_code, grid.max_code);
}

// Like ProductOp::run. The sums come from the real kernel, and the mistake is made after that.
void MistakenModel::run_linear(const LayerDamage& layer, int batch) {
  const auto& op = *graph_.product(layer.link);
  const Dims from = batch_of(batch, op.input), to = batch_of(batch, op.output);
  const uint8_t* given = wrong_.codes[graph_.wiring[layer.link].inputs[0]].data();
  std::vector<uint8_t> input(given, given + from.size()), output(to.size());
  if (op.rows > 0) to_planar(given, from, input.data());

  const Shape shape = op.product->convolution().layer_output();
  const auto to_codes = [&](const Sums& block) {
    block.integers([&](const auto* sums) {
      for (int i = 0; i < block.count; ++i) {
        const auto at = static_cast<int>((block.first + i) % shape.size());
        const int64_t sum = sums[i] + (layer.pads ? layer.padding_errors[at] : 0);
        output[block.first + i] = mistaken_code(*op.product, at % shape.channels, sum);
      }
    });
  };
  op.product->sum(batch * std::max(op.rows, 1), input.data(), to_codes, wrong_.scratch);

  uint8_t* codes = wrong_.codes[layer.link].resize(to.size());
  std::copy(output.begin(), output.end(), codes);
  if (op.rows > 0) to_interleaved(output.data(), to, codes);
}

Tensor MistakenModel::run(const Tensor& input) {
  Tensor unused;
  model_.run(input, unused, right_);
  const auto right = [&](int link) -> const auto& {
    return graph_.codes(link, buffers_of(right_));
  };
  const int batch = input.dims().n, links = graph_.wiring.size();
  wrong_.codes.resize(links);
  std::copy_n(right(0).data(), input.size(), wrong_.codes[0].resize(input.size()));

  auto layer = layers_.begin();
  for (int link = 1; link < links; ++link) {
    if (layer == layers_.end() || layer->link != link) {
      graph_.run_step(link, batch, wrong_);
      continue;
    }
    run_linear(*layer, batch);
    const auto& wanted = right(link);
    for (int64_t i = 0; i < wanted.size(); ++i) {
      const int error = wrong_.codes[link][i] - wanted[i];
      ++layer->codes;
      layer->changed += error != 0;
      layer->error_sum += error;
    }
    ++layer;
  }
  const Dims dims = batch_of(batch, model_.output_shape());
  std::vector<uint8_t> output(dims.size());
  to_planar(wrong_.codes[links - 1].data(), dims, output.data());
  return model_.output_values(output, input);
}

}  // namespace tiny::lab
