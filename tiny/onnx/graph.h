// An ONNX model as plain data, so that only protobuf.cpp needs protobuf's slow headers.
//
//   in:  bytes -parse-> Graph -simplify-> Graph -operators/-> Draft -describe-> ModelDescription
//   out: Network or FrozenModel -export.cpp-> Graph -serialize-> bytes
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "../../kernels/fail.h"
#include "../model.h"

namespace tiny::detail::onnx {

// With those of kernels/limits.h, these keep a damaged file from taking much time or memory.
inline constexpr uint64_t max_file_bytes = 300 << 20;
inline constexpr uint64_t max_structure_bytes = 256 << 20;  // once parsed, raw tensor data aside
inline constexpr int max_nodes = 1 << 16;                   // and as many constants
inline constexpr size_t max_rank = 8;
inline constexpr int oldest_opset = 6;

// The numbers are those of TensorProto.DataType. A file may hold others.
enum class Type { float32 = 1, uint8 = 2, int8 = 3, int32 = 6, int64 = 7, flag = 9, float64 = 11 };

inline bool is_code(Type type) { return type == Type::uint8 || type == Type::int8; }
inline bool is_real(Type type) { return type == Type::float32 || type == Type::float64; }
inline bool is_whole(Type type) {
  return is_code(type) || type == Type::int32 || type == Type::int64 || type == Type::flag;
}
std::string name_of(Type type);

using Ints = std::vector<int64_t>;

struct Step {
  float scale = 1;
  int zero_point = 0;
  bool operator==(const Step&) const = default;
};

// A tensor that is known before the model runs.
struct Constant {
  Type type = Type::float32;
  Ints dims = {};
  std::vector<double> values = {};  // empty if the type is neither real nor whole

  // Dequantized weights remember the grid that each value came from. Having one for each value
  // lets them be transposed and joined like any others, with no axis to keep track of.
  std::vector<Step> steps = {};
  Type code_type = Type::int8;

  bool operator==(const Constant&) const = default;
};

// std::monostate stands for the kinds that no operator of ours has, such as subgraphs.
using Attribute =
    std::variant<std::monostate, int64_t, float, std::string, Ints, std::vector<float>, Constant>;
using Attributes = std::map<std::string, Attribute, std::less<>>;

struct Node {
  std::string op;  // after its domain, unless that is ONNX's own: "com.microsoft.QGemm"
  std::vector<std::string> inputs, outputs;  // "" for one that is left out
  Attributes attributes = {};
  std::string name = {};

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
  std::vector<Node> nodes = {};  // each after those that it reads
};

// `folder` is where external weights may lie.
Graph parse(std::string_view bytes, const std::filesystem::path& folder);
std::string serialize(const Graph& graph);

// Drops the nodes that the output does not need, and spells compound forms in plain operators.
void simplify(Graph& graph);
ModelDescription to_model(Graph graph, std::optional<Shape> input = {});

// What ONNX has no place for travels as metadata: task, preparation and class names.
void write_metadata(const ModelDescription& model, Graph& graph);
void read_metadata(const Graph& graph, ModelDescription& model);

// The product of the sizes. Throws if one is negative, or if they are far too many or too large.
int64_t count_of(const Ints& dims);
std::string shown(const Ints& list);
// A name from a file, in quotes, and safe for a one-line message.
std::string in_quotes(std::string_view name);

// A constant of these dimensions, whose values are those of `from` at `places`.
Constant take(const Constant& from, const Ints& places, Ints dims);
// The places that a walk over `dims` visits, when one step along each axis moves by its stride.
Ints walk(const Ints& dims, const Ints& strides, int64_t first = 0);
Ints strides_of(const Ints& dims);

// ConvTranspose keeps its weights as C, O/groups, H, W, and we as O, C/groups, H, W. The same swap
// within each group turns either into the other.
Constant swap_channels(const Constant& weights, int64_t groups);

}  // namespace tiny::detail::onnx
