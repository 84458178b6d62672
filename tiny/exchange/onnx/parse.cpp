// The bytes of an ONNX file become a Graph.
#include <algorithm>

#include "../../../kernels/base/limits.h"
#include "functions.h"
#include "protobuf.h"

namespace tiny::detail::exchange {
namespace {

std::map<std::string, std::string> to_map(
    const std::vector<proto::StringStringEntryProto>& entries) {
  std::map<std::string, std::string> map;
  for (const auto& entry : entries) map[entry.key] = entry.value.value_or("");
  return map;
}

template <class Number>
std::vector<double> read_values(const proto::TensorProto& tensor, size_t count,
                                const std::filesystem::path& folder) {
  if (tensor.data_location == proto::TensorProto::external) {
    return numbers_in<Number>(
        read_external(folder, to_map(tensor.external_data), count * sizeof(Number)), count);
  }
  if (tensor.raw_data) return numbers_in<Number>(*tensor.raw_data, count);
  const auto from = [&](const auto& field) {
    if (field.size != count) {
      fail("it has {} values, but its size needs {}; the file is damaged", field.size, count);
    }
    std::vector<double> values;
    values.reserve(count);
    field.for_each([&](auto value) { values.push_back(static_cast<Number>(value)); });
    return values;
  };
  if constexpr (std::is_same_v<Number, float>) return from(tensor.float_data);
  if constexpr (std::is_same_v<Number, double>) return from(tensor.double_data);
  if constexpr (std::is_same_v<Number, int64_t>) return from(tensor.int64_data);
  return from(tensor.int32_data);  // which holds the narrower types too
}

Constant read_constant(const proto::TensorProto& tensor, const std::filesystem::path& folder) try {
  Constant constant{static_cast<Type>(tensor.data_type), tensor.dims};
  // PyTorch computes with a complex number as a pair of floats, but may store a constant as
  // complex.
  if (tensor.data_type == proto::TensorProto::complex64) {
    constant.type = Type::float32;
    constant.dims.push_back(2);
  }
  constant.texts = tensor.string_data;
  with_type(constant.type, [&]<class Number>(Number) {
    constant.values = read_values<Number>(tensor, count_of(constant.dims), folder);
  });
  return constant;
} catch (const Error& error) {
  fail("tensor {}: {}", in_quotes(tensor.name), error.what());
}

Attribute read_attribute(const proto::AttributeProto& given, const std::filesystem::path& folder) {
  switch (given.type) {
    case proto::AttributeType::whole:
      return given.i.value_or(0);
    case proto::AttributeType::real:
      return given.f.value_or(0);
    case proto::AttributeType::text:
      return given.s.value_or("");
    case proto::AttributeType::wholes:
      return given.ints;
    case proto::AttributeType::reals:
      return given.floats;
    case proto::AttributeType::texts:
      return given.strings;
    case proto::AttributeType::tensor:
      return read_constant(given.t, folder);
    default:
      return {};
  }
}

bool is_onnx_domain(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

Node read_node(const proto::NodeProto& given, const std::filesystem::path& folder) {
  Node node{.op = is_onnx_domain(given.domain) ? given.op_type : given.domain + "." + given.op_type,
            .inputs = given.input,
            .outputs = given.output,
            .name = given.name};
  for (const auto& attribute : given.attribute) {
    node.attributes[attribute.name] = read_attribute(attribute, folder);
  }
  return node;
}

Port read_port(const proto::ValueInfoProto& given) {
  const proto::TensorType& tensor = given.type.tensor_type;
  Port port{given.name, static_cast<Type>(tensor.elem_type)};
  for (const proto::Dimension& size : tensor.shape.dim) {
    port.dims.push_back(size.dim_value > 0 ? *size.dim_value : free_size);
  }
  return port;
}

// Checks the sizes that the file states, before any data is copied.
void check_sizes(const proto::GraphProto& graph) {
  const size_t most = std::max({graph.node.size(), graph.initializer.size(), graph.input.size()});
  if (most > max_nodes) fail("its {} nodes or tensors are over the limit of {}", most, max_nodes);
  int64_t total = 0;
  const auto add = [&](const proto::TensorProto& tensor) {
    total += count_of(tensor.dims);
    if (total > max_parameters) {
      fail("tensor {} of size {} takes it over the limit of {} stored values",
           in_quotes(tensor.name), shown(tensor.dims), max_parameters);
    }
  };
  for (const auto& tensor : graph.initializer) add(tensor);
  for (const auto& node : graph.node) {
    for (const auto& attribute : node.attribute) {
      if (attribute.type == proto::AttributeType::tensor) add(attribute.t);
    }
  }
}

// The result points into `bytes`. It is empty if they are damaged.
proto::ModelProto decode_model(std::string_view bytes) try {
  proto::ModelProto model;
  proto::Decoder().read(bytes, model);
  return model;
} catch (const protozero::exception&) {
  return {};
}

}  // namespace

Graph parse(std::string_view bytes, const std::filesystem::path& folder) {
  proto::ModelProto model = decode_model(bytes);
  if (!model.graph || model.opset_import.empty()) {
    fail("it is not an ONNX model, or is damaged or cut short; export or copy it again");
  }
  proto::GraphProto& given = *model.graph;
  inline_functions(model.functions, given);
  check_sizes(given);

  Graph graph{
      .opset = 0, .producer = model.producer_name, .metadata = to_map(model.metadata_props)};
  for (const auto& opset : model.opset_import) {
    if (is_onnx_domain(opset.domain)) graph.opset = opset.version;
  }
  const auto list_data_file = [&](const proto::TensorProto& tensor) {
    if (tensor.data_location != proto::TensorProto::external) return;
    graph.data_files.push_back((folder / to_map(tensor.external_data)["location"]).string());
  };
  for (const auto& tensor : given.initializer) {
    graph.constants[tensor.name] = read_constant(tensor, folder);
    list_data_file(tensor);
  }
  for (const auto& port : given.input) {
    if (!graph.constants.contains(port.name)) graph.inputs.push_back(read_port(port));
  }
  for (const auto& port : given.output) graph.outputs.push_back(read_port(port));
  for (const auto& node : given.node) {
    graph.nodes.push_back(read_node(node, folder));
    for (const auto& attribute : node.attribute) list_data_file(attribute.t);
  }
  return graph;
}

}  // namespace tiny::detail::exchange
