#include "mistakes.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "../../kernels/reference/convolution.h"
#include "../../kernels/runtime/layout.h"
#include "../explain/sums.h"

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

Outcome requantized(const IntegerProduct& product, int channel, int64_t sum, bool adds_half) {
  const int64_t accumulator = sum + product.weights.bias[channel];
  const Rescale rescale = product.rescale(channel);
  const int64_t steps =
      adds_half ? rescale.apply(accumulator) : (accumulator * rescale.multiplier) >> rescale.shift;
  const Quantization& grid = product.output();
  const auto code = std::clamp<int64_t>(grid.zero_point + steps, grid.min_code, grid.max_code);
  return {sum, steps, static_cast<int>(code)};
}

// Among equal errors the larger sum counts as worse, because an empty background shows little.
std::pair<int, int64_t> badness(const Outcome& right, const Outcome& mistaken) {
  return {std::abs(mistaken.code - right.code), std::abs(right.sum)};
}

// The sample, and the place in its output, of the kernel's sum with this number.
Index place_of_sum(const ProductOp& op, int64_t number) {
  const Shape shape = op.product->convolution().layer_output();
  return place_of(planar_offset(shape, place_at(shape, number)), op.output);
}

// The real kernel's sums of products, channels innermost.
std::vector<int64_t> sums_of(const ProductOp& op, int batch, const uint8_t* given,
                             Scratch& scratch) {
  const Dims from = batch_of(batch, op.input);
  std::vector<uint8_t> input(given, given + from.size());
  if (op.rows > 0) to_planar(given, from, input.data());
  std::vector<int64_t> all(batch_of(batch, op.output).size());
  const auto keep = [&](const Sums& block) {
    block.integers([&](const auto* sums) { std::copy_n(sums, block.count, &all[block.first]); });
  };
  op.product->sum(batch * std::max(op.rows, 1), input.data(), keep, scratch);
  return all;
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

// Like ProductOp::run. The sums come from the real kernel, and the mistake is made after that.
void MistakenModel::run_linear(LayerDamage& layer, int batch) {
  const ProductOp& op = *graph_.product(layer.link);
  const uint8_t* input = wrong_.codes[graph_.wiring[layer.link].inputs[0]].data();
  const std::vector<int64_t> sums = sums_of(op, batch, input, wrong_.scratch);
  const Shape shape = op.product->convolution().layer_output();
  const bool truncates = mistake_ == Mistake::truncation;

  std::vector<uint8_t> output(sums.size());
  for (size_t i = 0; i < sums.size(); ++i) {
    const auto channel = static_cast<int>(i % shape.channels);
    int64_t sum = sums[i];
    if (layer.pads) sum += layer.padding_errors[i % shape.size()];
    if (mistake_ == Mistake::narrow_accumulator) sum = in_16_bits(sum);
    const Outcome right = requantized(*op.product, channel, sums[i], true);
    const Outcome mistaken = requantized(*op.product, channel, sum, !truncates);
    output[i] = mistaken.code;

    layer.largest_sum = std::max(layer.largest_sum, std::abs(right.sum));
    layer.hit += mistaken.sum != right.sum || mistaken.steps != right.steps;
    if (mistaken.code == right.code) continue;
    std::optional<WrongSum>& worst = layer.worst;
    if (!worst || badness(right, mistaken) > badness(worst->right, worst->mistaken)) {
      const Index at = place_of_sum(op, static_cast<int64_t>(i));
      worst = WrongSum{samples_done_ + at.n, at, right, mistaken};
    }
  }
  layer.sums += std::ssize(sums);

  const Dims to = batch_of(batch, op.output);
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
  std::copy_n(right(0).data(), right(0).size(), wrong_.codes[0].resize(right(0).size()));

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
      layer->changed += error != 0;
      layer->error_sum += error;
    }
    ++layer;
  }
  samples_done_ += batch;
  const Dims dims = batch_of(batch, model_.output_shape());
  std::vector<uint8_t> output(dims.size());
  to_planar(wrong_.codes[links - 1].data(), dims, output.data());
  return model_.output_values(output, input);
}

}  // namespace tiny::lab
