// A user's own data, from the file to the answers.
#include <fmt/format.h>

#include <bit>
#include <random>

#include "../data/files.h"
#include "shell.h"

using test::has;
using test::Json;
using test::Shell;

namespace {

// Row n is row(x, y, n), with x and y at random from 0 to 1.
std::string made_table(std::string text, int rows, const auto& row) {
  tiny::Random random(rows);
  for (int n = 0; n < rows; ++n) {
    const float x = random.uniform(), y = random.uniform();
    text += row(x, y, n) + "\n";
  }
  return text;
}

// Only the small column matters.
std::string mixed_units() {
  return made_table("small,large,label\n", 200, [](float x, float y, int) {
    return fmt::format("{},{},{}", (x + (x > 0.5 ? 0.2 : 0)) / 120, 1e5 + 900 * y,
                       x > 0.5 ? "high" : "low");
  });
}

std::string fruit() {
  return made_table("Colour,Weight,Kind,Length\n", 60, [](float x, float y, int n) {
    return fmt::format("{},{},{},{:.2f}", x < 0.5 ? "Red" : "Green",
                       n % 9 == 0 ? "NA" : fmt::format("{:.0f}", 100 + 50 * y),
                       x < 0.5 ? "apple" : "pear", 5 + 4 * x);
  });
}

double accuracy_of(const Shell& shell, const std::string& words) {
  return shell.json("eval " + words)["accuracy"];
}

std::string npy_of(std::string_view dims, const std::vector<float>& values) {
  return test::npy("<f4", dims, {reinterpret_cast<const char*>(values.data()), 4 * values.size()});
}

// Gives the order of NumPy's RandomState(seed).permutation, by which scikit-learn splits a table.
void shuffle_as_numpy(std::vector<std::string>& rows, uint32_t seed) {
  std::mt19937 random(seed);
  for (size_t count = rows.size(); count > 1; --count) {
    size_t chosen = count;
    while (chosen >= count) chosen = random() % std::bit_ceil(count);
    std::swap(rows[count - 1], rows[chosen]);
  }
}

// The mean test score of a frozen mlp, on the same ten splits that tests/bench/tables.py makes.
// Each split tests on a quarter of the rows.
double mean_score(const char* score, const char* table, bool has_header, const std::string& flags) {
  std::istringstream text(test::contents_of(test::outside_data() / "tables" / table));
  std::vector<std::string> rows;
  for (std::string row; std::getline(text, row);) rows.push_back(row + "\n");
  const std::string header = has_header ? rows.front() : "";
  if (has_header) rows.erase(rows.begin());

  const Shell shell;
  constexpr int splits = 10;
  double sum = 0;
  for (int seed = 0; seed < splits; ++seed) {
    std::vector<std::string> order = rows;
    shuffle_as_numpy(order, seed);
    std::string training = header, testing = header;
    for (size_t i = 0; i < order.size(); ++i) {
      (4 * i < order.size() ? testing : training) += order[i];
    }
    test::write(shell / "split" / "train.csv", training);
    test::write(shell / "split" / "test.csv", testing);
    shell.run("train mlp --data split --out a.tiny --threads 1 " + flags);
    shell.run("quantize a.tiny --out b.tiny");
    sum += shell.json("eval b.tiny --data split")[score].get<double>();
  }
  return sum / splits;
}

}  // namespace

TEST_CASE("the bundled table goes from CSV to C in three commands") {
  const Shell shell;
  const Json run = shell.json("train mlp --data data/cells.csv --out cells.tiny --threads 1");
  CHECK(run["epochs"].size() > 5);
  CHECK(run["epochs"].back()["test_accuracy"] > 0.9);
  shell.run("quantize cells.tiny --out frozen.tiny");
  CHECK(has(shell.run("convert frozen.tiny cells.c").err, "input_code"));
  CHECK(has(shell.read("cells.h"), "#define CELLS_AT_AREA 3"));

  const test::Outcome outcome =
      shell.run("eval frozen.tiny --data data/cells.csv --json --mistakes");
  CHECK(has(outcome.err, "Warning: the model was trained on 512 of these 569 samples"));
  const Json score = Json::parse(outcome.out);
  CHECK(score["trained_on"] == true);
  CHECK(score["held_out"]["samples"] == 57);
  CHECK(shell.json("eval cells.tiny --data data/cells.csv")["held_out"]["accuracy"] ==
        run["epochs"].back()["test_accuracy"]);
  const Json &confusion = score["confusion"], &mistakes = score["mistakes"];
  const double found = confusion[1][1], missed = confusion[1][0], false_alarms = confusion[0][1];
  CHECK(score["recall"][1] == found / (found + missed));
  CHECK(score["precision"][1] == found / (found + false_alarms));
  REQUIRE(mistakes.size() == missed + false_alarms);
  CHECK(mistakes[0]["probability"] > mistakes.back()["probability"]);
  CHECK(mistakes[0]["source"] == fmt::format("row {}", mistakes[0]["index"].get<int>() + 2));
}

// Each bound is the figure in docs/accuracy.md, with room only for its rounding to two decimals.
TEST_CASE("published tables score as the manual says" *
          doctest::skip(test::outside_data().empty())) {
  const auto percent = [](const char* name, bool has_header, const std::string& label) {
    return 100 * mean_score("accuracy", name, has_header, "--label-column " + label);
  };
  CHECK(percent("iris.csv", false, "last") >= 94.465);
  CHECK(percent("wine.csv", false, "last") >= 98.435);
  CHECK(percent("banknote.csv", false, "last") >= 99.995);
  CHECK(percent("winequality-red.csv", false, "last") >= 59.665);
  CHECK(percent("penguins.csv", true, "species") >= 98.945);
  CHECK(mean_score("rmse", "mpg.csv", true, "--label-column mpg --task regress --ignore name") <=
        2.745);
}

TEST_CASE("a table gives the same model with another separator, case or line ending") {
  const Shell shell;
  const auto model_from = [&](const std::string& text) {
    shell.write("a.csv", text);
    shell.run("train mlp --data a.csv --label-column kind --epochs 3 --out a.tiny");
    return shell.read("a.tiny");
  };
  const auto changed = [](char from, std::string_view to) {
    std::string text;
    for (const char letter : fruit()) text += letter == from ? to : std::string_view(&letter, 1);
    return text;
  };
  const std::string model = model_from(fruit());
  const Json answers = shell.json("predict a.tiny a.csv");
  for (const std::string& text : {changed(',', ";"), changed(',', "\t"), changed(',', " , "),
                                  changed('\n', "\r\n"), changed('\n', "\r")}) {
    CHECK((model_from(text) == model));
  }
  std::string lower = fruit();
  for (char& letter : lower) letter = std::tolower(letter);
  model_from(lower);  // the names keep their spelling
  shell.write("a.csv", fruit());
  CHECK(shell.json("predict a.tiny a.csv") == answers);
}

TEST_CASE("a row of whole numbers is no picture, and its answer is its own") {
  const Shell shell;
  shell.write("net.json",
              R"({"input": [1, 2, 2], "task": "regress", "layers": [{"kind": "fc", "units": 1}]})");
  shell.write("sums.csv", made_table("a,b,c,d,y\n", 100, [](float x, float y, int n) {
                const int a = 11 * x, b = 11 * y, c = n % 10, d = n / 10;
                return fmt::format("{},{},{},{},{}", a, b, c, d, a + b + c + d);
              }));
  shell.run("train net.json --data sums.csv --epochs 100 --lr 0.05 --out a.tiny");
  shell.write("one.csv", "4,6,7,8\n");
  shell.write("two.csv", "4,6,7,8\n0.5,1,1,1\n");
  const Json alone = shell.json("predict a.tiny one.csv")[0]["outputs"];
  CHECK(alone[0] == doctest::Approx(25).epsilon(0.02));
  CHECK(shell.json("predict a.tiny two.csv")[0]["outputs"] == alone);

  const Json trace = shell.json("step a.tiny one.csv --layer fc1");
  CHECK(trace["user"]["value"] == alone[0]);
  CHECK(shell.json("step a.tiny one.csv --layer input --at 0,0,1")["user"]["value"] == 6);
}

TEST_CASE("several targets are scored, and predicted, in their own units") {
  const Shell shell;
  shell.write("a.csv", made_table("cost,x,=depth,z\n", 100, [](float x, float y, int) {
                return fmt::format("{},{},{},{}", 5000 + 1000 * x, x, y / 100, y);
              }));
  shell.run("train mlp --data a.csv --task regress --label-column cost,3 --epochs 60 --out a.tiny");
  const Json score = shell.json("eval a.tiny --data a.csv");
  CHECK(score["targets"][0]["rmse"] < 20);
  CHECK(score["targets"][1]["rmse"] < 0.0002);
  CHECK(score["r2"] > 0.99);
  CHECK(score["rmse"] == std::sqrt(score["mse"].get<double>()));
  CHECK(score["mae"] < score["rmse"]);

  shell.write("new.csv", "z,x\n0.5,0.25\n");
  CHECK(has(shell.run("quantize a.tiny --data new.csv --out b.tiny").out, "of 1 sample"));
  shell.run("predict a.tiny new.csv --out answers.csv");
  CHECK(shell.read("answers.csv").starts_with("file,index,cost,'=depth\nnew.csv,0,52"));
  shell.refuses("predict a.tiny new.csv --out ./new.csv", 2, {"would replace"});
}

TEST_CASE("columns of unlike units survive freezing, or else the loss is named") {
  const Shell shell;
  shell.write("a.csv", mixed_units());
  shell.write("net.json",
              R"({"input": [2], "layers": [{"kind": "batchnorm"}, {"kind": "fc", "units": 2}]})");
  const std::string train =
      "train net.json --data a.csv --arithmetic float --epochs 60 --lr 0.05 --out a.tiny";
  shell.run(train);
  CHECK_FALSE(has(shell.run("quantize a.tiny --data a.csv --out b.tiny").err, "Warning"));
  CHECK(accuracy_of(shell, "b.tiny --data a.csv") == 1);
  CHECK(shell.json("compare a.tiny --data a.csv")["fell"].empty());

  shell.write("far.csv", "small,large\n0.005,100400\n0.5,100400\n");
  const std::string said = shell.run("predict b.tiny far.csv").err;
  CHECK(has(
      said,
      "Warning: far.csv: column \"small\" is 0.5 in sample 1, far outside the input's range of"));
  CHECK(has(said, "clipped"));

  CHECK(has(shell.run(train + " --scaling none").err, "column \"small\""));
  const test::Outcome freezing = shell.run("quantize a.tiny --data a.csv --out b.tiny --json");
  CHECK(has(freezing.err, "now scaled separately"));
  CHECK(accuracy_of(shell, "b.tiny --data a.csv") == 1);
  CHECK(Json::parse(freezing.out)["score"]["accuracy"]["frozen"] ==
        accuracy_of(shell, "b.tiny --data a.csv"));
  const std::string compared = shell.run("compare a.tiny --data a.csv").out;
  CHECK(has(compared, "worse than in float"));
  CHECK(has(compared, "input: mixed units: column \"small\""));
  CHECK_FALSE(has(compared, "No layer is bad"));
}

TEST_CASE("a rare class is named, and balanced weights find it") {
  const Shell shell;
  shell.write("a.csv", made_table("x,y,label\n", 1000, [](float x, float y, int n) {
                return n % 100 == 0 ? fmt::format("{},{},fault", 0.9 + x / 10, y)
                                    : fmt::format("{},{},fine", x, y);
              }));
  const std::string train = "train mlp --data a.csv --epochs 10 --out a.tiny";
  const std::string said = shell.run(train).err;
  CHECK(has(said, "\"fault\" is rare"));
  CHECK(has(said, "--class-weights balanced"));
  CHECK_FALSE(has(said, "--lr"));
  CHECK(shell.json("eval a.tiny --data a.csv")["recall"][0] == 0);
  CHECK_FALSE(has(shell.run(train + " --class-weights balanced").err, "rare"));
  CHECK(shell.json("eval a.tiny --data a.csv")["recall"][0] == 1);
  shell.refuses(train + " --class-weights 1,2,3", 1, {"2 classes"});
}

TEST_CASE("a run that learns nothing gets the remedy for its cause") {
  const Shell shell;
  shell.write("noise.csv", made_table("x,label\n", 300, [](float x, float y, int) {
                return fmt::format("{},{}", x, y > 0.5 ? 1 : 0);
              }));
  const test::Outcome noise =
      shell.run("train mlp --data noise.csv --hold-out 0.5 --json --threads 1");
  CHECK(has(noise.err, "--label-column"));
  CHECK(Json::parse(noise.out)["epochs"].size() < 100);
  const std::string train = "train mlp --data noise.csv --hold-out 0.5 --epochs 2 ";
  CHECK(has(shell.run(train).err, "more --epochs"));
  CHECK(has(shell.run(train + "--lr 1e-7").err, "higher --lr"));
  CHECK(has(shell.run(train + "--lr 5").err, "lower --lr"));
}

TEST_CASE("--patience keeps the best epoch, and --validation only watches") {
  const Shell shell;
  shell.write("a.csv", fruit());
  const std::string train = "train mlp --data a.csv --label-column 3 --out a.tiny --lr 0.05 ";
  const Json stopped = shell.json(train + "--patience 3");
  CHECK(stopped["epochs"].size() == stopped["best_epoch"].get<int>() + 3);
  CHECK(shell.json(train + "--patience 3 --resume")["epochs"].empty());
  const Json watched = shell.json(train + "--validation 0.3 --epochs 4");
  CHECK(watched["epochs"].size() == 4);
  CHECK(watched["epochs"][3]["validation_accuracy"] == 1);
  CHECK(watched["best_epoch"].is_null());
}

TEST_CASE("one sigmoid gives two classes, and a softmax over one output is refused") {
  const Shell shell;
  const std::string net = R"({"input": [2], "layers": [{"kind": "fc", "units": 1}, {"kind": ")";
  shell.write("a.csv", mixed_units());
  shell.write("one.json", net + "sigmoid\"}]}");
  shell.run("train one.json --data a.csv --epochs 40 --lr 0.1 --out a.tiny");
  CHECK(accuracy_of(shell, "a.tiny --data a.csv") == 1);
  const Json answer = shell.json("predict a.tiny a.csv")[0];
  CHECK(answer["probabilities"][1] == answer["outputs"][0]);
  CHECK(answer["probabilities"][0] == doctest::Approx(1 - answer["outputs"][0].get<double>()));
  shell.write("bad.json", net + "softmax\"}]}");
  shell.refuses("train bad.json --data a.csv", 1, {"always 1", "sigmoid"});
  shell.refuses("summary bad.json", 1, {"always 1"});
}

TEST_CASE("recordings train with conv1d, and an array of them is predicted alike") {
  const Shell shell;
  std::vector<float> array;
  for (int n = 0; n < 20; ++n) {
    std::string text = "ms,ax,light\n";
    std::vector<float> channels[2];
    for (int t = 0; t < 24; ++t) {
      channels[0].push_back(std::sin(static_cast<float>((n % 2 ? 2 : 0.4) * t + n)) / 100);
      channels[1].push_back(static_cast<float>(5000 + n * t));
      text += fmt::format("{},{},{}\n", 10 * t, channels[0][t], channels[1][t]);
    }
    test::write(shell / "logs" / (n % 2 ? "fast" : "slow") / fmt::format("{:02}.csv", n), text);
    if (n == 1) (array = channels[0]).insert(array.end(), channels[1].begin(), channels[1].end());
  }
  shell.run("train conv1d --data logs --epochs 40 --batch 6 --out a.tiny");
  CHECK(shell.json("summary a.tiny")["input"] == Json{2, 1, 24});
  shell.run("quantize a.tiny --out b.tiny");
  CHECK(accuracy_of(shell, "b.tiny --data logs") == 1);
  const Json answers = shell.json("predict b.tiny logs");
  REQUIRE(answers.size() == 20);
  CHECK(answers[0]["file"] == "logs/fast/01.csv");
  shell.write("x.npy", npy_of("1, 2, 24", array));
  CHECK(shell.json("predict b.tiny x.npy")[0]["logits"] == answers[0]["logits"]);
  shell.run("convert b.tiny logs.c");
  CHECK(has(shell.read("logs.h"), "#define LOGS_AT_LIGHT 24"));
}

TEST_CASE("--input resizes arrays of pictures, then and later, and shapes a preset") {
  const Shell shell;
  shell.run("train mlp --input 1x14x14 --limit 500 --epochs 3 --out a.tiny");
  CHECK(shell.json("summary a.tiny")["input"] == Json{1, 14, 14});
  CHECK(accuracy_of(shell, "a.tiny") > 0.4);
  shell.run("convert lenet mine.json --input 3x32x32");
  CHECK(shell.json("summary mine.json")["input"] == Json{3, 32, 32});
}

TEST_CASE("--mean and --std are part of the model, and eval tries other widths") {
  const Shell shell;
  shell.run(
      "train mlp --limit 500 --epochs 2 --arithmetic float --mean 0.13 --std 0.31 --out a.json");
  Json file = Json::parse(shell.read("a.json"));
  CHECK(file["version"] == 4);
  file["recipe"].erase("arrays");
  shell.write("bare.json", file.dump());
  shell.run("convert bare.json b.tiny --mean 0.13 --std 0.31");
  const auto answer = [&](const std::string& model) {
    return shell.json("predict " + model + " data/pictures/7.png");
  };
  CHECK(answer("b.tiny") == answer("a.json"));
  CHECK(answer("bare.json") != answer("a.json"));
  shell.refuses("convert bare.json b.tiny --mean 1,2,3", 2, {"each channel"});

  const Json narrow = shell.json("eval a.json --bits 2");
  CHECK(narrow["arithmetic"] == "int8");
  CHECK(narrow["accuracy"] < accuracy_of(shell, "a.json --bits 8") - 0.02);
  shell.run("quantize a.json --out frozen.tiny");
  shell.refuses("eval frozen.tiny --bits 4", 1, {"bit widths cannot change"});

  shell.write("dark.pgm", "P5 28 28 255\n" + std::string(784, 3));
  CHECK(has(shell.run("predict frozen.tiny dark.pgm --prepare resize").err, "nearly black"));
}

TEST_CASE("outliers that take the codes of a straight map are named") {
  const Shell shell;
  shell.write("a.csv", made_table("a,label\n", 200, [](float x, float, int n) {
                return fmt::format("{},{}", n % 50 == 0 ? -9999 : x, x > 0.5 ? 1 : 0);
              }));
  CHECK(has(shell.run("train mlp --data a.csv --epochs 2 --std 1000 --out a.tiny").err,
            "outliers such as -9999"));
  CHECK(shell.json("compare a.tiny --data a.csv")["layers"][0]["cause"] == "outlier");
}
