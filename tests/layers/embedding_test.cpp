// The embedding reads whole numbers, so the specimens' random inputs cannot test it.
#include "../../layers/integer/stepwise.h"
#include "../../tiny/graph/frozen_graph.h"
#include "../../tiny/graph/graph.h"
#include "../kernels/paths.h"
#include "specimens.h"

namespace {

using namespace tiny;

Network embedding_network(int tokens, bool positions, const Precision& precision = {}) {
  Network net(Shape{1, 1, 3}, precision);
  net.add(Embedding({.tokens = tokens, .channels = 5, .positions = positions}), "table");
  return net;
}

// Two samples, with a repeated token and with both ends of the vocabulary.
Tensor some_tokens(int tokens) {
  const auto last = static_cast<float>(tokens - 1);
  return {{2, 1, 1, 3}, {0, last, 1, last - 1, last, 256}};
}

}  // namespace

TEST_CASE("an embedding adds the rows of its token and its position, and sums their gradients") {
  Network net = embedding_network(512, true, test::in_float);
  const Tensor tokens = some_tokens(512), probe = test::probe_for(net, 2);
  const auto gradients = test::gradients_of(net, tokens);
  const Tensor &weight = net.parameter("table.weight").value,
               &positions = net.parameter("table.positions").value;
  Tensor output(probe.dims()), for_weight(weight.dims()), for_positions(positions.dims());
  for (int i = 0; i < 6; ++i) {
    const int token = static_cast<int>(tokens[i]), n = i / 3, step = i % 3;
    for (int c = 0; c < 5; ++c) {
      output(n, c, 0, step) = weight(token, c) + positions(step, c);
      for_weight(token, c) += probe(n, c, 0, step);
      for_positions(step, c) += probe(n, c, 0, step);
    }
  }
  CHECK((net.values("table") == output));
  CHECK((gradients.at("table.weight") == for_weight));
  CHECK((gradients.at("table.positions") == for_positions));
  CHECK(test::largest(gradients.at("input")) == 0);

  for (const auto arithmetic : {Arithmetic::simulated, Arithmetic::int8}) {
    Network rounded = embedding_network(512, true, {.arithmetic = arithmetic});
    const auto got = test::gradients_of(rounded, tokens);
    CHECK(test::relative_error(rounded.values("table"), output) < 0.01);
    CHECK(test::relative_error(got.at("table.weight"), for_weight) < 0.01);
    CHECK(test::relative_error(got.at("table.positions"), for_positions) < 0.01);
  }
}

TEST_CASE("token numbers pass exactly through int8, freezing, a file and single steps") {
  const test::Folder folder;
  for (const int vocabulary : {512, 32000}) {
    Network net = embedding_network(vocabulary, vocabulary == 512);
    const Tensor tokens = some_tokens(vocabulary), wanted = net.forward(tokens, Mode::train);
    save(freeze(net), folder / "frozen.tiny");
    const FrozenModel frozen = load_frozen(folder / "frozen.tiny");
    test::on_every_path([&] { CHECK((frozen.run(tokens) == wanted)); });
    const std::vector<uint8_t> codes = frozen.input_codes(tokens);
    CHECK(codes.size() == 12);
    CHECK(codes[2] + 256 * codes[3] == vocabulary - 1);
    const std::vector<uint8_t> whole = frozen.run_codes(codes);
    CHECK((frozen.output_values(whole) == wanted));
    Workspace workspace;
    Tensor output;
    frozen.run(tokens, output, workspace);
    CHECK((frozen.codes("table", workspace).bytes == whole));

    std::array<uint8_t, 5> step{};
    std::array<float, 5> real_step{};
    detail::KeyValueCache<uint8_t> cache;
    detail::KeyValueCache<float> real_cache;
    detail::graph_of(frozen).op(1).as<detail::Stepwise<uint8_t>>()->step(
        {vocabulary - 1, 1, {}, step.data(), cache});
    dynamic_cast<const detail::Stepwise<float>&>(*detail::wiring_of(net)[1].layer)
        .step({vocabulary - 1, 1, {}, real_step.data(), real_cache});
    net.set_arithmetic(Arithmetic::float32);
    const Tensor exact = net.forward(tokens);
    CHECK(test::relative_error(wanted, exact) < 0.01);
    for (int c = 0; c < 5; ++c) {
      CHECK(step[c] == whole[c * 3 + 1]);
      CHECK(real_step[c] == exact(0, c, 0, 1));
    }
  }
}

TEST_CASE("an embedding refuses what is not a token number, and other readers of the input") {
  using doctest::Contains;
  Network net = embedding_network(300, false);
  net.forward(some_tokens(300), Mode::train);
  const FrozenModel frozen = freeze(net);
  for (const float wrong : {-1.0F, 300.0F, 0.5F, 1e30F, NAN}) {
    const Tensor input({1, 1, 1, 3}, {0, wrong, 0});
    CHECK_THROWS_WITH_AS(net.forward(input), Contains("whole number from 0 to 299"), Error);
    CHECK_THROWS_WITH_AS(frozen.run(input), Contains("whole number from 0 to 299"), Error);
  }
  CHECK_THROWS_WITH_AS(frozen.run_codes(std::vector<uint8_t>{0, 0, 44, 1, 0, 0}),
                       Contains("got 300"), Error);
  CHECK_THROWS_WITH_AS(frozen.run_codes(std::vector<uint8_t>(3)), Contains("6 codes each"), Error);
  CHECK_THROWS_WITH_AS(frozen.input_quantization(), Contains("no grid"), Error);
  CHECK_THROWS_WITH_AS(net.add(Relu(), "", {"input"}), Contains("only the embedding"), Error);
  const Embedding small({.tokens = 2, .channels = 2});
  CHECK_THROWS_WITH_AS(net.add(small), Contains("must be the first layer"), Error);
  CHECK_THROWS_WITH_AS(Network(Shape{2, 1, 3}).add(small), Contains("1x1xsteps"), Error);
  CHECK_THROWS_WITH_AS(embedding_network(65537, false), Contains("at most 65536"), Error);
}
