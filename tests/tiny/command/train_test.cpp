#include <cstring>
#include <set>
#include <thread>

#include "shell.h"

using namespace std::chrono_literals;
using test::has;
using test::Json;
using test::Shell;
using test::wait_until;

namespace {

// Takes a few milliseconds an epoch.
void write_small_problem(const Shell& shell) {
  shell.write("net.json",
              R"({"input": [1, 2, 2], "layers": [{"kind": "fc", "units": 8}, {"kind": "relu"},
                             {"kind": "dropout", "rate": 0.1}, {"kind": "fc", "units": 2}]})");
  tiny::Random random;
  std::string table = "label,a,b,c,d\n";
  for (int row = 0; row < 400; ++row) {
    table += row % 2 == 0 ? "cold" : "hot";
    for (int i = 0; i < 4; ++i)
      table.append(",").append(std::to_string(random.below(120) + row % 2 * 130));
    table += "\n";
  }
  shell.write("table.csv", table);
}

constexpr const char* small_run = "train net.json --data table.csv --batch 16 --threads 1";

}  // namespace

TEST_CASE("an int8 model file is the same for any thread count and instruction set") {
  const Shell shell;
  const std::string train = "train examples/residual.json --epochs 1 --limit 100 --out ";
  const Json result = shell.json(train + "a.tiny --threads 1 --isa reference");
  CHECK(result["isa"] == "reference");
  CHECK(result["threads"] == 1);
  CHECK(shell.json(train + "b.tiny --threads 3")["threads"] == 3);
  CHECK(shell.same("a.tiny", "b.tiny"));
}

TEST_CASE("every training flag has an effect of its own") {
  const Shell shell;
  write_small_problem(shell);
  std::set<double> losses;
  for (const char* flags : {"",
                            "--seed 2",
                            "--batch 7",
                            "--limit 100",
                            "--lr 0.01",
                            "--optimizer sgd",
                            "--optimizer nesterov",
                            "--optimizer adamw",
                            "--optimizer rmsprop",
                            "--optimizer adagrad",
                            "--momentum 0.5",
                            "--weight-decay 0.1",
                            "--schedule constant",
                            "--schedule cosine",
                            "--schedule step --step-epochs 1",
                            "--schedule step --step-epochs 1 --step-factor 0.5",
                            "--warmup 0.5",
                            "--loss mse",
                            "--loss mae",
                            "--shift 1",
                            "--flip",
                            "--hold-out 0.3",
                            "--init xavier",
                            "--init lecun",
                            "--fixed fc1",
                            "--arithmetic float",
                            "--arithmetic simulated",
                            "--bits 4",
                            "--weight-bits 4",
                            "--activation-bits 4",
                            "--gradient-bits 4",
                            "--weights per-tensor",
                            "--ranges tracked",
                            "--rounding nearest"}) {
    INFO(std::string(flags));
    const Json result = shell.json(std::string(small_run) + " --epochs 2 " + flags);
    CHECK(losses.insert(result["epochs"][1]["loss"].get<double>()).second);
  }
}

TEST_CASE("a float model is fine-tuned in int8 with a layer held fixed") {
  const Shell shell;
  write_small_problem(shell);
  CHECK(
      has(shell.run(std::string(small_run) + " --arithmetic float --out a.json").err, "held out"));
  shell.run("train a.json --data table.csv --arithmetic int8 --fixed fc1 --out b.json");
  shell.run("train b.json --data table.csv --fixed none --out c.json");
  const auto weights = [&](const char* file, int layer) {
    return Json::parse(shell.read(file))["layers"][layer]["arrays"].at("weight");
  };
  CHECK(weights("a.json", 0) == weights("b.json", 0));
  CHECK(weights("a.json", 3) != weights("b.json", 3));
  CHECK(weights("b.json", 0) != weights("c.json", 0));
  const Json summary = shell.json("summary b.json");
  CHECK(summary["arithmetic"] == "int8");
  CHECK(summary["classes"] == Json{"cold", "hot"});
}

TEST_CASE("a model scores a table by the names of its columns") {
  const Shell shell;
  shell.write("a.csv", "label,up,down\n0,1,0\n1,0,1\n0,2,0\n1,0,2\n");
  shell.write("swapped.csv", "down,up,label\n0,1,0\n1,0,1\n");
  shell.write("other.csv", "label,up,left\n0,1,0\n");
  shell.run("train mlp --data a.csv --epochs 100 --out a.tiny");
  CHECK(shell.json("eval a.tiny --data swapped.csv")["predictions"] == Json{0, 1});
  shell.refuses("eval a.tiny --data other.csv", 1, {"other.csv", "\"down\""});
}

TEST_CASE("a preset takes its shape, classes and task from the data and the flags") {
  const Shell shell;
  write_small_problem(shell);
  shell.run("train mlp --data table.csv --input 4x1x1 --epochs 1 --out a.tiny");
  const Json summary = shell.json("summary a.tiny");
  CHECK(summary["input"] == Json{4, 1, 1});
  CHECK(summary["layers"].back()["output"] == Json{2, 1, 1});
  CHECK(summary["prepare"] == "resize");

  std::string line = "x,label\n";
  for (int i = 0; i < 200; ++i)
    line += std::to_string(i / 100.0) + "," + std::to_string(i / 50.0 + 0.5) + "\n";
  shell.write("line.csv", line);
  const Json result =
      shell.json("train mlp --data line.csv --task regress --epochs 300 --out b.tiny");
  CHECK(result["epochs"].back()["test_mse"] < 0.01);
  shell.write("new.csv", "x\n1.25\n");
  CHECK(shell.json("predict b.tiny new.csv")[0]["outputs"][0] == doctest::Approx(3).epsilon(0.05));
}

TEST_CASE("after a signal at any moment, --resume ends with the same file") {
  const Shell shell;
  write_small_problem(shell);
  const std::string train = std::string(small_run) + " --epochs 150 --resume --out ";
  shell.run(train + "alone.tiny");

  int round = 0;
  for (const int signal : {SIGKILL, SIGINT, SIGKILL, SIGTERM, SIGKILL, SIGKILL}) {
    test::Process process = shell.start(train + "stopped.tiny");
    wait_until([&] {
      return has(process.err_so_far(), "Training") || has(process.err_so_far(), "already");
    });
    std::this_thread::sleep_for(700us * round++);
    const test::Outcome outcome = process.stop(signal);
    if (outcome.status == 0) break;  // a busy machine let it finish
    CHECK(outcome.status == (signal == SIGKILL ? 137 : 130));
    if (signal != SIGKILL) CHECK(has(outcome.err, "saved stopped.tiny"));
  }
  shell.run(train + "stopped.tiny");
  CHECK(shell.same("alone.tiny", "stopped.tiny"));
  CHECK(shell.json(train + "stopped.tiny")["epochs"].empty());
  shell.refuses(train + "stopped.tiny --lr 0.5", 1, {"stopped.tiny", "0.002, not 0.5"});
  CHECK(shell.same("alone.tiny", "stopped.tiny"));
}

TEST_CASE("a long run says how much time is left, and a short one does not") {
  const Shell shell;
  write_small_problem(shell);
  CHECK(!has(shell.run(std::string(small_run) + " --epochs 2").out, "left"));
  test::Process process = shell.start("train lenet --threads 1 --epochs 1000000 --json");
  wait_until([&] { return has(process.err_so_far(), " min left\n"); });
  CHECK(has(process.stop(SIGINT).err, " h "));
}

TEST_CASE("a full disk and a diverging run leave the old file as it was") {
  const Shell shell;
  write_small_problem(shell);
  shell.write("old.tiny", "precious");
  const std::string train = std::string(small_run) + " --out old.tiny";

  const test::Outcome full = shell.start(train, 1000).wait();
  CHECK(full.status == 1);
  CHECK(has(full.err, "old.unfinished.tiny: cannot be written"));
  for (const char* arithmetic : {"float", "simulated", "int8"}) {
    const std::string said =
        shell.run(train + " --optimizer sgd --lr 1e30 --arithmetic " + arithmetic, 1).err;
    INFO(said);
    CHECK((has(said, "fc1") || has(said, "fc2")));
    CHECK(has(said, "diverged in epoch 1"));
    CHECK(has(said, "old.tiny was not changed"));
  }
  CHECK(has(shell.run("train lenet --limit 640 --epochs 1 --optimizer sgd --lr 10").err,
            "the same class"));
  CHECK(shell.read("old.tiny") == "precious");
  for (const auto& entry : std::filesystem::directory_iterator(shell / ".")) {
    CHECK(entry.path().extension() != ".partial");
  }
}

TEST_CASE("bad input to train gets one line, before training") {
  const Shell shell;
  shell.write("old.tiny", "precious");
  shell.write("typo.json", R"({"input": [1, 28, 28], "layers": [{"kind": "fc", "unit": 10}]})");
  shell.write("few.json", R"({"input": [1, 28, 28], "layers": [{"kind": "fc", "units": 4}]})");
  shell.write("wide.json", R"({"input": [3, 32, 32], "layers": [{"kind": "fc", "units": 10}]})");
  shell.write("none.json", R"({"input": [1, 28, 28], "layers": []})");
  const std::string train = "train --out old.tiny ";
  shell.refuses(train + "lennet", 1, {"did you mean \"lenet\""});
  shell.refuses(train + "missing.json", 1, {"missing.json"});
  shell.refuses(train + "typo.json", 1, {"typo.json", "did you mean \"units\""});
  shell.refuses(train + "few.json", 1, {"label", "4"});
  shell.refuses(train + "wide.json", 1, {"3x32x32", "1x28x28"});
  shell.refuses(train + "none.json", 1, {"none.json"});
  shell.refuses(train + "mlp --data nowhere", 1, {"nowhere"});
  shell.refuses(train + "mlp --fixed fc9", 1, {"fc9"});
  shell.refuses(train + "mlp --fixed fc1,fc2", 1, {"nothing is left to train"});
  shell.refuses(train + "mlp --shift 28", 1, {"28x28"});
  shell.refuses(train + "mlp --loss bce", 1, {"sigmoid"});
  shell.refuses(train + "mlp --resume", 1, {"old.tiny"});
  shell.refuses("train mlp --out no/model.tiny", 1, {"no/model.tiny", "does not exist"});
  shell.refuses("train mlp --out model.onnx", 1, {"model.onnx", "convert"});
  shell.refuses("train mlp --out run.html --report run.html", 1, {"run.html", ".tiny"});
  shell.refuses(train + "autoencoder --task classify", 1, {"autoencoder", "classify"});

  shell.refuses(train, 2, {"NET"});
  shell.refuses(train + "mlp lenet", 2, {"\"lenet\" is one argument too many"});
  shell.refuses(train + "mlp --epoch 3", 2, {"did you mean \"--epochs\""});
  shell.refuses(train + "mlp --epochs 0", 2, {"--epochs", "\"0\""});
  shell.refuses(train + "mlp --lr 0,01", 2, {"--lr", "0,01"});
  shell.refuses(train + "mlp --lr nan", 2, {"--lr"});
  shell.refuses(train + "mlp --bits 9", 2, {"2 to 8"});
  shell.refuses(train + "mlp --arithmetic int", 2, {"did you mean \"int8\""});
  shell.refuses(train + "mlp --warmup 6", 2, {"--warmup"});
  shell.refuses(train + "mlp --step-epochs 1", 2, {"--schedule step"});
  shell.refuses(train + "mlp --isa z80", 2, {"z80"});
  shell.refuses("train mlp --resume", 2, {"--out"});
  CHECK(shell.read("old.tiny") == "precious");
}

// Change a number here only on purpose, and say in the changelog that new runs write other bits.
TEST_CASE("the bits of a trained file are pinned") {
  const Shell shell;
  const auto checksum_after = [&](const std::string& words) {
    shell.run("train " + words + " --epochs 2 --out a.tiny");
    const std::string file = shell.read("a.tiny");
    uint32_t checksum = 0;  // a file ends in its CRC-32
    std::memcpy(&checksum, &file[file.size() - 4], 4);
    return checksum;
  };
  CHECK(checksum_after("lenet --limit 128") == 0xfc1f19db);
  CHECK(checksum_after("mlp --data data/cells.csv") == 0xd618427f);
}
