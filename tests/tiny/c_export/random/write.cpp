// For tests/boards/run.sh: write_random_c FIRST COUNT writes netN.c for so many seeds N, and for
// some of them a second file that learns, or that is a transformer. Every second seed also gives
// wideN.c, which is for processors with vectors.
#include "../../../../tiny/exchange/c/c_export.h"
#include "../random_network.h"
#include "../random_transformer.h"
#include "../tall_network.h"

int main(int, char** words) {
  for (int seed = std::stoi(words[1]), end = seed + std::stoi(words[2]); seed < end; ++seed) {
    export_c(test::RandomNetwork(seed).frozen(), "net" + std::to_string(seed) + ".c", "",
             {.plain = seed % 5 == 0, .interleaved = seed % 3 == 0});
    if (const auto learning = test::RandomNetwork(seed).learning(); learning && seed % 2 == 0) {
      export_c(learning->first, "net" + std::to_string(seed) + "_learning.c", "", learning->second);
    }
    if (seed % 2 == 1) {
      test::RandomNetwork wide(seed, true);
      const tiny::FrozenModel model =
          seed % 4 == 1 ? std::move(wide).frozen() : std::move(wide).frozen_as_tflite();
      export_c(model, "wide" + std::to_string(seed) + ".c", "net", {.interleaved = seed % 3 != 0});
    }
    if (seed % 8 >= 6) {  // a taller network, in the least RAM
      const tiny::FrozenModel tall = test::TallNetwork(seed).frozen();
      tiny::COptions options{.plain = seed % 5 == 0, .interleaved = seed % 3 == 0};
      options.ram = test::least_ram(tall, options);
      export_c(tall, "net_bands" + std::to_string(seed) + ".c", "", options);
    }
    if (seed % 4 == 1) {
      test::RandomTransformer random(seed);
      export_c(seed % 16 == 1 ? random.picture_model() : tiny::FrozenModel(random.text_model()),
               "net" + std::to_string(seed) + "_transformer.c");
    }
  }
}
