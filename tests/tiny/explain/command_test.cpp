#include <fmt/format.h>

#include "../command/shell.h"
#include "page_data.h"
#include "samples.h"

using test::data_of;
using test::has;
using test::Json;

namespace {

// A shell with a trained model, its frozen form, and a sample for them.
struct Desk : test::Shell {
  Desk() {
    const tiny::Network net = test::awkward_network();
    save(net, *this / "model.tiny");
    save(freeze(net), *this / "frozen.tiny");
    std::string row;
    for (const float value : test::awkward_sample()) {
      row += fmt::format("{}{}", row.empty() ? "" : ",", value);
    }
    write("sample.csv", row + "\n");
  }
};

// Uses nothing but the JSON.
void recompute(const Json& step) {
  const std::string pass = step["pass"];
  const char* first = pass == "input-grad" ? "gradient" : "input";
  const char* second = pass == "weight-grad" ? "gradient" : "weight";
  int64_t sum = step["bias"];
  for (const Json& term : step["terms"]) {
    const auto centred = [&](const char* role) {
      return term[role].get<int64_t>() - step[role]["zero_point"].get<int64_t>();
    };
    sum += centred(first) * centred(second);
  }
  CHECK(sum == step["accumulator"].get<int64_t>());

  if (step.contains("output")) {
    const Json& output = step["output"];
    const int shift = step["shift"];
    const int64_t steps = (sum * step["multiplier"].get<int64_t>() + (1LL << (shift - 1))) >> shift;
    const auto code = std::clamp<int64_t>(output["zero_point"].get<int>() + steps,
                                          output["min_code"], output["max_code"]);
    CHECK(code == output["code"].get<int>());
    CHECK(code == step["tuned"]["code"].get<int>());
    return;
  }
  const auto scale = [&](const char* role) { return step[role]["scale"].get<float>(); };
  const float unit = pass == "weight-grad" ? scale("gradient") / scale("weight") * scale("input")
                                           : scale(first) * scale(second);
  const float value = static_cast<float>(sum) * unit;
  CHECK(value == step["tuned"]["value"].get<float>());
  if (pass != "weight-grad") return;
  const Json& update = step["update"];
  const double after =
      update["before"].get<double>() - update["learning_rate"].get<double>() * value;
  CHECK(update["after"].get<double>() == doctest::Approx(after).epsilon(1e-6));
  CHECK(update["code_after"].get<int>() ==
        std::clamp<long>(std::lround(after / scale("weight")), -127, 127));
}

}  // namespace

TEST_CASE("a step can be recomputed from its JSON alone") {
  const Desk desk;
  // The first and the last corner, and a place within: of the output, the input and the weights.
  using Places = std::array<std::array<const char*, 3>, 3>;
  const std::pair<const char*, Places> layers[] = {
      {"conv",
       {{{"0,0,0", "3,2,5", "1,1,3"},
         {"0,0,0", "1,4,5", "1,1,2"},
         {"0,0,0,0", "3,0,2,1", "1,0,1,1"}}}},
      {"deconv",
       {{{"0,0,0", "1,4,16", "1,1,7"},
         {"0,0,0", "3,2,5", "2,1,3"},
         {"0,0,0,0", "1,1,2,1", "1,0,1,0"}}}},
      {"fc", {{{"0", "2", "1"}, {"0", "35", "7"}, {"0,0", "2,35", "1,7"}}}}};
  int padded = 0, moved = 0;
  for (const auto& [layer, places] : layers) {
    for (int run = 0; run < 4; ++run) {
      for (const char* at : places[run % 3]) {
        const std::string words =
            fmt::format("step {}.tiny sample.csv --layer {} --at {} --pass {} --label 1 --lr 0.5",
                        run == 3 ? "frozen" : "model", layer, at,
                        std::array{"forward", "input-grad", "weight-grad"}[run % 3]);
        INFO(words);
        const Json step = desk.json(words);
        CHECK_FALSE(step["terms"].empty());
        recompute(step);
        for (const Json& term : step["terms"]) padded += term["padding"].get<bool>();
        moved += step.value(Json::json_pointer("/update/moved"), false);
      }
    }
  }
  CHECK(padded > 0);
  CHECK(moved > 0);
}

TEST_CASE("piped, step prints the whole trace") {
  const Desk desk;
  const std::string text = desk.run("step frozen.tiny sample.csv --layer conv --at 0,0,0").out;
  for (const char* part : {"conv: the output at 0,0,0", "zero point", "padding", "\n   6  ",
                           "\nbias", "\nround", "\nclamp", "the tuned kernel gave the same"}) {
    CHECK_MESSAGE(has(text, part), text);
  }
  CHECK(has(desk.run("step model.tiny sample.csv --layer max").out, "largest code"));
  CHECK(desk.json("step model.tiny sample.csv --layer add")["reads"].size() == 2);
}

TEST_CASE("a wrong layer, place or label lists the valid ones") {
  const Desk desk;
  const std::string step = "step model.tiny sample.csv ";
  desk.refuses(step + "--layer conf", 1, {"model.tiny", "conf", "deconv", "branch"});
  desk.refuses(step + "--at 0,3,0", 1, {"C is 0 to 3, Y is 0 to 2, X is 0 to 5"});
  desk.refuses(step + "--at 0,0", 1, {"C,Y,X"});
  desk.refuses(step + "--at 0,0,0,0", 1, {"C,Y,X"});
  desk.refuses(step + "--at 0,0,0 --pass weight-grad", 1, {"O,C,Y,X", "O is 0 to 3"});
  desk.refuses(step + "--at x", 2, {"--at"});
  desk.refuses(step + "--label 7", 1, {"0, 1, 2"});
  desk.refuses(step + "--index 1", 1, {"sample.csv", "0 to 0"});
  desk.refuses(step + "--target 1,2", 1, {"3 outputs"});
  desk.refuses("step frozen.tiny sample.csv --pass input-grad --layer conv", 1,
               {"conv", "no such gradient"});
  desk.refuses("explore model.tiny sample.csv --out model.tiny", 1, {".html"});
  desk.refuses("compare frozen.tiny", 1, {"frozen.tiny", "made from"});
}

TEST_CASE("LeNet's page and comparison") {
  const test::Shell shell;
  shell.run("train lenet --limit 256 --epochs 2 --out m.tiny");
  shell.run("explore m.tiny data/pictures/7.png --out page.html");
  CHECK(shell.read("page.html").size() < 2'000'000);
  CHECK(data_of(shell.read("page.html"))["stages"].size() == 8);

  const Json comparison = shell.json("compare m.tiny --limit 40 --bits 3");
  CHECK(comparison["accuracy"].size() == 4);
  CHECK(comparison["layers"][1]["cause"] == "too few bits");
  CHECK(has(shell.run("compare m.tiny --limit 40").out, "No layer is bad"));
}
