// Files from TensorFlow's converter beside its own answers, and our models there and back.
#include <tflite_schema.h>
#include <tiny/tiny.h>

#include <set>
#include <sstream>

#include "../../../tiny/exchange/tflite/format.h"
#include "../../../tiny/files/checksum.h"
#include "../../kernels/paths.h"
#include "../c_export/compile.h"
#include "../scaled.h"

using namespace tiny;
using test::check_refused;
namespace fs = std::filesystem;

namespace {

const fs::path here = TINY_SOURCE_DIR "/tests/tiny/tflite";

fs::path fixture(const std::string& name) { return here / "fixtures" / (name + ".tflite"); }

// Those of inputs_for in compare.py: codes on this grid, or else their own values.
Tensor inputs_for(Shape shape, Quantization grid = {1 / 128.0F, 96}) {
  Tensor inputs(batch_of(4, shape));
  for (int n = 0; n < 4; ++n) {
    for (int64_t i = 0; i < shape.size(); ++i) {
      const int64_t code = (i * i * (n + 3) / 7 + 29 * i) % (64 * n + 64) + 96 - 32 * n;
      inputs[n * shape.size() + i] = grid.real(static_cast<int>(code));
    }
  }
  return inputs;
}

// make_fixtures.py says what the file holds.
struct Answers {
  explicit Answers(const fs::path& path) {
    std::istringstream text(test::contents_of(path));
    for (Operator op; text >> op.name && op.name != "output";) {
      text >> op.count >> op.channels_last >> op.channels_first;
      operators.push_back(op);
    }
    outputs = {std::istream_iterator<double>(text), {}};
    REQUIRE(!outputs.empty());
  }

  void check_outputs(const Tensor& ours, double tolerance) const {
    for (int i = 0; i < std::ssize(outputs); ++i) {
      CHECK(ours[i] == doctest::Approx(outputs[i]).epsilon(tolerance));
    }
  }

  struct Operator {
    std::string name;
    size_t count;
    uint32_t channels_last, channels_first;
  };
  std::vector<Operator> operators;
  std::vector<double> outputs;
};

void check_codes(const fs::path& file, const fs::path& answers) {
  INFO(file.string());
  const Answers theirs(answers);
  REQUIRE(!theirs.operators.empty());
  test::on_every_path([&] {
    const FrozenModel model(import_tflite(file));
    Workspace workspace;
    Tensor output;
    model.run(file.stem().string().ends_with("float")
                  ? inputs_for(model.input_shape())
                  : inputs_for(model.input_shape(), model.input_quantization()),
              output, workspace);
    theirs.check_outputs(output, 1e-5);
    std::set<std::pair<size_t, uint32_t>> ours;
    const auto add = [&](const std::string& name) {
      const std::vector<uint8_t> codes = model.codes(name, workspace).bytes;
      ours.emplace(codes.size(), detail::crc32_of(codes));
    };
    add("input");
    for (const LayerSummary& layer : model.layers()) add(layer.name);
    for (const auto& op : theirs.operators) {
      INFO(op.name);
      CHECK(ours.count({op.count, op.channels_first}) + ours.count({op.count, op.channels_last}) >
            0);
    }
  });
}

const std::array quantized = {"picture-int8",
                              "activations-int8-in-float",
                              "signal-int8-in-uint8",
                              "shapes-int8",
                              "elu-int8",
                              "gelu-int8",
                              "old-uint8",
                              "dilated-int8",
                              "causal-int8"};

FrozenModel there_and_back(const FrozenModel& model) {
  const test::Folder folder;
  export_tflite(model, folder / "model.tflite");
  return FrozenModel(import_tflite(folder / "model.tflite"));
}

// Of the output codes, on noise.
double share_changed_by_export(const Network& network) {
  const FrozenModel model = freeze(test::as_if_trained(network));
  const Tensor input = test::noise_for(model.input_shape(), 60), ours = model.run(input);
  const Tensor theirs = there_and_back(model).run(input);
  double changed = 0;
  for (int64_t i = 0; i < ours.size(); ++i) changed += ours[i] != theirs[i];
  return changed / static_cast<double>(ours.size());
}

ModelDescription from_bytes(const std::string& bytes) {
  return import_graph(detail::tflite::to_graph(bytes)).model;
}

}  // namespace

TEST_CASE("every operator gives the codes of TensorFlow's reference kernels, on every path") {
  for (const std::string name : quantized) {
    check_codes(fixture(name), fixture(name).replace_extension(".txt"));
  }
}

TEST_CASE("so do published models" * doctest::skip(test::outside_data().empty())) {
  const fs::path folder = test::outside_data() / "tflite";
  for (const std::string name : {"anomaly-int8", "keywords-int8", "resnet8-int8", "sine-int8"}) {
    check_codes(folder / (name + ".tflite"), here / "published" / (name + ".txt"));
  }
  check_refused([&] { import_tflite(folder / "lstm-int8.tflite"); },
                {"lstm-int8.tflite", "UNIDIRECTIONAL_SEQUENCE_LSTM", "docs/tflite.md"});
}

TEST_CASE("a published model that ends in global pooling takes smaller pictures" *
          doctest::skip(test::outside_data().empty())) {
  const fs::path folder = test::outside_data() / "tflite";
  const ModelDescription own = import_tflite(folder / "resnet8-int8.tflite");
  const ModelDescription small = import_tflite(folder / "resnet8-int8.tflite", Shape{3, 16, 12});
  CHECK(small.input == Shape{3, 16, 12});
  REQUIRE(small.layers.size() == own.layers.size());
  for (size_t i = 0; i < own.layers.size(); ++i) {
    if (own.layers[i].kind != "avgpool") CHECK(small.layers[i] == own.layers[i]);
  }
  CHECK(FrozenModel(small).output_shape() == Shape{10});
}

TEST_CASE("TensorFlow's rounding survives a file, and goes into C") {
  const test::Folder folder;
  std::map<std::string, FrozenModel> models;
  for (const std::string name : quantized) {
    const FrozenModel model(import_tflite(fixture(name)));
    const Tensor input = test::noise_for(model.input_shape(), 20);
    for (const char* file : {"a.tiny", "a.json"}) {
      save(model, folder / file);
      CHECK(load_frozen(folder / file).run(input) == model.run(input));
    }
    models.emplace(name.substr(0, name.find('-')), model);
  }
  test::check_same_codes(models);
}

TEST_CASE("float models give TensorFlow's outputs, and train and freeze") {
  for (const std::string name :
       {"picture-float", "picture-float16", "picture-weights", "activations-float", "signal-float",
        "shapes-float", "dilated-float", "causal-float", "gelu-float"}) {
    INFO(name);
    Network network(import_tflite(fixture(name)));
    const Tensor input = inputs_for(network.input_shape());
    // With 8-bit weights alone, TensorFlow rounds the layer's inputs too.
    Answers(fixture(name).replace_extension(".txt"))
        .check_outputs(network.forward(input), name == "picture-weights" ? 0.01 : 2e-5);
    network.backward(network.forward(input, Mode::train));
    CHECK(freeze(network).run(input).dims() == network.forward(input).dims());
  }
}

TEST_CASE("an output is chosen, and what that needs and we lack is listed at once") {
  const fs::path file = fixture("unsupported");
  check_refused([&] { import_tflite(file); }, {"2 outputs", "with output"});
  int refused = 0;
  for (const char* output : {"1", "2"}) {
    try {
      CHECK(Network(import_tflite(file, {}, output)).output_shape() == Shape{2});
    } catch (const Error&) {
      check_refused([&] { import_tflite(file, {}, output); }, {"EXP (node", "SIN (node"});
      ++refused;
    }
  }
  CHECK(refused == 1);
  check_refused([&] { import_tflite(file, {}, "third"); }, {"third"});
}

TEST_CASE("a model that is written and read back differs only by rounding") {
  for (const std::string_view name : preset_names()) {
    INFO(name);
    const FrozenModel model = freeze(test::as_if_trained(Network(preset(name, {2, 12, 13}))));
    const FrozenModel back = there_and_back(model);
    CHECK(back.input_shape() == model.input_shape());
    CHECK(back.input_quantization() == model.input_quantization());
    CHECK(back.info().task == model.info().task);
    const Tensor input = test::noise_for(model.input_shape()), ours = model.run(input);
    const Tensor theirs = back.run(input);
    REQUIRE(ours.dims() == theirs.dims());
    for (int64_t i = 0; i < ours.size(); ++i) {
      CHECK(std::abs(ours[i] - theirs[i]) < 4.5 * model.output_quantization().scale);
    }
  }
}

TEST_CASE("an imported model that is written again keeps its codes") {
  const FrozenModel model(import_tflite(fixture("picture-int8")));
  const Tensor input = test::noise_for(model.input_shape(), 20);
  CHECK(there_and_back(model).run(input) == model.run(input));
}

TEST_CASE("the layers of a transformer are refused by name") {
  for (const LayerDescription& layer : test::transformer_layers()) {
    check_refused([&] { there_and_back(freeze(test::only(layer))); }, {"cannot write", layer.kind});
  }
}

TEST_CASE("a dead channel's bias may be as large as TensorFlow's converter makes it") {
  ModelDescription description = import_tflite(fixture("picture-int8"));
  Array& bias = description.layers[0].arrays.at("bias");
  std::get<std::vector<int32_t>>(bias.values)[0] = (1 << 30) + 128;  // as in MLPerf's vww_96_int8
  CHECK(there_and_back(FrozenModel(description)).describe().layers[0].arrays.at("bias") == bias);
}

TEST_CASE("a model's scaling and names travel with it") {
  for (const test::Units& units : {test::like_units, test::unlike_units}) {
    const FrozenModel model = freeze(test::trained_on_sums(units, {2, 1, 1}));
    const Tensor inputs = test::sums_in(units, 20).inputs();
    CHECK(largest_error(there_and_back(model).run(inputs), model.run(inputs), units) < 0.03);
  }
}

TEST_CASE("a picture's pixels span the codes of a signed input, and real values stay as they are") {
  const FrozenModel model(import_tflite(fixture("picture-int8")));
  const Shape shape = model.input_shape();
  std::vector<uint8_t> pixels(shape.size());
  for (size_t i = 0; i < pixels.size(); ++i) pixels[i] = static_cast<uint8_t>(i);
  const Dataset picture(shape, pixels, {0});
  Workspace workspace;
  Tensor output;
  model.run(picture.batches(1, model.info()).at(0).images, output, workspace);
  CHECK(model.codes("input", workspace).bytes == pixels);
  CHECK(model.info().recipe.input.empty());
  CHECK(there_and_back(model).info().pixels == model.info().pixels);

  const test::Folder folder;
  export_c(model, folder / "net.c");
  const std::string header = test::contents_of(folder / "net.h");
  CHECK(header.find("NET_PIXEL_BLACK {-0.") != std::string::npos);
  CHECK(header.find("PIXEL_DIVISOR") == std::string::npos);
}

TEST_CASE("a division by 255 that the converter has folded into the weights is not done twice") {
  CHECK(Network(import_tflite(fixture("rescaling"))).info().pixel_divisor == 1);
  CHECK(Network(import_tflite(fixture("rescaling"), {.pixels = "0..1"})).info().pixel_divisor ==
        255);
}

TEST_CASE("the metadata gives the mean, the deviation and the labels") {
  const Network network(import_tflite(fixture("labelled")));
  CHECK(network.info().pixels == "0..5,-1..4,-5..0");
  CHECK(network.info().classes == std::vector<std::string>{"sea", "red sky"});
  const Network stated(
      import_tflite(fixture("labelled"), {.pixels = "-1..1", .classes = {"a", "b"}}));
  CHECK(stated.info().pixels == "-1..1");
  CHECK(stated.info().classes[0] == "a");

  const std::string whole = test::contents_of(fixture("labelled"));
  const std::string bare = whole.substr(0, whole.find("PK\3\4"));
  CHECK(from_bytes(bare).classes.empty());
  // Here the archive's offsets do not count from the start of the file.
  CHECK(from_bytes(bare + whole).classes == network.info().classes);
  std::string wrong_checksum = whole;
  wrong_checksum[whole.rfind("PK\1\2") + 16] ^= 1;
  test::check_refused([&] { from_bytes(wrong_checksum); }, {"zip archive", "damaged"});
  for (size_t at = 0; at < whole.size(); ++at) {
    std::string bytes = whole;
    bytes[at] ^= 0x50;
    try {
      from_bytes(bytes);
    } catch (const Error& error) {
      CHECK(std::string_view(error.what()).find('\n') == std::string::npos);
    }
  }
}

TEST_CASE("a last softmax stays if the task is regress") {
  for (const char* name : {"picture-float", "picture-int8"}) {
    const auto run = [](const ModelDescription& model) {
      const Tensor input = inputs_for(model.input);
      return model.frozen ? FrozenModel(model).run(input) : Network(model).forward(input);
    };
    const Tensor expected = softmax(run(import_tflite(fixture(name))));
    const Tensor kept = run(import_tflite(fixture(name), {.task = Task::regress}));
    for (int64_t i = 0; i < kept.size(); ++i) CHECK(std::abs(kept[i] - expected[i]) < 1.0 / 256);
  }
}

TEST_CASE("narrow weights are spread over int8, so that rounding twice changes almost no code") {
  for (const int bits : {2, 3, 4}) {
    Network network(Shape{12});
    network.add(FullyConnected({.units = 50}));
    for (const int group_size : {0, 5}) {
      network.set_precision({.weight_bits = bits, .group_size = group_size});
      CHECK(share_changed_by_export(network) < 0.01);
    }
  }
}

TEST_CASE("narrow activations are spread too, also before an average") {
  for (const int bits : {2, 3, 4}) {
    Network network(Shape{2, 5, 5});
    network.add(Conv2d({.filters = 30, .kernel = 3}));
    network.add(GlobalAvgPool());
    network.set_precision({.weight_bits = bits, .activation_bits = bits});
    CHECK(share_changed_by_export(network) < 0.005);
  }
}

TEST_CASE("many inputs are joined in tens, and upsampling goes by the centres of pixels") {
  const Options grid = {{"scale", 0.0078125}, {"zero_point", 100}};
  ModelDescription description{.frozen = true, .input = {2, 2, 2}, .options = grid};
  description.layers = {{"relu", grid, "a"}, {"concat", grid}, Upsample(Size(41))};
  for (int i = 0; i < 11; ++i) description.layers[1].inputs.emplace_back(i % 3 ? "a" : "input");
  description.layers[2].options.insert(grid.begin(), grid.end());
  const FrozenModel model(description), back = there_and_back(model);
  const Tensor input = test::noise_for(model.input_shape());
  CHECK(back.run(input) == model.run(input));
  for (const LayerSummary& layer : back.layers()) CHECK(layer.inputs.size() <= 10);

  const std::string bytes = detail::tflite::to_bytes(model);
  int centred = 0;
  for (const auto* op : *detail::tflite::GetModel(bytes.data())->subgraphs()->Get(0)->operators()) {
    const auto* resize = op->settings_as_ResizeOptions();
    centred += resize && resize->half_pixel_centers();
  }
  CHECK(centred == 1);
}

TEST_CASE("a damaged file is refused or imported, and never crashes") {
  const test::Folder folder;
  for (const char* text : {"", "<!DOCTYPE html>"}) {
    test::put_file(folder / "bad.tflite", text);
    check_refused([&] { import_tflite(folder / "bad.tflite"); },
                  {"bad.tflite", "not a TensorFlow Lite model"});
  }
  resize_file(folder / "bad.tflite", detail::exchange::max_file_bytes + 1);
  check_refused([&] { import_tflite(folder / "bad.tflite"); }, {"over the limit"});

  Random random;
  for (const std::string name : quantized) {
    const std::string whole = test::contents_of(fixture(name));
    for (size_t size = 0; size + 64 < whole.size(); size += 397) {
      CHECK_THROWS_AS(from_bytes(whole.substr(0, size)), Error);
    }
    for (int trial = 0; trial < 150; ++trial) {
      std::string bytes = whole;
      bytes[random.below(static_cast<int>(bytes.size()))] ^=
          static_cast<char>(1 << random.below(8));
      try {
        from_bytes(bytes);
      } catch (const Error& error) {
        CHECK(std::string_view(error.what()).find('\n') == std::string::npos);
      }
    }
  }
}
