#include "../../../tiny/model/presets.h"
#include "compile.h"
#include "tall_network.h"

using namespace tiny;

namespace {

// MLPerf Tiny's ResNet-8, up to its second addition.
FrozenModel start_of_resnet8() {
  const auto conv = [](int filters, int kernel, int stride, std::vector<std::string> inputs = {}) {
    LayerDescription layer = Conv2d({filters, kernel, stride, Padding::same()});
    layer.inputs = std::move(inputs);
    return layer;
  };
  Network network(Shape{3, 32, 32});
  for (const char* name : {"first", "second", "third"}) network.add(conv(16, 3, 1), name);
  network.add(Add({"first", "third"}), "sum");
  network.add(conv(32, 3, 2));
  network.add(conv(32, 3, 1), "branch");
  network.add(conv(32, 1, 2, {"sum"}), "shortcut");
  network.add(Add({"shortcut", "branch"}), "joined");
  network.add(GlobalAvgPool());
  return freeze(test::as_if_trained(std::move(network)));
}

}  // namespace

TEST_CASE("random networks pass their self-tests in the least RAM") {
  const test::Folder folder;
  int with_bands = 0;
  for (int seed = 0; seed < 8; ++seed) {
    CAPTURE(seed);
    const FrozenModel model = test::TallNetwork(seed).frozen();
    COptions options{.plain = seed % 5 == 0, .interleaved = seed % 3 == 0};
    options.ram = test::least_ram(model, options);
    CHECK(export_c(model, folder / "net.c", "", options).ram() == *options.ram);
    CHECK(test::compile_and_run(folder, {"-DTINY_SELF_TEST", "net.c"}).out == "self-test passed\n");
    with_bands += test::contents_of(folder / "net.c").find("_turn(") != std::string::npos;
  }
  CHECK(with_bands >= 6);
}

TEST_CASE("a budget is met through residual branches, at little cost, or the least is named") {
  const FrozenModel model = start_of_resnet8();
  const auto within = [&](std::optional<int64_t> ram) {
    return detail::c::exported(model, "net", "net.h", {.ram = ram});
  };
  // Without a budget, the third layer's output lies over the second's.
  const detail::c::Exported whole = within({}), banded = within(24'500);
  CHECK(whole.needs.arena < 2 * 16 * 32 * 32 + 1000);
  CHECK((within(whole.needs.ram()).source == whole.source));
  CHECK(banded.needs.ram() <= 24'500);
  CHECK(banded.instructions.m0 < 1.1 * whole.instructions.m0);
  CHECK(banded.instructions.m4 < 1.1 * whole.instructions.m4);
  CHECK(banded.needs.constants < whole.needs.constants + 4000);  // the bands share their weights
  test::check_refused([&] { within(9000); }, {"9,000", "The least is", "layer \"joined\""});
}

TEST_CASE("in bands, the self-test names a wrong layer, and the hook gets no codes") {
  const test::Folder folder;
  const FrozenModel model = freeze(test::as_if_trained(Network(preset("lenet"))));
  export_c(model, folder / "net.c", "", {.ram = 2500});
  test::put_file(folder / "main.c", R"(#include <stdio.h>
#define TINY_AFTER_LAYER(layer, codes, size) if (layer == 1) printf("%d", (int)(size))
#include "net.c"
int main(void) {
  static uint8_t in[NET_INPUT_SIZE], out[NET_OUTPUT_SIZE];
  net_run(in, out);
}
)");
  const std::string sizes = test::compile_and_run(folder, {"main.c"}).out;
  CHECK(sizes.size() > 1);
  CHECK(sizes == std::string(sizes.size(), '0'));

  std::string source = test::contents_of(folder / "net.c");
  source.replace(source.find("padding */ {0, 2}"), 17, "padding */ {0, 1}");
  test::put_file(folder / "net.c", source);
  CHECK(test::compile_and_run(folder, {"-DTINY_SELF_TEST", "net.c"})
            .out.starts_with("layer 1 (conv1): code "));
}

TEST_CASE("the layers before those that learn can run in bands") {
  const test::Folder folder;
  const FrozenModel model = freeze(test::as_if_trained(Network(preset("lenet"))));
  COptions options{.learn = {"fc3"}};
  options.ram = export_c(model, folder / "net.c", "", options).ram() - 2000;
  CHECK(export_c(model, folder / "net.c", "", options).ram() <= *options.ram);
  CHECK(test::compile_and_run(folder, {"-DTINY_SELF_TEST", "net.c"}).out == "self-test passed\n");
}
