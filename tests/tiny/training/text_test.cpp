// Text models: tokens, the loss, training in steps, and writing with a cache.
#include <tiny/tiny.h>

#include "../../../tiny/files/disk.h"
#include "../../../tiny/graph/token_runner.h"
#include "../../support.h"

using namespace tiny;

namespace {

constexpr std::string_view verse = "a café, a cab; a bad face\n";

// A small gpt, and a text that it can learn by heart.
struct Verses {
  test::Folder folder;
  std::string path = folder / "verses.txt";
  Network net{gpt({.context = 12, .blocks = 1, .heads = 2, .channels = 16})};
  Data data;
  TrainOptions options = usual_options(Task::generate);

  Verses() {
    std::string text;
    for (int i = 0; i < 20; ++i) text += verse;
    detail::replace_file(path, text);
    data = load_text(path, {.input = net.input_shape()});
    options.optimizer.set_learning_rate(0.02);
  }
};

const Network& trained_on_verses() {
  static const Network net = [] {
    Verses verses;
    verses.options.steps = 150;
    train(verses.net, verses.data, verses.options);
    return verses.net;
  }();
  return net;
}

ModelInfo word_pieces() {
  ModelInfo info{.task = Task::generate,
                 .classes = {"<unk>", "<s>", " ", "a", "b", "ab", " a", "bb", "<0xC3>", "<0xA9>"}};
  info.recipe.token_scores = {0, 0, 0, 0, 0, -2, -3, -1, 0, 0};
  return info;
}

}  // namespace

TEST_CASE("text: a file becomes windows of characters, and its last tenth is the test split") {
  const Verses verses;
  const Data& data = verses.data;
  CHECK(data.classes ==
        std::vector<std::string>{"\n", " ", ",", ";", "a", "b", "c", "d", "e", "f", "é"});
  // 520 characters: 468 to train on, and 52 to test on. Nothing follows the last of each.
  const auto count_targets = [](const Dataset& split) {
    return split.targets().size() - std::count(split.targets().begin(), split.targets().end(), -1);
  };
  CHECK(count_targets(data.train) == 467);
  CHECK(count_targets(data.test) == 51);
  const auto text_of = [&](std::span<const float> window) {
    return to_text({.task = Task::generate, .classes = data.classes},
                   std::vector<int>(window.begin(), window.end()));
  };
  CHECK(text_of(data.train.inputs().sample(0)) == "a café, a ca");
  CHECK(text_of(data.train.targets().sample(1)) == "; a bad face");
}

TEST_CASE("text: word pieces are joined by their scores, and other characters become bytes") {
  const ModelInfo info = word_pieces();
  CHECK(to_tokens(info, "ab") == std::vector{1, 2, 5});
  CHECK(to_tokens(info, "abb") == std::vector{1, 6, 7});
  CHECK(to_tokens(info, "bbb") == std::vector{1, 2, 7, 4});  // the earlier of two equal pairs
  CHECK(to_tokens(info, "é") == std::vector{1, 2, 8, 9});
  CHECK(to_text(info, to_tokens(info, "abb é a")) == "abb é a");
  CHECK(to_text(info, std::vector{8, 3, 3}) == "\uFFFDaa");
  test::check_refused([&] { to_tokens(info, "a\xFF"); }, {"not UTF-8"});
  test::check_refused([&] { to_text(info, std::vector{10}); }, {"0 to 9", "got 10"});
}

TEST_CASE("text: the loss is cross-entropy over the steps that have a target") {
  // Two tokens at three steps. The probabilities of token 0 are 1/2, 3/4 and unused.
  const Tensor logits({1, 2, 1, 3}, {0, std::log(3.0F), 5, 0, 0, -5});
  const Loss loss = token_cross_entropy(logits, Tensor({1, 1, 1, 3}, {0, 1, -1}));
  CHECK(loss.value == doctest::Approx((std::log(2) + std::log(4)) / 2));
  const std::array expected = {-0.25, 0.375, 0.0, 0.25, -0.375, 0.0};
  for (int i = 0; i < 6; ++i) CHECK(loss.gradient[i] == doctest::Approx(expected[i]));
  test::check_refused(
      [&] {
        token_cross_entropy(logits, Tensor({1, 1, 1, 3}, {0, 2, 0}));
      },
      {"0 to 1", "got 2"});
}

TEST_CASE("text: each step of a long window has the gradient that it has alone") {
  constexpr int steps = 70, tokens = 3;
  Random random(1);
  Tensor logits({1, tokens, 1, steps}), targets({1, 1, 1, steps});
  for (float& logit : logits) logit = random.uniform(-9, 9);
  for (float& target : targets) target = static_cast<float>(random.below(tokens));
  const Loss all = token_cross_entropy(logits, targets);
  double sum = 0;
  for (int s = 0; s < steps; ++s) {
    const Tensor own({1, tokens, 1, 1}, {logits[s], logits[steps + s], logits[2 * steps + s]});
    const Loss one = cross_entropy(own, std::vector{static_cast<int>(targets[s])});
    sum += one.value;
    for (int i = 0; i < tokens; ++i) {
      CHECK(all.gradient[i * steps + s] * steps == doctest::Approx(one.gradient[i]));
    }
  }
  CHECK(all.value == doctest::Approx(sum / steps));
}

TEST_CASE("text: a score does not depend on the batch size, and sees weights that have changed") {
  const Verses verses;
  Network net = trained_on_verses();
  const Dataset& windows = verses.data.test;
  const double before = evaluate(net, windows, windows.size()).loss;
  CHECK(evaluate(net, windows, 1).loss == before);
  for (Parameter* parameter : net.parameters()) {
    for (float& value : parameter->value) value *= 0.5F;
  }
  Network copy = net;
  CHECK(evaluate(net, windows, 1).loss == evaluate(copy, windows, windows.size()).loss);
  CHECK(evaluate(net, windows, 1).loss > before);
}

TEST_CASE("text: clipping scales all gradients together") {
  Parameter one{.gradient = Tensor({1, 36}, std::vector(36, 0.5F))};  // its norm is 3
  Parameter other{.gradient = Tensor({1}, {-4})};
  const std::array both = {&one, &other};
  CHECK(clip_gradients(both, 6) == 5);
  CHECK(other.gradient[0] == -4);
  CHECK(clip_gradients(both, 2.5) == 5);
  CHECK(one.gradient[35] == 0.25F);
  CHECK(other.gradient[0] == -2);
}

TEST_CASE("text: the usual schedule rises for 100 of 2,000 steps, and ends at a tenth") {
  const Schedule schedule = usual_options(Task::generate).schedule;
  const auto factor = [&](int step) { return schedule.factor(step, 1300, 2, 2000); };
  CHECK(factor(49) == 0.5);
  CHECK(factor(100) == doctest::Approx(1));
  CHECK(factor(1050) == doctest::Approx(0.55));
  CHECK(factor(1999) == doctest::Approx(0.1));
}

TEST_CASE("text: a run of N steps takes N steps, and resumes to the same bits") {
  Verses whole, stopped;
  int steps = 0;
  whole.options.steps = stopped.options.steps = 10;  // an epoch has 4
  whole.options.after_batch = [&](const BatchResult&, const Network&) { ++steps; };
  CHECK(train(whole.net, whole.data, whole.options).size() == 3);
  CHECK(steps == 10);

  const Network fresh = stopped.net;
  stopped.options.checkpoint = stopped.folder / "run.tiny";
  stopped.options.should_stop = [&] { return ++steps == 19; };
  train(stopped.net, stopped.data, stopped.options);
  CHECK(stopped.net.describe() != whole.net.describe());
  stopped.options.resume = true;
  stopped.options.steps = 11;
  test::check_refused([&] { train(stopped.net = fresh, stopped.data, stopped.options); },
                      {"steps 10, not 11"});
  stopped.options.steps = TrainOptions::automatic;  // the checkpoint knows the number
  train(stopped.net = fresh, stopped.data, stopped.options);
  CHECK(stopped.net.describe() == whole.net.describe());
}

TEST_CASE("text: one token at a time gives the logits of the whole window") {
  Network net = trained_on_verses();
  const FrozenModel frozen = freeze(net);
  net.set_arithmetic(Arithmetic::float32);
  const std::vector<int> tokens = to_tokens(net.info(), "a bad café, ");
  const Tensor window({1, 1, 1, 12}, {tokens.begin(), tokens.end()});
  const Tensor of_codes = frozen.run(window), of_floats = net.forward(window);
  const auto on_codes = detail::make_token_runner(frozen);
  const auto on_floats = detail::make_float_token_runner(net);
  for (int step = 0; step < 12; ++step) {
    const auto exact = on_codes->step(tokens[step], step);
    const auto close = on_floats->step(tokens[step], step);
    for (int token = 0; token < of_codes.dims().c; ++token) {
      CHECK(exact[token] == of_codes(0, token, 0, step));
      CHECK(close[token] == doctest::Approx(of_floats(0, token, 0, step)).epsilon(1e-3));
    }
  }
}

TEST_CASE("text: a model writes past its context, and a seed decides the text") {
  const FrozenModel model = freeze(trained_on_verses());
  std::string streamed;
  const GeneratedText likeliest = generate(
      model,
      {.prompt = "a café", .length = 72, .temperature = 0, .on_text = [&](std::string_view text) {
         streamed += text;
       }});
  CHECK(likeliest.text == fmt::format("{0}{0}{0}", verse));
  CHECK(likeliest.tokens.size() == 72);
  CHECK(streamed == likeliest.text);
  const std::string long_prompt = fmt::format("ddd{}", verse);
  CHECK(generate(model, {.prompt = long_prompt, .length = 6, .temperature = 0}).text ==
        long_prompt + "a café");

  const auto drawn = [](const auto& writer, uint64_t seed) {
    return generate(writer, {.length = 40, .temperature = 3, .seed = seed}).text;
  };
  CHECK(drawn(model, 1) == drawn(trained_on_verses(), 1));
  CHECK(drawn(model, 1) != drawn(model, 2));
  test::check_refused([&] { generate(model, {.prompt = "a zoo"}); }, {"\"z\"", "abcdef"});
}

TEST_CASE("text: freezing clips the farthest values unless another method is given") {
  // In a text that repeats itself, no value is rare enough to be clipped.
  Random random;
  std::string jumble;
  for (int i = 0; i < 3000; ++i) jumble += "abcdef ,;"[random.below(9)];
  const test::Folder folder;
  detail::replace_file(folder / "jumble.txt", jumble);
  const Network& net = trained_on_verses();
  const Data data =
      load_text(folder / "jumble.txt", {.input = net.input_shape(), .model = net.info()});
  const auto frozen_by = [&](std::optional<CalibrationMethod> method) {
    return freeze(net, data, {method}).model.describe();
  };
  const ModelDescription usual = frozen_by({});
  CHECK(usual == frozen_by(CalibrationMethod::percentile));
  CHECK(usual != frozen_by(CalibrationMethod::min_max));
}

TEST_CASE("text: a model that could read the answer is refused") {
  Verses verses;
  for (const char* option : {"causal", "kernel"}) {
    ModelDescription model = gpt({.context = 12, .blocks = 1, .heads = 2, .channels = 16});
    const auto layer = std::find_if(model.layers.begin(), model.layers.end(),
                                    [&](const auto& one) { return one.options.contains(option); });
    layer->options[option] = layer->kind == "conv" ? OptionValue(3) : OptionValue(false);
    if (layer->kind == "conv") layer->options["padding"] = 1;
    Network net(model);
    test::check_refused([&] { train(net, verses.data); }, {layer->name, "mixes the steps"});
  }
}
