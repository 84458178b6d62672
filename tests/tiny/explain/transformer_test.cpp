// Traces of attention, the norms and the embedding.
#include <fmt/format.h>

#include "../../../kernels/reference/attention.h"
#include "../../../tiny/explain/run.h"
#include "page_data.h"
#include "samples.h"

using namespace tiny;

namespace {

// A small text model whose four heads share two heads of keys and values.
Network small_text_model(bool rotary, const Precision& precision = {}) {
  Network net(ModelDescription{.input = {1, 1, 6}, .options = {{"task", std::string("generate")}}});
  net.set_precision(precision);
  const auto linear = [&](const char* name, int filters, const char* input) {
    LayerDescription layer = Conv2d({.filters = filters, .kernel = 1});
    layer.inputs = {input};
    net.add(layer, name);
  };
  net.add(Embedding({.tokens = 4, .channels = 8, .positions = !rotary}), "embedding");
  net.add(rotary ? LayerDescription(RmsNorm()) : LayerDescription(LayerNorm()), "norm");
  linear("q", 16, "norm");
  linear("k", 8, "norm");
  net.add(Relu(), "positive");  // its zero point is 0, so turning must double the keys' scale
  linear("v", 8, "norm");
  net.add(Attention({"q", "positive", "v"}, {.heads = 4, .causal = true, .rotary = rotary}),
          "heads");
  linear("logits", 4, "heads");
  net.info().classes = {"a", "{}", "<", "\x1b"};
  Random random(2);
  for (const char* name : {"norm.weight", "norm.bias"}) {
    if (rotary && name == std::string("norm.bias")) continue;
    for (float& value : net.parameter(name).value) value = random.uniform(-1, 2);
  }
  net.forward(Tensor({1, 1, 1, 6}, {0, 1, 2, 3, 0, 2}), Mode::train);
  return net;
}

void check_all_outputs(const Recording& recording, const char* layer) {
  const QuantizedTensor codes = recording.codes(layer);
  int wrong = 0;
  for (int i = 0; i < codes.dims.size(); ++i) {
    const auto [n, c, y, x] = detail::place_of(i, codes.dims.sample());
    const Trace trace = recording.trace(layer, {c, y, x});
    wrong += trace.result.code != codes.code(i);
    wrong += !test::has(to_string(trace), "the tuned kernel gave the same");
  }
  INFO(std::string(layer));
  CHECK(wrong == 0);
}

}  // namespace

TEST_CASE("the steps of a transformer's layers end at the kernels' codes") {
  const Tensor tokens({1, 1, 1, 4}, {3, 1, 0, 2});
  for (const bool rotary : {false, true}) {
    const Network net = small_text_model(rotary, {.activation_bits = rotary ? 8 : 6});
    const Recording recording = rotary ? Recording(freeze(net), tokens) : Recording(net, tokens);
    for (const char* layer : {"embedding", "norm", "heads"}) check_all_outputs(recording, layer);
  }
}

TEST_CASE("attention and a norm are traced on a picture, and backward they give their rule") {
  Network net(Shape{4, 2, 3});
  net.add(LayerNorm(), "norm");
  net.add(Attention({"norm", "input", "norm"}, {.heads = 2, .rotary = true}), "heads");
  net.add(FullyConnected({.units = 3}));
  Random random(5);
  const Tensor sample = test::random_tensor({1, 4, 2, 3}, random);
  net.forward(sample, Mode::train);
  const Recording recording(net, sample, {.label = 1});
  for (const char* layer : {"norm", "heads"}) check_all_outputs(recording, layer);
  const Trace trace = recording.trace("heads", {3, 1, 1});
  CHECK(trace.head.value().query == 4);
  CHECK(trace.tables.back().rows.size() == 6);

  const Trace back = recording.trace("heads", {3, 1, 1}, Pass::input_gradient);
  CHECK(test::has(back.rule, "does not show these sums"));
  REQUIRE(back.readings.size() == 2);  // the outputs of its head, at its step
  CHECK(back.readings[0].at == Trace::Place{0, 2, 1, 1});
  test::check_refused([&] { recording.trace("norm", {0}, Pass::weight_gradient); },
                      {"does not show", "norm"});
  const Recording frozen(freeze(net), sample, {.label = 1});
  test::check_refused([&] { frozen.gradient("heads"); }, {"frozen transformer"});
}

TEST_CASE("the tables of attention hold the numbers of the plain head") {
  namespace plain = detail::reference;
  const Recording recording(freeze(small_text_model(true)), "a<a<<");
  const auto head = [&](const char* layer, int number) {
    const QuantizedTensor codes = recording.codes(layer);
    plain::Centred centred{plain::zeros(5, 4), codes.grid().scale};
    for (int i = 0; i < 20; ++i) {
      centred.at[i % 5][i / 5] = codes.code(20 * number + i) - codes.grid().zero_point;
    }
    return layer[0] == 'v' ? centred : plain::rotated(centred, codes.grid().zero_point);
  };
  const plain::Centred query = head("q", 2), keys = head("k", 1);  // heads 2 and 3 share keys
  const plain::HeadForward expected = plain::attend(query, keys, head("v", 1), true);
  const Tensor shares = recording.attention("heads");
  for (int key = 0; key <= 3; ++key) {
    const Trace trace = recording.trace("heads", {9, 0, 3}, Pass::forward, key);
    REQUIRE(trace.tables.size() == 5);
    for (int d = 0; d < 4; ++d) {
      CHECK(trace.tables[0].rows[d].back() == query.at[3][d]);
      CHECK(trace.tables[1].rows[d].back() == keys.at[key][d]);
    }
    const std::vector<int64_t>& row = trace.tables[3].rows[key];
    CHECK(row[1] == trace.tables[2].rows.back().back());  // the score
    CHECK(row[4] == expected.weights[3][key]);
    CHECK(trace.head.value().weights(0, 0, 3, key) == row[4]);
    CHECK(shares(0, 2, 3, key) == doctest::Approx(1.0 * row[4] / expected.totals[3]));
    CHECK(test::has(trace.tables[1].text, "doubles the scale"));
  }
  CHECK(shares(0, 2, 3, 4) == 0);
  test::check_refused(
      [&] {
        recording.trace("heads", {9, 0, 3}, Pass::forward, 4);
      },
      {"steps 0 to 3", "got 4"});
  test::check_refused([&] { recording.trace("q", {9, 0, 3}, Pass::forward, 0); }, {"attention"});
  test::check_refused([&] { recording.attention("q"); }, {"no maps"});
}

TEST_CASE("a short prompt gives the numbers of the whole context, and its gradients") {
  const Network net = small_text_model(false);
  const FrozenModel frozen = freeze(net);
  const Tensor whole = frozen.run(Tensor({1, 1, 1, 6}, {2, 0, 0, 1, 1, 1}));
  const Tensor part = Recording(frozen, "<aa").values("logits");
  REQUIRE(part.dims() == Dims{1, 4, 1, 3});
  for (int i = 0; i < 12; ++i) CHECK(part[i] == whole(0, i / 3, 0, i % 3));

  // The gradient of a logit is negative only for the right token.
  const Recording recording(net, "a<a", {.label = 3});
  const Tensor gradient = recording.gradient("logits");
  const int right[] = {2, 0, 3};
  for (int i = 0; i < 12; ++i) CHECK((gradient[i] < 0) == (i / 3 == right[i % 3]));
  const Trace weight = recording.trace("v", {1, 2}, Pass::weight_gradient);
  CHECK(weight.terms.size() == 3);
  CHECK(weight.result == weight.tuned);

  test::check_refused([&] { Recording(net, "aaaaaaa"); }, {"7 tokens", "context is 6"});
  test::check_refused([&] { Recording(net, ""); }, {"empty"});
  test::check_refused([&] { Recording(net, Tensor({1, 1, 1, 1}, {4})); }, {"0 to 3", "got 4"});
}

TEST_CASE("step and explore read a prompt or a window of a file, and keep tokens as text") {
  const test::Shell shell;
  save(small_text_model(true), (shell / "m.tiny").string());
  shell.write("text.txt", "aa<\x1b<aaa");
  const test::Json step = shell.json("step m.tiny text.txt --length 3 --index 1 --key 0");
  CHECK(step["layer"] == "heads");
  CHECK(step["tokens"] == test::Json{"\x1b", "<", "a"});
  CHECK(step["head"]["query"] == 2);
  CHECK(step["head"]["key"] == 0);
  CHECK(step["head"]["weights"][0] == test::Json{255, 0, 0});
  CHECK(step["tables"][3]["headings"][4] == "weight");
  CHECK(test::has(shell.run("step m.tiny text.txt").out, R"("\x1b")"));
  CHECK(test::has(shell.run("step m.tiny --prompt a --layer logits --at 1").out, R"(is "{}")"));

  shell.run("explore m.tiny --prompt <a --out page.html");
  const test::Json page = test::data_of(shell.read("page.html"));
  CHECK(page["tokens"] == test::Json{"\"<\"", "\"a\""});
  CHECK(test::has(page["whyNoBackward"].get<std::string>(), "tiny step"));

  shell.refuses("step m.tiny", 2, {"SAMPLE", "--prompt"});
  shell.refuses("step m.tiny text.txt --prompt a", 2, {"SAMPLE", "--prompt"});
  shell.refuses("step m.tiny --prompt z", 1, {"--prompt", "\"z\""});
  shell.refuses("step m.tiny text.txt --index 2", 1, {"text.txt", "--index is 0 to 1"});
  shell.refuses("step m.tiny text.txt --length 7", 1, {"--length", "context of 6"});
  shell.refuses("step m.tiny --prompt aa --key 2", 1, {"--key", "0 to 1"});
  shell.refuses("step m.tiny --prompt aa --label aa", 1, {"--label", "one token"});
}
