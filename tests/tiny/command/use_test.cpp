// eval, predict, quantize, summary and bench, on one LeNet that is trained once.
#include <numeric>

#include "shell.h"

using test::has;
using test::Json;
using test::Shell;

namespace {

struct Trained : Shell {
  Json training = json("train lenet --epochs 2 --batch 32 --out lenet.tiny");
  Json freezing = json("quantize lenet.tiny --out frozen.tiny");
};

const Trained& trained() {
  static const Trained shell;
  return shell;
}

}  // namespace

TEST_CASE("help, version and unknown commands") {
  const Shell shell;
  CHECK(shell.run("--version").out.starts_with("tiny 0."));
  CHECK(has(shell.run("", 2).err, "Usage"));
  const std::string overview = shell.run("--help").out;
  for (const std::string command : {"train", "eval", "predict", "quantize", "summary", "bench",
                                    "compare", "step", "explore", "convert", "vectors"}) {
    CHECK(has(overview, command));
    CHECK(has(shell.run(command + " --help").out, "--threads"));
  }
  CHECK(shell.run("help eval").out == shell.run("eval --help").out);
  shell.refuses("trian", 2, {"did you mean \"train\""});
  shell.refuses("--json summary mlp", 2, {"comes before --json"});
}

TEST_CASE("output that could not be written is a failure, also when a note follows it") {
  const Shell shell;
  const std::string train = test::command() + " train mlp --limit 64 --epochs 1 --threads 1";
  const test::Outcome outcome =
      test::Process({"/bin/sh", "-c", train + " >/dev/full"}, shell / ".").wait();
  CHECK(outcome.status == 1);
  CHECK(has(outcome.err, "could not be written"));
}

TEST_CASE("eval gives the score that train reported, and freezing keeps it") {
  const Trained& shell = trained();
  const Json& last = shell.training["epochs"].at(1);
  CHECK(last["test_accuracy"] > 0.92);
  CHECK(last["loss"] < shell.training["epochs"][0]["loss"]);
  CHECK(last["train_seconds"] > 0);

  const Json result = shell.json("eval lenet.tiny --batch 7");
  CHECK(result["accuracy"] == last["test_accuracy"]);
  CHECK(result["samples"] == 1000);
  CHECK(result["predictions"].size() == 1000);
  double right = 0;
  for (int label = 0; label < 10; ++label) right += result["confusion"][label][label].get<int>();
  CHECK(result["accuracy"] == right / 1000);

  CHECK(shell.freezing["file"] == "frozen.tiny");
  CHECK(shell.freezing["bytes"] == shell.read("frozen.tiny").size());
  CHECK(shell.freezing["bytes"] <= 70000);
  for (const char* other : {"eval frozen.tiny", "eval lenet.tiny --arithmetic float"}) {
    CHECK(std::abs(shell.json(other)["accuracy"].get<double>() - right / 1000) < 0.006);
  }
  CHECK(has(shell.run("eval frozen.tiny").out, "on 1,000 samples, in int8, frozen"));
}

TEST_CASE("predict classifies the good files among bad ones") {
  const Trained& shell = trained();
  shell.write("broken.png", "not a picture");
  const test::Outcome outcome =
      shell.run("predict frozen.tiny broken.png data/pictures/7.png gone.png --json --show", 1);
  CHECK(has(outcome.err, "broken.png"));
  CHECK(has(outcome.err, "gone.png"));
  const Json results = Json::parse(outcome.out);
  REQUIRE(results.size() == 1);
  CHECK(results[0]["file"] == "data/pictures/7.png");
  CHECK(results[0]["index"] == 0);
  CHECK(results[0]["label"] == "7");
  const std::vector<double> probabilities = results[0]["probabilities"],
                            logits = results[0]["logits"];
  CHECK(std::accumulate(probabilities.begin(), probabilities.end(), 0.0) == doctest::Approx(1));
  CHECK(std::log(probabilities[7] / probabilities[2]) == doctest::Approx(logits[7] - logits[2]));

  const std::string shown = shell.run("predict lenet.tiny data/pictures/7.png --show").out;
  CHECK(shown.starts_with("data/pictures/7.png: 7 ("));
  CHECK(std::count(shown.begin(), shown.end(), '\n') == 1 + 14);
  CHECK(shown != shell.run("predict lenet.tiny data/pictures/7.png --show --prepare resize").out);
}

TEST_CASE("predict gives pictures that run together the answers that they get alone") {
  const Trained& shell = trained();
  shell.write("broken.png", "not a picture");
  const std::string files = " data/pictures/7.png broken.png data/pictures/4-photo.jpg --json";
  for (const std::string start : {"predict frozen.tiny", "predict lenet.tiny --arithmetic float"}) {
    const Json together = Json::parse(shell.run(start + files, 1).out);
    CHECK(together == Json{shell.json(start + " data/pictures/7.png")[0],
                           shell.json(start + " data/pictures/4-photo.jpg")[0]});
  }
  CHECK(shell.run("predict frozen.tiny broken.png gone.png --json", 1).out == "[]\n");
}

TEST_CASE("predict answers each sample of a file of data as eval does") {
  const Trained& shell = trained();
  const Json results = shell.json("predict frozen.tiny data/sample/test-images-idx3-ubyte.gz");
  const Json expected = shell.json("eval frozen.tiny")["predictions"];
  REQUIRE(results.size() == 1000);
  for (int i = 0; i < 1000; ++i) CHECK(results[i]["label"] == expected[i].dump());
  CHECK(results[999]["index"] == 999);
}

TEST_CASE("after a sigmoid, predict's logits are the values before it") {
  const Shell shell;
  shell.write("net.json",
              R"({"input": [2], "arithmetic": "float", "layers": [{"kind": "sigmoid"}]})");
  shell.write("row.csv", "a,b\n-1.5,2.5\n");
  const Json result = shell.json("predict net.json row.csv")[0];
  CHECK(result["label"] == "1");
  CHECK(result["logits"][0] == doctest::Approx(-1.5).epsilon(1e-4));
  CHECK(result["logits"][1] == doctest::Approx(2.5).epsilon(1e-4));
}

TEST_CASE("bench times every pass that a model has") {
  const Trained& shell = trained();
  for (const std::string model :
       {"lenet", "lenet --arithmetic float", "lenet.tiny", "frozen.tiny"}) {
    INFO(model);
    const Json result = shell.json("bench " + model + " --batch 2 --seconds 0 --isa reference");
    CHECK(result["isa"] == "reference");
    CHECK(result["seconds_per_batch"] > 0);
    CHECK(result["seconds_per_batch"] == result["inference"]["seconds"]);
    CHECK(result["inference"]["layers"][0]["multiplies"] == 2 * 6 * 28 * 28 * 25);
    CHECK(result.contains("backward") == (model != "frozen.tiny"));
  }
}

TEST_CASE("quantize calibrates by each method") {
  const Trained& shell = trained();
  const auto top_of_conv1 = [&](const std::string& flags) {
    const Json result = shell.json(
        "quantize lenet.tiny --out other.tiny --data data/sample --samples 100 " + flags);
    CHECK(result["calibration_samples"] == 100);
    return shell.json("summary other.tiny")["layers"][0]["range"][1].get<double>();
  };
  const double whole = top_of_conv1("");
  CHECK(top_of_conv1("--method mse --activation-bits 4") < 0.9 * whole);
  CHECK(top_of_conv1("--percentile 99.9") < 0.9 * whole);
  CHECK(shell.json("eval other.tiny")["accuracy"] > 0.92);
}

TEST_CASE("summary counts a preset, a network file and both kinds of model") {
  const Trained& shell = trained();
  const Json fresh = shell.json("summary lenet");
  CHECK(fresh["parameters"] == 61706);
  CHECK(fresh["multiplies"] == 416520);
  CHECK(fresh["layers"][0]["output"] == Json{6, 28, 28});
  CHECK(fresh["layers"][0]["range"].is_null());
  CHECK(shell.json("summary mlp --input 3x4x5 --outputs 2")["parameters"] == 61 * 128 + 129 * 2);
  CHECK(has(shell.run("summary examples/residual.json").out, "add(stem, branch)"));
  CHECK(shell.json("summary lenet.tiny")["bytes"] >= 4 * 61706);
  const Json frozen = shell.json("summary frozen.tiny");
  CHECK(frozen["frozen"] == true);
  CHECK(frozen["prepare"] == "digits");
  CHECK(frozen["bytes"] < 66000);
}

TEST_CASE("an autoencoder is scored by its squared error") {
  const Shell shell;
  shell.write("net.json", R"({"input": [1, 28, 28], "task": "reconstruct", "layers": [
      {"kind": "maxpool", "size": 2}, {"kind": "deconv", "filters": 1, "kernel": 2, "stride": 2}]})");
  const Json epoch =
      shell.json("train net.json --epochs 1 --batch 16 --lr 0.1 --out a.tiny")["epochs"][0];
  CHECK_FALSE(epoch.contains("test_accuracy"));
  CHECK(epoch["test_mse"] < 0.03);
  CHECK(shell.json("eval a.tiny")["mse"] == epoch["test_mse"]);
  CHECK(shell.json("predict a.tiny data/pictures/7.png")[0]["outputs"].size() == 784);
}

TEST_CASE("the wrong kind of model gets one line") {
  const Trained& shell = trained();
  shell.write("cut.tiny", shell.read("frozen.tiny").substr(0, 30000));
  shell.refuses("eval cut.tiny", 1, {"cut.tiny", "cut short"});
  shell.refuses("predict data/pictures/7.png frozen.tiny", 1, {"7.png", ".tiny"});
  shell.refuses("eval examples/residual.json", 1, {"residual.json", "no weights"});
  shell.refuses("eval frozen.tiny --arithmetic float", 1, {"frozen.tiny", "only in int8"});
  shell.refuses("train frozen.tiny --arithmetic float", 1, {"frozen.tiny", "only in integers"});
  shell.refuses("quantize frozen.tiny --out x.tiny", 1, {"frozen already"});
  shell.refuses("quantize lenet.tiny", 2, {"--out"});
  shell.refuses("quantize lenet.tiny --out x.tiny --method mse", 2, {"--data"});
  shell.refuses("quantize lenet.tiny --out x.tiny --data data/sample --method mse --percentile 99",
                2, {"--percentile"});
  shell.refuses("eval lenet", 1, {"lenet", "no weights", "tiny train"});
}

TEST_CASE("names cannot command the terminal") {
  const Shell shell;
  shell.write(
      "net.json",
      R"({"input": [2], "classes": ["a\u001b[2J", "b\n"], "layers": [{"kind": "fc", "units": 2}]})");
  CHECK(has(shell.run("summary net.json").out, R"(a\x1b[2J, b\x0a)"));
  CHECK(shell.json("summary net.json")["classes"][1] == "b\n");
}

TEST_CASE("explore says that a frozen model has no use for a label") {
  const std::string explore = "explore frozen.tiny data/pictures/7.png --out page.html";
  CHECK_FALSE(has(trained().run(explore).err, "no backward pass"));
  CHECK(has(trained().run(explore + " --label 3").err, "no backward pass"));
}
