// The commands on text models.
#include <fmt/format.h>

#include "shell.h"

namespace {

// Trains text.tiny for a few steps on text.txt, which has 1,300 characters.
void train_on_text(const test::Shell& shell) {
  std::string text;
  for (int i = 0; i < 100; ++i) text += fmt::format("line{:04} née\n", i * 97);
  shell.write("text.txt", text);
  shell.run("train gpt --data text.txt --input 1x1x8 --batch 4 --steps 3 --out text.tiny");
}

}  // namespace

TEST_CASE("a text model is trained, scored, frozen, and writes") {
  const test::Shell shell;
  train_on_text(shell);
  const test::Json score = shell.json("eval text.tiny --data text.txt");
  CHECK(score["tokens"] == 129);  // the last tenth
  CHECK(score["perplexity"].get<double>() ==
        doctest::Approx(std::exp(score["loss"].get<double>())));
  shell.write("other.txt", "née line 123\n");
  CHECK(shell.json("eval text.tiny --data other.txt")["tokens"] == 12);

  const test::Json frozen = shell.json("quantize text.tiny --data text.txt --out frozen.tiny");
  CHECK(frozen["score"]["loss"]["before"] == score["loss"]);
  CHECK(frozen["score"]["fell"] == false);
  const std::string generate = "generate frozen.tiny --prompt née --length 20 --seed 5";
  const test::Json written = shell.json(generate);
  CHECK(written["tokens"].size() == 20);
  CHECK(written["tokens_per_second"] > 0);
  CHECK(written["text"].get<std::string>().starts_with("née"));
  CHECK(
      shell.run(generate + " --isa portable").out.starts_with(written["text"].get<std::string>()));

  shell.refuses("generate frozen.tiny --prompt Zed", 1, {"--prompt", "character \"Z\""});
  shell.write("other.txt", "line\nline!");
  shell.refuses("eval text.tiny --data other.txt", 1, {"other.txt", "\"!\" in line 2"});
  shell.refuses("predict text.tiny text.txt", 1, {"tiny generate"});
  shell.refuses("vectors frozen.tiny text.txt --out vectors", 1, {"text model"});
  shell.refuses("train frozen.tiny --data text.txt", 1, {"learning in integers", "text model"});
  shell.run("convert frozen.tiny frozen.c");
  CHECK(test::has(shell.read("frozen.h"), "int frozen_next(int token);"));
}

TEST_CASE("held-out passages that the training text has too are not scored") {
  const test::Shell shell;
  const auto lines = [](int first, int count) {
    std::string text;
    for (int i = first; i < first + count; ++i) text += fmt::format("line {:04}\n", i * 97 % 9973);
    return text;
  };
  const std::string train = "train gpt --data text.txt --input 1x1x8 --steps 1 --out ";

  // The end has 300 characters, and nothing predicts the first of them.
  for (const auto& [length, scored] : {std::pair{63, 299}, {64, 299 - 64}, {200, 299 - 200}}) {
    const std::string start = lines(0, 270);
    shell.write("text.txt", start + std::string(50, 'a') + start.substr(1003, length) +
                                std::string(250 - length, 'b'));
    const std::string model = fmt::format("{}.tiny", length);
    const test::Json run = shell.json(train + model);
    const test::Json score = shell.json("eval --data text.txt " + model);
    CHECK(score["tokens"] == scored);
    CHECK(score["loss"] == run["epochs"][0]["test_loss"]);
  }

  shell.write("text.txt", lines(0, 100) + lines(0, 100));
  const test::Outcome twice = shell.run(train + "twice.tiny --validation 0.1");
  CHECK(test::has(twice.err, "only repeats earlier passages"));
  CHECK(!test::has(twice.out + twice.err, "test loss"));
  CHECK(shell.json("eval twice.tiny --data text.txt")["trained_on"] == true);
}

TEST_CASE("a text is a file of UTF-8, or a folder with its two splits") {
  const test::Shell shell;
  create_directory(shell / "splits");
  shell.write("splits/train.txt", "to be or not to be");
  shell.write("splits/test.txt", "be quick");
  const std::string train = "train gpt --input 1x1x8 --steps 1 --data ";
  const test::Json run = shell.json(train + "splits --out a.tiny");
  const test::Json score = shell.json("eval a.tiny --data splits");
  CHECK(score["loss"] == run["epochs"][0]["test_loss"]);
  CHECK(score["trained_on"] == false);
  CHECK(shell.json("eval a.tiny --data splits/train.txt")["trained_on"] == true);
  CHECK(shell.json("summary a.tiny")["classes"].size() == 12);

  shell.refuses("train mlp --input 1x1x8 --data splits", 1, {"holds a text", "gpt"});
  shell.write("prose.txt", "To be, or not to be,\nthat is, they say, the question, is it not?\n");
  shell.refuses("train mlp --data prose.txt", 1, {"prose.txt", "gpt"});
  shell.refuses("train gpt", 2, {"--data"});
  shell.refuses("train gpt --data splits", 1, {"18 tokens", "65"});
  shell.refuses(train + "splits --epochs 1", 2, {"--steps and --epochs"});
  shell.refuses(train + "splits --flip", 1, {"--flip"});
  shell.write("latin1.txt",
              "good\nn\xE9"
              "e\n");
  shell.refuses(train + "latin1.txt", 1, {"latin1.txt", "line 2", "UTF-8"});
}

TEST_CASE("a damaged checkpoint of llama2.c is refused") {
  const test::Shell shell;
  // The fuzzer's seed is the checkpoint's length in two bytes, the checkpoint, and the tokenizer.
  const std::string seed = test::contents_of(TINY_SOURCE_DIR "/tests/fuzz/seeds/llama/small");
  const size_t length = static_cast<uint8_t>(seed[0]) + 256 * static_cast<uint8_t>(seed[1]);
  const std::string checkpoint = seed.substr(2, length), tokenizer = seed.substr(2 + length);
  shell.write("a.bin", checkpoint);
  shell.write("tok.bin", tokenizer);
  shell.run("convert a.bin --tokenizer tok.bin a.tiny");
  CHECK(shell.json("generate a.tiny --prompt ab --length 9")["tokens"].size() == 9);

  const auto refuses = [&](const std::string& weights, const std::string& tokens, const char* why) {
    shell.write("b.bin", weights);
    shell.write("b-tok.bin", tokens);
    shell.refuses("convert b.bin --tokenizer b-tok.bin b.tiny", 1, {why});
  };
  refuses(checkpoint.substr(0, length - 4), tokenizer, "bytes of weights");
  refuses(std::string("\0\x40\0\0", 4) + checkpoint.substr(4), tokenizer, "over the limit");
  refuses("24ka" + checkpoint.substr(4), tokenizer, "version 0");
  refuses(checkpoint, tokenizer.substr(0, tokenizer.size() - 10), "7 tokens, but the model has 8");
  shell.refuses("convert a.bin b.tiny", 1, {"--tokenizer"});
  shell.refuses("convert a.bin --tokenizer a.tiny a.tiny", 1, {"the tokenizer"});
}

TEST_CASE("stories260K writes its published story" * doctest::skip(test::outside_data().empty())) {
  const test::Shell shell;
  create_directory_symlink(test::outside_data() / "text", shell / "text");
  shell.run("convert text/stories260K.bin --tokenizer text/tok512.bin stories.tiny");
  const std::string story = shell.run("generate stories.tiny --temperature 0").out;
  CHECK(story.starts_with("Once upon a time, there was a little girl named Lily. She loved"));
  CHECK(story.ends_with("Her mom said, \"Don't worry, Lily. We can help you.\n"));
}
