// Windows, forecasts and anomalies through the command.
#include <fmt/format.h>

#include "shell.h"

using namespace test;

TEST_CASE("a forecast is scored beside the last value, and each answer has its time") {
  const Shell shell;
  std::string log = "seconds,level\n";
  for (int i = 0; i < 100; ++i) log += fmt::format("{},{}\n", i * 0.5, i % 2 * 3);
  shell.write("log.csv", log);
  shell.refuses("train mlp --data log.csv --horizon 1", 1, {"--window"});
  shell.refuses("train mlp --data log.csv --stride 2", 1, {"--window"});
  shell.run("train mlp --data log.csv --window 4 --horizon 1 --epochs 1 --out m.tiny");
  const Json scores = shell.json("eval m.tiny --data log.csv");
  CHECK(scores["baseline_rmse"] == 3);
  CHECK(scores["held_out"]["samples"] == 10);

  const Json answers = shell.json("predict m.tiny log.csv --stride 48 --out answers.csv");
  REQUIRE(answers.size() == 3);
  CHECK(answers[2]["step"] == 96);
  CHECK(answers[2]["time"] == 48);
  CHECK(answers[2]["end_time"] == 49.5);
  CHECK(shell.read("answers.csv")
            .starts_with("file,index,step,time,end_time,level\nlog.csv,0,0,0,1.5,"));
  shell.refuses("predict m.tiny log.csv --window 5", 1, {"--window", "has 4"});
}

TEST_CASE("every command follows a series that keeps rising") {
  const Shell shell;
  std::string log = "day,sales\n";
  for (int i = 0; i < 200; ++i) log += fmt::format("{},{}\n", i, 5 * i + i % 2 * 30);
  shell.write("log.csv", log);
  shell.write("later.csv", "day,sales\n0,5000\n1,5035\n2,5010\n3,5045\n");
  shell.run(
      "train mlp --data log.csv --label-column sales --window 4 --horizon 1 --epochs 20 --out "
      "m.tiny");
  shell.run("quantize m.tiny --data log.csv --out frozen.tiny");
  shell.run("train frozen.tiny --data log.csv --epochs 1 --out learned.tiny");
  for (const std::string model : {"m.tiny", "frozen.tiny", "learned.tiny"}) {
    const Outcome outcome = shell.run("predict " + model + " later.csv --json");
    CHECK(std::abs(Json::parse(outcome.out)[0]["outputs"][0].get<double>() - 5020) < 3);
    CHECK(!has(outcome.err, "Warning"));
  }
  shell.write("jump.csv", "day,sales\n0,5000\n1,5035\n2,9010\n3,5045\n");
  CHECK(has(shell.run("predict frozen.tiny jump.csv").err,
            "1 step earlier minus its last value is 3965"));
  CHECK(has(shell.run("summary frozen.tiny").out, "sales[-3] - last"));
}

TEST_CASE("the anomaly threshold is chosen on held-out normal rows, and eval gives the AUC") {
  const Shell shell;
  // The latest normal rows lie a little outside the earlier ones. Rows 40 to 49 lie far outside.
  std::string log = "seconds,a,b,fault\n";
  for (int i = 0; i < 110; ++i) {
    const bool is_fault = i / 10 == 4;
    log += fmt::format("{},{},{},{:d}\n", i,
                       i * 7 % 10 + (is_fault   ? 900
                                     : i >= 100 ? 30
                                                : 0),
                       i * 3 % 7, is_fault);
  }
  shell.write("pump.csv", log);
  shell.run("train autoencoder --data pump.csv --epochs 1 --out m.tiny");
  CHECK(shell.json("eval m.tiny --data pump.csv")["held_out"]["auc"] == 1);
  const Json answers = shell.json("predict m.tiny pump.csv");
  for (int i = 0; i < 110; ++i) CHECK(answers[i]["anomaly"] == (i / 10 == 4));
}
