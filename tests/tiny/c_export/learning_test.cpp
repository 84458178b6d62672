#include "../../../tiny/exchange/c/learned_state.h"
#include "../../../tiny/learning/learner.h"
#include "../../../tiny/model/presets.h"
#include "compile.h"
#include "random_network.h"

namespace {

// Each model's self-test compares its weights with the library's after a few steps.
void check_self_tests(const std::vector<std::pair<tiny::FrozenModel, tiny::COptions>>& models) {
  const test::Folder folder;
  std::string declarations, calls, expected;
  std::vector<std::string> files = {"main.c", "-DTINY_SELF_TEST"};
  for (size_t i = 0; i < models.size(); ++i) {
    const std::string name = fmt::format("net{}", i);
    export_c(models[i].first, folder / (name + ".c"), "", models[i].second);
    test::put_file(folder / (name + "_test.c"),
                   fmt::format("#define main test_{0}\n#include \"{0}.c\"\n", name));
    files.push_back(name + "_test.c");
    declarations += fmt::format("int test_{}(void);\n", name);
    calls += fmt::format("test_{}();\n", name);
    expected += "self-test passed\n";
  }
  test::put_file(folder / "main.c", declarations + "int main(void) {\n" + calls + "}\n");
  CHECK(test::compile_and_run(folder, files).out == expected);
}

constexpr const char* saving_firmware = R"(
#include <stdio.h>
#include "m.h"
static uint8_t input[M_INPUT_SIZE], kept[M_STATE_SIZE];
static void put(uint32_t at, uint8_t byte) { kept[at] = byte; }
static uint8_t get(uint32_t at) { return kept[at]; }
static void learn(int first, int end) {
  for (int step = first; step < end; ++step) {
    for (int i = 0; i < M_INPUT_SIZE; ++i) input[i] = (uint8_t)(i * step % 251);
    m_set_rate((uint32_t)(step % 7 * 9000));
    m_learn(input, step % 10);
  }
}
int main(void) {
  learn(0, 20);
  m_save_state(put);
  learn(50, 60); /* to be forgotten */
  kept[M_STATE_SIZE / 2] ^= 1;
  if (m_restore_state(get) || m_learn(input, 10) != -1 || m_learn(input, -1) != -1) return 1;
  kept[M_STATE_SIZE / 2] ^= 1;
  if (!m_restore_state(get)) return 1;
  learn(20, 40);
  kept[4] ^= 1; /* another model's */
  if (m_restore_state(get)) return 1;
  m_save_state(put);
  return fwrite(kept, sizeof kept, 1, stdout) != 1;
}
)";

}  // namespace

TEST_CASE("random networks learn the library's weights") {
  std::vector<std::pair<tiny::FrozenModel, tiny::COptions>> models;
  for (int seed = 0; seed < 70; ++seed) {
    if (const auto chosen = test::RandomNetwork(seed).learning()) models.push_back(*chosen);
  }
  CHECK(models.size() > 50);
  check_self_tests(models);
}

TEST_CASE("so do a last softmax and a last sigmoid") {
  std::vector<std::pair<tiny::FrozenModel, tiny::COptions>> models;
  for (const int units : {1, 3}) {
    tiny::Network net(tiny::Shape{7});
    net.add(tiny::FullyConnected({.units = units}));
    net.add({units == 1 ? "sigmoid" : "softmax"});
    models.push_back({freeze(test::as_if_trained(net)), {.learn = {"all"}}});
  }
  check_self_tests(models);
}

TEST_CASE("firmware saves and restores what it has learned, which comes back as a model") {
  using namespace tiny;
  const test::Folder folder;
  const FrozenModel model = freeze(test::as_if_trained(Network(preset("lenet", {1, 12, 12}))));
  export_c(model, folder / "m.c", "", {.learn = {"conv2", "fc3"}});
  test::put_file(folder / "main.c", saving_firmware);
  const test::Outcome outcome = test::compile_and_run(folder, {"main.c", "m.c"});
  REQUIRE(outcome.status == 0);

  Learner learner(model, std::vector<std::string>{"conv1", "fc1", "fc2"});
  for (int step = 0; step < 40; ++step) {
    std::vector<uint8_t> input(144);
    for (int i = 0; i < 144; ++i) input[i] = i * step % 251;
    learner.set_learning_rate(step % 7 * 0.009);
    learner.learn(input, step % 10);
  }
  const auto with = [&](const FrozenModel& start, const std::string& state) {
    test::put_file(folder / "state", state);
    return with_learned_state(start, folder / "state");
  };
  const FrozenModel learned = with(model, outcome.out + std::string(100, '\xff'));
  ModelDescription expected = learner.model().describe();
  for (LayerDescription& layer : expected.layers) layer.options.erase("trainable");
  CHECK(learned.describe() == expected);
  CHECK(learned.describe() != model.describe());

  std::string damaged = outcome.out;
  damaged[100] ^= 1;
  test::check_refused([&] { with(model, damaged); }, {"state", "damaged"});
  test::check_refused([&] { with(model, "text"); }, {"not a learned state"});
  for (const size_t size : {13, 20, 23, 500}) {
    test::check_refused([&] { with(model, outcome.out.substr(0, size)); }, {"cut short"});
  }
  const FrozenModel other = freeze(test::as_if_trained(Network(preset("lenet", {1, 13, 12}))));
  test::check_refused([&] { with(other, outcome.out); }, {"another model"});
}

TEST_CASE("a state keeps its format") {
  using namespace tiny;
  const Options grid = {{"scale", 0.5}, {"zero_point", 100}};
  Options options = grid;
  options["units"] = 1;
  const Arrays arrays = {{"weight", {{1, 2}, std::vector<int8_t>{1, 2}}},
                         {"weight_scale", {{1}, std::vector<float>{0.25}}},
                         {"bias", {{1}, std::vector<int32_t>{0}}}};
  const FrozenModel model({.frozen = true,
                           .input = {2},
                           .options = grid,
                           .layers = {{"fc", options, "fc1", {}, arrays}}});
  using namespace std::literals;
  const ModelDescription learned =
      detail::c::with_state(model,
                            "TLS1\x91\x82\x3a\xf4\x01\x00\x00\x00\x01\x00\x00\x00\x07\x00\x00\x00"
                            "\xfd\x04\x05\xfa\x18\xfc\xff\xff\x4a\xa9\x29\x21"sv)
          .describe();
  CHECK(learned.options.at("step") == OptionValue(int64_t{7}));
  CHECK(learned.layers[0].arrays.at("weight") == Array{{1, 2}, std::vector<int8_t>{-3, 4}});
  CHECK(learned.layers[0].arrays.at("weight_low") == Array{{1, 2}, std::vector<int8_t>{5, -6}});
  CHECK(learned.layers[0].arrays.at("bias") == Array{{1}, std::vector<int32_t>{-1000}});
}

TEST_CASE("only the layers that learn take RAM") {
  using namespace tiny;
  const test::Folder folder;
  const FrozenModel model = freeze(test::as_if_trained(Network(preset("lenet"))));
  const auto ram = [&](std::vector<std::string> layers) {
    return export_c(model, folder / "m.c", "", {.learn = std::move(layers)}).arena;
  };
  CHECK(ram({"fc3"}) - ram({}) > 2 * 840);
  CHECK(ram({"fc3"}) - ram({}) < 2 * 840 + 600);
  CHECK(ram({"conv1"}) < 40'000);
  CHECK(ram({"all"}) > 2 * 61'470);
}
