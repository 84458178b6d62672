// Transfer learning: its defaults, relative rates, crops, and holding layers fixed.
#include <tiny/tiny.h>

#include <algorithm>
#include <cmath>

#include "../../process.h"

using namespace tiny;

namespace {

// Noisy 8x8 pictures. The class says whether the left or the right half is bright.
Data left_and_right(int channels = 3) {
  Random random;
  std::vector<uint8_t> pixels;
  std::vector<int> labels;
  for (int n = 0; n < 16; ++n) {
    labels.push_back(n % 2);
    for (int i = 0; i < channels * 64; ++i) {
      pixels.push_back(static_cast<uint8_t>(random.below(60) + (i % 8 / 4 == n % 2 ? 150 : 0)));
    }
  }
  return {.train = Dataset({channels, 8, 8}, pixels, labels), .classes = {"left", "right"}};
}

// As from another tool: it has five classes, and the weights of its first layer are very small.
Network published_classifier(int channels = 3, Arithmetic arithmetic = Arithmetic::float32) {
  Network net({channels, 8, 8}, {.arithmetic = arithmetic});
  net.add(Conv2d({.filters = 4, .kernel = 3, .stride = 2}));
  net.add(Relu());
  net.add(FullyConnected({.units = 5}));
  net.info().pixel_divisor = 1;
  for (float& weight : net.parameter("conv1.weight").value) weight /= 100;
  return net;
}

}  // namespace

TEST_CASE("transfer learning has its own defaults only for a trained model with new classes") {
  const Data data = left_and_right();
  Network net = published_classifier();
  CHECK(usual_options(net, data).relative_rates);
  CHECK(usual_options(net, data).augmentation.crop < 1);
  CHECK_FALSE(usual_options(net, data).augmentation.flip);
  CHECK(usual_options(published_classifier(1), left_and_right(1)).augmentation.crop == 1);
  CHECK_FALSE(usual_options(Network(preset("mlp", data)), data).relative_rates);
  train(net, data, {.epochs = 1});
  CHECK_FALSE(usual_options(net, data).relative_rates);
}

TEST_CASE("transfer learning tells left from right, and starts from even answers") {
  const Data data = left_and_right();
  for (const Arithmetic arithmetic : {Arithmetic::float32, Arithmetic::int8}) {
    Network net = published_classifier(3, arithmetic);
    const std::vector<EpochResult> epochs = train(net, data);
    CHECK(epochs.size() == 60);
    CHECK(epochs[0].loss == doctest::Approx(std::log(2)).epsilon(0.01));
    CHECK(evaluate(freeze(net), data.train).accuracy == 1);
  }
}

TEST_CASE("a relative rate moves each earlier layer by a share of its own size") {
  const Data data = left_and_right();
  Network net = published_classifier();
  net.info().classes = {"left", "right", "up", "down", "none"};
  for (float& weight : net.parameter("conv1.weight").value) weight = 0.004F;
  const Tensor last = net.parameter("fc1.weight").value;
  // The first step of Adam moves each weight by exactly the learning rate.
  train(net, {data.train},
        {.epochs = 1, .optimizer = Adam({.learning_rate = 0.1}), .relative_rates = true});
  const float step = std::abs(net.parameter("conv1.weight").value[0] - 0.004F);
  CHECK(step / 0.004 == doctest::Approx(0.1).epsilon(0.001));
  CHECK(std::abs(net.parameter("fc1.weight").value[0] - last[0]) ==
        doctest::Approx(0.1).epsilon(0.001));
}

TEST_CASE("all-but-last holds the other layers fixed, also in a frozen model") {
  const Data data = left_and_right();
  Network net = published_classifier();
  const Tensor first = net.parameter("conv1.weight").value;
  net.set_trainable("all-but-last", false);
  train(net, data);
  CHECK(net.parameter("conv1.weight").value == first);
  CHECK(evaluate(net, data.train).accuracy == 1);
  net.set_trainable("all-but-last", true);
  CHECK(net.parameters().size() == 4);

  FrozenModel model = freeze(net);
  train(model, data, {.epochs = 1, .fixed = std::vector<std::string>{"all-but-last"}});
  const ModelDescription after = model.describe();
  CHECK(after.layers.front().options.contains("trainable"));
  CHECK_FALSE(after.layers.back().options.contains("trainable"));
}

TEST_CASE("a crop stretches a window that lies inside the picture") {
  // The two channels hold each pixel's row and column, so they show where a new pixel came from.
  Tensor places({200, 2, 11, 21});
  for (int64_t i = 0; i < places.size(); ++i) {
    places[i] = static_cast<float>(i / 231 % 2 == 0 ? i / 21 % 11 : i % 21);
  }
  Random random;
  augment(places, {.crop = 0.5}, random);
  std::vector<float> shares, lefts;
  for (int n = 0; n < 200; ++n) {
    const float top = places(n, 0, 0, 0), bottom = places(n, 0, 10, 20);
    const float left = places(n, 1, 0, 0), right = places(n, 1, 10, 20);
    REQUIRE(places(n, 0, 5, 3) == doctest::Approx((top + bottom) / 2));
    REQUIRE(places(n, 1, 3, 10) == doctest::Approx((left + right) / 2));
    shares.insert(shares.end(), {(bottom - top) / 10, (right - left) / 20});
    lefts.push_back(left);
  }
  CHECK(*std::min_element(shares.begin(), shares.end()) == doctest::Approx(0.5).epsilon(0.01));
  CHECK(*std::max_element(shares.begin(), shares.end()) == doctest::Approx(1).epsilon(0.01));
  CHECK(*std::max_element(lefts.begin(), lefts.end()) > 7);
  test::check_refused([&] { augment(places, {.crop = 0}, random); }, {"crop", "over 0"});
}
