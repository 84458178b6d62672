// Another tool's model as plain data. Its operators are ONNX's, and every importer goes this way:
//
//   bytes -onnx/ or tflite/-> Graph -simplify-> Graph -operators/-> Draft -describe->
//   ModelDescription
//
// For a transformer, the folder transformer/ takes the place of operators/.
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

// These limits, and those in kernels/base/limits.h, keep a damaged file from using much time or
// memory.
inline constexpr uint64_t max_file_bytes = 300 << 20;
// After parsing, without raw tensor data.
inline constexpr uint64_t max_structure_bytes = 256 << 20;
inline constexpr int max_nodes = 1 << 16;  // also the limit for constants
inline constexpr int oldest_opset = 6;

// std::monostate stands for the types of attribute that tiny never reads, such as subgraphs.
using Attribute = std::variant<std::monostate, int64_t, float, std::string, Ints,
                               std::vector<float>, Constant, std::vector<std::string>>;
using Attributes = std::map<std::string, Attribute, std::less<>>;

struct Node {
  // The operator. A domain other than ONNX's own comes first, as in "com.microsoft.QGemm".
  std::string op;
  std::vector<std::string> inputs, outputs;  // "" for one that is left out
  Attributes attributes = {};
  std::string name = {};
  std::string own_op = {};  // for messages: the file's name for the operator, if it was translated
  Requantizing requantizing = Requantizing::once;

  const std::string& input(size_t index) const;  // "" beyond the last
  std::string label() const;                     // for messages: its name, or else its output's
  std::string described() const;                 // for messages: its operator and its label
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

  std::string_view manual = "docs/onnx.md";  // the page that lists the operators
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

[[noreturn]] void refuse_outputs(std::vector<std::string> names);  // because there are several

// simplify.cpp

// Makes the value with this name the graph's only output. An empty name changes nothing.
void choose_output(Graph& graph, const std::string& name);
// If the graph ends in a LogSoftmax over a list of scores, removes that node and adds a note.
void skip_log_softmax(Graph& graph);
void note_scores(Graph& graph, std::string_view left_out);
// Removes the nodes that the output does not need. The nodes must be sorted.
void drop_unused(Graph& graph);
// Sorts the nodes, drops the unused ones, and replaces each compound operator with plain operators.
void simplify(Graph& graph);
// Makes a new name for a value that a rewrite adds. It contains a NUL character, so it cannot
// collide with an exporter's names.
std::string derived(const std::string& name, size_t number);

// scikit_learn.cpp: rewrites a scikit-learn model with plain operators, reads its classes, and
// moves its scaler into the recipe.
void simplify_scikit_learn(Graph& graph);

// graph.cpp

// False if the user or the file's metadata gives a task other than "classify".
bool may_classify(const Graph& graph, const ImportOptions& options);

// The formats have no fields for the task, the preparation, the names and the recipe. These are
// stored as metadata.
void write_metadata(const ModelDescription& model, Graph& graph);
void read_metadata(const Graph& graph, ModelDescription& model);

// A name from a file, made safe for a one-line message.
std::string tamed(std::string_view name);
std::string in_quotes(std::string_view name);

// scaling.cpp: a recipe's scaling as nodes.

// Puts Sub and Div after the graph's input, and Mul and Add before its output.
void add_scaling_nodes(const Scaling& input, const Scaling& output, Graph& graph);

// Moves the recipe from a graph's metadata to its `recipe`. If the graph still has the nodes for
// the recipe's scaling, they are removed. If it does not, the scaling is removed from the recipe,
// because the imported model must compute what the graph computes.
void take_recipe(Graph& graph);

}  // namespace tiny::detail::exchange
