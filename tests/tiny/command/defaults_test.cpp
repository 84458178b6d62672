// What a run decides by itself: honest scores, the right classes and the widths that were asked
// for.
#include <tiny/tiny.h>

#include "../data/tables.h"
#include "shell.h"

using test::has;
using test::Json;
using test::Shell;

namespace {

// The labels have nothing to do with the inputs, so no honest score is much over 50%.
std::string noise_table(int rows, int different) {
  return test::rows_of("a,b,c,d,e,f,label\n", rows, [&](int n) {
    tiny::Random random = tiny::Random(n % different).stream(1);
    std::string row;
    for (int i = 0; i < 6; ++i) row += fmt::format("{:.3f},", random.uniform(-1, 1));
    return row + std::to_string(random.below(2));
  });
}

constexpr const char* by_heart = " --epochs 150 --lr 0.03 --threads 1 --hold-out 0.3 ";

double last_accuracy(const Json& run) { return run["epochs"].back()["test_accuracy"]; }

// Grey pictures of 12x12, in which each class has a bright row of its own.
void write_picture_classes(const std::filesystem::path& folder, const test::Strings& classes) {
  for (size_t c = 0; c < classes.size(); ++c) {
    for (int n = 0; n < 12; ++n) {
      std::string pixels(144, static_cast<char>(10 + n));
      pixels.replace(12 * c, 12, 12, static_cast<char>(250));
      test::write(folder / classes[c] / fmt::format("{}.pgm", n), "P5 12 12 255\n" + pixels);
    }
  }
}

}  // namespace

TEST_CASE("random labels score about half, when rows repeat and when a model is trained further") {
  const Shell shell;
  shell.write("repeated.csv", noise_table(450, 150));
  CHECK(last_accuracy(shell.json(std::string("train mlp --data repeated.csv") + by_heart)) < 0.7);

  shell.write("noise.csv", noise_table(150, 150));
  shell.write("more.csv", noise_table(152, 152));
  shell.run(std::string("train mlp --data noise.csv --seed 7 --out a.tiny") + by_heart);
  for (const std::string data : {" --data noise.csv", " --data more.csv"}) {
    CHECK(last_accuracy(shell.json("train a.tiny --epochs 1 --lr 0.0001 --out b.tiny" + data)) <
          0.7);
    for (const std::string model : {"eval a.tiny", "eval b.tiny"}) {
      const Json score = shell.json(model + data);
      CHECK(score["trained_on"] == true);
      CHECK(score["accuracy"] > 0.75);
      CHECK(score["held_out"]["accuracy"] < 0.7);
    }
  }

  tiny::Network net = tiny::load_network(shell / "a.tiny");  // with data that was read without it
  const tiny::TrainOptions gently{.epochs = 1, .optimizer = tiny::Adam({.learning_rate = 1e-4})};
  tiny::Data data = tiny::load_data(shell / "noise.csv", {.hold_out = 0.3});
  CHECK(tiny::train(net, data, gently).back().test.accuracy < 0.7);
  data.train = data.train.first(50);
  test::check_refused([&] { tiny::train(net, data, gently); }, {"test samples", "too good"});
}

TEST_CASE("a log's time does not give its classes away") {
  const Shell shell;
  tiny::Random random;  // x tells the class in two rows of three, and the time tells it in all
  shell.write("log.csv", test::rows_of("elapsed,x,label\n", 1800, [&](int n) {
                const int kind = n / 600;
                return fmt::format("{:.3f},{:.3f},{}", 0.016 * n, kind + random.uniform(-1, 1),
                                   kind);
              }));
  const test::Outcome run = shell.run("train mlp --data log.csv --epochs 20 --out a.tiny --json");
  CHECK(has(run.err, "\n  time:       elapsed\n"));
  CHECK(last_accuracy(Json::parse(run.out)) == doctest::Approx(0.67).epsilon(0.1));
}

TEST_CASE("XOR is learned whole, and its score is called a training score") {
  const Shell shell;
  shell.write("xor.csv", "a,b,label\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n");
  CHECK(
      has(shell.run("train mlp --data xor.csv").out, "Training score: accuracy 100.00% on the 4"));
  const Json run = shell.json("train mlp --data xor.csv");
  CHECK(run["training_accuracy"] == 1);
  CHECK(run["epochs"].back()["test_accuracy"].is_null());
}

TEST_CASE("a model that is trained on other classes gets a new last layer") {
  const Shell shell;
  write_picture_classes(shell / "four", {"0", "1", "2", "3"});
  write_picture_classes(shell / "two", {"cat", "dog"});
  write_picture_classes(shell / "five", {"a", "b", "c", "d", "e"});
  shell.run("train mlp --data four --epochs 20 --out named.tiny");
  tiny::ModelDescription unnamed = tiny::load_description(shell / "named.tiny");
  unnamed.classes.clear();
  tiny::save(unnamed, shell / "unnamed.tiny");
  shell.run("quantize unnamed.tiny --out frozen.tiny");
  shell.refuses("eval unnamed.tiny --data two", 1, {"4 classes have no names", "--classes"});

  for (const std::string model : {"named.tiny", "unnamed.tiny", "frozen.tiny"}) {
    for (const int classes : {2, 5}) {
      const char* data = classes == 2 ? "two" : "five";
      INFO(model, " ", std::string(data));
      CHECK(has(shell.run("train " + model + " --epochs 40 --out b.tiny --data " + data).err,
                "replaced by a new one"));
      const Json summary = shell.json("summary b.tiny");
      CHECK(summary["classes"].size() == classes);
      CHECK(summary["layers"].back()["output"][0] == classes);
      CHECK(shell.json(std::string("eval b.tiny --data ") + data)["accuracy"] == 1);
    }
  }
}

TEST_CASE("a model whose output has its input's shape learns the targets that it is given") {
  const Shell shell;
  shell.write("net.json",
              R"({"input": [2], "task": "reconstruct", "layers": [{"kind": "fc", "units": 2}]})");
  shell.write("a.csv", test::rows_of("a,b,u,v\n", 100, [](int n) {
                return fmt::format("{0},{1},{1},-{0}", n * 7 % 10, n * 37 % 11);
              }));
  shell.run("train net.json --data a.csv --label-column u,v --epochs 100 --lr 0.05 --out a.tiny");
  shell.write("one.csv", "a,b\n2,7\n");
  const Json outputs = shell.json("predict a.tiny one.csv")[0]["outputs"];
  CHECK(outputs[0] == doctest::Approx(7).epsilon(0.03));
  CHECK(outputs[1] == doctest::Approx(-2).epsilon(0.05));
}

TEST_CASE("--bits makes a float model train and score at those bits") {
  const Shell shell;
  shell.run("train mlp --limit 300 --epochs 1 --arithmetic float --out a.tiny");
  CHECK(shell.json("train a.tiny --limit 64 --epochs 1 --bits 2")["arithmetic"] == "int8");
  tiny::ModelDescription bare = tiny::load_description(shell / "a.tiny");  // as if it were imported
  bare.arrays.clear();
  for (tiny::LayerDescription& layer : bare.layers) layer.arrays.erase("range");
  tiny::save(bare, shell / "bare.tiny");
  const Json narrow = shell.json("eval bare.tiny --bits 2");
  CHECK(narrow["arithmetic"] == "int8");
  CHECK(narrow["accuracy"] < shell.json("eval bare.tiny")["accuracy"].get<double>() - 0.02);
}

TEST_CASE("freezing scores the rows that the model has not learned, in the command as in C++") {
  const Shell shell;
  shell.run("train mlp --data data/cells.csv --epochs 3 --out a.tiny");
  const test::Json score =
      shell.json("quantize a.tiny --data data/cells.csv --out b.tiny")["score"];
  const test::Json held_out = shell.json("eval b.tiny --data data/cells.csv")["held_out"];
  CHECK(score["samples"] == held_out["samples"]);
  CHECK(score["accuracy"]["frozen"] == held_out["accuracy"]);

  const tiny::FreezeResult result =
      tiny::freeze(tiny::load_network(shell / "a.tiny"), tiny::load_data(shell / "data/cells.csv"));
  CHECK(score["samples"] == result.score->frozen.samples);
  CHECK(score["accuracy"]["frozen"] == result.score->frozen.accuracy);
}

TEST_CASE("arrays with the labels 1, 2 and 3 fit a network of three outputs") {
  tiny::Network net(tiny::preset("mlp", {1}, 3));
  const tiny::Dataset samples(tiny::Tensor({3}, {100, 200, 300}), {1, 2, 3});
  tiny::train(net, {.train = samples});
  CHECK(net.info().classes == test::Strings{"1", "2", "3"});
  CHECK(tiny::argmax(net.forward(tiny::Tensor({1}, {300})).sample(0)) == 2);
  CHECK(tiny::evaluate(net, samples).accuracy == 1);
  CHECK(tiny::evaluate(tiny::freeze(net), samples).accuracy == 1);
}

TEST_CASE(
    "a float that has lost a column's digits is refused, and weights set by hand get no scaling") {
  tiny::Network net(tiny::preset("mlp", {1}, 2));
  const tiny::Dataset coarse(tiny::Tensor({2}, {433920000.0F, 433920020.0F}), {0, 1});
  test::check_refused([&] { tiny::train(net, {.train = coarse}); },
                      {"too few digits", "433920000"});
  net.parameter("fc1.weight").value[0] = 0.5F;
  tiny::train(net, {.train = tiny::Dataset(tiny::Tensor({2}, {10, 20}), {0, 1})}, {.epochs = 1});
  CHECK(net.info().recipe.input.empty());
}

TEST_CASE("a model that learned from floats up to 255 takes bytes so, and refuses floats up to 1") {
  const Shell shell;
  const tiny::Dataset digits = tiny::load_data(tiny::bundled_sample()).train.first(500);
  const auto floats = [&](float divisor) {
    return digits.batches(digits.size(), {.pixel_divisor = divisor}).at(0).images;
  };
  tiny::Network net(tiny::preset("mlp"));
  tiny::train(
      net, {.train = tiny::Dataset(floats(1), {digits.labels().begin(), digits.labels().end()})});
  tiny::save(net, shell / "a.tiny");
  CHECK(shell.json("eval a.tiny")["accuracy"] > 0.7);
  const tiny::Tensor divided = floats(255);
  shell.write("x.npy",
              test::npy("<f4", "1, 28, 28",
                        {reinterpret_cast<const char*>(divided.data()), sizeof(float) * 784}));
  shell.refuses("predict a.tiny x.npy", 1, {"x.npy", "0 to 1", "0 to 255"});
}

TEST_CASE("a network that has trained at few bits keeps its ranges when it is frozen with data") {
  const Shell shell;
  shell.run("train mlp --limit 300 --epochs 1 --bits 3 --out a.tiny");
  const std::string quantize = "quantize a.tiny --data data/sample --out b.tiny";
  const Json kept = shell.json(quantize);
  CHECK(kept["calibration_samples"] == 0);
  CHECK(kept["score"]["fell"] == false);
  CHECK(shell.json(quantize + " --method minmax")["calibration_samples"] == 2048);
}
