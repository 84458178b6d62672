// --group-size and --arithmetic weight-only in the commands, and compare on a text model.
#include <fmt/format.h>

#include "shell.h"

namespace {

// Trains net.tiny, a layer of 64 inputs and a layer of 48, with these flags.
void train_for_groups(const test::Shell& shell, const std::string& flags) {
  std::string rows;
  for (int row = 0; row < 60; ++row) {
    for (int i = 0; i < 64; ++i) rows += fmt::format("{},", (row * 37 + i * i) % 23 + row % 2 * i);
    rows += row % 2 ? "odd\n" : "even\n";
  }
  shell.write("rows.csv", rows);
  shell.write("net.json", R"({"input": [64], "layers": [
      {"kind": "fc", "units": 48}, {"kind": "relu"}, {"kind": "fc", "units": 2}]})");
  shell.run(
      "train net.json --data rows.csv --label-column 65 --batch 8 --epochs 20 --out net.tiny " +
      flags);
}

}  // namespace

TEST_CASE("a model trains in groups, and keeps them when it is frozen") {
  const test::Shell shell;
  train_for_groups(shell, "--weight-bits 4 --group-size 8");
  CHECK(shell.json(
            "quantize net.tiny --data rows.csv --out f.tiny")["score"]["accuracy"]["frozen"] == 1);
  const auto first_bytes = [&](const char* file) {
    return shell.json(fmt::format("summary {}", file))["layers"][0]["bytes"].get<int>();
  };
  CHECK(first_bytes("f.tiny") == 3072 / 2 + 384 / 2 + 48 * 8);  // codes, factors, scales and biases
  shell.run("quantize net.tiny --group-size 0 --out rows.tiny");
  CHECK(first_bytes("rows.tiny") == 3072 / 2 + 48 * 8);

  // Learning in integers moves a weight by single codes, so the layer loses its groups.
  const auto learned =
      shell.run("train f.tiny --data rows.csv --epochs 1 --fixed fc2 --out l.tiny");
  CHECK(learned.err.find("took 4 bits each, and have grown to need 8") != std::string::npos);
  CHECK(shell.json("eval l.tiny --data rows.csv")["accuracy"] == 1);

  shell.refuses("quantize net.tiny --weight-bits 8 --group-size 8 --out x.tiny", 1,
                {"--weight-bits 4"});
  shell.refuses("quantize net.tiny --weights per-tensor --out x.tiny", 1,
                {"--group-size", "--weights per-tensor"});
  shell.refuses("train net.tiny --data rows.csv --no-master-weights --out x.tiny", 1,
                {"master weights", "--group-size"});
}

TEST_CASE("--flash counts the groups' factors") {
  const test::Shell shell;
  train_for_groups(shell, "--arithmetic weight-only");
  const std::string quantize = "quantize net.tiny --data rows.csv --group-size 16 --out f.tiny ";
  const int whole = shell.json(quantize + "--flash 1000000")["flash_bytes"];
  const test::Json fit = shell.json(quantize + fmt::format("--flash {}", whole - 1));
  CHECK(fit["weight_bits"]["fc1"] < 8);
  CHECK(fit["flash_bytes"] == shell.json("convert f.tiny f.c")["flash_bytes"]);
}
