// Transformers, as small graphs in the forms that PyTorch writes. Each is compared with a network
// of the same weights, or with another form of the same graph.
#include <algorithm>
#include <numbers>

#include "../../../tiny/graph/generate.h"
#include "support.h"

namespace transformer_test {
namespace {

using namespace tiny;
using namespace tiny::detail::exchange;
using Name = std::string;

constexpr int tokens = 5, steps = 3, width = 8, heads = 2, head_size = 4;

// Values that depend only on the size and the seed.
Constant some(Ints dims, int seed) {
  Constant result{Type::float32, std::move(dims)};
  for (int i = 0; i < count_of(result.dims); ++i) {
    result.values.push_back(static_cast<float>(std::sin(i * i + 7.0 * seed)));
  }
  return result;
}

// Builds a graph from token numbers, named "x", to the last value that was added.
struct Builder {
  Graph graph{.opset = 23, .producer = "", .inputs = {{"x", Type::int64, {free_size, steps}}}};

  Name store(Constant values) {
    Name name = "constant " + std::to_string(graph.constants.size());
    graph.constants[name] = std::move(values);
    return name;
  }
  Name number(double value) { return store({Type::float32, {}, {value}}); }
  Name list(const Ints& values) { return store(list_constant(Type::int64, values)); }
  Name add(const char* op, std::vector<Name> inputs, Attributes attributes = {}) {
    Name name = "value " + std::to_string(graph.nodes.size());
    graph.nodes.push_back({op, std::move(inputs), {name}, std::move(attributes)});
    graph.outputs = {{name}};
    return name;
  }
  Name reshape(const Name& x, const Ints& dims) { return add("Reshape", {x, list(dims)}); }
  Name transpose(const Name& x, const Ints& order) {
    return add("Transpose", {x}, {{"perm", order}});
  }
  Name slice(const Name& x, int axis, int first, int end) {
    return add("Slice", {x, list({first}), list({end}), list({axis})});
  }
  Name linear(const Name& x, int units, int seed) {
    return add("MatMul", {x, store(some({width, units}, seed))});
  }
  Name embedded() { return add("Gather", {store(some({tokens, width}, 0)), "x"}); }
  Name split_heads(const Name& x) {
    return transpose(reshape(x, {0, steps, -1, head_size}), {0, 2, 1, 3});
  }

  ModelDescription model() const { return test::to_model(graph); }
  void refuses(std::initializer_list<std::string_view> parts) const {
    test::check_refused([&] { model(); }, parts);
  }
};

// An embedding, attention and the logits. `attend` gets N, heads, steps, size.
template <class Attend>
Builder decoder(const Attend& attend, int key_heads = heads) {
  Builder to;
  const Name x = to.embedded();
  const Name q =
      to.split_heads(to.add("Add", {to.linear(x, width, 1), to.store(some({width}, 9))}));
  const Name k = to.split_heads(to.linear(x, key_heads * head_size, 2));
  const Name v = to.split_heads(to.linear(x, key_heads * head_size, 3));
  const Name y = to.transpose(attend(to, q, k, v), {0, 2, 1, 3});
  to.linear(to.reshape(y, {0, steps, width}), tokens, 4);
  return to;
}

Name causal(Builder& to, const Name& q, const Name& k, const Name& v) {
  return to.add("Attention", {q, k, v}, {{"is_causal", 1}});
}

Builder with_mask(const Constant& mask, const Attributes& attributes = {}) {
  return decoder([&](Builder& to, const Name& q, const Name& k, const Name& v) {
    return to.add("Attention", {q, k, v, to.store(mask)}, attributes);
  });
}

Tensor logits(const ModelDescription& model) {
  return test::run(model, Tensor({2, 1, 1, steps}, {4, 0, 2, 1, 3, 3}));
}

void check_same(const ModelDescription& a, const ModelDescription& b) {
  CHECK(test::largest_difference(logits(a), logits(b)) < 1e-4);
}

// What `decoder` should become, built from layers.
ModelDescription expected(AttentionOptions options, int key_heads = heads, float gain = 1) {
  const auto floats = [](const Constant& given, float factor = 1) {
    std::vector<float> values(given.values.begin(), given.values.end());
    for (float& value : values) value *= factor;
    return tiny::Array{{given.dims.begin(), given.dims.end()}, values};
  };
  const auto linear = [&](const char* name, const char* input, int units, int seed,
                          float factor = 1) {
    LayerDescription layer = Conv2d({.filters = units, .kernel = 1, .bias = seed == 1});
    layer.name = name;
    layer.inputs = {input};
    layer.arrays["weight"] = floats(swap_channels(some({width, units}, seed), 1), factor);
    if (seed == 1) layer.arrays["bias"] = floats(some({width}, 9), factor);
    return layer;
  };
  LayerDescription embedding = Embedding({.tokens = tokens, .channels = width});
  embedding.arrays["weight"] = floats(some({tokens, width}, 0));
  options.heads = heads;
  return {.input = {1, 1, steps},
          .options = {{"arithmetic", std::string("float")}},
          .layers = {embedding, linear("q", "embedding1", width, 1, gain),
                     linear("k", "embedding1", key_heads * head_size, 2),
                     linear("v", "embedding1", key_heads * head_size, 3),
                     Attention({"q", "k", "v"}, options), linear("y", "attention1", tokens, 4)}};
}

std::vector<std::string> kinds_of(const ModelDescription& model) {
  std::vector<std::string> kinds(model.layers.size());
  std::transform(model.layers.begin(), model.layers.end(), kinds.begin(),
                 [](const LayerDescription& layer) { return layer.kind; });
  return kinds;
}

// The cosines or the sines of rotary positions, as steps x pairs.
Constant angles(bool sines, double base = 10000) {
  Constant table{Type::float32, {steps, head_size / 2}};
  for (int step = 0; step < steps; ++step) {
    for (const double speed : {1.0, 1 / std::sqrt(base)}) {
      table.values.push_back(sines ? std::sin(step * speed) : std::cos(step * speed));
    }
  }
  return table;
}

Builder with_rotary_nodes(int interleaved, double base = 10000) {
  return decoder([&](Builder& to, const Name& q, const Name& k, const Name& v) {
    const Name positions = to.store({Type::int64, {1, steps}, {0, 1, 2}});
    const auto rotated = [&](const Name& x) {
      return to.add("RotaryEmbedding",
                    {x, to.store(angles(false, base)), to.store(angles(true, base)), positions},
                    {{"interleaved", interleaved}});
    };
    return causal(to, rotated(q), rotated(k), v);
  });
}

const Constant lower_triangle{Type::flag, {steps, steps}, {1, 0, 0, 1, 1, 0, 1, 1, 1}};

}  // namespace

TEST_CASE("a decoder becomes a text model with no layer for its reshapes") {
  const ModelDescription model = decoder(causal).model();
  check_same(model, expected({.causal = true}));
  CHECK(kinds_of(model) == kinds_of(expected({})));
  CHECK(Network(model).info().task == Task::generate);
}

TEST_CASE("a mask that shows all steps or the earlier steps is read, and any other is refused") {
  const double no = -HUGE_VAL;
  check_same(with_mask(lower_triangle).model(), expected({.causal = true}));
  check_same(with_mask({Type::float32, {1, 3, 3}, {0, no, no, 0, 0, -1e9, 0, 0, 0}}).model(),
             expected({.causal = true}));
  const ModelDescription open = with_mask({Type::float32, {3}, {0, 0, 0}}).model();
  check_same(open, expected({}));
  CHECK(Network(open).info().task != Task::generate);

  with_mask({Type::flag, {3, 3}, {1, 0, 0, 1, 1, 0, 0, 1, 1}}).refuses({"Attention", "this mask"});
  with_mask({Type::flag, {3, 3}, {1, 1, 0, 1, 1, 0, 1, 1, 1}}).refuses({"this mask"});
  with_mask({Type::flag, {1, 3}, {1, 1, 0}}).refuses({"this mask"});
  with_mask({Type::float32, {3, 3}, {0, no, no, -1, 0, no, -2, -1, 0}}).refuses({"adds numbers"});
  with_mask({Type::flag, {3, 1}, {1, 1, 1}}).refuses({"does not fit"});
}

TEST_CASE("another scale joins the queries, and a softcap or past keys are refused") {
  check_same(with_mask(lower_triangle, {{"scale", 1.5F}}).model(),
             expected({.causal = true}, heads, 3));
  with_mask(lower_triangle, {{"softcap", 30.0F}}).refuses({"softcap"});
  with_mask(lower_triangle, {{"is_causal", 2}}).refuses({"is_causal"});
  decoder([](Builder& to, const Name& q, const Name& k, const Name& v) {
    const Name past = to.store(some({1, heads, 2, head_size}, 5));
    return to.add("Attention", {q, k, v, "", past, past});
  }).refuses({"past keys"});
  decoder([](Builder& to, const Name& q, const Name& k, const Name& v) {
    return to.add("Attention", {q, to.slice(k, 2, 0, 2), to.slice(v, 2, 0, 2)});
  }).refuses({"same number of steps"});
}

TEST_CASE("attention that is spelled out is read with its mask and its scale") {
  const auto spelled = [](int axis) {
    return decoder([&](Builder& to, const Name& q, const Name& k, const Name& v) {
      Name scores = to.add("MatMul", {q, to.transpose(k, {0, 1, 3, 2})});
      scores = to.add("Div", {scores, to.number(4)});
      const Name ones = to.add("Expand", {to.number(1), to.list({steps, steps})});
      const Name hidden = to.add("Equal", {to.add("Trilu", {ones}, {{"upper", 0}}), to.number(0)});
      scores = to.add("Where", {hidden, to.number(-HUGE_VAL), scores});
      return to.add("MatMul", {to.add("Softmax", {scores}, {{"axis", axis}}), v});
    });
  };
  check_same(spelled(-1).model(), expected({.causal = true}, heads, 0.5));
  spelled(2).refuses({"softmax along the last axis"});
}

TEST_CASE("heads share keys and values, also if the graph repeats them") {
  check_same(decoder(causal, 1).model(), expected({.causal = true}, 1));
  const ModelDescription repeated =
      decoder(
          [](Builder& to, const Name& q, const Name& k, const Name& v) {
            const Name twice = to.list({1, 2, 1, 1});
            return causal(to, q, to.add("Expand", {k, twice}), to.add("Expand", {v, twice}));
          },
          1)
          .model();
  check_same(repeated, expected({.causal = true}, 1));
  CHECK(repeated == decoder(causal, 1).model());
}

TEST_CASE("rotary positions are recognized by their angles") {
  check_same(with_rotary_nodes(1).model(), expected({.causal = true, .rotary = true}));
  with_rotary_nodes(1, 500000).refuses({"base 10000"});

  // Here the halves of a head are paired. First the channels are put in the order 0, 2, 1, 3, so
  // the pairs are the same as above.
  const auto by_halves = [](bool rotates_keys) {
    return decoder([&](Builder& to, const Name& q, const Name& k, const Name& v) {
      const auto rotated = [&](Name x) {
        x = to.add("Gather", {x, to.list({0, 2, 1, 3})}, {{"axis", 3}});
        const Name turned = to.add(
            "Concat", {to.add("Neg", {to.slice(x, 3, 2, 4)}), to.slice(x, 3, 0, 2)}, {{"axis", 3}});
        const auto table = [&](bool sines) {
          const Name half = to.store(angles(sines));
          return to.add("Concat", {half, half}, {{"axis", 1}});
        };
        return to.add("Add",
                      {to.add("Mul", {x, table(false)}), to.add("Mul", {turned, table(true)})});
      };
      return causal(to, rotated(q), rotates_keys ? rotated(k) : k, v);
    });
  };
  check_same(by_halves(true).model(), expected({.causal = true, .rotary = true}));
  by_halves(false).refuses({"rotated in a way"});
}

TEST_CASE("the batch axis may move, but attention may not mix the samples") {
  const auto with_steps_first = [](const Ints& order) {
    Builder to;
    const Name x = to.transpose(to.embedded(), {1, 0, 2});
    const auto part = [&](const Name& rows) {
      return to.transpose(to.reshape(rows, {steps, -1, heads, head_size}), order);
    };
    const Name q = part(to.add("Add", {to.linear(x, width, 1), to.store(some({width}, 9))}));
    const Name y = causal(to, q, part(to.linear(x, width, 2)), part(to.linear(x, width, 3)));
    const Name rows = to.linear(to.reshape(to.transpose(y, {2, 0, 1, 3}), {-1, width}), tokens, 4);
    to.transpose(to.reshape(rows, {steps, -1, tokens}), {1, 0, 2});
    return to;
  };
  check_same(with_steps_first({1, 2, 0, 3}).model(), expected({.causal = true}));
  with_steps_first({0, 2, 1, 3}).refuses({"Attention", "mixes the samples"});
}

TEST_CASE("a decoder that gives only its last logits gives all of them here") {
  Builder last;
  last.linear(last.slice(last.embedded(), 1, -1, steps), tokens, 4);
  Builder all;
  all.linear(all.embedded(), tokens, 4);
  CHECK(last.model() == all.model());
}

TEST_CASE("an RMS norm and a GELU that are spelled out become one layer each") {
  const auto spelled = [](double exponent) {
    Builder to;
    Name x = to.embedded();
    const Name mean =
        to.add("ReduceMean", {to.add("Pow", {x, to.number(exponent)}), to.list({-1})});
    x = to.add("Div", {x, to.add("Sqrt", {to.add("Add", {mean, to.number(0.5)})})});
    x = to.add("Mul", {to.store(some({width}, 1)), x});
    const Name cube = to.add("Mul", {to.add("Pow", {x, to.number(3)}), to.number(0.044715)});
    const Name inner =
        to.add("Mul", {to.number(std::sqrt(2 / std::numbers::pi)), to.add("Add", {x, cube})});
    to.add("Mul", {to.add("Mul", {x, to.number(0.5)}),
                   to.add("Add", {to.add("Tanh", {inner}), to.number(1)})});
    return to;
  };
  Builder to;
  const Name x =
      to.add("RMSNormalization", {to.embedded(), to.store(some({width}, 1))}, {{"epsilon", 0.5F}});
  to.add("Gelu", {x}, {{"approximate", "tanh"}});
  CHECK(spelled(2).model() == to.model());
  spelled(4).refuses({"mean of squares"});
}

TEST_CASE("patches, a class token and positions keep their values") {
  Builder to;
  to.graph.inputs = {{"x", Type::float32, {1, 1, 4, 4}}};
  const Name patches =
      to.reshape(to.transpose(to.reshape("x", {1, 2, 2, 2, 2}), {0, 1, 3, 2, 4}), {1, 4, 4});
  const Constant token = some({1, 1, 4}, 1), positions = some({5, 4}, 2);
  const Name joined = to.add("Concat", {to.store(token), patches}, {{"axis", 1}});
  const Name placed = to.add("Add", {joined, to.store(positions)});
  to.add("LayerNormalization", {placed, to.number(2), to.number(1)});

  const std::vector<double> picture = some({16}, 3).values;
  std::vector<double> wanted(20);
  for (int step = 0; step < 5; ++step) {
    const int corner = (step - 1) / 2 * 8 + (step - 1) % 2 * 2;
    std::array<double, 4> row{};
    double mean = 0, squares = 0;
    for (int c = 0; c < 4; ++c) {
      row[c] = (step == 0 ? token.values[c] : picture[corner + c / 2 * 4 + c % 2]) +
               positions.values[step * 4 + c];
      mean += row[c] / 4;
      squares += row[c] * row[c] / 4;
    }
    for (int c = 0; c < 4; ++c) {
      wanted[c * 5 + step] = 2 * (row[c] - mean) / std::sqrt(squares - mean * mean + 1e-5) + 1;
    }
  }
  const Tensor input({1, 1, 4, 4}, {picture.begin(), picture.end()});
  CHECK(test::largest_difference(test::run(to.model(), input), wanted) < 1e-4);
}

TEST_CASE("a transformer with a second input, an open context or codes is refused") {
  Builder masked = decoder(causal);
  masked.graph.inputs.push_back({"mask", Type::flag, {steps, steps}});
  masked.refuses({"2 inputs", "without masks"});

  Builder open = decoder(causal);
  open.graph.inputs[0].dims[1] = free_size;
  open.refuses({"no fixed number of steps"});
  check_same(test::to_model(open.graph, Shape{1, 1, steps}), expected({.causal = true}));

  Builder quantized;
  quantized.add("QuantizeLinear", {quantized.embedded(), quantized.number(1)});
  quantized.refuses({"only in float"});
}

TEST_CASE("an imported text model gets its vocabulary from a text or from a list") {
  const test::Folder folder;
  const std::string path = folder / "model.onnx", text = folder / "text.txt";
  Graph graph = decoder(causal).graph;
  graph.outputs[0].dims = {free_size, steps, tokens};
  std::ofstream(path, std::ios::binary) << serialize(graph);
  std::ofstream(text) << "edcbaabcde";
  const std::vector<std::string> letters = {"a", "b", "c", "d", "e"};
  const ModelDescription model = import_onnx(path, {.vocabulary = text});
  CHECK(model.classes == letters);
  CHECK(import_onnx(path, {.classes = letters}) == model);
  CHECK(generate(Network(model), {.prompt = "ab", .length = 6}).text.size() == 8);

  std::vector<Message> notes;
  CHECK(import_onnx(path, {.notes = &notes}).classes.empty());
  CHECK(notes.size() == 2);  // the order of the output, and the missing vocabulary
  std::ofstream(text) << "abcabcabc";
  test::check_refused([&] { import_onnx(path, {.vocabulary = text}); },
                      {"5 tokens", "3 different characters"});
}

TEST_CASE("a float transformer goes to ONNX and back") {
  const test::Folder folder;
  ModelDescription model = expected({.causal = true, .rotary = true}, 1);
  model.layers[0].options["positions"] = true;
  model.layers[0].arrays["positions"] = {{steps, width}, std::vector<float>(steps * width, 0.25F)};
  std::get<std::vector<float>>(model.layers[0].arrays["positions"].values)[1] = -1;
  model.layers.insert(model.layers.end(), {LayerNorm(), RmsNorm(0.5)});
  model.options["task"] = std::string("generate");
  model.recipe.kind = InputKind::text;
  model.classes = {"a", "b", "c", "d", ","};
  export_onnx(Network(model), folder / "model.onnx");
  CHECK(test::graph_in(folder / "model.onnx").outputs[0].dims == Ints{free_size, steps, tokens});
  const ModelDescription back = import_onnx(folder / "model.onnx");
  check_same(back, model);
  CHECK(kinds_of(back) == kinds_of(model));
  CHECK(back.classes == model.classes);
}

}  // namespace transformer_test
