// Layers that share memory, or do each other's work, give the results that they give alone.
#include <tiny/tiny.h>

#include "../../../tiny/graph/graph.h"
#include "../../closeness.h"

namespace {

// It has each way of joining, and beside each a case that must not be joined.
tiny::Network branching_network(int width, const tiny::Precision& precision = {}) {
  using namespace tiny;
  Network net({3, 9, 8}, precision);
  const auto add = [&](const char* name, LayerDescription layer,
                       std::vector<std::string> inputs = {}) {
    layer.name = name;
    if (!inputs.empty()) layer.inputs = std::move(inputs);
    net.add(layer);
  };
  const Conv2d small({.filters = width, .kernel = 1});
  const Conv2d large({.filters = width, .kernel = 3, .padding = 1, .bias = false});
  add("x", large, {"input"});
  add("gate", Sigmoid(), {"x"});
  add("silu", Mul({"gate", "x"}));
  add("inner", large, {"silu"});
  add("norm", BatchNorm(), {"inner"});
  add("relu", Relu(), {"norm"});
  add("outer", small, {"relu"});
  add("sum", Add({"silu", "outer"}));
  add("left", small, {"sum"});
  add("right", large, {"sum"});
  add("both", Concat({"right", "left"}));
  add("read_twice", small, {"both"});
  add("twice", Add({"read_twice", "read_twice"}));
  add("tanh", Tanh(), {"read_twice"});
  add("early", small, {"tanh"});
  add("late", BatchNorm(), {"twice"});
  add("three", Add({"early", "late", "sum"}));
  add("mixed", Concat({"three", "silu"}));
  const FullyConnected of_rows({.units = 8, .batch_dims = 3});
  add("rows", of_rows, {"mixed"});
  add("rows_norm", BatchNorm(), {"rows"});
  add("shortcut", Add({"mixed", "rows_norm"}));
  add("cut", Slice({0, 0, 0}, {width, 8, 8}), {"shortcut"});
  add("pooled_rows", of_rows, {"cut"});
  add("pool", MaxPool2d(), {"pooled_rows"});
  add("fc", FullyConnected({.units = 70}), {"pool"});
  add("last", Tanh(), {"fc"});
  return net;
}

}  // namespace

TEST_CASE("a frozen model's joined layers give the codes of one layer after another") {
  tiny::Random random;
  for (const int width : {5, 48}) {
    tiny::Network net = branching_network(width);
    net.forward(test::random_tensor({4, 3, 9, 8}, random), tiny::Mode::train);
    const tiny::FrozenModel model = freeze(net);
    for (const int threads : {1, 2, 3}) {
      tiny::set_threads(threads);
      tiny::Workspace workspace;
      for (const int batch : {threads, 2}) {  // the second run keeps every layer from the start
        const auto input = model.input_codes(test::random_tensor({batch, 3, 9, 8}, random));
        const auto joined = model.run_codes(input);
        std::vector<uint8_t> output(joined.size());
        model.run_codes(input, output, workspace);
        CHECK((output == joined));
        CHECK((model.codes("last", workspace).bytes == joined));
        CHECK(model.codes("gate", workspace).dims == tiny::Dims{batch, width, 9, 8});
      }
    }
  }
  tiny::set_threads(0);
}

TEST_CASE("gradients that share memory equal those that are all kept") {
  for (const auto arithmetic : {tiny::Arithmetic::float32, tiny::Arithmetic::int8}) {
    for (const auto ranges : {tiny::RangeRule::dynamic, tiny::RangeRule::tracked}) {
      const auto gradients = [&](bool keeps_gradients) {
        tiny::Network net = branching_network(12, {.arithmetic = arithmetic, .ranges = ranges});
        tiny::detail::graph_of(net).keeps_gradients = keeps_gradients;
        tiny::Random random;
        std::vector<tiny::Tensor> all(1);
        for (const int batch : {3, 20}) {
          const auto output =
              net.forward(test::random_tensor({batch, 3, 9, 8}, random), tiny::Mode::train);
          net.backward(test::random_tensor(output.dims(), random), all[0]);
        }
        for (const tiny::Parameter* parameter : net.parameters())
          all.push_back(parameter->gradient);
        return all;
      };
      CHECK((gradients(false) == gradients(true)));
    }
  }
}

TEST_CASE("evaluating in float notices a weight that has changed since the last time") {
  tiny::Network net({2}, {.arithmetic = tiny::Arithmetic::float32});
  net.add(tiny::FullyConnected({.units = 1, .bias = false}));
  const tiny::Tensor input({1, 2}, {0, 1});
  for (const float weight : {3.0F, 3.0F, 5.0F, 3.0F}) {
    net.parameters()[0]->value[1] = weight;
    CHECK(net.forward(input, tiny::Mode::evaluate)[0] == weight);
    net.parameters()[0]->value[1] = 7;
    if (weight == 3) CHECK(net.forward(input, tiny::Mode::train)[0] == 7);
  }
}
