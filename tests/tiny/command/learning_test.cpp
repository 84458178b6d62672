#include "shell.h"

TEST_CASE("a network learns in integers, and its frozen model goes on") {
  const test::Shell shell;
  const test::Json run =
      shell.json("train lenet --arithmetic integer --epochs 1 --out a.tiny --report r.html");
  CHECK(run["arithmetic"] == "integer");
  CHECK(run["epochs"][0]["test_accuracy"] > 0.9);
  CHECK(shell.json("eval a.tiny")["accuracy"] == run["epochs"][0]["test_accuracy"]);
  CHECK(test::has(shell.read("r.html"), R"("arithmetic":"integer")"));

  const std::string more =
      "train a.tiny --limit 300 --fixed conv1,conv2 --schedule constant --out ";
  shell.run(more + "whole.tiny --epochs 2");
  shell.run(more + "pieces.tiny --epochs 1");
  shell.run(more + "pieces.tiny --epochs 2 --resume --threads 1 --isa portable");
  CHECK(shell.same("whole.tiny", "pieces.tiny"));
  shell.run("convert a.tiny a.json");
  shell.run("convert whole.tiny b.json");
  const test::Json a = test::Json::parse(shell.read("a.json")),
                   b = test::Json::parse(shell.read("b.json"));
  CHECK(b["step"] == 4600);
  CHECK(a["layers"][0]["arrays"] == b["layers"][0]["arrays"]);
  CHECK(a["layers"][4]["arrays"] != b["layers"][4]["arrays"]);

  const test::Json c = shell.json("convert a.tiny a.c --learn fc3");
  CHECK(c["learned_bytes"] == 2 * 840 + 4 * 10 + 8);
  CHECK(c["ram_bytes"] < 12'000);
  CHECK(test::has(shell.read("a.h"), "int a_learn(const uint8_t *input, int label);"));

  const std::string step = "step a.tiny data/pictures/7.png --pass weight-grad --label 3";
  const test::Json update = shell.json(step)["update"];
  CHECK(update["change"] != 0);
  CHECK(test::has(shell.run(step).out, "256 × code + low byte"));
  CHECK(test::has(shell.run("train a.tiny --lr 0.5 --limit 300 --epochs 1").err, "outgrown"));

  shell.refuses("train a.tiny --arithmetic int8", 1, {"a.tiny", "only in integers"});
  shell.refuses("train a.tiny --bits 4", 2, {"keeps its grids"});
  shell.refuses("train a.tiny --optimizer adam", 1, {"plain gradient descent", "adam"});
  shell.refuses("train a.tiny --momentum 0.9", 1, {"momentum"});
  shell.refuses("train a.tiny --loss mse", 1, {"cross-entropy"});
  shell.refuses("train a.tiny --fixed conv1,conv2,fc1,fc2,fc3", 1, {"nothing is left"});
  shell.refuses("train lenet --room 2", 2, {"--arithmetic integer"});
  shell.refuses("train lenet --arithmetic integer --rounding nearest", 2, {"stochastic"});
  shell.refuses("convert a.tiny a.c --learn fc9", 1, {"fc9"});
  shell.refuses("convert a.tiny a.onnx --learn all", 2, {"--learn"});
  shell.refuses("convert a.tiny b.tiny --state a.h", 1, {"a.h", "not a learned state"});
}

TEST_CASE("a scaled input and fixed layers are not taken for layers that learn") {
  const test::Shell shell;
  const std::string train = "train lenet --arithmetic integer --mean 0.13 --std 0.3 --fixed conv1";
  CHECK_FALSE(test::has(shell.run(train + " --limit 200 --epochs 1 --out a.tiny").err, "outgrown"));
  const std::string step = "step a.tiny data/pictures/7.png --label 1 --pass ";
  CHECK(shell.json(step + "weight-grad")["layer"] == "conv2");
  CHECK(shell.json(step + "input-grad")["layer"] == "fc1");
  shell.refuses(step + "weight-grad --layer conv1", 1, {"conv1", "held fixed"});
}

TEST_CASE("a table is learned in integers, and narrow weights that widen are told of") {
  const test::Shell shell;
  const std::string data = " --data data/cells.csv --out ";
  shell.run("train mlp --arithmetic integer" + data + "a.tiny");
  CHECK(shell.json("eval a.tiny --data data/cells.csv")["accuracy"] > 0.92);
  shell.run("train mlp --epochs 2 --weight-bits 2" + data + "b.tiny");
  shell.run("quantize b.tiny --out narrow.tiny");
  CHECK(test::has(shell.run("train narrow.tiny --epochs 3 --lr 0.1" + data + "c.tiny").err,
                  "took 2 bits each"));
}
