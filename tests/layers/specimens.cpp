#include "specimens.h"

namespace test {
namespace {

using namespace tiny;

// x + gain * x^2, with one gain for the layer.
struct Bend : CustomLayer {
  Parameter gain{"gain", Tensor({1}, {0.3F}), {}};

  std::vector<Parameter*> parameters() override { return {&gain}; }
  bool is_elementwise() const override { return true; }
  Tensor forward(const Tensor& input, Mode) override {
    Tensor output = input;
    for (float& x : output) x += gain.value[0] * x * x;
    return output;
  }
  Tensor backward(const Tensor& input, const Tensor& gradient) override {
    Tensor result = gradient;
    for (int64_t i = 0; i < input.size(); ++i) {
      gain.gradient[0] += gradient[i] * input[i] * input[i];
      result[i] *= 1 + 2 * gain.value[0] * input[i];
    }
    return result;
  }
};

LayerDescription named(std::string name, LayerDescription layer,
                       std::vector<std::string> inputs = {}) {
  layer.name = std::move(name);
  if (!inputs.empty()) layer.inputs = std::move(inputs);
  return layer;
}

LayerDescription held_fixed(LayerDescription layer) {
  layer.options["trainable"] = false;
  return layer;
}

std::vector<Specimen> specimens() {
  const Shape picture{4, 7, 6};
  const Conv2d conv({.filters = 4, .kernel = 3, .padding = 1});
  const Conv2d plain({.filters = 4, .kernel = 3, .padding = 1, .bias = false});
  const FullyConnected fc({.units = 5});
  const BatchNorm norm({.momentum = 1});  // so that one pass settles its statistics
  const IntegerLists table{{0, 1}, {3}, {0, 2, 3}};
  const LayerDescription bend{"bend"};
  const auto one = [&](const char* name, const LayerDescription& layer) {
    return Specimen{name, picture, {layer}};
  };
  // A bias on the keys would have no gradient, because it adds the same to all scores of a row.
  const auto attention = [](const char* name, int key_channels, const AttentionOptions& options) {
    const auto projection = [](const char* role, int filters) {
      return named(
          role,
          Conv2d({.filters = filters, .kernel = 1, .bias = false, .init = Initializer::lecun}),
          {"input"});
    };
    return Specimen{name,
                    {8, 1, 5},
                    {projection("q", 8), projection("k", key_channels),
                     projection("v", key_channels), Attention({"q", "k", "v"}, options)}};
  };
  return {
      one("conv", conv),
      one("conv 1x1", Conv2d({.filters = 19, .kernel = 1, .bias = false})),
      one("conv to codes", Conv2d({.filters = 3, .kernel = 2, .output = OutputForm::codes})),
      one("conv strided", Conv2d({.filters = 3, .kernel = {3, 2}, .stride = {2, 3}})),
      one("conv padded", Conv2d({.filters = 3, .kernel = 3, .padding = {0, 1, 2, 3}})),
      one("conv same",
          Conv2d({.filters = 3, .kernel = 4, .stride = 2, .padding = Padding::same()})),
      one("conv valid", Conv2d({.filters = 3, .kernel = {7, 5}, .padding = Padding::valid()})),
      one("conv dilated", Conv2d({.filters = 3, .kernel = 3, .padding = 1, .dilation = {3, 2}})),
      one("conv grouped", Conv2d({.filters = 6, .kernel = 3, .stride = 2, .groups = 2})),
      one("conv depthwise", Conv2d({.filters = 4, .kernel = 3, .padding = 1, .groups = 4})),
      one("conv depthwise twice", Conv2d({.filters = 8, .kernel = 3, .stride = 2, .groups = 4})),
      one("conv table", Conv2d({.filters = 3, .kernel = 3, .connections = table})),
      one("conv grouped table",
          Conv2d({.filters = 2, .kernel = 3, .groups = 2, .connections = {{1}, {2, 3}}})),

      one("deconv", Deconv2d({.filters = 3, .kernel = 3})),
      one("deconv strided", Deconv2d({.filters = 3, .kernel = {4, 2}, .stride = {2, 3}})),
      one("deconv padded", Deconv2d({.filters = 2,
                                     .kernel = 3,
                                     .stride = {2, 3},
                                     .padding = {1, 0, 2, 1},
                                     .output_padding = {1, 2},
                                     .output = OutputForm::codes})),
      one("deconv same",
          Deconv2d({.filters = 2, .kernel = {3, 1}, .stride = 2, .padding = Padding::same()})),
      one("deconv dilated",
          Deconv2d({.filters = 2, .kernel = 2, .output_padding = 1, .dilation = {2, 3}})),
      one("deconv grouped", Deconv2d({.filters = 6, .kernel = 3, .stride = 2, .groups = 2})),
      one("deconv depthwise", Deconv2d({.filters = 4, .kernel = 3, .stride = 2, .groups = 4})),
      one("deconv table", Deconv2d({.filters = 3, .kernel = 2, .connections = table})),

      one("fc", fc),
      one("fc to codes", FullyConnected({.units = 7, .bias = false, .output = OutputForm::codes})),
      one("fc by channel", FullyConnected({.units = 5, .batch_dims = 2})),
      one("fc by row", FullyConnected({.units = 5, .batch_dims = 3})),

      one("batchnorm", norm),
      {"layernorm", {19, 2, 3}, {LayerNorm()}},
      {"layernorm without bias", {8, 1, 3}, {LayerNorm({.epsilon = 0.5, .bias = false})}},
      {"rmsnorm", {19, 2, 3}, {RmsNorm()}},
      attention("attention", 8, {.heads = 2}),
      attention("causal attention with shared heads", 4, {.heads = 4, .causal = true}),
      attention("rotary attention", 4, {.heads = 4, .causal = true, .rotary = true}),
      one("maxpool", MaxPool2d()),
      one("maxpool overlapping", MaxPool2d({.size = {3, 2}, .stride = 1, .padding = 1})),
      one("avgpool", AvgPool2d()),
      one("avgpool padded", AvgPool2d({.size = 3, .stride = 2, .padding = 1})),
      one("avgpool inside",
          AvgPool2d({.size = 3, .stride = 1, .padding = Padding::same(), .count_padding = false})),
      one("globalavgpool", GlobalAvgPool()),
      one("upsample", Upsample({2, 3})),
      one("bilinear", Bilinear({2, 3})),
      one("bilinear from the corners", Bilinear({3, 2}, "corners")),
      one("dropout", Dropout(0.4)),
      one("flatten", Flatten()),
      one("reshape", Reshape({3, 14, 4})),
      one("slice", Slice({1}, {2})),
      one("slice in steps", {"slice",
                             {{"first", std::vector{0, 1, 2}},
                              {"count", std::vector{2, 3, 2}},
                              {"step", std::vector{3, 2, 3}}}}),
      one("transpose", Transpose({1, 2, 0})),
      one("softmax", Softmax()),
      one("relu", Relu()),
      one("relu6", Relu6()),
      one("leakyrelu", LeakyRelu(0.2)),
      one("elu", Elu(0.7)),
      one("clip", Clip(-0.25, 0.5)),
      one("hardsigmoid", Hardsigmoid(0.9, 0.4)),
      one("sigmoid", Sigmoid()),
      one("tanh", Tanh()),
      {"x * sigmoid(x)", picture, {Sigmoid(), Mul({"input", "sigmoid1"})}},
      {"tanh(x) * x", picture, {Tanh(), Mul({"tanh1", "input"})}},
      one("gelu", Gelu()),
      one("gelu with tanh", Gelu("tanh")),
      {"hardswish", picture, {Add({"input", "input", "input"}), Hardswish()}},
      one("add to itself", Add({"input", "input", "input"})),

      {"fused relu", picture, {conv, Relu(), fc}},
      {"fused relu6", picture, {Add({"input", "input", "input", "input", "input"}), Relu6()}},
      {"relu6 fused into conv", picture, {Add({"input", "input"}), conv, Relu6()}},
      {"relu fused into deconv", picture, {Deconv2d({.filters = 3, .kernel = 2}), Relu()}},
      {"relu fused into rows", picture, {FullyConnected({.units = 5, .batch_dims = 3}), Relu()}},
      {"relu after a pool", picture, {conv, AvgPool2d(), Relu(), fc}},
      {"float between two layers",
       picture,
       {Conv2d({.filters = 3, .kernel = 3, .output = OutputForm::real}), Relu(), fc}},
      {"conv, batchnorm, relu", picture, {plain, norm, Relu(), fc}},
      {"deconv, batchnorm", picture, {Deconv2d({.filters = 4, .kernel = 2, .bias = false}), norm}},
      {"rows, batchnorm",
       picture,
       {FullyConnected({.units = 4, .bias = false, .batch_dims = 2}), norm}},
      {"batchnorm alone, relu", picture, {Tanh(), norm, Relu()}},
      {"dropout between two layers", picture, {conv, Dropout(0.3), fc}},
      {"a layer read twice", picture, {named("a", conv), named("b", Relu()), Add({"a", "b"})}},
      {"a fused relu read twice",
       picture,
       {conv, named("a", Relu()), named("b", conv), Add({"a", "b"}), Relu()}},
      {"a layer that batchnorm shares",
       picture,
       {named("a", conv), named("b", norm), Concat({"b", "a"})}},
      {"concat",
       picture,
       {named("a", Conv2d({.filters = 3, .kernel = 1})), named("b", Sigmoid(), {"input"}),
        Concat({"a", "input", "b"}), fc}},
      one("mul by itself", Mul({"input", "input"})),
      {"mul by channel",
       picture,
       {named("a", conv), GlobalAvgPool(), named("b", Sigmoid()), Mul({"a", "b"})}},
      {"mul both ways",
       picture,
       {named("a", Conv2d({.filters = 1, .kernel = {1, 6}})),
        named("b", AvgPool2d({.size = {7, 1}}), {"input"}), Mul({"a", "b"})}},
      {"held-fixed conv", picture, {conv, held_fixed(conv), fc}},
      {"held-fixed batchnorm", picture, {conv, held_fixed(norm), Relu()}},
      {"custom", picture, {conv, bend, fc}},
      {"held-fixed custom", picture, {conv, held_fixed(bend), fc}},
  };
}

}  // namespace

Network Specimen::make(const Precision& precision) const {
  Network net(input, precision);
  for (const LayerDescription& layer : layers) net.add(layer);
  Random random(2);
  for (const LayerDescription& layer : net.describe().layers) {
    for (const auto& [array, values] : layer.arrays) {
      if (array == "weight" && !layer.kind.ends_with("norm")) continue;
      const bool is_factor = array == "weight" || array == "variance";
      for (float& value : net.parameter(layer.name + "." + array).value) {
        value = is_factor ? random.uniform(0.5, 1.5) : random.uniform(-0.4, 0.4);
      }
    }
  }
  return net;
}

Tensor Specimen::batch(int samples) const {
  Random random(3);
  return random_tensor(batch_of(samples, input), random, -1.3, 2);
}

bool Specimen::has(std::string_view kind) const {
  return std::any_of(layers.begin(), layers.end(),
                     [&](const LayerDescription& layer) { return layer.kind == kind; });
}

void for_each_specimen(const std::function<void(const Specimen&)>& test) {
  register_layer<Bend>("bend");
  for (const Specimen& specimen : specimens()) {
    INFO("specimen: ", specimen.name);
    test(specimen);
  }
}

Tensor probe_for(const Network& net, int samples) {
  Random random(4);
  return random_tensor(batch_of(samples, net.output_shape()), random, -0.7, 1);
}

std::map<std::string, Tensor> gradients_of(Network& net, const Tensor& input) {
  std::map<std::string, Tensor> gradients;
  net.clear_gradients();
  net.forward(input, Mode::train);
  net.backward(probe_for(net, input.dims().n), gradients["input"]);
  for (const Parameter* parameter : net.parameters()) {
    gradients[parameter->name] = parameter->gradient;
  }
  return gradients;
}

}  // namespace test
