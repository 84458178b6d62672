// Narrow weights in groups, and the arithmetic weight_only.
#include "../../../kernels/linear/weights.h"
#include "../../../tiny/explain/recording.h"
#include "../../../tiny/files/model_file.h"
#include "../../../tiny/graph/frozen_graph.h"
#include "../../../tiny/graph/generate.h"
#include "../../../tiny/model/gpt.h"
#include "../../kernels/paths.h"
#include "../every_layer.h"

using namespace tiny;

namespace {

// One filter in groups of three. Its scale is 1/16, because its largest weight is 7 * 16 / 16.
const std::vector<float> uneven_filter = {7, -3, 1.25F, 0.4375F, -0.125F, 0.05F, -1.3125F};

Network uneven_layer(Arithmetic arithmetic) {
  Network net(Shape{7}, {.arithmetic = arithmetic, .weight_bits = 4, .group_size = 3});
  net.add(FullyConnected({.units = 1}), "fc");
  net.parameter("fc.weight").value = Tensor({1, 7}, uneven_filter);
  return net;
}

template <class T>
std::vector<T>& array_in(ModelDescription& model, const char* name) {
  return std::get<std::vector<T>>(model.layers[0].arrays.at(name).values);
}

ModelDescription frozen_uneven_layer() {
  return freeze(test::as_if_trained(uneven_layer(Arithmetic::int8))).describe();
}

}  // namespace

TEST_CASE("each group gets its own factor, and so does a short last group") {
  ModelDescription model = frozen_uneven_layer();
  CHECK(array_in<float>(model, "weight_scale") == std::vector{0.0625F});
  CHECK(array_in<uint8_t>(model, "weight_factor") == std::vector<uint8_t>{16, 1, 3});
  CHECK(array_in<int8_t>(model, "weight") == std::vector<int8_t>{7, -3, 1, 7, -2, 1, -7});
  const FrozenModel opened(model);
  const QuantizedTensor& codes = detail::graph_of(opened).weights(1).codes;
  CHECK(std::vector<int8_t>(codes.bytes.begin(), codes.bytes.end()) ==
        std::vector<int8_t>{112, -48, 16, 7, -2, 1, -21});
}

TEST_CASE("a group clips its largest weight if that lowers its error") {
  // At 2 bits, the factor 16 would round every 7 to 0. The mean of the group, 10, does better.
  const Tensor weights({1, 4}, {16, 7, 7, 0});
  detail::QuantizedWeights rounded;
  detail::quantize_weights(weights, {}, 1, {.bits = 2, .group_size = 3}, rounded);
  CHECK(rounded.codes.bytes == std::vector<uint8_t>{10, 10, 10, 0});
}

TEST_CASE(
    "groups lower the weights' error at every narrow width, with the same codes on every path") {
  Random random;
  Tensor weights = test::random_tensor({5, 75}, random, -1, 1);
  for (float& weight : weights) weight *= weight * weight * weight * weight;  // a few are large
  for (int bits = 2; bits <= 8; ++bits) {
    CAPTURE(bits);
    const auto rounded = [&](int group_size) {
      detail::QuantizedWeights result;
      detail::quantize_weights(weights, {}, 1, {.bits = bits, .group_size = group_size}, result);
      return result.codes;
    };
    const auto error = [&](int group_size) {
      const Tensor values = dequantize(rounded(group_size));
      double sum = 0;
      for (int i = 0; i < values.size(); ++i) sum += std::pow(values[i] - weights[i], 2);
      return sum;
    };
    CHECK((bits == 8 ? rounded(4) == rounded(0) : error(4) < 0.8 * error(0)));
    CHECK(rounded(75) == rounded(0));
    const QuantizedTensor codes = rounded(4);
    test::on_every_path([&] { CHECK(rounded(4) == codes); });
  }
}

TEST_CASE("weight_only rounds the weights and nothing else, and needs no ranges") {
  Network net = uneven_layer(Arithmetic::weight_only);
  net.parameter("fc.bias").value[0] = 0.001F;
  const Tensor input({1, 7}, {0, 0, 1.001F, 0, 0, 1, 0});
  // 1.25 is rounded to 1, and 0.05 to 0.0625.
  CHECK(net.forward(input, Mode::train)[0] ==
        doctest::Approx(1.001 + 0.0625 + 0.001).epsilon(1e-6));
  Tensor back;
  net.backward(Tensor({1, 1}, {1}), back);
  CHECK(back[2] == 1);
  CHECK(net.parameter("fc.weight").gradient[2] == 1.001F);
  CHECK(uneven_layer(Arithmetic::weight_only).forward(input)[0] == doctest::Approx(1.0635));
  net.set_arithmetic("fc", Arithmetic::float32);
  CHECK(net.forward(input)[0] == doctest::Approx(1.25 * 1.001 + 0.05 + 0.001));
}

TEST_CASE("a text model writes in weight_only what its forward pass predicts") {
  ModelDescription model =
      gpt({.tokens = 6, .context = 12, .blocks = 1, .heads = 2, .channels = 8});
  model.classes = {"a", "b", "c", "d", "e", "f"};
  Network net(model);
  net.set_precision({.arithmetic = Arithmetic::weight_only, .weight_bits = 2, .group_size = 4});
  const GenerateOptions options{.prompt = "a", .length = 12, .temperature = 0};
  const std::vector<int> written = generate(net, options).tokens;
  Tensor input({1, 1, 1, 12});
  for (int i = 1; i < 12; ++i) input[i] = static_cast<float>(written[i - 1]);
  const Tensor logits = net.forward(input);
  for (int step = 0; step < 12; ++step) {
    for (int token = 0; token < 6; ++token) {
      CHECK(logits(0, token, 0, step) <= logits(0, written[step], 0, step) + 1e-5F);
    }
  }
  net.set_arithmetic(Arithmetic::float32);
  CHECK(generate(net, options).tokens != written);
}

TEST_CASE("a model file packs the narrow codes and their factors") {
  Network net(Shape{160}, {.weight_bits = 4, .group_size = 16});
  net.add(FullyConnected({.units = 20}));
  net = test::as_if_trained(std::move(net));
  const auto file_of = [&] { return detail::to_binary({freeze(net).describe()}); };
  const std::string grouped = file_of();
  const Tensor input = test::noise_for({160});
  CHECK(FrozenModel(detail::from_binary(grouped).model).run(input) == freeze(net).run(input));
  net.set_precision({.weight_bits = 4});
  // 200 factors take 100 bytes. The rest is the names of the new array and the new option.
  CHECK(grouped.size() - file_of().size() == 100 + 65);
}

TEST_CASE("groups that cannot be right are refused") {
  const auto refuses = [](const auto& damage, const char* words) {
    ModelDescription model = frozen_uneven_layer();
    damage(model);
    CHECK_THROWS_WITH(FrozenModel{model}, doctest::Contains(words));
  };
  using Model = ModelDescription;
  refuses([](Model& m) { array_in<uint8_t>(m, "weight_factor")[0] = 17; }, "factor 17");
  refuses([](Model& m) { array_in<uint8_t>(m, "weight_factor")[1] = 0; }, "factor 0");
  refuses([](Model& m) { array_in<int8_t>(m, "weight")[0] = 8; }, "code 8");
  refuses([](Model& m) { m.layers[0].arrays.erase("weight_factor"); }, "is missing");
  refuses([](Model& m) { m.layers[0].options.erase("group_size"); }, "needs the option");
  refuses([](Model& m) { m.layers[0].options["group_size"] = 4; }, "must be 1x2");
  CHECK_THROWS_WITH(Network(Shape{4}, {.weights = WeightScheme::per_tensor, .group_size = 2}),
                    doctest::Contains("per-tensor"));
  CHECK_THROWS_WITH(Network(Shape{4}, {.group_size = -1}), doctest::Contains("group_size"));
}

TEST_CASE("a trace rounds an updated weight with its group's factor") {
  const Network net = test::as_if_trained(uneven_layer(Arithmetic::int8));
  // Weight 2 is 20 units of the scale, and has the code 16. Its input is 0, so it does not move.
  const Recording recording(net, Tensor({1, 7}, {1, 0, 0, 0, 0, 0, 0}), {.target = Tensor({1, 1})});
  const Trace trace = recording.trace("fc", {0, 2, 0, 0}, Pass::weight_gradient);
  CHECK(trace.update.value_or(Trace::Update{}).code_after == 16);
}
