#include <tiny/tiny.h>

#include "../../support.h"

using namespace tiny;

namespace {

int64_t total(std::string_view name, int64_t LayerSummary::*figure) {
  int64_t sum = 0;
  for (const LayerSummary& layer : Network(preset(name)).layers()) sum += layer.*figure;
  return sum;
}

}  // namespace

TEST_CASE("presets have the sizes that the manual gives") {
  CHECK(total("mlp", &LayerSummary::parameters) == 101770);
  CHECK(total("lenet", &LayerSummary::parameters) == 61706);
  CHECK(total("lenet", &LayerSummary::multiplies) == 416520);
  CHECK(total("convnet", &LayerSummary::parameters) == 468010);
  CHECK(total("autoencoder", &LayerSummary::multiplies) < 2'000'000);
  CHECK(total("resnet", &LayerSummary::multiplies) < 5'000'000);
  CHECK(total("resnet20", &LayerSummary::parameters) == 272186);
  CHECK(total("vit", &LayerSummary::parameters) == 133450);
}

TEST_CASE("presets fit odd, oblong and coloured pictures") {
  for (const Shape input :
       {Shape{1, 28, 28}, Shape{3, 32, 32}, Shape{3, 13, 22}, Shape{2, 25, 12}}) {
    for (const std::string_view name : preset_names()) {
      INFO(std::string(name), " on ", to_string(input));
      const Network net(preset(name, input, 7));
      CHECK(net.output_shape() == (name == "autoencoder" ? input : Shape{7}));
      CHECK(net.info().task == (name == "autoencoder" ? Task::reconstruct : Task::classify));
    }
    CHECK(Network(preset("vit", input, 7)).output_shape() == Shape{7});
    for (const LayerSummary& layer : Network(preset("autoencoder", input)).layers()) {
      if (layer.name == "code") CHECK(layer.output.size() == 64);
    }
  }
}

TEST_CASE("a preset works down to its smallest picture, and says what that is") {
  for (const auto& [name, side] : {std::pair{"lenet", 12}, {"convnet", 4}, {"resnet", 2}}) {
    CHECK(Network(preset(name, {1, side, side})).output_shape() == Shape{10});
    const std::pair too_small(name, Shape{1, 30, side - 1});
    test::check_refused([&] { preset(too_small.first, too_small.second); },
                        {name, "at least", "mlp"});
  }
  CHECK(Network(preset("autoencoder", {5})).output_shape() == Shape{5});
  test::check_refused([] { preset("lennet"); }, {"did you mean \"lenet\""});
}
