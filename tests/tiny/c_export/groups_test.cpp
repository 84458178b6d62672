// Weights in groups, as C.
#include "compile.h"

using namespace tiny;

TEST_CASE("weights in groups give the library's codes in every kind of linear layer") {
  // Its filters have whole words of codes, and are read in place or gathered.
  const auto wide = [](int bits, int group_size) {
    Network net(Shape{12, 3, 4}, {.weight_bits = bits, .group_size = group_size});
    net.add(Conv2d({.filters = 41, .kernel = {2, 3}, .padding = 1}));
    net.add(Conv2d({.filters = 10, .kernel = 1, .stride = 2}));
    net.add(Conv2d({.filters = 10, .kernel = 5, .padding = 2, .groups = 10}));
    net.add(Flatten());
    net.add(FullyConnected({.units = 39}));
    net.add(FullyConnected({.units = 7}));
    return freeze(test::as_if_trained(std::move(net)));
  };
  test::check_same_codes({{"odd", freeze(test::every_layer({.weight_bits = 3, .group_size = 3}))},
                          {"four", wide(4, 19)},
                          {"two", wide(2, 35)}});
}

TEST_CASE("4-bit weights in groups of 16 take 4.25 bits each in the C") {
  const test::Folder folder;
  const auto constants = [&](int bits) {
    Network net(Shape{320}, {.weight_bits = bits, .group_size = 16});
    net.add(FullyConnected({.units = 20}));
    return export_c(freeze(test::as_if_trained(std::move(net))), folder / "net.c").constants;
  };
  // The structs that describe the two layers also differ by a few bytes.
  CHECK(std::abs(constants(8) - constants(4) - (6400 - 6400 * 17 / 32)) <= 16);
  CHECK(constants(4) - constants(2) == 6400 / 4);
}
