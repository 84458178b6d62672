// What cannot handle the layers of a transformer says so, and writes nothing.
#include <filesystem>

#include "../tiny/every_layer.h"
#include "specimens.h"

TEST_CASE("test vectors refuse an embedding by name") {
  using namespace tiny;
  const test::Folder folder;
  const FrozenModel frozen = freeze(test::only(Embedding({.tokens = 3, .channels = 2})));
  test::check_refused(
      [&] {
        export_vectors(frozen, folder / "out", Tensor({1, 1, 1, 4}));
      },
      {"embedding", "as test vectors"});
  CHECK(!std::filesystem::exists(folder / "out"));
}

TEST_CASE("learning in integers refuses the layers of a transformer by name") {
  using namespace tiny;
  for (LayerDescription layer : test::transformer_layers()) {
    Network net(Shape{1, 1, 4});
    if (layer.kind != "embedding") net.add(Conv2d({.filters = 2, .kernel = 1}), "first");
    for (std::string& input : layer.inputs) input = "first";
    net.add(layer, "mine");
    net.add(FullyConnected({.units = 2}));
    net.forward(Tensor({1, 1, 1, 4}, {0, 2, 1, 2}), Mode::train);
    test::check_refused([&] { Learner{freeze(net)}; }, {"mine", layer.kind});
  }
}
