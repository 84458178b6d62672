// Files of format version 3 must load for good. See version3/README.md before changing anything.
#include <tiny/tiny.h>

#include "../../../tiny/files/model_file.h"
#include "../../../tiny/files/packed.h"
#include "../../support.h"
#include "../every_layer.h"

using namespace tiny;

TEST_CASE("version 3: packed weights load as the JSON model has them") {
  const std::string version3 = TINY_SOURCE_DIR "/tests/tiny/files/version3/";
  for (const std::string name : {"signed", "unsigned"}) {
    CHECK(test::contents_of(version3 + name + ".tiny")[9] == 3);
    CHECK(load_description(version3 + name + ".tiny") ==
          load_description(version3 + name + ".json"));
  }
}

TEST_CASE("version 3: narrow weights are packed, and come back unchanged") {
  for (const WeightScheme scheme : {WeightScheme::per_channel, WeightScheme::per_tensor}) {
    for (const auto& [bits, bytes] :
         {std::pair{8U, 66'000U}, {5, 66'000}, {4, 38'000}, {3, 38'000}, {2, 20'000}}) {
      Network network = test::as_if_trained(Network(preset("lenet")));
      network.set_precision({.weight_bits = static_cast<int>(bits), .weights = scheme});
      const detail::ModelFile file{freeze(network).describe()};
      const std::string saved = to_binary(file);
      CHECK(saved.size() <= bytes);
      CHECK(detail::from_binary(saved) == file);
    }
  }
}

TEST_CASE("version 3: impossible packed codes are refused") {
  Array array;
  CHECK(detail::unpack({true, -7, 4, 3, {0xe0, 0x07}}, array));
  CHECK(std::get<std::vector<int8_t>>(array.values) == std::vector<int8_t>{-7, 7, 0});
  CHECK(!detail::unpack({true, -7, 4, 5, {0xe0, 0x07}}, array));
  CHECK(!detail::unpack({true, -7, 3, 5, {0xe0, 0x07}}, array));
  CHECK(!detail::unpack({false, 250, 4, 3, {0xe0, 0x07}}, array));
}
