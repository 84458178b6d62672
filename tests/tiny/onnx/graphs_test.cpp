// Graphs made for the purpose: rare forms, what must be refused, and damage.
#include "../../../tiny/training/dataset.h"
#include "support.h"

using namespace tiny;
using namespace tiny::detail::exchange;
using test::check_refused;
using test::field;
using test::fixture;
using test::to_model;

namespace {

// From "x" to "y".
Graph graph_of(Ints input, std::vector<Node> nodes,
               std::map<std::string, Constant> constants = {}) {
  return {.producer = "",
          .inputs = {{"x", Type::float32, std::move(input)}},
          .outputs = {{"y"}},
          .constants = std::move(constants),
          .nodes = std::move(nodes)};
}

Constant scalar(double value, Type type = Type::float32) { return {type, {}, {value}}; }

std::vector<float> answer(const Graph& graph, std::vector<float> input) {
  const ModelDescription model = to_model(graph);
  const Tensor output = test::run(model, {batch_of(1, model.input), std::move(input)});
  return {output.begin(), output.end()};
}

void refuses(const Graph& graph, std::initializer_list<std::string_view> parts) {
  check_refused([&] { to_model(graph); }, parts);
}

// Puts QuantizeLinear and DequantizeLinear between two values, with the scale "s" and the zero
// point "z".
void add_grid(Graph& graph, const std::string& from, const std::string& to,
              const char* scale = "s") {
  graph.nodes.push_back({"QuantizeLinear", {from, scale, "z"}, {to + " codes"}});
  graph.nodes.push_back({"DequantizeLinear", {to + " codes", scale, "z"}, {to}});
}

Graph quantized_graph(Ints input) {
  return graph_of(std::move(input), {}, {{"s", scalar(0.5)}, {"z", scalar(0, Type::int8)}});
}

// A model whose one tensor, of two floats, is in another file.
std::string with_external(const std::string& location, const std::string& offset = "0") {
  const auto entry = [](const std::string& key, const std::string& value) {
    return field(13, field(1, key) + field(2, value));
  };
  return test::model_of(field(5, "\x08\x02\x10\x01\x70\x01" + field(8, "w") +
                                     entry("location", location) + entry("offset", offset)));
}

}  // namespace

TEST_CASE("a constant joins the layer before it only if nobody else reads that layer") {
  const Graph graph = graph_of({1, 2},
                               {{"MatMul", {"x", "w"}, {"a"}},
                                {"Identity", {"a"}, {"same"}},
                                {"Sub", {"ten", "same"}, {"b"}},
                                {"Concat", {"a", "b"}, {"y"}, {{"axis", -1}}}},
                               {{"w", {Type::float32, {2, 1}, {2, 3}}}, {"ten", scalar(10)}});
  CHECK(answer(graph, {1, 2}) == std::vector<float>{8, 2});
}

TEST_CASE("a constant may vary along any adjacent axes") {
  const auto minus = [](Ints dims, std::vector<double> values) {
    return graph_of({free_size, 2, 1, 2}, {{"Sub", {"x", "c"}, {"y"}}},
                    {{"c", {Type::float32, std::move(dims), std::move(values)}}});
  };
  CHECK(answer(minus({2}, {1, 2}), {9, 9, 9, 9}) == std::vector<float>{8, 7, 8, 7});
  CHECK(answer(minus({2, 1, 1}, {1, 2}), {9, 9, 9, 9}) == std::vector<float>{8, 8, 7, 7});
  CHECK(answer(minus({1, 2, 1, 2}, {1, 2, 3, 4}), {9, 9, 9, 9}) == std::vector<float>{8, 7, 6, 5});
  refuses(minus({2, 1, 1, 1}, {1, 2}), {"Sub node", "[2, 1, 1, 1]"});
}

TEST_CASE("padding that is computed from constants, as the TorchScript exporter writes it") {
  const auto whole = [](const std::vector<double>& values) {
    return Constant{Type::int64, {std::ssize(values)}, values};
  };
  const Graph graph = graph_of({1, 1, 1, 1},
                               {{"ConstantOfShape", {"four"}, {"zeros"}, {{"value", whole({0})}}},
                                {"Concat", {"given", "zeros"}, {"all"}, {{"axis", 0}}},
                                {"Reshape", {"all", "pairs"}, {"table"}},
                                {"Slice", {"table", "last", "far", "first", "last"}, {"reversed"}},
                                {"Transpose", {"reversed"}, {"turned"}},
                                {"Reshape", {"turned", "last"}, {"pads"}},
                                {"Pad", {"x", "pads"}, {"y"}}},
                               {{"four", whole({4})},
                                {"given", whole({1, 0, 0, 1})},
                                {"pairs", whole({-1, 2})},
                                {"last", whole({-1})},
                                {"far", whole({-0x1p63})},
                                {"first", whole({0})}});
  CHECK(answer(graph, {7}) == std::vector<float>{0, 7, 0, 0});
}

TEST_CASE("an open or flattened input takes the shape that is given") {
  const Graph open = graph_of({free_size, 1, free_size, free_size}, {{"Relu", {"x"}, {"y"}}});
  refuses(open, {"axis 2", "with input"});
  CHECK(to_model(open, Shape{1, 4, 5}).input == Shape{1, 4, 5});
  const Graph flat = graph_of({1, 20}, {{"Relu", {"x"}, {"y"}}});
  CHECK(Network(to_model(flat, Shape{1, 4, 5})).output_shape() == Shape{20});
  check_refused([&] { to_model(flat, Shape{1, 4, 4}); }, {"20x1x1", "1x4x4"});
  const Graph fixed = graph_of({1, 1, 28, 28}, {{"Relu", {"x"}, {"y"}}});
  check_refused(
      [&] {
        to_model(fixed, Shape{2, 14, 28});
      },
      {"1x28x28", "2x14x28", "channels cannot change"});
  check_refused([&] { to_model(fixed, Shape{1, 14, 14}); }, {"does not end in global pooling"});
}

TEST_CASE("a network that ends in global pooling takes another height and width") {
  const auto ending = [](const Node& pool) {
    return graph_of(
        {1, 1, 4, 4},
        {{"Conv", {"x", "w"}, {"a"}},
         pool,
         {"Flatten", {"b"}, {"c"}},
         {"MatMul", {"c", "two"}, {"y"}}},
        {{"w", {Type::float32, {1, 1, 1, 2}, {1, 1}}}, {"two", {Type::float32, {1, 1}, {2}}}});
  };
  const auto pooled = [&](const char* op, Attributes attributes = {}) {
    const auto model = to_model(ending({op, {"a"}, {"b"}, std::move(attributes)}), Shape{1, 2, 3});
    return test::run(model, Tensor({1, 1, 2, 3}, {1, 2, 3, 4, 5, 6}))[0];  // sums 3, 5, 9 and 11
  };
  CHECK(pooled("GlobalAveragePool") == 14);
  CHECK(pooled("AveragePool", {{"kernel_shape", Ints{4, 3}}}) == 14);
  CHECK(pooled("MaxPool", {{"kernel_shape", Ints{4, 3}}}) == 22);
  // This window does not cover its input, so the product would get other values.
  check_refused(
      [&] {
        pooled("MaxPool", {{"kernel_shape", Ints{3, 3}}, {"strides", Ints{3, 3}}});
      },
      {"cannot be given as 1x2x3", "MatMul node", "no global pooling"});
  const Graph global = ending({"GlobalAveragePool", {"a"}, {"b"}});
  check_refused(
      [&] {
        to_model(global, Shape{1, 1, 1});
      },
      {"cannot be given as 1x1x1", "Conv node"});
}

TEST_CASE("a flat input of several channels needs its order") {
  const Graph flat = graph_of({1, 6}, {{"MatMul", {"x", "w"}, {"y"}}},
                              {{"w", {Type::float32, {6, 1}, {1, 10, 100, 1e3, 1e4, 1e5}}}});
  const Shape shape{3, 1, 2};
  check_refused([&] { to_model(flat, shape); }, {"3x1x2", "input_order = channels-last"});
  const Tensor sample(batch_of(1, shape), {1, 2, 3, 4, 5, 6});  // x0, x1, y0, y1, z0, z1
  const auto run = [&](const Graph& graph, InputOrder order) {
    return test::run(import_graph(graph, {.input = shape, .input_order = order}).model, sample);
  };
  CHECK(run(flat, InputOrder::channels_first)[0] == 654321);
  CHECK(run(flat, InputOrder::channels_last)[0] == 642531);

  Graph copy = graph_of({1, 6}, {{"MatMul", {"x", "w"}, {"y"}}},
                        {{"w", {Type::float32, {6, 6}, std::vector<double>(36)}}});
  for (size_t i = 0; i < 36; i += 7) copy.constants["w"].values[i] = 1;
  CHECK(run(copy, InputOrder::channels_last) == sample);
}

TEST_CASE("Squeeze without axes also removes a batch of 1, which moves the later axes") {
  const auto after_squeeze = [](std::vector<Node> nodes) {
    nodes.push_back({"Squeeze", {"x"}, {"a"}});
    return answer(graph_of({1, 2, 1, 3}, nodes, {{"zero", {Type::float32, {1, 1, 1}, {0}}}}),
                  {1, 2, 3, 5, 7, 9});
  };
  using Values = std::vector<float>;
  const Attributes second = {{"axes", Ints{1}}};
  CHECK(after_squeeze({{"ReduceMean", {"a"}, {"y"}, second}}) == Values{2, 7});
  CHECK(after_squeeze({{"ReduceMax", {"a"}, {"y"}, {{"axes", Ints{0}}}}}) == Values{5, 7, 9});
  CHECK(after_squeeze({{"Slice", {"a"}, {"y"}, {{"starts", Ints{1, 1}}, {"ends", Ints{2, 3}}}}}) ==
        Values{7, 9});
  CHECK(after_squeeze({{"Transpose", {"a"}, {"y"}}}) == Values{1, 5, 2, 7, 3, 9});
  CHECK(after_squeeze({{"Concat", {"a", "a"}, {"y"}, {{"axis", 1}}}}) ==
        Values{1, 2, 3, 1, 2, 3, 5, 7, 9, 5, 7, 9});
  CHECK(after_squeeze({{"Relu", {"a"}, {"b"}}, {"Softmax", {"b"}, {"y"}, {{"axis", 1}}}})[0] ==
        doctest::Approx(0.0900306));
  // Both of these bring the batch axis back.
  for (const Node& back :
       {Node{"Unsqueeze", {"a"}, {"b"}, {{"axes", Ints{0}}}}, Node{"Add", {"a", "zero"}, {"b"}}}) {
    CHECK(after_squeeze({back, {"ReduceMean", {"b"}, {"y"}, second}}) == Values{3, 4.5, 6});
  }
}

TEST_CASE("codes may be padded with their zero point, as in ONNX Runtime's QOperator form") {
  Graph graph = quantized_graph({1, 1, 1, 2});
  graph.constants["z"] = scalar(-5, Type::int8);
  graph.nodes = {{"QuantizeLinear", {"x", "s", "z"}, {"a"}},
                 {"Pad", {"a", "", "z"}, {"b"}, {{"pads", Ints{0, 0, 0, 1, 0, 0, 0, 0}}}},
                 {"DequantizeLinear", {"b", "s", "z"}, {"y"}}};
  CHECK(to_model(graph).frozen);
  CHECK(answer(graph, {-61.5, 66}) == std::vector<float>{0, -61.5, 66});
  graph.nodes[1].inputs = {"a"};  // the code 0 stands for 2.5
  refuses(graph, {"Pad node", "value 0"});
}

TEST_CASE("a float model takes the pixels that its first layers scale") {
  const auto info_of = [](int channels, double mean, double deviation) {
    return Network(to_model(graph_of({1, channels, 8, 8},
                                     {{"Sub", {"x", "m"}, {"a"}}, {"Div", {"a", "d"}, {"y"}}},
                                     {{"m", scalar(mean)}, {"d", scalar(deviation)}})))
        .info();
  };
  for (const int channels : {1, 3}) {
    for (const ModelInfo& info : {info_of(channels, 0, 255), info_of(channels, 127.5, 127.5),
                                  info_of(channels, 116, 57), info_of(channels, 116, 1)}) {
      CHECK(info.pixel_divisor == 1);
      CHECK(info.pixels.empty());
    }
    CHECK(info_of(channels, 0.45, 0.22).pixel_divisor == 255);
    CHECK(info_of(channels, 0.45, 0.22).pixels.empty());
    CHECK(info_of(channels, 0, 1).pixels == (channels == 3 ? "unknown" : ""));
  }
}

TEST_CASE("a colour model takes no pictures until its pixels are stated") {
  const Graph graph = graph_of({1, 3, 8, 8}, {{"GlobalAveragePool", {"x"}, {"y"}}});
  const Dataset black({3, 8, 8}, std::vector<uint8_t>(192), {0});
  const auto blue_of_black = [&](const std::string& pixels) {
    Network network(import_graph(graph, {.pixels = pixels}).model);
    return network.forward(black.batches(1, network.info()).at(0).images)[2];
  };
  check_refused([&] { blue_of_black(""); }, {"pixels = 0..1"});
  CHECK(blue_of_black("0..1") == 0);
  CHECK(blue_of_black("-1..1") == -1);
  CHECK(blue_of_black("imagenet") == doctest::Approx(-0.406 / 0.225));
  for (const char* wrong : {"1..0", "0..1,", "0-1", "0..1,0..1", "unknown"}) {
    check_refused([&] { blue_of_black(wrong); }, {wrong});
  }
}

TEST_CASE("a quantized model takes the pixels that its input's grid covers") {
  const auto pixels_of = [](double scale, int zero_point, bool has_relu = false) {
    Graph graph = quantized_graph({1, 3, 8, 8});
    graph.constants = {{"s", scalar(scale)}, {"z", scalar(zero_point, Type::int8)}};
    add_grid(graph, "x", "a");
    graph.nodes.push_back({has_relu ? "Relu" : "Identity", {"a"}, {"b"}});
    add_grid(graph, "b", "y");
    return FrozenModel(to_model(graph)).info().pixels;
  };
  CHECK(pixels_of(0.9 / 255, -128).empty());
  CHECK(pixels_of(1, 0) == "-128..127");
  CHECK(pixels_of(0.018658, -14) == "imagenet");
  CHECK(pixels_of(1.0 / 127, 0, true) == "unknown");  // all its grids are centred on 0
}

TEST_CASE("one score with two class names is the logit of the second class") {
  const Graph graph =
      graph_of({1, 2}, {{"MatMul", {"x", "w"}, {"y"}}}, {{"w", {Type::float32, {2, 1}, {1, 4}}}});
  Graph quantized = quantized_graph({1, 1});
  add_grid(quantized, "x", "y");
  for (const ImportOptions& options :
       {ImportOptions{.classes = {"cat", "dog"}}, ImportOptions{.task = Task::classify}}) {
    Network network(import_graph(graph, options).model);
    CHECK(network.info().task == Task::classify);
    CHECK(network.forward({{1, 2}, {2, 0.5}})[0] == doctest::Approx(0.982014));
    const FrozenModel frozen(import_graph(quantized, options).model);
    CHECK(frozen.run({{1, 1}, {4}})[0] == doctest::Approx(0.982).epsilon(0.002));
  }
  CHECK(Network(to_model(graph)).info().task == Task::regress);
  check_refused([&] { import_graph(graph, {.classes = {"a", "b", "c"}}); }, {"3 class names"});
}

TEST_CASE("several last sigmoids give every label, unless the task is classify") {
  const Graph graph = graph_of({1, 3}, {{"Sigmoid", {"x"}, {"y"}}});
  CHECK(Network(to_model(graph)).info().task == Task::regress);
  CHECK(Network(import_graph(graph, {.task = Task::classify}).model).info().task == Task::classify);
}

TEST_CASE("a ReLU before a grid is its clamp, and a second grid is a table") {
  Graph graph = quantized_graph({1, 2});
  graph.constants.insert({{"w", {Type::float32, {2, 2}, {1, 0, 0, 2}}}, {"coarse", scalar(2)}});
  add_grid(graph, "x", "a");
  add_grid(graph, "w", "rounded");  // as quantization-aware training leaves weights
  graph.nodes.push_back({"MatMul", {"a", "rounded"}, {"b"}});
  graph.nodes.push_back({"Relu", {"b"}, {"c"}});
  add_grid(graph, "c", "d");
  add_grid(graph, "d", "y", "coarse");
  const FrozenModel model(to_model(graph));
  CHECK(model.layers().size() == 2);
  CHECK(model.quantization("fc1") == Quantization{0.5, 128, 128, 255});
  CHECK(std::get<std::vector<int8_t>>(model.describe().layers[0].arrays.at("weight").values) ==
        std::vector<int8_t>{2, 0, 0, 4});
  CHECK(answer(graph, {-3, 2.5}) == std::vector<float>{0, 4});  // 5 is a tie, and goes to even
}

TEST_CASE("operators left in float get grids where their range is known") {
  Graph graph = quantized_graph({1, 2});
  graph.constants.insert({{"two", scalar(2)}, {"w", {Type::float32, {2, 1}, {1, 1}}}});
  graph.nodes.push_back({"Div", {"x", "two"}, {"a"}});
  add_grid(graph, "a", "b");
  graph.nodes.push_back({"Tanh", {"b"}, {"y"}});
  CHECK(to_model(graph).options.at("scale") == OptionValue(1.0));
  CHECK(answer(graph, {1, -2})[1] == doctest::Approx(std::tanh(-1)).epsilon(0.005));
  graph.nodes.back() = {"MatMul", {"b", "w"}, {"y"}, {}, "head"};
  const Imported left = import_graph(graph);
  CHECK(!left.model.frozen);
  CHECK(left.notes.at(0).find("MatMul node \"head\" is needed in float") != std::string::npos);
  CHECK(answer(graph, {1, 1000}) == std::vector<float>{64});  // still clipped, at 127 steps
}

TEST_CASE("a reader that does not quantize a value gets it unclipped") {
  Graph graph = quantized_graph({1, 2});
  graph.constants.insert({{"fine", scalar(0.125)}, {"coarse", scalar(1)}});
  add_grid(graph, "x", "a");
  graph.nodes.push_back({"Relu", {"a"}, {"b"}});
  add_grid(graph, "b", "clipped", "fine");
  graph.nodes.push_back({"Add", {"b", "clipped"}, {"sum"}});
  add_grid(graph, "sum", "y", "coarse");
  CHECK(answer(graph, {50, 3}) == std::vector<float>{66, 6});  // 50 + 127 / 8
}

TEST_CASE("a Clip on codes narrows their grid") {
  Graph graph = quantized_graph({1, 3});
  graph.constants.insert({{"low", scalar(-8, Type::int8)}, {"high", scalar(7, Type::int8)}});
  graph.nodes = {{"QuantizeLinear", {"x", "s", "z"}, {"a"}},
                 {"Clip", {"a", "low", "high"}, {"b"}},
                 {"DequantizeLinear", {"b", "s", "z"}, {"y"}}};
  CHECK(to_model(graph).frozen);
  CHECK(answer(graph, {-9, 1, 9}) == std::vector<float>{-4, 1, 3.5});
}

TEST_CASE("dynamic quantization is read as float, with a note") {
  const Graph graph = graph_of(
      {1, 2},
      {{"DynamicQuantizeLinear", {"x"}, {"a", "scale", "zero"}},
       {"Mul", {"scale", "s"}, {"unit"}},
       {"MatMulInteger", {"a", "w", "zero", "z"}, {"b"}},
       {"Cast", {"b"}, {"c"}, {{"to", 1}}},
       {"Mul", {"c", "unit"}, {"y"}}},
      {{"w", {Type::int8, {2, 1}, {3, 5}}}, {"s", scalar(0.5)}, {"z", scalar(1, Type::int8)}});
  CHECK(answer(graph, {1, 2}) == std::vector<float>{5});
  CHECK(import_graph(graph).notes.at(0).find("dynamically") != std::string::npos);
}

TEST_CASE("nodes are sorted, and an output is chosen") {
  Graph graph = graph_of({1, 2}, {{"Mul", {"a", "two"}, {"y"}}, {"Relu", {"x"}, {"a"}}},
                         {{"two", scalar(2)}});
  CHECK(answer(graph, {-1, 3}) == std::vector<float>{0, 6});
  graph.outputs.push_back({"a"});
  refuses(graph, {"2 outputs", "\"y\", \"a\"", "with output"});
  for (const char* name : {"a", "2"}) {
    Graph chosen = graph;
    choose_output(chosen, name);
    CHECK(answer(chosen, {-1, 3}) == std::vector<float>{0, 3});
  }
  check_refused([&] { choose_output(graph, "b"); }, {"output", "\"b\""});
}

TEST_CASE("a local function is put in its caller's place") {
  const auto node = [](const std::string& op, const std::string& from, const std::string& to) {
    return field(1, from) + field(2, to) + field(4, op);
  };
  const std::string shape = field(1, "\x08\x01") + field(1, "\x08\x02");
  const std::string type = field(2, field(1, "\x08\x01" + field(2, shape)));
  const std::string graph = field(1, node("Twice", "x", "y") + field(7, "mine")) +
                            field(11, field(1, "x") + type) + field(12, field(1, "y") + type);
  const auto with_body = [&](const std::string& last) {
    const std::string function = field(1, "Twice") + field(4, "in") + field(5, "out") +
                                 field(7, node("Relu", "in", "x")) + field(7, last) +
                                 field(10, "mine");
    return parse(test::model_of(graph) + field(25, function), {});
  };
  CHECK(answer(with_body(field(1, "x") + node("Add", "x", "out")), {-1, 3}) ==
        std::vector<float>{0, 6});
  check_refused([&] { with_body(node("Twice", "x", "out") + field(7, "mine")); }, {"function"});
}

TEST_CASE("batch norm that gives its training outputs is refused") {
  const Constant one{Type::float32, {1}, {1}};
  refuses(
      graph_of({1, 1}, {{"BatchNormalization", {"x", "c", "c", "c", "c"}, {"y", "mean", "var"}}},
               {{"c", one}}),
      {"evaluation mode"});
}

TEST_CASE("weight scales along the default axis, 1, do not suit a Conv") {
  Graph graph = quantized_graph({1, 2, 1, 1});
  graph.constants.insert(
      {{"w", {Type::int8, {2, 2, 1, 1}, {1, 1, 1, 1}}}, {"scales", {Type::float32, {2}, {1, 2}}}});
  graph.nodes.push_back({"DequantizeLinear", {"w", "scales"}, {"weights"}});
  add_grid(graph, "x", "a");
  graph.nodes.push_back({"Conv", {"a", "weights"}, {"b"}});
  add_grid(graph, "b", "y");
  refuses(graph, {"Conv node", "\"axis\""});
  graph.nodes[3].op = "ConvTranspose";
  CHECK(answer(graph, {1, 2}) == std::vector<float>{3, 6});
  graph.nodes[3].op = "Conv";
  graph.nodes[0].attributes["axis"] = 0;
  CHECK(answer(graph, {1, 2}) == std::vector<float>{3, 6});
}

TEST_CASE("a product of layers is broadcast, unless that would cross the batch") {
  const Graph gated =
      graph_of({1, 2, 1, 2}, {{"GlobalMaxPool", {"x"}, {"a"}}, {"Mul", {"a", "x"}, {"y"}}});
  CHECK(answer(gated, {1, 2, -3, 5}) == std::vector<float>{2, 4, -15, 25});
  Graph uneven = graph_of({1, 2, 1, 1}, {{"Flatten", {"x"}, {"a"}}, {"Mul", {"a", "x"}, {"y"}}});
  CHECK(answer(uneven, {2, 3}) == std::vector<float>{4, 6, 6, 9});
  uneven.inputs[0].dims[0] = free_size;
  refuses(uneven, {"same number of dimensions"});
}

TEST_CASE("a mean may be over the second axis, as that is the height in Keras") {
  const Graph mean = graph_of({1, 2, 1, 2}, {{"ReduceMean", {"x"}, {"y"}, {{"axes", Ints{1}}}}});
  CHECK(answer(mean, {1, 2, 5, 8}) == std::vector<float>{3, 5});
}

TEST_CASE("GELU is found in the nodes that PyTorch's two exporters write below opset 20") {
  const auto ending_in = [](Node first, Node second, double divisor = std::sqrt(2.0F)) {
    return graph_of({1, 2},
                    {{"Constant", {}, {"one"}, {{"value", scalar(1)}}},
                     {"Div", {"x", "divisor"}, {"a"}},
                     {"Erf", {"a"}, {"b"}},
                     {"Add", {"b", "one"}, {"c"}},
                     std::move(first),
                     std::move(second)},
                    {{"divisor", scalar(divisor)}, {"half", scalar(0.5)}});
  };
  const Node times_x{"Mul", {"x", "c"}, {"d"}}, halved{"Mul", {"d", "half"}, {"y"}};
  for (const Graph& graph : {ending_in(times_x, halved), ending_in({"Mul", {"half", "c"}, {"d"}},
                                                                   {"Mul", {"x", "d"}, {"y"}})}) {
    const std::vector<float> outputs = answer(graph, {-1, 2});
    CHECK(outputs[0] == doctest::Approx(-0.158655));
    CHECK(outputs[1] == doctest::Approx(1.9545));
  }
  refuses(ending_in(times_x, halved, 2), {"Erf (node"});
  refuses(ending_in({"Mul", {"a", "c"}, {"d"}}, halved), {"Erf (node"});
}

TEST_CASE("all unsupported operators are named at once, with their nodes") {
  refuses(graph_of({1, 4}, {{"Erf", {"x"}, {"a"}, {}, "one"},
                            {"Erf", {"a"}, {"b"}, {}, "two\nlines"},
                            {"Div", {"a", "b"}, {"c"}, {}, "gate"},
                            {"Constant", {"c"}, {"d"}},
                            {"my.Relu", {"d"}, {"y"}, {}, "mine"}}),
          {"Erf (nodes \"one\", \"two?lines\")", "Div of two computed tensors (node \"gate\")",
           "Constant of a layer's output (node \"d\")", "my.Relu (node \"mine\")"});
}

TEST_CASE("an attribute that cannot be honoured is refused") {
  const auto one = [](const char* op, std::vector<std::string> inputs, Attributes attributes) {
    return graph_of(
        {1, 1, 4, 4}, {{op, std::move(inputs), {"y"}, std::move(attributes), "n"}},
        {{"scales", {Type::float32, {4}, {1, 1, 2, 2}}}, {"shape", {Type::int64, {2}, {4, 4}}}});
  };
  const Ints two = {2, 2};
  refuses(one("Relu", {"x"}, {{"novel", 1}}), {"Relu node \"n\"", "\"novel\""});
  refuses(one("MaxPool", {"x"}, {{"kernel_shape", two}, {"dilations", two}}), {"dilations"});
  refuses(one("MaxPool", {"x"}, {{"kernel_shape", 2}}), {"kernel_shape", "wrong type"});
  refuses(one("Resize", {"x", "", "scales"}, {{"mode", "cubic"}}), {"\"cubic\""});
  refuses(one("Resize", {"x", "", "scales"}, {{"nearest_mode", "ceil"}}), {"\"ceil\""});
  refuses(one("Softmax", {"x"}, {{"axis", 0}}), {"\"axis\" is 0"});
  refuses(one("Concat", {"x", "x"}, {{"axis", 0}}), {"\"axis\" is 0"});
  refuses(one("Transpose", {"x"}, {}), {"batch axis"});
  refuses(one("ReduceMean", {"x"}, {{"axes", Ints{1, 3}}}), {"\"axes\" is [1, 3]"});
  refuses(one("Clip", {"x"}, {{"min", 1.0F}, {"max", -1.0F}}), {"[1, -1]"});
  refuses(one("Reshape", {"x", "shape"}, {}), {"batch axis"});
}

TEST_CASE("external weights are read from the model's folder, and from nowhere else") {
  const test::Folder outer;
  const auto folder = outer / "model";
  create_directories(folder / "sub");
  const std::string floats("\0\0\x80\x3f\0\0\0\x40", 8);
  for (const auto& path : {outer / "other", outer / "model2", folder / "sub/own"}) {
    test::put_file(path, floats);
  }
  create_symlink(outer / "other", folder / "link");

  CHECK(parse(with_external("sub/own"), folder).constants.at("w").values ==
        std::vector<double>{1, 2});
  CHECK(parse(with_external("sub/own"), folder).data_files.at(0) == folder / "sub/own");
  const std::vector<std::string> outside = {"../other", "../model2", "sub/../../other", "link",
                                            outer / "other"};
  for (const std::string& location : outside) {
    check_refused([&] { parse(with_external(location), folder); },
                  {"\"w\"", "outside the model's folder"});
  }
  check_refused([&] { parse(with_external("lost"), folder); }, {"\"lost\"", "beside the model"});
  check_refused([&] { parse(with_external("sub/own", "4"), folder); }, {"has only 8"});
  check_refused([&] { parse(with_external("sub/own", "-1"), folder); }, {"not a number"});
}

TEST_CASE("sizes over the limits are refused before memory is spent on them") {
  const auto in_file = [](const Graph& graph) { to_model(parse(serialize(graph), {})); };
  const auto with_tensor = [](Ints dims) {
    return graph_of({1, 1}, {}, {{"w", {Type::float32, std::move(dims)}}});
  };
  check_refused([&] { in_file(with_tensor({100000, 100000})); }, {"\"w\"", "limit of 67108864"});
  check_refused([&] { in_file(with_tensor({1LL << 40, 1LL << 40})); }, {"cannot have the size"});
  check_refused([&] { in_file(with_tensor({3})); }, {"0 bytes", "needs 12"});
  refuses(graph_of({1, 3, 100000, 100000}, {}), {"over the limit"});
  refuses(graph_of({1, 1}, {{"ConstantOfShape", {"size"}, {"c"}}, {"Add", {"x", "c"}, {"y"}}},
                   {{"size", {Type::int64, {1}, {1e9}}}}),
          {"limit for computed constants"});

  std::string nodes = field(1, "");
  while (nodes.size() <= 2 * max_nodes) nodes += nodes;
  check_refused([&] { parse(test::model_of(nodes), {}); }, {"limit of 65536"});
  while (nodes.size() < 8 << 20) nodes += nodes;
  check_refused([&] { parse(test::model_of(nodes), {}); }, {"its structure is over the limit"});

  const test::Folder folder;
  test::put_file(folder / "big.onnx", "");
  resize_file(folder / "big.onnx", max_file_bytes + 1);
  check_refused([&] { import_onnx(folder / "big.onnx"); }, {"big.onnx", "over the limit"});
}

TEST_CASE("a damaged file is refused or imported, and never crashes") {
  const test::Folder folder;
  for (const char* text : {"", "<!DOCTYPE html>"}) {
    test::put_file(folder / "bad.onnx", text);
    check_refused([&] { import_onnx(folder / "bad.onnx"); }, {"bad.onnx", "not an ONNX model"});
  }
  refuses(graph_of({1, 1}, {{"Relu", {"a"}, {"y"}}, {"Relu", {"y"}, {"a"}}}), {"circle"});
  refuses(graph_of({1, 1}, {{"Add", {"x", "c"}, {"y"}}}, {{"c", scalar(NAN)}}), {"NaN"});

  Random random;
  for (const char* name : {"torchscript-free.onnx", "qdq-int8.onnx", "qoperator-uint8.onnx"}) {
    const std::string whole = test::contents_of(fixture(name));
    for (size_t size = 0; size < whole.size(); size += 397) {
      CHECK_THROWS_AS(to_model(parse(whole.substr(0, size), {})), Error);
    }
    for (int trial = 0; trial < 150; ++trial) {
      std::string bytes = whole;
      bytes[random.below(static_cast<int>(bytes.size()))] ^=
          static_cast<char>(1 << random.below(8));
      try {
        to_model(parse(bytes, {}));
      } catch (const Error& error) {
        CHECK(std::string_view(error.what()).find('\n') == std::string::npos);
      }
    }
  }
}
