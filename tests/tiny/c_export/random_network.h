// Small frozen models of every kind of layer, in shapes and widths that nobody chose.
#pragma once

#include "../../../tiny/exchange/c/c_export.h"
#include "../../../tiny/learning/learner.h"
#include "../every_layer.h"

namespace test {

class RandomNetwork {
 public:
  // A wide network has enough channels to fill several vectors of 16 bytes.
  explicit RandomNetwork(int seed, bool wide = false)
      : wide_(wide), random_(seed), net_(input(), precision()) {
    tiny::Precision grouped = net_.precision();
    if (grouped.weights == tiny::WeightScheme::per_channel) {
      grouped.group_size = std::array{0, 0, 8, 0, 5, 16, 0}[seed % 7];
    }
    net_.set_precision(grouped);
    for (int layers = 2 + random_.below(8); std::ssize(net_.layers()) < layers;) {
      try {
        tiny::Network longer(net_.describe());
        longer.add(next_layer());
        const int times = wide ? 4 : 1;
        if (longer.output_shape().size() <= 1500 * times &&
            longer.layers().back().parameters <= 4000 * times) {
          net_ = std::move(longer);
        }
      } catch (const tiny::Error&) {  // it does not fit the layer before
      }
    }
  }

  tiny::FrozenModel frozen() && { return freeze(as_if_trained(std::move(net_))); }

  // The same, but its sums are rounded as in a model from TensorFlow Lite.
  tiny::FrozenModel frozen_as_tflite() && {
    tiny::ModelDescription model = std::move(*this).frozen().describe();
    for (tiny::LayerDescription& layer : model.layers) {
      for (const char* kind : {"conv", "deconv", "fc", "add", "avgpool", "globalavgpool"}) {
        if (layer.kind == kind) layer.options["rounding"] = "tflite";
      }
    }
    return tiny::FrozenModel(model);
  }

  // To learn one task or another, in all layers or in some. Nothing if it cannot.
  std::optional<std::pair<tiny::FrozenModel, tiny::COptions>> learning() && {
    net_.info().task = one_of({0, 1}) ? tiny::Task::classify : tiny::Task::regress;
    const tiny::FrozenModel model = freeze(as_if_trained(net_));
    tiny::COptions options{.plain = one_of({0, 0, 1}) == 1, .interleaved = one_of({0, 1}) == 1};
    for (const tiny::LayerSummary& layer : model.layers()) {
      if (layer.parameters > 0 && one_of({0, 1, 1})) options.learn.push_back(layer.name);
    }
    if (options.learn.empty()) options.learn = {"all"};
    try {
      tiny::Learner{model};
    } catch (const tiny::Error&) {  // it has a softmax in the middle, or no weights
      return std::nullopt;
    }
    return std::pair(model, options);
  }

 private:
  int one_of(std::initializer_list<int> numbers) {
    return numbers.begin()[random_.below(numbers.size())];
  }
  int channels() {
    return wide_ ? one_of({3, 8, 10, 16, 21, 32, 35}) : one_of({1, 2, 3, 4, 5, 8, 11, 12, 16});
  }
  tiny::Size size(std::initializer_list<int> sides) { return {one_of(sides), one_of(sides)}; }

  tiny::Shape input() { return {channels(), one_of({1, 4, 5, 9}), one_of({1, 3, 6, 10})}; }

  tiny::Precision precision() {
    return {.weight_bits = one_of({8, 8, 8, 4, 3, 2}),
            .activation_bits = one_of({8, 8, 8, 5}),
            .weights = one_of({0, 0, 1}) ? tiny::WeightScheme::per_tensor
                                         : tiny::WeightScheme::per_channel};
  }

  tiny::LayerDescription product() {
    using namespace tiny;
    const int inputs = net_.output_shape().channels, groups = one_of({1, 1, 1, 2, inputs, inputs});
    const int filters = groups == inputs ? inputs * one_of({1, 1, 2}) : groups * channels();
    const Size kernel = size({1, 2, 3, 3}), stride = size({1, 1, 2, 3}),
               dilation = size({1, 1, 1, 2});
    const Padding padding = one_of({0, 1}) ? Padding(0)
                                           : Padding{one_of({0, 1, 3}), one_of({0, 1, 2}),
                                                     one_of({0, 1}), one_of({0, 1, 3})};
    switch (random_.below(5)) {
      case 0:
        return FullyConnected({.units = channels(), .batch_dims = one_of({1, 1, 2, 3})});
      case 1:
        return Deconv2d({filters, kernel, stride, padding, size({0, 0, 1}), dilation, groups});
      default:
        return Conv2d({filters, kernel, stride, padding, dilation, groups});
    }
  }

  tiny::LayerDescription merging() {
    std::vector<std::string> names = {"input"};
    for (const tiny::LayerSummary& layer : net_.layers()) names.push_back(layer.name);
    return {std::array{"add", "mul", "concat"}[random_.below(3)],
            {},
            "",
            {names[random_.below(names.size())], names.back()}};
  }

  tiny::LayerDescription next_layer() {
    using namespace tiny;
    const Shape shape = net_.output_shape();
    switch (random_.below(20)) {
      case 0:
        return MaxPool2d({size({1, 2, 3}), size({1, 2}), one_of({0, 1})});
      case 1:
        return AvgPool2d({size({1, 2, 3}), size({1, 2}), one_of({0, 1}), one_of({0, 1}) == 1});
      case 2:
        return Upsample(size({1, 2, 3}));
      case 3:
        return Reshape({shape.width, shape.channels, shape.height});
      case 4:
        return Transpose(one_of({0, 1}) ? std::vector{1, 2, 0} : std::vector{0, 2, 1});
      case 5:
        return Slice({one_of({0, 1}), 0}, {shape.channels - 1, (shape.height + 1) / 2});
      case 6:
        return {std::array{"flatten", "globalavgpool", "softmax", "dropout"}[random_.below(4)]};
      case 7:
        return {std::array{"relu", "relu6", "batchnorm"}[random_.below(3)]};
      case 8:
        return {std::array{"tanh", "sigmoid", "elu", "leakyrelu", "hardswish",
                           "hardsigmoid"}[random_.below(6)]};
      case 9:
        return Clip(-0.25, 0.5);
      case 10:
      case 11:
      case 12:
        return merging();
      default:
        return product();
    }
  }

  bool wide_;
  tiny::Random random_;
  tiny::Network net_;
};

}  // namespace test
