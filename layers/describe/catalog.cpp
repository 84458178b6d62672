#include "catalog.h"

#include "names.h"
#include "option_reader.h"

namespace tiny {
namespace {

using detail::as_option;

template <class Multiplying>
Options multiplying_options(const Multiplying& layer) {
  return {{"bias", layer.bias},
          {"init", detail::name_of(layer.init, detail::initializer_names)},
          {"output", detail::name_of(layer.output, detail::output_form_names)}};
}

template <class Convolving>
Options convolving_options(const Convolving& layer) {
  Options options = multiplying_options(layer);
  options["filters"] = layer.filters;
  options["kernel"] = as_option(layer.kernel);
  options["stride"] = as_option(layer.stride);
  options["padding"] = as_option(layer.padding);
  options["dilation"] = as_option(layer.dilation);
  options["groups"] = layer.groups;
  if (!layer.connections.empty()) options["connections"] = layer.connections;
  return options;
}

template <class Pool>
Options pooling_options(const Pool& pool) {
  return {{"size", as_option(pool.size)},
          {"stride", as_option(pool.stride.value_or(pool.size))},
          {"padding", as_option(pool.padding)}};
}

}  // namespace

Conv2d::Conv2d(const Conv2dOptions& conv) : LayerDescription{"conv", convolving_options(conv)} {}

Deconv2d::Deconv2d(const Deconv2dOptions& deconv)
    : LayerDescription{"deconv", convolving_options(deconv)} {
  options["output_padding"] = as_option(deconv.output_padding);
}

FullyConnected::FullyConnected(const FullyConnectedOptions& fc)
    : LayerDescription{"fc", multiplying_options(fc)} {
  options["units"] = fc.units;
  options["batch_dims"] = fc.batch_dims;
}

MaxPool2d::MaxPool2d(const MaxPool2dOptions& pool)
    : LayerDescription{"maxpool", pooling_options(pool)} {}

AvgPool2d::AvgPool2d(const AvgPool2dOptions& pool)
    : LayerDescription{"avgpool", pooling_options(pool)} {
  options["count_padding"] = pool.count_padding;
}

BatchNorm::BatchNorm(const BatchNormOptions& norm)
    : LayerDescription{"batchnorm", {{"momentum", norm.momentum}, {"epsilon", norm.epsilon}}} {}

Embedding::Embedding(const EmbeddingOptions& embedding)
    : LayerDescription{"embedding",
                       {{"tokens", embedding.tokens},
                        {"channels", embedding.channels},
                        {"positions", embedding.positions}}} {}

LayerNorm::LayerNorm(const LayerNormOptions& norm)
    : LayerDescription{"layernorm", {{"epsilon", norm.epsilon}, {"bias", norm.bias}}} {}

Attention::Attention(std::vector<std::string> layers, const AttentionOptions& attention)
    : LayerDescription{
          "attention",
          {{"heads", attention.heads}, {"causal", attention.causal}, {"rotary", attention.rotary}},
          {},
          std::move(layers)} {}

Reshape::Reshape(Shape shape)
    : LayerDescription{"reshape",
                       {{"shape", std::vector{shape.channels, shape.height, shape.width}}}} {}

Bilinear::Bilinear(Size factor, const std::string& align)
    : LayerDescription{"bilinear", {{"factor", as_option(factor)}, {"align", align}}} {}

Upsample::Upsample(Size factor) : LayerDescription{"upsample", {{"factor", as_option(factor)}}} {}

}  // namespace tiny
