// Columns that an even grid cannot hold, from the table to the frozen model's answers.
#include <fmt/format.h>

#include "shell.h"

namespace {

// Row n is row(u, a, b), where u is uniform from 0 to 1, and a and b are normal.
std::string normal_rows(std::string text, int rows, const auto& row) {
  tiny::Random random(rows);
  const auto normal = [&] {
    double sum = -6;
    for (int i = 0; i < 12; ++i) sum += random.uniform();
    return sum;
  };
  for (int n = 0; n < rows; ++n) {
    const double u = random.uniform(), a = normal(), b = normal();
    text += row(u, a, b) + "\n";
  }
  return text;
}

// Writes a.csv and new.csv, and makes b.tiny from the first without a warning.
void train_and_freeze(const test::Shell& shell, const char* header, const std::string& flags,
                      const auto& row) {
  shell.write("a.csv", normal_rows(header, 800, row));
  shell.write("new.csv", normal_rows(header, 400, row));
  CHECK_FALSE(test::has(shell.run("train mlp --data a.csv --threads 1 --out a.tiny " + flags).err,
                        "Warning"));
  CHECK(test::has(shell.run("quantize a.tiny --out b.tiny").err, "has not been checked"));
}

}  // namespace

TEST_CASE("incomes and sentinels are classified as well as in float") {
  const test::Shell shell;
  train_and_freeze(shell, "income,age,label\n", "", [](double, double a, double b) {
    return fmt::format("{:.0f},{:.0f},{}", std::exp(10.5 + 1.6 * a), 48 + 10 * b,
                       a + 0.2 * b > 0 ? "yes" : "no");
  });
  CHECK(shell.json("eval b.tiny --data new.csv")["accuracy"] > 0.98);
  CHECK(test::has(shell.run("summary b.tiny").out, "income has a bent map of"));

  for (const double share : {0.01, 0.4}) {
    train_and_freeze(shell, "temp,hum,label\n", "", [&](double u, double a, double b) {
      return fmt::format("{:.1f},{:.1f},{}", u < share ? -9999 : 20 + 5 * a, 50 + 10 * b,
                         u >= share && a > 0 ? "warm" : "cold");
    });
    CHECK(shell.json("eval b.tiny --data new.csv")["accuracy"] > 0.98);
  }
  shell.write("cold.csv", "temp,hum\n-9999,50\n-40,50\n");
  CHECK(test::has(shell.run("predict b.tiny cold.csv").err,
                  "-40 in sample 1, but training had no value from -99"));
  shell.write("hot.csv", "temp,hum\n80,50\n");
  CHECK(test::has(shell.run("predict b.tiny hot.csv").err, "\"temp\" is 80, far outside"));
}

TEST_CASE("prices over five powers of ten are each right within a few percent") {
  const test::Shell shell;
  std::vector<double> prices;
  train_and_freeze(shell, "a,b,target\n", "--task regress", [&](double, double a, double b) {
    return fmt::format("{:.3f},{:.3f},{:.0f}", a, b,
                       prices.emplace_back(std::exp(10 + 1.5 * a + 0.5 * b)));
  });
  std::vector<double> errors;
  for (const test::Json& answer : shell.json("predict b.tiny new.csv")) {
    errors.push_back(
        std::abs(answer["outputs"][0].get<double>() / prices[800 + errors.size()] - 1));
  }
  std::sort(errors.begin(), errors.end());
  CHECK(errors[200] < 0.027);

  const test::Json trace = shell.json("step b.tiny new.csv --layer fc2");
  const double real = trace["value"], mean = trace["user"]["mean"],
               deviation = trace["user"]["deviation"];
  CHECK(trace["user"]["value"] == doctest::Approx(real * deviation + mean).epsilon(1e-4));
}

TEST_CASE("predict says which samples are anomalies, as JSON, as a table and in words") {
  const test::Shell shell;
  shell.write("net.json", R"({"input": [2], "task": "reconstruct",
                              "layers": [{"kind": "fc", "units": 1}, {"kind": "fc", "units": 2}]})");
  shell.write("a.csv", normal_rows("pressure,vibration\n", 400, [](double, double a, double b) {
                return fmt::format("{:.1f},{:.6f}", 1e5 + 900 * (a + b / 10), 0.01 + a / 1000);
              }));
  const std::string train =
      "train net.json --data a.csv --lr 0.05 --seed 2 --epochs 20 --out a.tiny";
  shell.run(train);
  shell.run(train + " --resume");
  shell.run("quantize a.tiny --out b.tiny");
  shell.write("new.csv", "pressure,vibration\n100900,0.011\n100900,0.009\n");
  const test::Json answers = shell.json("predict b.tiny new.csv");
  CHECK(answers[0]["anomaly"] == false);
  CHECK(answers[1]["anomaly"] == true);
  const double pressure = std::pow(answers[1]["outputs"][0].get<double>() - 100900, 2);
  const double vibration = std::pow(answers[1]["outputs"][1].get<double>() - 0.009, 2);
  CHECK(answers[1]["mse"] == doctest::Approx((pressure + vibration) / 2).epsilon(1e-3));
  CHECK(answers[1]["score"] ==
        doctest::Approx((pressure / 900 / 900 + vibration * 1e6) / 2).epsilon(0.15));
  CHECK(shell.run("predict b.tiny new.csv").out.ends_with(", an anomaly\n"));
  shell.run("predict b.tiny new.csv --out answers.csv");
  CHECK(shell.read("answers.csv").starts_with("file,index,mse,score,anomaly\n"));
  CHECK(shell.read("answers.csv").ends_with(",true\n"));
}

TEST_CASE("quantize without data scores a model of digits on the bundled digits") {
  const test::Shell shell;
  shell.run("train mlp --limit 1000 --epochs 2 --out a.tiny");
  const test::Json score = shell.json("quantize a.tiny --out b.tiny")["score"];
  CHECK(score["accuracy"]["frozen"] == shell.json("eval b.tiny")["accuracy"]);
  CHECK(score["fell"] == false);
  CHECK(test::has(shell.run("quantize a.tiny --bits 2 --out b.tiny").err, "made the model worse"));
}
