#include "../../layers/integer/stepwise.h"
#include "../../tiny/graph/frozen_graph.h"
#include "../kernels/paths.h"
#include "specimens.h"

TEST_CASE("layer norm and RMS norm give values that were worked out by hand") {
  using namespace tiny;
  // The first step has the mean 3 and the variance 4. The second has the mean square 25.
  const Tensor input({1, 2, 1, 2}, {1, 1, 5, 7});
  Network layer(Shape{2, 1, 2}, test::in_float), rms = layer;
  layer.add(LayerNorm({.epsilon = 1e-20}), "norm");
  layer.parameter("norm.weight").value = Tensor({2}, {2, -3});
  layer.parameter("norm.bias").value = Tensor({2}, {0.5, 1});
  CHECK(test::distance(layer.forward(input), Tensor(input.dims(), {-1.5, -1.5, -2, -2})) < 1e-6);
  rms.add(RmsNorm(1), "norm");
  const float first = 1 / std::sqrt(14.0F), second = 1 / std::sqrt(26.0F);
  CHECK(test::distance(rms.forward(input),
                       Tensor(input.dims(), {first, second, 5 * first, 7 * second})) < 1e-6);
}

TEST_CASE("the norms on codes stay within one code of float on extreme steps") {
  using namespace tiny;
  for (const LayerDescription& norm :
       {LayerDescription(LayerNorm()), LayerDescription(RmsNorm())}) {
    for (const int channels : {1, 2, 65, 16384}) {
      INFO(norm.kind, " of ", channels, " channels");
      // The steps: all 0, all large, one code among zeros, one outlier, a small dip, and both ends.
      Tensor input({1, channels, 1, 6});
      for (int c = 0; c < channels; ++c) {
        const std::array<int, 6> codes{0,          255, c == 0, c == 0 ? 255 : 0, 255 - (c == 0),
                                       c % 2 * 255};
        for (int step = 0; step < 6; ++step) input(0, c, 0, step) = static_cast<float>(codes[step]);
      }
      Network net(Shape{channels, 1, 6});
      net.add(norm, "norm");
      net.parameter("norm.weight").value[0] = -0.7F;
      const Tensor got = net.forward(input, Mode::train);
      const FrozenModel frozen = freeze(net);
      test::on_every_path([&] { CHECK((frozen.run(input) == got)); });
      net.set_arithmetic(Arithmetic::float32);
      CHECK(test::distance(got, net.forward(input)) <= 0.6 * frozen.output_quantization().scale);

      std::vector<uint8_t> codes(channels), step(channels);
      codes[0] = 255;
      detail::KeyValueCache<uint8_t> cache;
      const std::array<const uint8_t*, 1> inputs{codes.data()};
      detail::graph_of(frozen).op(1).as<detail::Stepwise<uint8_t>>()->step(
          {0, 3, inputs, step.data(), cache});
      CHECK(frozen.output_quantization().real(step[0]) == got(0, 0, 0, 3));
    }
  }
}
