// What the command does for people who put a model on a board or a chip.
#include "shell.h"

namespace {

// With a trained lenet.tiny and its frozen.tiny.
const test::Shell& workbench() {
  static const test::Shell prepared;
  if (!exists(prepared / "frozen.tiny")) {
    prepared.run("train lenet --epochs 3 --threads 1 --out lenet.tiny");
    prepared.run("quantize lenet.tiny --out frozen.tiny");
  }
  return prepared;
}

std::vector<int> widest_codes(const char* frozen) {
  workbench().run(std::string("convert ") + frozen + " codes.json");
  const test::Json model = test::Json::parse(workbench().read("codes.json"));
  std::vector<int> widest;
  for (const test::Json& layer : model["layers"]) {
    if (!layer.contains("arrays")) continue;
    widest.push_back(0);
    for (const int code : layer["arrays"]["weight"]["values"]) {
      widest.back() = std::max(widest.back(), std::abs(code));
    }
  }
  return widest;
}

// Of a file of tiny vectors.
std::vector<int64_t> signed_hex(const std::string& name) {
  std::istringstream lines(workbench().read(("v/" + name + ".hex").c_str()));
  std::vector<int64_t> values;
  for (std::string line; lines >> line;) {
    const int64_t value = std::stoll(line, nullptr, 16), half = int64_t{1} << (4 * line.size() - 1);
    values.push_back(value >= half ? value - 2 * half : value);
  }
  return values;
}

}  // namespace

TEST_CASE("a layer may have a width of its own, on freezing and in training") {
  workbench().run("quantize lenet.tiny --weight-bits 4 --layer-bits conv1=8,fc2=2 --out own.tiny");
  CHECK(widest_codes("own.tiny") == std::vector{127, 7, 7, 1, 7});

  const std::string train = "train lenet --epochs 1 --limit 128 --threads 1 --out ";
  workbench().run(train + "all.tiny --weight-bits 3");
  workbench().run(train + "each.tiny --layer-bits conv1=3,conv2=3,fc1=3,fc2=3,fc3=3");
  workbench().run("quantize all.tiny --out a.tiny");
  workbench().run("quantize each.tiny --out b.tiny");
  CHECK(workbench().same("a.tiny", "b.tiny"));

  workbench().refuses("quantize lenet.tiny --layer-bits relu1=4 --out a.tiny", 1,
                      {"relu1", "conv1"});
  workbench().refuses("quantize lenet.tiny --layer-bits fc1 --out a.tiny", 2, {"LAYER=N"});
  workbench().refuses("quantize lenet.tiny --layer-bits fc1=9 --out a.tiny", 2, {"2 to 8"});
}

TEST_CASE("quantize --flash narrows no more than it must, and shows its choice") {
  const auto fitted = [](int flash) {
    const test::Json result =
        workbench().json("quantize lenet.tiny --out fit.tiny --flash " + std::to_string(flash));
    CHECK(result["flash_bytes"] <= flash);
    CHECK(workbench().json("convert fit.tiny fit.c")["flash_bytes"] == result["flash_bytes"]);
    return result["weight_bits"];
  };
  fitted(100'000);
  CHECK(workbench().same("fit.tiny", "frozen.tiny"));
  CHECK(fitted(50'000) ==
        test::Json{{"conv1", 8}, {"conv2", 8}, {"fc1", 4}, {"fc2", 8}, {"fc3", 8}});
  const test::Json widths = fitted(30'000);
  CHECK(widths["fc1"] == 2);
  std::string same_widths;
  for (const auto& width : widths.items()) {
    same_widths += "," + width.key() + "=" + width.value().dump();
  }
  workbench().run("quantize lenet.tiny --out unclipped.tiny --layer-bits " + same_widths.substr(1));
  CHECK(workbench().json("eval fit.tiny")["accuracy"] >
        workbench().json("eval unclipped.tiny")["accuracy"]);
  CHECK(test::has(workbench().run("quantize lenet.tiny --out fit.tiny --flash 50000").out,
                  "fc1       4  24,000"));
  workbench().refuses("quantize lenet.tiny --out fit.tiny --flash 9000", 1,
                      {"2-bit", "over 9,000"});
}

TEST_CASE("convert: the time is estimated, and an Arduino library is written") {
  const test::Json fast = workbench().json("convert frozen.tiny net.c");
  const test::Json plain = workbench().json("convert frozen.tiny net.c --plain");
  CHECK(plain["m4_instructions"] > 4 * fast["m4_instructions"].get<int>());
  CHECK(fast["m0_instructions"] > fast["m4_instructions"]);
  CHECK(test::has(workbench().run("convert frozen.tiny net.c").out, "not cycles"));

  CHECK(workbench().json("convert frozen.tiny libraries/Digits --arduino")["header"] ==
        "libraries/Digits/src/Digits.h");
  CHECK(test::has(workbench().read("libraries/Digits/library.properties"), "name=Digits\n"));
  CHECK(test::has(workbench().read("libraries/Digits/examples/Digits_serial/Digits_serial.ino"),
                  "Digits_run(input, output)"));
  workbench().refuses("convert frozen.tiny net.c --arduino", 2, {"folder"});
  workbench().refuses("convert frozen.tiny net.h/inside --arduino", 1,
                      {"net.h/inside", "no folder"});
  workbench().refuses("convert frozen.tiny a.json --plain", 2, {"--plain"});
}

TEST_CASE("--ram sets the most RAM for the C, and --cmake adds a CMakeLists.txt") {
  CHECK(workbench().json("convert frozen.tiny net.c")["ram_bytes"] > 3000);
  CHECK(workbench().json("convert frozen.tiny net.c --ram 3000 --cmake")["ram_bytes"] <= 3000);
  CHECK(test::has(workbench().read("CMakeLists.txt"), "add_library(tiny_net "));
  workbench().refuses("convert frozen.tiny small.c --ram 900", 1,
                      {"The least is", "layer \"", "raise --ram"});
  CHECK(!exists(workbench() / "small.c"));
  workbench().refuses("convert frozen.tiny a.json --ram 3000", 2, {"--ram"});
}

TEST_CASE("vectors: a layer can be worked out from its files") {
  CHECK(workbench().json("vectors lenet.tiny data/pictures/7.png --out v")["layers"] == 7);
  const test::Json layer = test::Json::parse(workbench().read("v/vectors.json"))["layers"][4];
  REQUIRE(layer["name"] == "fc1");
  CHECK(layer["files"]["weight"]["shape"] == std::vector{120, 16, 5, 5});
  CHECK(workbench().read("v/fc1.input.npy") == workbench().read("v/maxpool2.output.npy"));
  CHECK(workbench().read("v/fc1.bias.npy").size() == 128 + 4 * 120);

  const auto input = signed_hex("fc1.input"), weight = signed_hex("fc1.weight"),
             bias = signed_hex("fc1.bias");
  const auto accumulator = signed_hex("fc1.accumulator"), output = signed_hex("fc1.output");
  for (int o = 0; o < 120; ++o) {
    int64_t sum = bias.at(o);
    for (int i = 0; i < 400; ++i) sum += (input.at(i) & 255) * weight.at(400 * o + i);
    CHECK(sum == accumulator.at(o));
    const int shift = layer["shifts"][o];
    const int64_t steps =
        (sum * layer["multipliers"][o].get<int64_t>() + (int64_t{1} << (shift - 1))) >> shift;
    CHECK(std::clamp<int64_t>(steps, 0, 255) == (output.at(o) & 255));
  }
  workbench().refuses("vectors lenet.tiny data/pictures/7.png --out lenet.tiny", 1, {"no folder"});
}

TEST_CASE("vectors: only files that tiny wrote are replaced") {
  const std::string rest = " data/pictures/7.png --out mine";
  create_directory(workbench() / "mine");
  for (const char* name : {"mine/fc3.bias.hex", "mine/vectors.json"}) {
    workbench().write(name, "{}");
    workbench().refuses("vectors frozen.tiny" + rest, 1, {name, "tiny did not write it"});
    CHECK(!exists(workbench() / "mine/conv1.input.hex"));
    remove(workbench() / name);
  }
  workbench().write("flat.json", R"({"input": [1, 28, 28], "frozen": true, "scale": 0.01,
      "layers": [{"kind": "flatten", "scale": 0.01}]})");
  for (const std::string model : {"frozen.tiny", "frozen.tiny", "flat.json", "frozen.tiny"}) {
    workbench().run(("vectors " + model).append(rest));
  }
}

TEST_CASE("vectors: a layer's name cannot lead out of the folder") {
  workbench().write("odd.json", R"({"input": [1, 28, 28], "frozen": true, "scale": 0.01, "layers": [
      {"kind": "flatten", "name": "../a", "scale": 0.01}, {"kind": "flatten", "name": "../A", "scale": 0.01}]})");
  workbench().run("vectors odd.json data/pictures/7.png --out odd");
  CHECK(exists(workbench() / "odd/model____a.output.hex"));
  CHECK(exists(workbench() / "odd/model____A_.output.hex"));
}
