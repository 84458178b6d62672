#include <filesystem>

#include "../../../tiny/graph/generate.h"
#include "../../../tiny/model/presets.h"
#include "../../../tiny/model/tokens.h"
#include "compile.h"
#include "random_transformer.h"

using namespace tiny;

namespace {

// The logits' codes after each token, from runs on whole rows. The library's cache plays no part.
std::string logits_after_each(const FrozenModel& model, int context, std::span<const int> tokens) {
  const int steps = model.input_shape().width;
  std::string logits;
  std::vector<int> window;
  for (const int token : tokens) {
    window.push_back(token);
    if (std::ssize(window) > context)
      window.erase(window.begin(), window.end() - (context + 1) / 2);
    Tensor row({1, 1, 1, steps});
    std::copy(window.begin(), window.end(), row.begin());
    const std::vector<uint8_t> codes = model.run_codes(model.input_codes(row));
    for (size_t at = window.size() - 1; at < codes.size(); at += steps) {
      logits += static_cast<char>(codes[at]);
    }
  }
  return logits;
}

// It has 8 tokens, a context of 11 and two blocks.
ModelDescription small_text_model() { return test::RandomTransformer(2).text_model(8, 11, 2); }

}  // namespace

TEST_CASE("norms and attention on a whole sequence give the library's codes") {
  std::map<std::string, FrozenModel> models;
  for (int seed = 0; seed < 6; ++seed) {
    models.emplace(fmt::format("net{}", seed), test::RandomTransformer(seed).picture_model());
  }
  test::check_same_codes(models, {.plain = true, .interleaved = true});
  models.emplace("vit", freeze(test::as_if_trained(Network(preset("vit", {1, 3, 3})))));
  test::check_same_codes(models, {});
}

TEST_CASE("a text model gives the library's logits, also after a reset and past its context") {
  const test::Folder folder;
  std::string includes = "#include <stdio.h>\n", calls, expected;
  std::vector<std::string> files = {"main.c"};
  Random random;
  for (int seed = 0; seed < 14; ++seed) {
    const FrozenModel model(test::RandomTransformer(seed).text_model());
    const int own = model.input_shape().width, count = model.output_shape().channels;
    const int context = seed % 2 == 0 ? own : 1 + random.below(own);
    const std::string name = fmt::format("net{}", seed);
    export_c(model, folder / (name + ".c"), "", {.plain = seed % 3 == 0, .context = context});
    files.push_back(name + ".c");
    includes += fmt::format("#include \"{}.h\"\n", name);
    for (const int length : {3, 2 * context + 3}) {
      std::vector<int> tokens(length);
      for (int& token : tokens) {
        token = random.below(count);
        calls += fmt::format(
            "if ({0}_next(-1) != -1 || {0}_next({2}) != -1) return 1;\n"
            "{0}_next({1});\nfwrite({0}_logits(), {2}, 1, stdout);\n",
            name, token, count);
      }
      calls += name + "_reset();\n";
      expected += logits_after_each(model, context, tokens);
    }
  }
  test::put_file(folder / "main.c", includes + "int main(void) {\n" + calls + "}\n");
  const bool same = test::compile_and_run(folder, files).out == expected;
  CHECK(same);
}

TEST_CASE("a text model's self-test passes, and fails if a constant or the refill is wrong") {
  const test::Folder folder;
  export_c(FrozenModel(small_text_model()), folder / "net.c", "", {.context = 9});
  const std::string source = test::contents_of(folder / "net.c");
  const auto output_with = [&](const std::string& from, const std::string& to) {
    test::put_file(folder / "net.c",
                   std::string(source).replace(source.find(from), from.size(), to));
    return test::compile_and_run(folder, {"-DTINY_SELF_TEST", "net.c"}).out;
  };
  CHECK(output_with("", "") == "self-test passed\n");
  CHECK(output_with("/* farthest */ ", "1 + 0 * ").find("(attention0): code") != std::string::npos);
  CHECK(output_with("history[history_length] = (uint16_t)token;",
                    "if (history_length == 4) return 8;")
            .starts_with("token 5 is 8, expected "));
}

TEST_CASE("the texts of tokens stay text in C, and join to the library's text") {
  ModelDescription model = small_text_model();
  model.classes = {"*/\"\\", "<s>", "<0x20>", "<0xC3>", "<0xA9>", " ?\?/%s", "\n7", "日本"};
  model.recipe.kind = InputKind::text;
  model.recipe.token_scores.resize(8);
  const FrozenModel frozen(model);
  const std::vector<int> tokens = {1, 5, 5, 0, 3, 4, 1, 2, 6, 7, 1, 5};
  const test::Folder folder;
  export_c(frozen, folder / "net.c");
  std::string calls = "fputs(net_text(0, -1), stdout);\nfputs(net_text(0, 8), stdout);\n";
  for (size_t i = 1; i < tokens.size(); ++i) {
    calls += fmt::format("fputs(net_text({}, {}), stdout);\n", tokens[i - 1], tokens[i]);
  }
  test::put_file(folder / "main.c", "#include <stdio.h>\n#include \"net.h\"\nint main(void) {\n" +
                                        calls + "printf(\"%d\", NET_FIRST_TOKEN);\n}\n");
  CHECK(test::compile_and_run(folder, {"main.c", "net.c"}).out ==
        to_text(frozen.info(), tokens) + "1");
}

TEST_CASE("a shorter context needs less RAM, and too little RAM names the context that fits") {
  const FrozenModel model(small_text_model());
  const test::Folder folder;
  const auto ram_with = [&](const COptions& options) {
    return export_c(model, folder / "net.c", "", options).ram();
  };
  const int64_t for_six = ram_with({.context = 6});
  CHECK(for_six < ram_with({}));
  CHECK(ram_with({.ram = for_six, .context = 6}) == for_six);
  test::check_refused([&] { ram_with({.ram = for_six}); }, {"11 tokens", "context", "at most 6"});
  test::check_refused([&] { ram_with({.ram = 100}); }, {"the least for any context"});
}

TEST_CASE("generate with a shorter context writes what the whole model gives for that window") {
  const FrozenModel model(small_text_model());
  const std::vector<int> written =
      generate(model, {.prompt = "c", .length = 12, .temperature = 0, .context = 3}).tokens;
  std::vector<int> given = {2};
  given.insert(given.end(), written.begin(), written.end() - 1);
  const std::string text = logits_after_each(model, 3, given);
  const std::vector<uint8_t> logits(text.begin(), text.end());
  for (int i = 0; i < 12; ++i) {
    const uint8_t* first = logits.data() + 8 * i;
    CHECK(written[i] == std::max_element(first, first + 8) - first);
  }
  test::check_refused([&] { generate(model, {.context = 12}); }, {"context", "own 11"});
}

TEST_CASE("C refuses what does not suit a text model, and writes nothing") {
  const test::Folder folder;
  const auto check = [&](const FrozenModel& model, const COptions& options, const char* words) {
    test::check_refused([&] { export_c(model, folder / "net.c", "", options); }, {words});
    CHECK(!std::filesystem::exists(folder / "net.c"));
  };
  ModelDescription description = small_text_model();
  const FrozenModel text(description);
  check(text, {.context = 12}, "own 11 tokens, got 12");
  check(text, {.context = -1}, "got -1");
  check(text, {.interleaved = true}, "interleaved");
  check(text, {.learn = {"all"}}, "learning in integers");
  description.classes.clear();
  check(FrozenModel(description), {}, "no vocabulary");
  check(freeze(test::only(LayerNorm())), {.context = 2}, "only for a text model");
  check(freeze(test::only(Embedding({.tokens = 3, .channels = 2}))), {}, "\"embedding\"");
}

TEST_CASE("a text model's Arduino library has a sketch that writes, and keeps a changed sketch") {
  const FrozenModel model(small_text_model());
  const test::Folder folder;
  const std::string sketch = folder / "Poet/examples/Poet_serial/Poet_serial.ino";
  export_arduino(test::frozen_table(), folder / "Poet");
  export_arduino(model, folder / "Poet");
  CHECK(test::contents_of(sketch).find("Poet_next(") != std::string::npos);
  test::put_file(sketch, "// mine\n");
  export_arduino(model, folder / "Poet");
  CHECK(test::contents_of(sketch) == "// mine\n");
}
