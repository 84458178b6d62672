// Files of format version 2 must load for good. See version2/README.md before changing anything.
#include <tiny/tiny.h>

#include "../../../tiny/files/model_file.h"
#include "../../support.h"

using namespace tiny;

namespace {

const std::string version2 = TINY_SOURCE_DIR "/tests/tiny/files/version2/";

Tensor answers_in(const char* name) {
  return load_samples(version2 + name, {2}, {.columns = {"price", "cost"}}).inputs();
}

}  // namespace

TEST_CASE("version 2: models read their table by their recipe, and give their outputs") {
  Network net = load_network(version2 + "checkpoint.tiny");
  const Tensor inputs = load_samples(version2 + "samples.csv", {4}, net.info()).inputs();
  CHECK(net.forward(inputs) == answers_in("checkpoint.csv"));
  CHECK(load_frozen(version2 + "frozen.json").run(inputs) == answers_in("frozen.csv"));
  CHECK(load_frozen(version2 + "folded.tiny").run(Tensor({1, 1, 2, 2}, {4, 6, 7, 8}))[0] ==
        24.9492989F);
}

TEST_CASE("version 2: a run with patience goes on") {
  const test::Folder folder;
  std::filesystem::copy_file(version2 + "checkpoint.tiny", folder / "run.tiny");
  Network net = load_network(folder.file("run.tiny"));
  const Data data = load_data(version2 + "samples.csv",
                              {.input = net.input_shape(), .model = net.info(), .validation = 0.2});
  const auto epochs = train(net, data,
                            {.epochs = 41,
                             .batch_size = 8,
                             .optimizer = Adam({.learning_rate = 0.02}),
                             .checkpoint = folder.file("run.tiny"),
                             .resume = true,
                             .patience = 50});
  REQUIRE(epochs.size() == 1);
  CHECK(epochs[0].best_epoch >= 37);
}

TEST_CASE("version 2: a recipe that does not fit its model is refused") {
  const auto refused = [](const std::string& recipe, std::string_view cause) {
    test::check_refused(
        [&] { detail::from_json(R"({"input": [2], "layers": [], "recipe": {)" + recipe + "}}"); },
        {cause});
  };
  const std::string three = R"({"type": "float32", "dims": [3], "values": [1, 1, 1]})";
  refused(R"("kind": "pixel")", "did you mean \"pixels\"");
  refused(R"("table": [{"place": 0}, {"place": 0}])", "a place of their own");
  refused(R"("table": [{"place": 0, "categories": ["a", "b", "c"]}])", "give 3 values");
  refused(R"("arrays": {"mean": )" + three + "}", "3 means and 0 deviations");
  refused(R"("arrays": {"fill": )" + three + "}", "fill value");
}
