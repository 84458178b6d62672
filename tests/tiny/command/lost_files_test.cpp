// No command loses a file by surprise.
#include "../data/files.h"
#include "shell.h"

using test::has;
using test::Shell;

namespace {

void write_lost_files_inputs(const Shell& shell) {
  shell.write("net.json", R"({"input": [1], "layers": [{"kind": "fc", "units": 2}]})");
  shell.write("d.txt", "x,label\n1,0\n2,1\n5,0\n3,1\n");
}

constexpr const char* endless_run =
    "train net.json --data d.txt --threads 1 --epochs 1000000 --out ";

}  // namespace

TEST_CASE("a model is never saved over an input, under any spelling of its path") {
  const Shell shell;
  write_lost_files_inputs(shell);
  const std::string table = shell.read("d.txt");
  shell.run("train net.json --data d.txt --epochs 1 --out m.tiny");
  const std::string model = shell.read("m.tiny");
  create_symlink(shell / "d.txt", shell / "link.tiny");
  create_hard_link(shell / "d.txt", shell / "twin.tiny");
  test::write(shell / "set/train.csv", table);
  test::write(shell / "set/labels.txt", "precious");
  for (const std::string command : {"train mlp", "quantize m.tiny"}) {
    for (const char* out : {"d.txt", "./set/../d.txt", "link.tiny", "twin.tiny"}) {
      shell.refuses(command + " --data d.txt --out " + out, 1, {out, "would replace the data"});
    }
    for (const char* out : {"set/train.csv", "set/labels.txt"}) {
      shell.refuses(command + " --data set --out " + out, 1, {"would replace the data"});
    }
    shell.refuses(command + " --data d.txt --out set/train.csv", 1, {"a name for data"});
  }
  shell.refuses("train net.json --data d.txt --out ./net.json", 1, {"the network file"});
  shell.refuses("quantize m.tiny --out ./m.tiny", 1, {"float weights"});
  shell.refuses("train m.tiny --data d.txt --arithmetic integer --out m.tiny", 1,
                {"float weights"});
  shell.refuses("predict m.tiny set --out set/train.csv", 1, {"would replace"});
  CHECK(shell.read("d.txt") == table);
  CHECK(shell.read("set/train.csv") == table);
  CHECK(shell.read("m.tiny") == model);
  for (int run = 0; run < 2; ++run) {  // its own files may be replaced, also among the data
    shell.run("train net.json --data set --epochs 1 --out set/m.tiny");
    shell.run("predict m.tiny set --out set/answers.csv");
  }
}

TEST_CASE("a finished model stays until the new run has finished, and that run can be resumed") {
  const Shell shell;
  write_lost_files_inputs(shell);
  const std::string brief = "train net.json --data d.txt --threads 1 --schedule constant --epochs ";
  shell.run(brief + "3 --seed 5 --out good.tiny");
  const std::string good = shell.read("good.tiny");
  for (const int signal : {SIGINT, SIGKILL}) {
    test::Process process = shell.start(std::string(endless_run) + "good.tiny --schedule constant");
    test::wait_until([&] {
      return has(process.err_so_far(), "Training") && exists(shell / "good.unfinished.tiny");
    });
    const test::Outcome outcome = process.stop(signal);
    CHECK((signal == SIGKILL ||
           has(outcome.err, "saved good.unfinished.tiny; good.tiny is as it was")));
    CHECK(shell.read("good.tiny") == good);
  }
  shell.run("convert good.unfinished.tiny state.json");
  const int done = test::Json::parse(shell.read("state.json"))["training"]["epochs_done"];
  const std::string rest = brief + std::to_string(done + 2);
  CHECK(shell.json(rest + " --resume --out good.tiny")["epochs"].size() == 2);
  shell.run(rest + " --out alone.tiny");
  CHECK(shell.same("good.tiny", "alone.tiny"));
  CHECK_FALSE(exists(shell / "good.unfinished.tiny"));
}

TEST_CASE("a second run with the same output is refused at its start") {
  const Shell shell;
  write_lost_files_inputs(shell);
  test::Process first = shell.start(std::string(endless_run) + "m.tiny");
  test::wait_until([&] { return has(first.err_so_far(), "Training"); });
  shell.refuses("train net.json --data d.txt --epochs 1 --out ./m.tiny", 1, {"another run"});
  first.stop(SIGKILL);
  shell.run("train net.json --data d.txt --epochs 1 --out m.tiny");
  CHECK_FALSE(exists(shell / ".m.tiny.lock"));
}
