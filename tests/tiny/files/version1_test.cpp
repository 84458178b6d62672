// Files of format version 1 must load for good. See version1/README.md before changing anything.
#include <tiny/tiny.h>

#include <algorithm>
#include <set>

#include "../../../tiny/files/model_file.h"
#include "../../support.h"

using namespace tiny;

namespace {

const std::string released = TINY_SOURCE_DIR "/tests/tiny/files/version1/";

// Read by the names of the columns, which the models keep.
Tensor released_inputs(Shape input, const ModelInfo& info) {
  return load_samples(released + "samples.csv", input, info).inputs();
}

Tensor released_outputs(const char* name) {
  return load_samples(released + "outputs/" + name, {3}).inputs();
}

template <class Check>
void on_every_isa(const Check& check) {
  const std::string before(isa());
  for (const std::string_view name : available_isas()) {
    INFO(std::string(name));
    set_isa(name);
    check();
  }
  set_isa(before);
}

// A later version may add options to those of the file, but must drop and change nothing.
template <class Part>
void check_kept(const Part& file, const Part& loaded) {
  CHECK(std::includes(loaded.options.begin(), loaded.options.end(), file.options.begin(),
                      file.options.end()));
  CHECK(loaded.arrays == file.arrays);
}

void check_whole(const char* name, const ModelDescription& loaded) {
  const ModelDescription file = load_description(released + name);
  check_kept(file, loaded);
  CHECK(loaded.classes == std::vector<std::string>{"blau", "grün", "rot"});
  CHECK(loaded.columns.size() == 60);
  REQUIRE(loaded.layers.size() == file.layers.size());
  for (size_t i = 0; i < file.layers.size(); ++i) {
    INFO(file.layers[i].name);
    check_kept(file.layers[i], loaded.layers[i]);
  }
}

void check_trainable(const char* name, const char* outputs, const char* float_outputs) {
  on_every_isa([&] {
    Network net = load_network(released + name);
    check_whole(name, net.describe());
    const Tensor inputs = released_inputs(net.input_shape(), net.info());
    CHECK(net.forward(inputs) == released_outputs(outputs));

    // Float sums depend on the instruction set.
    net.set_arithmetic(Arithmetic::float32);
    const Tensor found = net.forward(inputs), expected = released_outputs(float_outputs);
    REQUIRE(found.size() == expected.size());
    for (int64_t i = 0; i < found.size(); ++i) {
      CHECK(found[i] == doctest::Approx(expected[i]).epsilon(1e-5));
    }
  });
}

}  // namespace

TEST_CASE("version 1: a trainable model gives its outputs") {
  check_trainable("checkpoint.tiny", "checkpoint.csv", "checkpoint-float.csv");
}

TEST_CASE("version 1: a JSON model gives its outputs") {
  check_trainable("model.json", "model.csv", "model-float.csv");
}

TEST_CASE("version 1: a frozen model gives its outputs") {
  on_every_isa([] {
    const FrozenModel model = load_frozen(released + "frozen.tiny");
    check_whole("frozen.tiny", model.describe());
    CHECK(model.run(released_inputs(model.input_shape(), model.info())) ==
          released_outputs("frozen.csv"));
  });
}

TEST_CASE("version 1: a checkpoint's run goes on where it stopped") {
  on_every_isa([] {
    const test::Folder folder;
    std::filesystem::copy_file(released + "checkpoint.tiny", folder / "run.tiny");
    Network net = load_network(folder.file("run.tiny"));
    const Data data =
        load_data(released + "samples.csv", {.input = net.input_shape(), .model = net.info()});
    const auto epochs = train(
        net, data,
        {.epochs = 12, .batch_size = 4, .checkpoint = folder.file("run.tiny"), .resume = true});
    CHECK(epochs.size() == 2);

    // Four more steps of Adam take at most 0.4% from the running squares that it was given.
    const auto before = detail::read_model_file(released + "checkpoint.tiny").training;
    const auto after = detail::read_model_file(folder / "run.tiny").training;
    CHECK(after.options.at("optimizer_steps") == OptionValue(int64_t{24}));
    const auto& then = std::get<std::vector<float>>(before.arrays.at("second/fc3.weight").values);
    const auto& now = std::get<std::vector<float>>(after.arrays.at("second/fc3.weight").values);
    CHECK(now != then);
    CHECK(std::equal(now.begin(), now.end(), then.begin(), then.end(),
                     [](float square, float old) { return square >= 0.995F * old; }));
  });
}

TEST_CASE("version 1: the files hold all of its 21 kinds of layer") {
  std::set<std::string> kinds;
  for (const char* name : {"checkpoint.tiny", "frozen.tiny"}) {
    for (const auto& layer : load_description(released + name).layers) kinds.insert(layer.kind);
  }
  CHECK(kinds.size() == 21);
}
