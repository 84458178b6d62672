#include <cmath>

#include "../../../tiny/graph/frozen_graph.h"
#include "../../../tiny/model/presets.h"
#include "../../../tiny/model/scaling.h"
#include "../scaled.h"
#include "compile.h"
#include "random_network.h"

using namespace tiny;
using test::check_same_codes;
using test::compile_and_run;

namespace {

FrozenModel frozen_preset(std::string_view name, Shape input) {
  return freeze(test::as_if_trained(Network(preset(name, input))));
}

}  // namespace

TEST_CASE("every preset gives the library's codes, and they all link together") {
  std::map<std::string, FrozenModel> models;
  for (const std::string_view name : preset_names()) {
    models.emplace(name, frozen_preset(name, {2, 12, 13}));
  }
  check_same_codes(models);
}

TEST_CASE("every kind of step gives the library's codes") {
  Network reshapes(Shape{2, 3, 4}), shared(Shape{2, 3, 4});
  reshapes.add(Flatten());
  reshapes.add(Reshape({4, 3, 2}));
  // "a" must outlive the table that reads it through a reshape, and the sum that reads it twice.
  shared.add(Tanh(), "a");
  shared.add(Reshape({2, 3, 4}));
  shared.add(Sigmoid(), "b");
  shared.add(Add({"a", "a"}), "c");
  shared.add(Concat({"c", "b", "a", "input"}));
  check_same_codes({{"usual", freeze(test::every_layer())},
                    {"narrow", freeze(test::every_layer({.weight_bits = 5,
                                                         .activation_bits = 6,
                                                         .weights = WeightScheme::per_tensor}))},
                    {"table", test::frozen_table()},
                    {"reshapes", freeze(test::as_if_trained(reshapes))},
                    {"shared", freeze(test::as_if_trained(shared))}});
}

TEST_CASE("so do random networks, in both forms and with the input in either order") {
  std::map<std::string, FrozenModel> models[2];
  for (int seed = 0; seed < 60; ++seed) {
    models[seed % 2].emplace(fmt::format("net{}", seed), test::RandomNetwork(seed).frozen());
  }
  for (const bool plain : {false, true}) {
    for (const bool interleaved : {false, true}) {
      check_same_codes(models[interleaved], {plain, interleaved});
    }
  }
}

TEST_CASE("the fast routines need at most a tenth more arena") {
  const test::Folder folder;
  for (const std::string_view name : preset_names()) {
    for (const Shape input : {Shape{1, 28, 28}, Shape{3, 32, 32}}) {
      const FrozenModel model = frozen_preset(name, input);
      const int64_t plain = export_c(model, folder / "a.c", "", {.plain = true}).arena;
      CHECK(export_c(model, folder / "a.c").arena * 10 <= plain * 11);
    }
  }
}

TEST_CASE("TINY_AFTER_LAYER sees each layer's codes in C, H, W order, or may ignore them") {
  const test::Folder folder;
  const FrozenModel model = freeze(test::every_layer());
  export_c(model, folder / "net.c");
  const std::vector<uint8_t> input(model.input_shape().size(), 9);
  std::vector<uint8_t> output(model.output_shape().size());
  Workspace workspace;
  model.run_codes(input, output, workspace);
  std::string expected;
  for (const LayerSummary& layer : model.layers()) {
    for (const uint8_t code : model.codes(layer.name, workspace).bytes) {
      expected += static_cast<char>(code);
    }
  }
  const auto printed_by = [&](const std::string& hook) {
    test::put_file(folder / "main.c",
                   "#include <stdio.h>\n#define TINY_AFTER_LAYER(layer, codes, size) " + hook + R"(
#include "net.c"
int main(void) {
  static uint8_t in[NET_INPUT_SIZE], out[NET_OUTPUT_SIZE];
  net_run((uint8_t *)memset(in, 9, sizeof in), out);
}
)");
    return compile_and_run(folder, {"main.c"}).out;
  };
  CHECK((printed_by("fwrite(codes, 1, size, stdout)") == expected));
  CHECK(printed_by("putchar('.')") == std::string(model.layers().size(), '.'));
}

TEST_CASE("4-bit weights take half the flash, and 2-bit ones a quarter") {
  const test::Folder folder;
  for (const auto& [bits, flash] : {std::pair{4, 40'000}, {2, 25'000}}) {
    Network network = test::as_if_trained(Network(preset("lenet")));
    network.set_precision({.weight_bits = bits});
    const Footprint needs = export_c(freeze(network), folder / "lenet.c");
    CHECK(needs.constants > 61470 * bits / 8);
    CHECK(needs.constants + needs.code <= flash);
  }
}

TEST_CASE("with an interleaved input, a reading's index is in that order too") {
  Network net(Shape{2, 1, 3});
  net.add(FullyConnected({.units = 2}));
  net.info().recipe.kind = InputKind::measurements;
  net = test::as_if_trained(std::move(net));
  net.info().recipe.input = {{0, 5000}, {0.01F, 1000}};
  const FrozenModel model = freeze(net);
  const test::Folder folder;
  export_c(model, folder / "m.c", "", {.interleaved = true});
  test::put_file(folder / "main.c", R"(#include <stdio.h>
#include "m.h"
int main(void) { printf("%d %d", m_input_code(4, 7, 1000), m_input_code(1, 5300, 1)); }
)");
  const auto codes = model.input_codes(Tensor({1, 2, 1, 3}, {0, 0, 0.007F, 5300, 0, 0}));
  CHECK(compile_and_run(folder, {"main.c", "m.c"}).out == fmt::format("{} {}", codes[2], codes[3]));
}

TEST_CASE("a sum of 40,000 products of 255 x 255 does not wrap") {
  const Arrays arrays = {{"weight", {{1, 40000}, std::vector<uint8_t>(40000, 255)}},
                         {"weight_scale", {{1}, std::vector<float>{1}}},
                         {"bias", {{1}, std::vector<int32_t>{0}}}};
  const FrozenModel model({.frozen = true,
                           .input = {40000},
                           .options = {{"scale", 1.0}},
                           .layers = {{"fc", {{"units", 1}, {"scale", 2e7}}, "", {}, arrays}}});
  CHECK(model.run_codes(std::vector<uint8_t>(40000, 255))[0] == 130);
  check_same_codes({{"deep", model}});
}

TEST_CASE("the self-test passes, and names the layer when a constant is wrong") {
  const test::Folder folder;
  export_c(freeze(test::every_layer()), folder / "net.c");
  test::Outcome outcome = compile_and_run(folder, {"-DTINY_SELF_TEST", "net.c"});
  CHECK(outcome.status == 0);
  CHECK(outcome.out == "self-test passed\n");

  std::string source = test::contents_of(folder / "net.c");
  source.replace(source.find("dilation */ {2, 2}"), 18, "dilation */ {1, 2}");
  test::put_file(folder / "net.c", source);
  outcome = compile_and_run(folder, {"-DTINY_SELF_TEST", "net.c"});
  CHECK(outcome.status == 1);
  CHECK(outcome.out.starts_with("layer 2 (conv2): code "));
}

TEST_CASE("LeNet fits 70 KB of flash and 8 KB of RAM, and needs no float or heap") {
  const test::Folder folder;
  const Footprint needs = export_c(frozen_preset("lenet", {1, 28, 28}), folder / "lenet.c");
  CHECK(needs.constants > 61470);  // its weights
  CHECK(needs.constants + needs.code <= 70000);
  CHECK(needs.arena == 6 * 28 * 28 + 28);  // the first layer's output, and one of its windows
  CHECK(needs.buffers == 784 + 10);
  CHECK(needs.arena + needs.stack + needs.buffers <= 8000);
  const std::string source = test::contents_of(folder / "lenet.c");
  for (const char* word : {"float", "double", "alloc"}) {
    CHECK(source.find(word) == std::string::npos);
  }
  const std::string header = test::contents_of(folder / "lenet.h");
  for (const char* line : {"void lenet_run(const uint8_t *input, uint8_t *output);",
                           "#define LENET_INPUT_SIZE 784\n", "#define LENET_OUTPUT_SIZE 10\n"}) {
    CHECK(header.find(line) != std::string::npos);
  }
}

TEST_CASE("names stay text") {
  const std::string odd = "*/\n#error \"\\ ?\?/ %s {} caf\xc3\xa9 1";
  Network network(Shape{3});
  network.add(FullyConnected({.units = 2}), odd);
  network.info().classes = {odd, "plain"};
  const FrozenModel model = freeze(test::as_if_trained(network));
  const test::Folder folder;
  export_c(model, folder / "2 my-net.c");
  CHECK(compile_and_run(folder, {"-DTINY_SELF_TEST", "2 my-net.c"}).status == 0);
  test::put_file(folder / "main.c",
                 "#include <stdio.h>\n#include \"2 my-net.h\"\n"
                 "int main(void) { fputs(model_2_my_net_classes[0], stdout); }\n");
  CHECK(compile_and_run(folder, {"main.c", "2 my-net.c"}).out == odd);

  test::check_refused([&] { export_c(model, folder / "a\"b.c"); }, {"a\"b.c", "quote"});
  test::check_refused([&] { export_c(model, folder / "a.c", "x;y"); }, {"prefix", "x_y"});
  test::check_refused([&] { export_c(model, folder / "a.h"); }, {"must end in .c"});
  create_directory(folder / "b.h");
  test::check_refused([&] { export_c(model, folder / "b.c"); }, {"b.h", "cannot be written"});
  CHECK(!exists(folder / "b.c"));
}

TEST_CASE("firmware gets the library's codes and values from integer readings") {
  for (const test::Units& units : {test::like_units, test::unlike_units}) {
    Network net = test::trained_on_sums(units);
    net.info().recipe.table = {{"a */ b", 0}, {"a_*/_B", 1}};
    net.info().recipe.fill = {units.factor[0] / 2, units.offset[1]};
    const FrozenModel model = freeze(net);
    const test::Folder folder;
    export_c(model, folder / "m.c");
    const std::string header = test::contents_of(folder / "m.h");
    CHECK(header.find("_SCALE") == header.npos);
    CHECK(header.find("M_INPUT_ORIGINS") != header.npos);

    // Readings in millionths and in whole units, from under the range to over it.
    std::string calls, expected;
    for (int i = -5; i < 25; ++i) {
      const int small = static_cast<int>(units.factor[0] * 49'013 * static_cast<float>(i));
      const int large =
          static_cast<int>(units.offset[1] + units.factor[1] * static_cast<float>(i) / 19);
      const bool is_missing = i == 7;
      calls +=
          fmt::format("one({}, {});\n", is_missing ? "M_MISSING" : std::to_string(small), large);
      const auto codes = model.input_codes(
          Tensor({1, 2}, {is_missing ? units.factor[0] / 2 : static_cast<float>(small / 1e6),
                          static_cast<float>(large)}));
      const auto output = model.run_codes(codes);
      // In double: a float near 100,000 has been rounded once already, perhaps onto a half.
      const auto value = [&](int at) {
        const detail::FrozenGraph& graph = detail::graph_of(model);
        const Quantization& grid = graph.grid(graph.wiring.size() - 1);
        const detail::Unit unit = detail::unit_of(graph.outer_output, {2}, at);
        const double exact = unit.origin(grid) + unit.step(grid) * output[at];
        CHECK(model.output_values(output)[at] == doctest::Approx(exact).epsilon(1e-6));
        return exact;
      };
      expected += fmt::format("{} {} {} {}\n", codes[0], codes[1], std::lround(value(0) * 1e3),
                              std::lround(value(1)));
    }
    test::put_file(folder / "main.c", R"(#include <stdio.h>
#include "m.h"
static void one(int32_t small, int32_t large) {
  uint8_t in[M_INPUT_SIZE], out[M_OUTPUT_SIZE];
  in[M_AT_A____B] = m_input_code(M_AT_A____B, small, 1000000);
  in[M_AT_A____B_1] = m_input_code(M_AT_A____B_1, large, 1);
  m_run(in, out);
  printf("%d %d %ld %ld\n", in[0], in[1], (long)m_output_value(0, out[0], 1000), (long)m_output_value(1, out[1], 1));
}
int main(void) {
)" + calls + "}\n");
    CHECK(compile_and_run(folder, {"main.c", "m.c"}).out == expected);
    CHECK(compile_and_run(folder, {"-DTINY_SELF_TEST", "m.c"}).status == 0);
  }
}
