// What compare says about a text model.
#include <cmath>

#include "../../../layers/describe/catalog.h"
#include "../../../tiny/explain/compare.h"
#include "../../../tiny/training/calibrate.h"
#include "../../support.h"

using namespace tiny;

TEST_CASE("compare names the layer and the channel where a text model loses most") {
  // The logits of the two tokens are x and -x, where x is channel 1 of the embedding. Channel 3 is
  // an outlier, which nothing reads. Its grid has steps of 0.4, so x is rounded from 0.15 to 0.
  Network net(Shape{1, 1, 4});
  net.info().task = Task::generate;
  net.info().classes = {"a", "b"};
  net.add(Embedding({.tokens = 2, .channels = 4}), "embedding");
  net.add(Conv2d({.filters = 2, .kernel = 1, .bias = false}), "logits");
  net.parameter("embedding.weight").value = Tensor({2, 4}, {1, 0.15F, 1, 0, 1, 0, 1, 102});
  net.parameter("logits.weight").value = Tensor({2, 4}, {0, 1, 0, 0, 0, -1, 0, 0});
  const Dataset data(Tensor({2, 1, 1, 4}, {0, 0, 0, 0, 1, 1, 1, 1}),
                     Tensor({2, 1, 1, 4}, {0, 1, 0, 1, 0, 1, 0, 1}));
  calibrate(net, data);

  detail::ScoreList scores;
  const auto layers = detail::compare_layers(net, data, &scores);
  CHECK(layers[0].codes == 0);  // token numbers are not rounded
  CHECK(layers[0].int8_snr == INFINITY);
  REQUIRE(detail::loses_most(layers) == &layers[1]);
  CHECK(layers[1].worst_channel == 1);
  CHECK(layers[1].worst_channel_share == 1);
  // The gradient for x is tanh(x) - 1 or tanh(x) + 1. Half of the tokens have the error 0.15.
  const double squared_gradient = 1 + std::pow(std::tanh(0.15), 2);
  CHECK(layers[1].added_loss.value_or(0) / (squared_gradient * 0.15 * 0.15 / 4) ==
        doctest::Approx(1).epsilon(1e-4));
  CHECK(detail::largest_loss_in_words(layers).ends_with(
      "channel 3 is an outlier, 102 times as large as the median channel."));
  CHECK(scores[1].first == "weight-only");
}
