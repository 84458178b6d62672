// Another tool's model as plain data. Its operators are ONNX's, and every importer goes this way:
//
//   bytes -onnx/ or tflite/-> Graph -simplify-> Graph -operators/-> Draft -describe->
//   ModelDescription
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "../../../kernels/base/fail.h"
#include "../../../kernels/quantize/quantization.h"
#include "../../../kernels/quantize/tflite_rounding.h"
#include "../../model/model.h"
#include "constant.h"
#include "import_options.h"

namespace tiny::detail::exchange {

// With those of kernels/base/limits.h, these keep a damaged file from taking much time or memory.
inline constexpr uint64_t max_file_bytes = 300 << 20;
inline constexpr uint64_t max_structure_bytes = 256 << 20;  // once parsed, raw tensor data aside
inline constexpr int max_nodes = 1 << 16;                   // and as many constants
inline constexpr int oldest_opset = 6;

// std::monostate stands for the kinds that no operator of ours has, such as subgraphs.
using Attribute = std::variant<std::monostate, int64_t, float, std::string, Ints,
                               std::vector<float>, Constant, std::vector<std::string>>;
using Attributes = std::map<std::string, Attribute, std::less<>>;

struct Node {
  std::string op;  // after its domain, unless that is ONNX's own: "com.microsoft.QGemm"
  std::vector<std::string> inputs, outputs;  // "" for one that is left out
  Attributes attributes = {};
  std::string name = {};
  std::string own_op = {};  // for messages: what the file calls it, if it was translated
  Requantizing requantizing = Requantizing::once;

  const std::string& input(size_t index) const;  // "" beyond the last
  std::string label() const;                     // for messages: its name, or else its output's
};

inline constexpr int64_t free_size = -1;

struct Port {
  std::string name;
  Type type = Type::float32;
  Ints dims = {};
};

struct Graph {
  int64_t opset = 13;
  std::string producer = "tiny";
  std::map<std::string, std::string> metadata = {};
  std::vector<Port> inputs = {}, outputs = {};  // constants that are listed as inputs are left out
  std::map<std::string, Constant> constants = {};
  std::vector<Node> nodes = {};

  std::string_view manual = "docs/onnx.md";  // which lists the operators
  bool has_channels_last = false;            // unless its first layers say otherwise
  Recipe recipe = {};
  std::vector<Message> notes = {};           // what was decided on the way, for the user
  std::vector<std::string> data_files = {};  // other files that its weights were read from
  // From TensorFlow Lite's metadata: the values of black and white, and the names of the outputs.
  std::vector<Range> pixels = {};
  std::vector<std::string> labels = {};
};

// import.cpp

struct Imported {
  ModelDescription model;
  std::vector<Message> notes;
};
Imported import_graph(Graph graph, const ImportOptions& options = {});

[[noreturn]] void refuse_outputs(std::vector<std::string> names);  // as there are several

// simplify.cpp

// Makes one of its values its only output. An empty name changes nothing.
void choose_output(Graph& graph, const std::string& name);
// If the output is the LogSoftmax of a list of scores, makes it those scores, with a note.
void skip_log_softmax(Graph& graph);
void note_scores(Graph& graph, std::string_view left_out);
// Sorts the nodes, drops those that the output does not need, and spells compound forms in plain
// operators.
void simplify(Graph& graph);
// A name for a value that a rewrite adds. No exporter puts a NUL in its own.
std::string derived(const std::string& name, size_t number);

// scikit_learn.cpp: its probabilities in plain operators, its classes, and its scaler as a recipe.
void simplify_scikit_learn(Graph& graph);

// graph.cpp

// Whether neither the user nor the file's metadata gives it another task than "classify".
bool may_classify(const Graph& graph, const ImportOptions& options);

// What a format has no place for travels as metadata: task, preparation, names and the recipe.
void write_metadata(const ModelDescription& model, Graph& graph);
void read_metadata(const Graph& graph, ModelDescription& model);

// A name from a file, made safe for a one-line message.
std::string tamed(std::string_view name);
std::string in_quotes(std::string_view name);

// scaling.cpp: a recipe's scaling as nodes.

// Puts Sub and Div after the graph's input, and Mul and Add before its output.
void add_scaling_nodes(const Scaling& input, const Scaling& output, Graph& graph);

// Moves the recipe from a graph's metadata to its `recipe`. Where the graph still has the nodes for
// its scaling, they are taken out. Where it has not, the recipe loses that scaling, since the graph
// has the last word.
void take_recipe(Graph& graph);

}  // namespace tiny::detail::exchange
