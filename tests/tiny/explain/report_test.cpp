// What the report records. tests/page/report.test.js has what the page makes of it.
#include "../../../tiny/explain/report.h"

#include "../../../tiny/training/start.h"
#include "page_data.h"

using test::data_of;
using test::has;
using test::Json;
using tiny::detail::RunRecord;

namespace {

RunRecord empty_record(int epochs_done = 0, int batches_done = 0) {
  RunRecord record;
  record.epoch_batches = 3;
  record.layers = {"input"};
  record.epochs_done = epochs_done;
  record.batches_done = batches_done;
  return record;
}

// Each batch's loss is the number of its step, and each epoch's that of the epoch.
RunRecord run_until(int64_t last_step, RunRecord record = empty_record()) {
  while (record.step() < last_step) {
    ++record.batches_done;
    record.mean_loss = 1;
    record.add(RunRecord::Point{record.step(), 1, 1.0 * record.step(), {{-1, 1}}});
    if (record.batches_done < record.epoch_batches) continue;
    record.batches_done = 0;
    ++record.epochs_done;
    record.add(RunRecord::Epoch{record.epochs_done, 1.0 * record.epochs_done});
  }
  return record;
}

}  // namespace

TEST_CASE("a record of any length is small, even and whole") {
  for (const int steps : {1, 120, 257, 1000, 4099}) {
    CAPTURE(steps);
    const RunRecord record = run_until(steps);
    CHECK(std::ssize(record.points) >= std::min(steps, 128));
    CHECK(record.points.size() <= 258);
    int64_t before = 0;
    for (const RunRecord::Point& point : record.points) {
      CHECK(point.batches == point.step - before);
      CHECK(point.batches <= steps / 128 + 1);
      CHECK(point.loss == doctest::Approx((before + 1 + point.step) / 2.0));
      before = point.step;
    }
    CHECK(before == steps);
  }
}

TEST_CASE("of many epochs, a record keeps the first, the best and the latest") {
  RunRecord start = empty_record();
  start.kept_epoch = 3;
  const RunRecord record = run_until(3 * 1367, start);
  CHECK(record.epochs.size() <= 259);
  CHECK(record.epochs[0].number == 1);
  CHECK(record.epochs[1].number == 3);
  CHECK(record.epochs.back().number == 1367);
  for (const RunRecord::Epoch& epoch : record.epochs) CHECK(epoch.loss == epoch.number);
}

TEST_CASE("a resumed record is cut to the checkpoint, and knows what it lacks") {
  const auto resumed_from = [](const std::string& earlier) {
    RunRecord record = empty_record(33, 1);
    record.resume(earlier);
    return Json::parse(run_until(200, record).json());
  };
  const auto resumption = [](int recorded) {
    return Json::array({{{"step", 100}, {"recorded", recorded}}});
  };
  Json alone = Json::parse(run_until(200).json());
  alone["resumed"] = resumption(100);
  CHECK(resumed_from(run_until(100).json()) == alone);
  CHECK(resumed_from(run_until(150).json()) == alone);
  const Json behind = resumed_from(run_until(91).json());
  CHECK(behind["resumed"] == resumption(91));
  CHECK(behind["points"][91]["step"] == 101);

  const Json lacking = resumed_from("");
  CHECK(lacking["resumed"] == resumption(0));
  CHECK(lacking["points"][0]["step"] == 101);
  const std::vector<std::pair<std::string, Json>> damages = {
      {"/fingerprint", 1},       {"/points/50/step", 3},
      {"/points/50/batches", 0}, {"/points/50/layers", Json::array()},
      {"/epochs/5/loss", "low"}, {"/resumed", 7}};
  for (const auto& damage : damages) {
    Json earlier = Json::parse(run_until(100).json());
    earlier[Json::json_pointer(damage.first)] = damage.second;
    CHECK_MESSAGE(resumed_from(earlier.dump()) == lacking, damage.first);
  }
}

TEST_CASE("no point of a record spans a stretch that is missing") {
  RunRecord record = empty_record(33, 1);
  record.resume(run_until(91).json());
  for (const RunRecord::Point& point : run_until(600, record).points) {
    CHECK(point.loss == doctest::Approx(point.step - (point.batches - 1) / 2.0));
  }
}

TEST_CASE("NaN and infinity are null in a record, and are read back") {
  RunRecord record = run_until(2);
  record.points[1].loss = HUGE_VAL;
  RunRecord resumed = empty_record(0, 2);
  resumed.resume(record.json());
  const Json point = Json::parse(resumed.json())["points"][1];
  CHECK(point["loss"].is_null());
  CHECK(point["layers"][0] == Json{-1, 1, nullptr});
}

TEST_CASE("the latest batch ends every curve, whenever the record is asked for") {
  tiny::Network network({4, 1, 1});
  network.add(tiny::FullyConnected({.units = 2}));
  tiny::Tensor inputs({800, 4});
  std::vector<int> labels(800);
  for (int i = 0; i < inputs.size(); ++i) inputs[i] = static_cast<float>(std::sin(i));
  for (int n = 0; n < 800; ++n) labels[n] = inputs(n, 0) > 0;
  const tiny::Data data{.train = tiny::Dataset(inputs, labels)};
  tiny::TrainOptions options{.epochs = 1, .batch_size = 2};
  tiny::detail::TrainingRun run(network, data, options);
  tiny::detail::Trainer& trainer = run.begin();
  tiny::detail::TrainingReport report("net", run.trainee(), data, run.options());
  trainer.after_batch = [&](const auto& batch) { report.after_batch(batch); };
  for (int step = 1; step <= 303; ++step) {
    trainer.step();
    if (step < 300) continue;  // from here on, every other step is merged away
    const Json record = Json::parse(report.json()), &last = record["points"].back();
    CHECK(record["status"] == "running");
    CHECK(last["step"] == step);
    CHECK(last["layers"][1][1].get<float>() == network.range("fc1").value().max);
    CHECK(last["layers"][1][2].is_number());
    CHECK(data_of(report.page()) == record);
  }
}

TEST_CASE("a report has the terminal's numbers, and leaves the model alone") {
  const test::Shell shell;
  const Json run = shell.json("train lenet --limit 256 --epochs 2 --out m.tiny --report r.html");
  shell.run("train lenet --limit 256 --epochs 2 --out unwatched.tiny");
  CHECK(shell.same("m.tiny", "unwatched.tiny"));
  const Json report = data_of(shell.read("r.html"));
  CHECK(report["status"] == "finished");
  CHECK(report["points"].size() == 8);
  CHECK(report["epochs"][1]["loss"] == run["epochs"][1]["loss"]);
  CHECK(report["epochs"][1]["score"] == run["epochs"][1]["test_accuracy"]);
  const Json& conv1 = report["points"].back()["layers"][1];
  CHECK(conv1[1].get<float>() == tiny::load_network(shell / "m.tiny").range("conv1").value().max);
  CHECK(conv1[2].get<double>() > 0);
  CHECK(conv1[2].get<double>() < 0.5);
}

TEST_CASE("--resume takes its history only from the report of the same run") {
  const test::Shell shell;
  const std::string train = "train mlp --data data/cells.csv --report r.html --resume --epochs ";
  const auto first_epoch_after = [&](const std::string& earlier_page) {
    shell.write("m.tiny", shell.read("first.tiny"));
    shell.write("r.html", earlier_page);
    shell.run(train + "3 --out m.tiny");
    return data_of(shell.read("r.html"))["epochs"][0]["epoch"];
  };
  const auto page_of = [&](const std::string& flags) {
    std::filesystem::remove(shell / "m.tiny");
    shell.run(train + flags);
    return shell.read("r.html");
  };
  const std::string own = page_of("2 --out m.tiny");
  shell.write("first.tiny", shell.read("m.tiny"));
  CHECK(data_of(own)["resumed"].empty());

  shell.run(train + "2 --out m.tiny");  // which has nothing to do
  shell.refuses(train + "3 --out m.tiny --lr 0.5", 1, {"m.tiny"});
  shell.run(train + "3 --out m.tiny --optimizer sgd --lr 1e30", 1);
  CHECK(shell.read("r.html") == own);

  CHECK(first_epoch_after(own) == 1);
  for (const std::string other :
       {"m.tiny --seed 2", "m.tiny --bits 4", "m.tiny --limit 99", "n.tiny"}) {
    CHECK_MESSAGE(first_epoch_after(page_of("2 --out " + other)) == 3, other);
  }
  const std::string tag = R"(<script id="data" type="application/json">)";
  for (const std::string& foreign :
       {std::string(), std::string("<p>\xff"), own.substr(0, own.find("\"points\"")),
        tag + R"({"title":"mlp","times":[1],"losses":[1],"scores":[],"layers":[]}</script>)"}) {
    CHECK(first_epoch_after(foreign) == 3);
  }
}

TEST_CASE("a report tells of a diverging trial run, and of a model that cannot be saved") {
  const test::Shell shell;
  shell.run("train mlp --data data/cells.csv --optimizer sgd --lr 1e30 --report r.html", 1);
  Json report = data_of(shell.read("r.html"));
  CHECK(report["status"] == "diverged");
  CHECK(has(report["message"].get<std::string>(), "trial run"));

  const std::string train = "train mlp --limit 64 --epochs 1 --out m.tiny --report r.html";
  CHECK(shell.start(train, 100'000).wait().status == 1);  // room for the page alone
  report = data_of(shell.read("r.html"));
  CHECK(report["status"] == "stopped");
  CHECK(has(report["message"].get<std::string>(), "m.tiny: cannot be written"));
}
