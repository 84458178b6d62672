// What the command of versions 0.1 and 0.5 wrote. The folders in tests/tiny/files say more.
#include <fmt/format.h>
#include <tiny/tiny.h>

#include "../../../tiny/files/model_file.h"
#include "shell.h"

namespace {

struct Released : test::Shell {
  explicit Released(const char* folder = "version1/command") {
    copy(std::filesystem::path(TINY_SOURCE_DIR) / "tests/tiny/files" / folder, *this / ".");
  }

  tiny::detail::ModelFile file(const std::string& name) const {
    return tiny::detail::read_model_file(*this / name.c_str());
  }

  // The settings of the runs that wrote the checkpoints of 0.5.
  tiny::TrainOptions resuming(const char* checkpoint) const {
    return {.epochs = 5,
            .batch_size = 8,
            .optimizer = tiny::Adam({.learning_rate = 0.02}),
            .schedule = {tiny::ScheduleKind::constant},
            .checkpoint = *this / checkpoint,
            .resume = true};
  }

  test::Json first_answers(const std::string& model, const std::string& data) const {
    test::Json answers;
    for (const test::Json& one : json(fmt::format("predict {} {}", model, data))) {
      if (answers.size() < 12)
        answers.push_back(one.value("logits", one.value("outputs", test::Json())));
    }
    return answers;
  }
};

}  // namespace

TEST_CASE("version 1: the same command resumes a run to the same weights and state") {
  const Released shell;
  shell.run(
      "train plain.json --data shift.csv --batch 8 --schedule constant --resume --out "
      "plain-2.tiny");
  const auto ours = shell.file("plain-2.tiny"), theirs = shell.file("plain-5.tiny");
  CHECK(ours.training == theirs.training);
  REQUIRE(ours.model.layers.size() == theirs.model.layers.size());
  CHECK(ours.model.layers[0].arrays.at("weight") == theirs.model.layers[0].arrays.at("weight"));
}

// Stochastic rounding and a bias's gradient give other last digits than they did in 0.1.
TEST_CASE("version 1: a run with biases and stochastic rounding resumes to nearly the same model") {
  const Released shell;
  const tiny::ModelDescription start = tiny::load_description(shell / "shift-2.tiny");
  shell.run("train mlp --data shift.csv --batch 8 --schedule constant --resume --out shift-2.tiny");
  tiny::ModelDescription ours = tiny::load_description(shell / "shift-2.tiny");
  const tiny::ModelDescription theirs = tiny::load_description(shell / "shift-5.tiny");
  for (const int layer : {0, 2}) {
    const auto distance_of = [&](const tiny::ModelDescription& model) {
      const auto& a = std::get<0>(model.layers[layer].arrays.at("weight").values);
      const auto& b = std::get<0>(theirs.layers[layer].arrays.at("weight").values);
      double sum = 0;
      for (size_t i = 0; i < a.size(); ++i) sum += std::abs(a[i] - b[i]);
      return sum;
    };
    CHECK(distance_of(ours) < 0.2 * distance_of(start));
    ours.layers[layer].arrays = theirs.layers[layer].arrays;
  }
  CHECK(ours.layers == theirs.layers);
  CHECK(ours.options == theirs.options);
}

TEST_CASE("version 1: a file goes to JSON and back unchanged") {
  const Released shell;
  for (const char* name : {"shift-2.tiny", "sums-frozen.tiny"}) {
    shell.run(std::string("convert ") + name + " a.json");
    shell.run("convert a.json a.tiny");
    CHECK(shell.file("a.tiny") == shell.file(name));
  }
}

TEST_CASE("version 1: the stored range tells that a row of whole numbers is no picture") {
  const Released shell;
  shell.write("row.csv", "4,6,7,8\n");
  CHECK(shell.json("predict sums-frozen.tiny row.csv")[0]["outputs"][0] ==
        doctest::Approx(25).epsilon(0.01));
}

TEST_CASE("version 1: a float model of unlike columns is frozen with a grid for each") {
  const Released shell;
  CHECK(test::has(shell.run("quantize small-float.tiny --data small.csv --out a.tiny").err,
                  "now scaled"));
  CHECK(shell.json("eval a.tiny --data small.csv")["accuracy"] == 1);
}

TEST_CASE("release 0.5: every kind of file answers as before, and finds its held-out rows") {
  const Released shell("release_0.5");
  const test::Json released = test::Json::parse(shell.read("answers.json"));
  for (const auto& entry : released.items()) {
    const std::string &model = entry.key(), data = entry.value()["data"];
    INFO(model);
    shell.run("convert " + model + " new.tiny");  // which is of the newest version
    for (const std::string& file : {model, std::string("new.tiny")}) {
      CHECK(shell.first_answers(file, data) == entry.value()["answers"]);
      const test::Json held_out =
          shell.json(fmt::format("eval {} --data {}", file, data))["held_out"];
      CHECK(held_out.value("accuracy", held_out.value("rmse", 0.0)) == entry.value()["held_out"]);
    }
  }
}

TEST_CASE("release 0.5: a checkpoint resumes with its old split, to the answers of 0.5") {
  const Released shell("release_0.5");
  const test::Json released = test::Json::parse(shell.read("answers.json"));
  for (const auto& entry : released.items()) {
    if (!entry.value().contains("resume")) continue;
    INFO(entry.key());
    CHECK(shell.json(entry.value()["resume"].get<std::string>() + " --out " + entry.key())["epochs"]
              .size() == 2);
    CHECK(shell.first_answers(entry.key(), entry.value()["data"]) == entry.value()["resumed"]);
  }
}

TEST_CASE("release 0.5: a program resumes a run, and further training keeps the held-out rows") {
  const Released shell("release_0.5");
  const tiny::Data data = tiny::load_data(shell / "like.csv", {.model = {tiny::Task::regress}});
  tiny::Network net = tiny::load_network(shell / "like.json");
  const auto epochs = tiny::train(net, data, shell.resuming("like.tiny"));
  REQUIRE(epochs.size() == 2);
  CHECK(shell.json("eval like.tiny --data like.csv")["held_out"]["mse"] == epochs[1].test.mse);

  shell.write("longer.csv", shell.read("like.csv") + "1,2,3\n4,4,8\n");
  const test::Json further =
      shell.json("train like.tiny --data longer.csv --epochs 1 --seed 3 --out b.tiny");
  CHECK(shell.json("eval b.tiny --data like.csv")["held_out"]["mse"] ==
        further["epochs"][0]["test_mse"]);
}

TEST_CASE("release 0.5: a program resumes a run that has an output for a class 0 without samples") {
  for (const int64_t outputs : {3, 4}) {  // count_classes gives 3 now, and gave 4 in that release
    const Released shell("release_0.5");
    const tiny::Data data = tiny::load_data(shell / "ends.csv", {.label_columns = {"first"}});
    tiny::ModelDescription model = tiny::load_description(shell / "ends.json");
    model.layers.back().options["units"] = outputs;
    tiny::Network net(model);
    tiny::train(net, data, shell.resuming("ends.tiny"));
    CHECK(shell.first_answers("ends.tiny", "ends.csv") ==
          test::Json::parse(shell.read("answers.json"))["ends.tiny"]["resumed"]);
  }
}
