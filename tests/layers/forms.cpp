// Each layer's forms against one another: the three arithmetics, frozen, and saved and loaded.
#include <set>

#include "../../layers/batch_norm.h"
#include "../../tiny/graph/graph.h"
#include "specimens.h"

namespace {

using namespace tiny;
using namespace test;

constexpr std::array schemes{WeightScheme::per_channel, WeightScheme::per_tensor};

// With the ranges and statistics of specimen.batch().
Network with_ranges(const Specimen& specimen, const Precision& precision) {
  Network net = specimen.make(precision);
  net.forward(specimen.batch(), Mode::train);
  return net;
}

Precision with_bits(int bits, WeightScheme weights = WeightScheme::per_channel) {
  return {.weight_bits = bits, .activation_bits = bits, .gradient_bits = bits, .weights = weights};
}

Tensor sample_of(const Tensor& batch, int n) {
  return {batch_of(1, batch.dims().sample()), {batch.sample(n).begin(), batch.sample(n).end()}};
}

}  // namespace

TEST_CASE("the specimens hold every built-in kind") {
  std::set<std::string> kinds{"table", "embedding"};  // embedding_test.cpp has its own inputs
  for_each_specimen([&](const Specimen& specimen) {
    for (const auto& layer : specimen.layers) kinds.insert(layer.kind);
  });
  std::string known;
  try {
    Network({1}).add({"?"});
  } catch (const Error& error) {
    known = error.what();  // lists them all
  }
  CHECK(std::count(known.begin(), known.end(), ',') + 1 == std::ssize(kinds));
}

TEST_CASE("given the same input codes and ranges, simulated is within one code of int8") {
  for_each_specimen([](const Specimen& specimen) {
    for (const Precision& precision :
         {with_bits(8), with_bits(8, WeightScheme::per_tensor), with_bits(5), with_bits(2)}) {
      Network net = with_ranges(specimen, precision);
      const detail::Graph& graph = detail::graph_of(net);
      for (int i = 1; i < graph.wiring.size(); ++i) {
        if (graph.is_fused(i)) continue;
        const std::string name = graph.wiring[i].name;
        INFO(name, " at ", precision.weight_bits, " bits");
        net.forward(specimen.batch());
        const Tensor real = net.values(name);
        const float step = graph.output(i).grid.value_or(Quantization{0}).scale;
        net.set_arithmetic(name, Arithmetic::simulated);
        net.forward(specimen.batch());
        CHECK(distance(net.values(name), real) <= 1.001 * step);
        net.set_arithmetic(name, std::nullopt);
      }
    }
  });
}

TEST_CASE("any mixture of arithmetics stays close to float, forward and backward") {
  for_each_specimen([](const Specimen& specimen) {
    Random random(6);
    for (int trial = 0; trial < 9; ++trial) {
      Network exact = specimen.make(in_float), net = exact;
      for (const LayerSummary& layer : net.layers()) {
        net.set_arithmetic(layer.name, static_cast<Arithmetic>(random.below(3)));
      }
      const Tensor input = specimen.batch(8);
      const auto wanted = gradients_of(exact, input), got = gradients_of(net, input);
      const std::string last = net.layers().back().name;
      CHECK(relative_error(net.values(last), exact.values(last)) < 0.04);
      CHECK(relative_error(got.at("input"), wanted.at("input")) < 0.2);
    }
  });
}

TEST_CASE("a width of n bits gives at most 2^n codes, and each further bit a smaller error") {
  const Specimen specimen{"", {3, 8, 8}, {Conv2d({.filters = 8, .kernel = 3}), Tanh()}};
  const Tensor input = specimen.batch();
  Network exact = specimen.make(in_float);
  const Tensor wanted = gradients_of(exact, input).at("conv1.weight");
  for (const auto arithmetic : {Arithmetic::simulated, Arithmetic::int8}) {
    double earlier = INFINITY;
    for (int bits = 2; bits <= 8; ++bits) {
      Network net = specimen.make(with_bits(bits));
      net.set_arithmetic(arithmetic);
      const double error = relative_error(gradients_of(net, input).at("conv1.weight"), wanted);
      CHECK(error < earlier * 0.8);
      earlier = error;
      const Tensor values = net.values("conv1");
      const size_t codes = std::set(values.begin(), values.end()).size();
      CHECK(codes <= 1 << bits);
      CHECK(codes > 1 << (bits - 1));
    }
  }
}

TEST_CASE("the three widths are set apart") {
  const Specimen specimen{"", {3, 8, 8}, {Conv2d({.filters = 8, .kernel = 3}), Tanh()}};
  Network net = specimen.make({.weight_bits = 3, .activation_bits = 6, .gradient_bits = 4});
  gradients_of(net, specimen.batch());
  const auto& conv =
      dynamic_cast<const detail::LinearLayer&>(*detail::graph_of(net).wiring[1].layer);
  CHECK(conv.integer().weights.codes.grid().max_code == 3);
  CHECK(conv.integer().output().max_code == 63);
  CHECK(conv.gradient_codes().grid().max_code == 15);

  const FrozenModel frozen = freeze(net);
  const auto codes =
      std::get<std::vector<int8_t>>(frozen.describe().layers[0].arrays.at("weight").values);
  CHECK(std::set(codes.begin(), codes.end()).size() == 7);
  CHECK(frozen.output_quantization().max_code == 63);
}

TEST_CASE("logits keep all 256 codes when a narrow network is frozen") {
  const Specimen specimen{"", {9}, {FullyConnected({.units = 9}), FullyConnected({.units = 9})}};
  const FrozenModel frozen = freeze(with_ranges(specimen, with_bits(3)));
  CHECK(frozen.quantization("fc1").max_code == 7);
  CHECK(frozen.quantization("fc2").max_code == 255);
}

TEST_CASE("a frozen layer gives its trainable form's codes") {
  for_each_specimen([](const Specimen& specimen) {
    for (const auto weights : schemes) {
      Network net = with_ranges(specimen, {.weights = weights});
      const FrozenModel frozen = freeze(net);
      const Tensor got = frozen.run(specimen.batch());
      const Quantization grid = frozen.output_quantization();
      const Tensor wanted = dequantize(quantize_on(net.forward(specimen.batch()), {grid}));
      if (specimen.has("batchnorm")) {
        CHECK(relative_error(got, wanted) < 0.03);  // folded weights round differently
      } else {
        CHECK(distance(got, wanted) == 0);
      }
      net.set_arithmetic(Arithmetic::float32);
      CHECK(relative_error(got, net.forward(specimen.batch())) < 0.04);
    }
  });
}

TEST_CASE("models come back bit for bit from a description, a .tiny file and JSON") {
  const Folder folder;
  for_each_specimen([&](const Specimen& specimen) {
    for (const auto weights : schemes) {
      Network net = with_ranges(specimen, {.weight_bits = 7, .weights = weights});
      const FrozenModel frozen = freeze(net);
      std::vector<std::pair<Network, FrozenModel>> copies;
      copies.emplace_back(Network(net.describe()), FrozenModel(frozen.describe()));
      for (const std::string extension : {".tiny", ".json"}) {
        save(net, folder / ("net" + extension));
        save(frozen, folder / ("frozen" + extension));
        copies.emplace_back(load_network(folder / ("net" + extension)),
                            load_frozen(folder / ("frozen" + extension)));
      }
      const Tensor input = specimen.batch(), output = net.forward(input);
      const ModelDescription description = net.describe();
      const auto gradients = gradients_of(net, input);
      for (auto& [net_copy, frozen_copy] : copies) {
        CHECK((net_copy.describe() == description));
        CHECK((net_copy.forward(input) == output));
        CHECK((gradients_of(net_copy, input) == gradients));
        CHECK((frozen_copy.describe() == frozen.describe()));
        CHECK((frozen_copy.run(input) == frozen.run(input)));
      }
    }
  });
}

TEST_CASE("a sample's answer depends on neither its neighbours nor earlier calls") {
  for_each_specimen([](const Specimen& specimen) {
    Network net = with_ranges(specimen, {});
    const FrozenModel frozen = freeze(net);
    const ModelDescription before = net.describe();
    Tensor batch = specimen.batch(3);
    const Tensor sample = sample_of(batch, 1);
    const Tensor alone = net.forward(sample), frozen_alone = frozen.run(sample);
    for (int i = 0; i < specimen.input.size(); ++i) batch[i] *= 100;

    Workspace workspace;
    Tensor output;
    net.forward(specimen.batch(specimen.layers.size() > 3 ? 1000 : 20));
    frozen.run(specimen.batch(specimen.layers.size() > 3 ? 1000 : 20), output, workspace);
    frozen.run(batch, output, workspace);
    CHECK((sample_of(output, 1) == frozen_alone));
    CHECK((sample_of(net.forward(batch), 1) == alone));
    CHECK((net.describe() == before));
  });
}

TEST_CASE("the batch size may change from step to step") {
  for_each_specimen([](const Specimen& specimen) {
    for (const auto arithmetic : {Arithmetic::float32, Arithmetic::simulated, Arithmetic::int8}) {
      Network net = specimen.make({.arithmetic = arithmetic});
      for (const int samples : {3, 17, 1, 5}) {
        Network fresh = net;  // has no buffers of another size
        CHECK((gradients_of(net, specimen.batch(samples)) ==
               gradients_of(fresh, specimen.batch(samples))));
      }
    }
  });
}

TEST_CASE("int8 gives the same bits on every instruction set") {
  for_each_specimen([](const Specimen& specimen) {
    for (const auto weights : schemes) {
      std::vector<std::map<std::string, Tensor>> results;
      for (const std::string_view name : available_isas()) {
        set_isa(name);
        Network net = specimen.make({.weights = weights});
        results.push_back(gradients_of(net, specimen.batch()));
        results.back()["frozen"] = freeze(net).run(specimen.batch());
        CHECK((results.back() == results.front()));
      }
    }
  });
  set_isa("auto");
}

TEST_CASE("folding batch norm changes the float outputs by under 1e-5 of the largest") {
  for (const bool bias : {false, true}) {
    for (const LayerDescription& layer : std::vector<LayerDescription>{
             Conv2d({.filters = 4, .kernel = 3, .bias = bias}),
             Deconv2d({.filters = 4, .kernel = 3, .stride = 2, .bias = bias}),
             Deconv2d({.filters = 4, .kernel = 2, .groups = 2, .bias = bias}),
             FullyConnected({.units = 4, .bias = bias})}) {
      // As many inputs as outputs, so that folding along the wrong axis would go unrefused.
      const Specimen both{"", layer.kind == "fc" ? Shape{4} : Shape{4, 5, 5}, {layer, BatchNorm()}};
      Network net = both.make(in_float);
      net.parameter("batchnorm1.weight").value[1] = -2;
      net.parameter("batchnorm1.variance").value[2] = 0;
      const auto& wiring = detail::graph_of(net).wiring;
      const auto folded =
          dynamic_cast<const detail::BatchNormLayer&>(*wiring[2].layer)
              .folded_into(
                  dynamic_cast<const detail::LinearLayer&>(*wiring[1].layer).real_weights());

      Network single(both.input, in_float);
      LayerDescription with_bias = layer;
      with_bias.options["bias"] = true;
      single.add(with_bias, "folded");
      single.parameter("folded.weight").value = folded.weights;
      single.parameter("folded.bias").value = Tensor({4}, folded.bias);
      const Tensor wanted = net.forward(both.batch());
      CHECK(distance(single.forward(both.batch()), wanted) <= 1e-5 * largest(wanted));

      net.set_range("input", {-1.3, 2});
      net.set_range("batchnorm1", range_of({wanted.begin(), wanted.end()}));
      const FrozenModel frozen = freeze(net);
      CHECK(frozen.layers().size() == 1);
      CHECK(distance(frozen.run(both.batch()), wanted) <= 0.02 * largest(wanted));
    }
  }
}
