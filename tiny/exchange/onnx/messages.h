// The messages of ONNX's onnx.proto, with only the fields that tiny uses. Each message lists its
// fields with their numbers in the file. wire.h reads and writes a message from that list.
//
// No message here contains a message of its own type, as subgraphs are skipped. So a file cannot
// make the reader go deeper than these few levels.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "wire.h"

namespace tiny::detail::exchange::proto {

struct StringStringEntryProto {
  std::string key;
  std::optional<std::string> value;

  static void fields(auto& self, const auto& field) {
    field(1, self.key);
    field(2, self.value);
  }
};

// Its numbers stay in the bytes of the file.
struct TensorProto {
  static constexpr int32_t complex64 = 14;  // a data_type; the others are in Type
  static constexpr int32_t external = 1;    // a data_location

  std::vector<int64_t> dims;
  int32_t data_type = 0, data_location = 0;
  std::string name;
  std::optional<std::string_view> raw_data;
  NumbersInPlace<float> float_data;
  NumbersInPlace<double> double_data;
  NumbersInPlace<int32_t> int32_data;
  NumbersInPlace<int64_t> int64_data;
  std::vector<std::string> string_data;
  std::vector<StringStringEntryProto> external_data;

  static void fields(auto& self, const auto& field) {
    field(1, self.dims);
    field(2, self.data_type);
    field(4, self.float_data);
    field(5, self.int32_data);
    field(6, self.string_data);
    field(7, self.int64_data);
    field(8, self.name);
    field(9, self.raw_data);
    field(10, self.double_data);
    field(13, self.external_data);
    field(14, self.data_location);
  }
};

enum class AttributeType : int32_t {
  real = 1,
  whole = 2,
  text = 3,
  tensor = 4,
  reals = 6,
  wholes = 7,
  texts = 8
};

struct AttributeProto {
  std::string name;
  std::string ref_attr_name;  // in a function: the attribute of the call that takes its place
  AttributeType type = {};
  std::optional<float> f;
  std::optional<int64_t> i;
  std::optional<std::string> s;
  TensorProto t;
  std::vector<float> floats;
  std::vector<int64_t> ints;
  std::vector<std::string> strings;

  static void fields(auto& self, const auto& field) {
    field(1, self.name);
    field(2, self.f);
    field(3, self.i);
    field(4, self.s);
    field(5, self.t);
    field(7, self.floats);
    field(8, self.ints);
    field(9, self.strings);
    field(20, self.type);
    field(21, self.ref_attr_name);
  }
};

struct NodeProto {
  std::vector<std::string> input, output;
  std::string name, op_type, domain;
  std::vector<AttributeProto> attribute;

  static void fields(auto& self, const auto& field) {
    field(1, self.input);
    field(2, self.output);
    field(3, self.name);
    field(4, self.op_type);
    field(5, self.attribute);
    field(7, self.domain);
  }
};

struct Dimension {
  std::optional<int64_t> dim_value;
  std::string dim_param;  // the name of a size that is left open

  static void fields(auto& self, const auto& field) {
    field(1, self.dim_value);
    field(2, self.dim_param);
  }
};

struct TensorShapeProto {
  std::vector<Dimension> dim;

  static void fields(auto& self, const auto& field) { field(1, self.dim); }
};

struct TensorType {
  int32_t elem_type = 0;
  TensorShapeProto shape;

  static void fields(auto& self, const auto& field) {
    field(1, self.elem_type);
    field(2, self.shape);
  }
};

struct TypeProto {
  TensorType tensor_type;

  static void fields(auto& self, const auto& field) { field(1, self.tensor_type); }
};

struct ValueInfoProto {
  std::string name;
  TypeProto type;

  static void fields(auto& self, const auto& field) {
    field(1, self.name);
    field(2, self.type);
  }
};

struct GraphProto {
  std::string name;
  std::vector<NodeProto> node;
  std::vector<TensorProto> initializer;
  std::vector<ValueInfoProto> input, output;

  static void fields(auto& self, const auto& field) {
    field(1, self.node);
    field(2, self.name);
    field(5, self.initializer);
    field(11, self.input);
    field(12, self.output);
  }
};

struct FunctionProto {
  std::string name, domain;
  std::vector<std::string> input, output;
  std::vector<NodeProto> node;
  std::vector<AttributeProto> attribute_proto;  // the defaults of its attributes

  static void fields(auto& self, const auto& field) {
    field(1, self.name);
    field(4, self.input);
    field(5, self.output);
    field(7, self.node);
    field(10, self.domain);
    field(11, self.attribute_proto);
  }
};

struct OperatorSetIdProto {
  std::string domain;
  int64_t version = 0;

  static void fields(auto& self, const auto& field) {
    field(1, self.domain);
    field(2, self.version);
  }
};

struct ModelProto {
  int64_t ir_version = 0;
  std::string producer_name;
  std::optional<GraphProto> graph;
  std::vector<OperatorSetIdProto> opset_import;
  std::vector<StringStringEntryProto> metadata_props;
  std::vector<FunctionProto> functions;

  static void fields(auto& self, const auto& field) {
    field(1, self.ir_version);
    field(2, self.producer_name);
    field(7, self.graph);
    field(8, self.opset_import);
    field(14, self.metadata_props);
    field(25, self.functions);
  }
};

}  // namespace tiny::detail::exchange::proto
