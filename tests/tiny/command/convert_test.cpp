#include "../onnx/support.h"
#include "shell.h"

namespace {

// With a trained mlp.tiny and its frozen.tiny.
const test::Shell& shell() {
  static const test::Shell prepared;
  if (!exists(prepared / "frozen.tiny")) {
    prepared.run("train mlp --epochs 1 --limit 1000 --threads 1 --out mlp.tiny");
    prepared.run("quantize mlp.tiny --out frozen.tiny");
  }
  return prepared;
}

}  // namespace

TEST_CASE("convert: to JSON and back without changing a bit") {
  for (const std::string name : {"mlp.tiny", "frozen.tiny"}) {
    shell().run("convert " + name + " model.json");
    CHECK(test::Json::parse(shell().read("model.json"))["layers"][0]["kind"] == "fc");
    shell().run("convert model.json back.tiny");
    CHECK(shell().same(name.c_str(), "back.tiny"));
  }
}

TEST_CASE("convert: a preset becomes a network file that trains alike") {
  shell().run("convert mlp net.json");
  shell().run("train net.json --epochs 1 --limit 1000 --threads 1 --out again.tiny");
  CHECK(shell().same("mlp.tiny", "again.tiny"));
}

TEST_CASE("convert: classes get names, and step takes a name or a number") {
  shell().run("convert mlp.tiny named.tiny --classes a,b,c,d,e,f,g,h,i,2");
  CHECK(shell().json("predict named.tiny data/pictures/7.png")[0]["label"] == "h");
  const auto gradient = [](const std::string& label) {
    return shell().json("step named.tiny data/pictures/7.png --pass input-grad --label " + label);
  };
  CHECK(gradient("3") == gradient("d"));
  CHECK(gradient("2") == gradient("9"));  // a name comes first
  CHECK(gradient("2") != gradient("c"));
}

TEST_CASE("convert: to C, with what it needs") {
  const test::Json result = shell().json("convert frozen.tiny net.c --prefix digits");
  CHECK(result["arena_bytes"] == 128);
  CHECK(result["flash_bytes"] > 784 * 128 + 128 * 10);
  CHECK(shell().read("net.h").find("void digits_run(") != std::string::npos);
  const std::string text = shell().run("convert frozen.tiny net.c").out;
  for (const char* part : {"Flash:", "RAM:", "caller's 794"}) {
    CHECK(text.find(part) != std::string::npos);
  }
}

TEST_CASE("convert: a file that the user did not name is replaced only if tiny wrote it") {
  shell().write("sensor.h", "int read_sensor(void);\n");
  shell().refuses("convert frozen.tiny sensor.c", 1, {"sensor.h", "tiny did not write it"});
  CHECK(shell().read("sensor.h") == "int read_sensor(void);\n");
  CHECK(!exists(shell() / "sensor.c"));

  create_directory(shell() / "Servo");
  shell().write("Servo/library.properties", "name=Servo\nauthor=Ada\n");
  shell().refuses("convert frozen.tiny Servo --arduino", 1, {"library.properties"});
  CHECK(!exists(shell() / "Servo/src"));

  const char* sketch = "Mine/examples/Mine_serial/Mine_serial.ino";
  shell().run("convert frozen.tiny Mine --arduino");
  shell().run("convert frozen.tiny Mine --arduino --classes a,b,c,d,e,f,g,h,i,j");
  CHECK(test::has(shell().read(sketch), "Mine_classes"));
  shell().write(sketch, shell().read(sketch) + "// my camera\n");
  shell().run("convert frozen.tiny Mine --arduino");
  CHECK(test::has(shell().read(sketch), "my camera"));

  shell().write("state.tiny", "what a board has learned");
  shell().refuses("convert frozen.tiny ./state.tiny --state state.tiny", 1,
                  {"would replace the state"});
}

TEST_CASE("convert: refusals") {
  shell().refuses("convert mlp.tiny net.c", 1, {"mlp.tiny", "tiny quantize"});
  shell().refuses("convert mlp.tiny net.pt", 2, {"net.pt", ".onnx"});
  shell().refuses("convert net.c back.tiny", 2, {"net.c", "only written"});
  shell().refuses("convert lost.tiny back.json", 1, {"lost.tiny"});
  shell().refuses("convert mlp.tiny a.json --classes a,b", 1, {"10 outputs", "2 class names"});
  shell().refuses("convert mlp.tiny a.json --classes a,b,a", 2, {"a name of its own"});
  shell().refuses("convert mlp.tiny a.json --task reconstruct", 1, {"mlp.tiny", "10x1x1"});
  shell().refuses("convert examples/residual.json a.onnx", 1, {"no weights"});
}

TEST_CASE("convert: an ONNX file is scored, calibrated and fine-tuned like any model") {
  shell().run("convert frozen.tiny frozen.onnx");
  CHECK(shell().json("eval frozen.onnx")["predictions"] ==
        shell().json("eval frozen.tiny")["predictions"]);

  shell().run("convert mlp.tiny float.onnx");
  shell().run("convert float.onnx back.tiny");
  const test::Json score = shell().json("eval back.tiny");
  CHECK(score["predictions"] == shell().json("eval mlp.tiny --arithmetic float")["predictions"]);
  shell().refuses("quantize back.tiny --out again.tiny", 1, {"--data"});
  shell().refuses("predict back.tiny data/pictures/7.png --arithmetic int8", 1,
                  {"back.tiny", "tiny quantize --data"});
  CHECK(shell().json("eval back.tiny --arithmetic int8")["arithmetic"] == "int8");
  shell().run("quantize back.tiny --data data/sample --samples 100 --out again.tiny");
  const test::Json frozen_score = shell().json("eval again.tiny")["accuracy"];
  CHECK(frozen_score > score["accuracy"].get<double>() - 0.01);
  CHECK(shell().json("compare back.tiny --samples 100")["accuracy"]["frozen"] == frozen_score);
  CHECK(shell().json("compare back.tiny --limit 10")["calibration_samples"] == 2048);
  const test::Json tuned =
      shell().json("train float.onnx --arithmetic int8 --epochs 1 --threads 1 --out tuned.tiny");
  CHECK(tuned["epochs"][0]["test_accuracy"] > score["accuracy"]);
}

TEST_CASE("convert: a final LogSoftmax is left out, and the user is told") {
  shell().run("convert mlp.tiny plain.onnx");
  test::onnx::Graph graph = test::graph_in(shell() / "plain.onnx");
  const auto write_with_axis = [&](int axis) {
    test::onnx::Graph longer = graph;
    longer.nodes.push_back({"LogSoftmax", {"output"}, {"logs"}, {{"axis", axis}}});
    longer.outputs[0].name = "logs";
    shell().write("log.onnx", serialize(longer));
  };
  write_with_axis(1);
  CHECK(test::has(shell().run("convert log.onnx log.tiny").err, "LogSoftmax, which is left out"));
  shell().run("convert plain.onnx plain.tiny");
  CHECK(shell().same("log.tiny", "plain.tiny"));
  CHECK(tiny::import_onnx(shell() / "log.onnx") == tiny::import_onnx(shell() / "plain.onnx"));
  shell().refuses("convert log.onnx log.tiny --task regress", 1, {"unsupported", "LogSoftmax"});
  write_with_axis(0);
  shell().refuses("convert log.onnx log.tiny", 1, {"unsupported", "LogSoftmax"});
}

TEST_CASE("convert: one score becomes two classes, and flat rows keep the graph's order") {
  using test::onnx::Type;
  shell().write("logit.onnx", serialize(test::onnx::Graph{
                                  .producer = "",
                                  .inputs = {{"x", Type::float32, {1, 4}}},
                                  .outputs = {{"y", Type::float32, {1, 1}}},
                                  .constants = {{"w", {Type::float32, {4, 1}, {1, 4, 0, 0}}}},
                                  .nodes = {test::onnx::Node{"MatMul", {"x", "w"}, {"y"}}}}));
  shell().write("row.csv", "2,0.5,-7,9\n");
  shell().run("convert logit.onnx score.tiny");
  for (const std::string from :
       {"logit.onnx", "score.tiny", "logit.onnx --input 2x1x2 --input-order channels-last",
        "logit.onnx --input 2x1x2 --input-order channels-first"}) {
    shell().run("convert " + from + " pets.tiny --classes cat,dog");
    CHECK(test::has(shell().run("predict pets.tiny row.csv").out, "dog (98.2%)"));
  }
  shell().refuses("convert logit.onnx a.tiny --input 2x1x2", 1, {"--input-order"});
  shell().refuses("convert logit.onnx ./logit.onnx", 1, {"would replace the model"});
}

TEST_CASE("convert: another tool's MNIST model reads drawings" *
          doctest::skip(test::outside_data().empty())) {
  copy_file(test::outside_data() / "onnx/mnist-8.onnx", shell() / "zoo.onnx");
  CHECK(shell().run("convert zoo.onnx zoo.tiny").err.find("clean-up") != std::string::npos);
  for (const std::string model : {"zoo.onnx", "zoo.tiny"}) {
    CHECK(shell().json("predict " + model + " data/pictures/4-photo.jpg")[0]["label"] == "4");
  }
}

#if TINY_TFLITE
TEST_CASE("convert: to TensorFlow Lite, which every command then reads") {
  shell().run("convert frozen.tiny frozen.tflite");
  CHECK(shell().read("frozen.tflite").substr(4, 4) == "TFL3");
  CHECK(shell().json("eval frozen.tflite")["accuracy"].get<double>() ==
        doctest::Approx(shell().json("eval frozen.tiny")["accuracy"]).epsilon(0.003));
  CHECK(shell().json("predict frozen.tflite data/pictures/7.png")[0]["label"] == "7");
  const std::string steps = shell().run("step frozen.tflite data/pictures/7.png").out;
  for (const char* part : {"as TensorFlow Lite", "round again"}) CHECK(test::has(steps, part));
  for (const char* rest : {"summary frozen.tflite", "convert frozen.tflite net.c",
                           "explore frozen.tflite data/pictures/7.png --out page.html"}) {
    shell().run(rest);
  }
  shell().refuses("convert mlp.tiny net.tflite", 1, {"mlp.tiny", "tiny quantize"});
}

TEST_CASE("convert: a colour model refuses pictures until their pixels are stated") {
  copy_file(TINY_SOURCE_DIR "/tests/tiny/tflite/fixtures/picture-float.tflite",
            shell() / "colour.tflite");
  shell().run("convert colour.tflite colour.tiny");
  const std::string picture = " data/pictures/4-photo.jpg";
  for (const std::string command : {"predict", "step", "explore --out page.html"}) {
    const std::string words = (command + " colour.tiny").append(picture);
    shell().refuses(words, 1, {"--pixels"});
  }
  const auto logit = [&](const std::string& model, const std::string& file) {
    return shell().json("predict " + model + file)[0]["logits"][0].get<double>();
  };
  shell().run("convert colour.tiny older.tiny --mean 0.485,0.456,0.406 --std 0.229,0.224,0.225");
  shell().run("convert colour.tflite newer.tiny --pixels imagenet");
  for (const char* model :
       {"newer.tiny", "colour.tiny --pixels imagenet", "colour.tflite --pixels imagenet"}) {
    CHECK(logit(model, picture) == doctest::Approx(logit("older.tiny", picture)));
  }
  shell().run("convert colour.tflite undivided.tiny --pixel-divisor 1");
  CHECK(logit("undivided.tiny", picture) == logit("colour.tiny --pixels 0..255", picture));

  std::string row = "200";
  for (int i = 1; i < 270; ++i) row += "," + std::to_string(i % 200);
  shell().write("values.csv", row + "\n");
  CHECK(logit("colour.tiny", " values.csv") == logit("undivided.tiny", " values.csv"));
  shell().refuses("predict colour.tiny" + picture + " --pixels rgb", 2, {"imagenet"});
}

TEST_CASE("convert: what is decided about a .tflite file is said") {
  for (const char* name : {"picture-float.tflite", "unsupported.tflite"}) {
    copy_file(std::filesystem::path(TINY_SOURCE_DIR "/tests/tiny/tflite/fixtures") / name,
              shell() / name);
  }
  const std::string notes = shell().run("convert picture-float.tflite picture.tiny").err;
  for (const char* part : {"SOFTMAX, which is left out", "9x10x3 is 3x9x10", "runs in float"}) {
    CHECK(test::has(notes, part));
  }

  shell().refuses("convert unsupported.tflite a.tiny", 1, {"2 outputs", "--output"});
  shell().refuses("convert unsupported.tflite a.tiny --output 2", 1, {"EXP", "SIN"});
  const std::string guess = "convert unsupported.tflite a.tiny --output 1";
  CHECK(test::has(shell().run(guess).err, "--task regress"));
  CHECK(!test::has(shell().run(guess + " --task regress").err, "--task regress"));
  shell().refuses("convert mlp.tiny a.tiny --output 2", 2, {"--output is for"});
}
#else
TEST_CASE("convert: without FlatBuffers, it says how to get it") {
  shell().refuses("convert frozen.tiny a.tflite", 1, {"a.tflite", "libflatbuffers-dev"});
}
#endif
