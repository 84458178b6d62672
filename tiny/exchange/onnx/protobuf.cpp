#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <onnx/onnx_pb.h>

#include "../../../kernels/base/limits.h"
#include "functions.h"
#include "protobuf.h"

namespace tiny::detail::exchange {
namespace {

// Two bytes of a file can make the parser allocate two hundred. So this class gives the parser the
// file in pieces, and stops when the parser has allocated too much.
class MeteredInput : public protobuf::io::CopyingInputStream {
 public:
  MeteredInput(std::string_view bytes, const protobuf::Arena& arena)
      : rest_(bytes), arena_(arena) {}

  bool is_over_limit() const { return arena_.SpaceAllocated() > max_structure_bytes; }

  int Read(void* buffer, int size) override {
    if (is_over_limit()) return -1;
    const size_t count = rest_.copy(static_cast<char*>(buffer), size);
    rest_.remove_prefix(count);
    return static_cast<int>(count);
  }

 private:
  std::string_view rest_;
  const protobuf::Arena& arena_;
};

std::map<std::string, std::string> to_map(
    const protobuf::RepeatedPtrField<proto::StringStringEntryProto>& entries) {
  std::map<std::string, std::string> map;
  for (const auto& entry : entries) map[entry.key()] = entry.value();
  return map;
}

Ints dims_of(const proto::TensorProto& tensor) {
  return {tensor.dims().begin(), tensor.dims().end()};
}

template <class Number>
std::vector<double> read_values(const proto::TensorProto& tensor, size_t count,
                                const std::filesystem::path& folder) {
  const bool is_external = tensor.data_location() == proto::TensorProto::EXTERNAL;
  if (!is_external && !tensor.has_raw_data()) {
    const auto from = [&](const auto& field) {
      if (static_cast<size_t>(field.size()) != count) {
        fail("it has {} values, but its size needs {}; the file is damaged", field.size(), count);
      }
      std::vector<double> values;
      for (const auto value : field) values.push_back(static_cast<Number>(value));
      return values;
    };
    if constexpr (std::is_same_v<Number, float>) return from(tensor.float_data());
    if constexpr (std::is_same_v<Number, double>) return from(tensor.double_data());
    if constexpr (std::is_same_v<Number, int64_t>) return from(tensor.int64_data());
    return from(tensor.int32_data());  // which holds the narrower types too
  }
  if (!is_external) return numbers_in<Number>(tensor.raw_data(), count);
  return numbers_in<Number>(
      read_external(folder, to_map(tensor.external_data()), count * sizeof(Number)), count);
}

Constant read_constant(const proto::TensorProto& tensor, const std::filesystem::path& folder) try {
  Constant constant{static_cast<Type>(tensor.data_type()), dims_of(tensor)};
  // PyTorch computes with a complex number as a pair of floats, but may store a constant as
  // complex.
  if (tensor.data_type() == proto::TensorProto::COMPLEX64) {
    constant.type = Type::float32;
    constant.dims.push_back(2);
  }
  constant.texts.assign(tensor.string_data().begin(), tensor.string_data().end());
  with_type(constant.type, [&]<class Number>(Number) {
    constant.values = read_values<Number>(tensor, count_of(constant.dims), folder);
  });
  return constant;
} catch (const Error& error) {
  fail("tensor {}: {}", in_quotes(tensor.name()), error.what());
}

Attribute read_attribute(const proto::AttributeProto& given, const std::filesystem::path& folder) {
  switch (given.type()) {
    case proto::AttributeProto::INT:
      return given.i();
    case proto::AttributeProto::FLOAT:
      return given.f();
    case proto::AttributeProto::STRING:
      return given.s();
    case proto::AttributeProto::INTS:
      return Ints(given.ints().begin(), given.ints().end());
    case proto::AttributeProto::FLOATS:
      return std::vector<float>(given.floats().begin(), given.floats().end());
    case proto::AttributeProto::STRINGS:
      return std::vector<std::string>(given.strings().begin(), given.strings().end());
    case proto::AttributeProto::TENSOR:
      return read_constant(given.t(), folder);
    default:
      return {};
  }
}

bool is_onnx_domain(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

Node read_node(const proto::NodeProto& given, const std::filesystem::path& folder) {
  Node node{
      is_onnx_domain(given.domain()) ? given.op_type() : given.domain() + "." + given.op_type(),
      {given.input().begin(), given.input().end()},
      {given.output().begin(), given.output().end()},
      {},
      given.name()};
  for (const auto& attribute : given.attribute()) {
    node.attributes[attribute.name()] = read_attribute(attribute, folder);
  }
  return node;
}

Port read_port(const proto::ValueInfoProto& given) {
  const auto& tensor = given.type().tensor_type();
  Port port{given.name(), static_cast<Type>(tensor.elem_type())};
  for (const auto& size : tensor.shape().dim()) {
    port.dims.push_back(size.dim_value() > 0 ? size.dim_value() : free_size);
  }
  return port;
}

// Checks the sizes that the file states, before any data is copied.
void check_sizes(const proto::GraphProto& graph) {
  const int most = std::max({graph.node_size(), graph.initializer_size(), graph.input_size()});
  if (most > max_nodes) fail("its {} nodes or tensors are over the limit of {}", most, max_nodes);
  int64_t total = 0;
  const auto add = [&](const proto::TensorProto& tensor) {
    total += count_of(dims_of(tensor));
    if (total > max_parameters) {
      fail("tensor {} of size {} takes it over the limit of {} stored values",
           in_quotes(tensor.name()), shown(dims_of(tensor)), max_parameters);
    }
  };
  for (const auto& tensor : graph.initializer()) add(tensor);
  for (const auto& node : graph.node()) {
    for (const auto& attribute : node.attribute()) {
      if (attribute.type() == proto::AttributeProto::TENSOR) add(attribute.t());
    }
  }
}

void write_constant(const Constant& constant, proto::TensorProto& tensor) {
  tensor.set_data_type(static_cast<int>(constant.type));
  for (const int64_t size : constant.dims) tensor.add_dims(size);
  std::string& bytes = *tensor.mutable_raw_data();
  with_type(constant.type, [&]<class Number>(Number) {
    for (const double value : constant.values) {
      const auto number = static_cast<Number>(value);
      bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
    }
  });
}

// It supports only the types of attribute that export.cpp uses.
void write_attribute(const Attribute& value, proto::AttributeProto& attribute) {
  if (const auto* whole = std::get_if<int64_t>(&value)) {
    attribute.set_type(proto::AttributeProto::INT);
    attribute.set_i(*whole);
  } else if (const auto* real = std::get_if<float>(&value)) {
    attribute.set_type(proto::AttributeProto::FLOAT);
    attribute.set_f(*real);
  } else if (const auto* text = std::get_if<std::string>(&value)) {
    attribute.set_type(proto::AttributeProto::STRING);
    attribute.set_s(*text);
  } else {
    attribute.set_type(proto::AttributeProto::INTS);
    for (const int64_t number : std::get<Ints>(value)) attribute.add_ints(number);
  }
}

void write_node(const Node& node, proto::NodeProto& written) {
  written.set_op_type(node.op);
  written.set_name(node.name);
  for (const std::string& input : node.inputs) written.add_input(input);
  for (const std::string& output : node.outputs) written.add_output(output);
  for (const auto& [name, value] : node.attributes) {
    proto::AttributeProto& attribute = *written.add_attribute();
    attribute.set_name(name);
    write_attribute(value, attribute);
  }
}

void write_port(const Port& port, proto::ValueInfoProto& written) {
  written.set_name(port.name);
  auto& tensor = *written.mutable_type()->mutable_tensor_type();
  tensor.set_elem_type(static_cast<int>(port.type));
  for (const int64_t size : port.dims) {
    auto& dimension = *tensor.mutable_shape()->add_dim();
    size == free_size ? dimension.set_dim_param("N") : dimension.set_dim_value(size);
  }
}

}  // namespace

Graph parse(std::string_view bytes, const std::filesystem::path& folder) {
  protobuf::Arena arena;
  auto& model = *proto::ModelProto::default_instance().New(&arena);
  MeteredInput input(bytes, arena);
  protobuf::io::CopyingInputStreamAdaptor stream(&input);
  const bool parsed = model.ParseFromZeroCopyStream(&stream);
  if (input.is_over_limit()) {
    fail("its structure is over the limit of {} bytes of memory", max_structure_bytes);
  }
  Graph graph{.opset = 0, .producer = model.producer_name()};
  for (const auto& opset : model.opset_import()) {
    if (is_onnx_domain(opset.domain())) graph.opset = opset.version();
  }
  if (!parsed || !model.has_graph() || model.opset_import().empty()) {
    fail("it is not an ONNX model, or is damaged or cut short; export or copy it again");
  }
  Inliner(model).expand(*model.mutable_graph());
  check_sizes(model.graph());

  graph.metadata = to_map(model.metadata_props());
  const auto list_data_file = [&](const proto::TensorProto& tensor) {
    if (tensor.data_location() != proto::TensorProto::EXTERNAL) return;
    graph.data_files.push_back(folder / to_map(tensor.external_data())["location"]);
  };
  for (const auto& tensor : model.graph().initializer()) {
    graph.constants[tensor.name()] = read_constant(tensor, folder);
    list_data_file(tensor);
  }
  for (const auto& port : model.graph().input()) {
    if (!graph.constants.contains(port.name())) graph.inputs.push_back(read_port(port));
  }
  for (const auto& port : model.graph().output()) graph.outputs.push_back(read_port(port));
  for (const auto& node : model.graph().node()) {
    graph.nodes.push_back(read_node(node, folder));
    for (const auto& attribute : node.attribute()) list_data_file(attribute.t());
  }
  return graph;
}

std::string serialize(const Graph& graph) {
  proto::ModelProto model;
  model.set_ir_version(graph.opset < 15 ? 7 : graph.opset < 23 ? 9 : 10);  // opset 13, 20 and 23
  model.set_producer_name(graph.producer);
  model.add_opset_import()->set_version(graph.opset);
  for (const auto& [key, value] : graph.metadata) {
    auto& entry = *model.add_metadata_props();
    entry.set_key(key);
    entry.set_value(value);
  }
  proto::GraphProto& written = *model.mutable_graph();
  written.set_name("model");
  for (const Port& port : graph.inputs) write_port(port, *written.add_input());
  for (const Port& port : graph.outputs) write_port(port, *written.add_output());
  for (const Node& node : graph.nodes) write_node(node, *written.add_node());
  for (const auto& [name, constant] : graph.constants) {
    proto::TensorProto& tensor = *written.add_initializer();
    tensor.set_name(name);
    write_constant(constant, tensor);
  }
  return model.SerializeAsString();
}

}  // namespace tiny::detail::exchange
