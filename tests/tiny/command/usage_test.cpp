// Command lines that are wrong, as when a script's variable is not set.
#include <fmt/format.h>

#include <cctype>

#include "shell.h"

TEST_CASE("no option takes the next option for its value") {
  const test::Shell shell;
  for (const std::string command : {"train", "eval", "predict", "generate", "quantize", "summary",
                                    "bench", "compare", "step", "explore", "convert", "vectors"}) {
    std::istringstream help(shell.run(command + " --help").out);
    int options = 0;
    for (std::string line; std::getline(help, line);) {
      // An option that takes a value is listed as "--out FILE", indented as CLI11's version has it.
      const size_t first = line.find_first_not_of(' '), end = line.find(' ', first);
      if (first > 8 || line.compare(first, 2, "--") != 0 || end == line.npos) continue;
      // After a flag come more spaces or, if it is long, the first word of its help.
      const std::string word = line.substr(end + 1, line.find(' ', end + 1) - end - 1);
      const auto capitals = std::count_if(word.begin(), word.end(), isupper);
      if (word.empty() || (capitals == 1 && word.size() > 1 && islower(word[1]))) continue;
      const std::string option = line.substr(first, end - first);
      for (const char* rest : {"= --json", " --json"}) {
        shell.refuses(fmt::format("{} {}{}", command, option, rest), 2, {option, "needs a value"});
      }
      ++options;
    }
    CHECK(options >= 2);
  }
}

TEST_CASE("a missing value is bad usage, whatever follows it") {
  const test::Shell shell;
  for (const char* rest :
       {"=", "= a.tiny", "", " --threads 1", " --threads=1", " -h", " --help", " -- a.tiny"}) {
    shell.refuses(std::string("train mlp --epochs 1 --out") + rest, 2, {"--out", "needs a value"});
  }
  const test::Outcome empty =
      test::Process({test::command(), "train", "mlp", "--isa", "", "--json"}, shell / ".").wait();
  CHECK(empty.status == 2);
  CHECK(test::has(empty.err, "--isa: needs a value"));
}

TEST_CASE("an unknown option gets the nearest one as a suggestion, and no list") {
  const test::Shell shell;
  for (const char* wrong : {"--epoch 3", "--lrr=1"}) {
    const std::string said = shell.run(std::string("train mlp ") + wrong, 2).err;
    CHECK(test::has(said, "did you mean"));
    CHECK(said.size() < 100);
  }
  shell.refuses("quantize a.tiny --ot b.tiny", 2, {"did you mean \"--out\""});
  shell.refuses("train mlp --weigth-bits=4", 2, {"did you mean \"--weight-bits\""});
}

TEST_CASE("a number is decimal, and the last value of an option counts") {
  const test::Json result = test::Shell().json("train mlp --limit 8 --epochs 2 --epochs 010");
  CHECK(result["epochs"].size() == 10);
}

TEST_CASE("the library's messages name flags, and leave the user's text as it is") {
  const test::Shell shell;
  shell.write("label_columns.csv", "a,label_columns,b\n0,0.5,1\n1,0.7,0\n0,0.1,1\n1,0.3,1\n");
  shell.refuses("train mlp --data label_columns.csv", 1,
                {"label_columns.csv: both", "with --label-column\n"});
  CHECK(test::has(shell.run("train mlp --epochs 1 --limit 8 --lr 0.001").err,
                  "more --epochs, or a smaller --batch."));
}

TEST_CASE("a value may begin with a dash") {
  const test::Shell shell;
  const std::string train = "train mlp --limit 8 --epochs 1 ";
  shell.run(train + "--out -1");
  shell.run(train + "--out=--json");
  CHECK(shell.same("-1", "--json"));
  shell.refuses(train + "--lr -0.5", 2, {"--lr", "got \"-0.5\""});  // by the option's own range
  shell.refuses("summary -- --threads=", 1, {"--threads="});        // a file's name
}
