// A Graph becomes the bytes of an ONNX file.
#include <deque>

#include "messages.h"
#include "protobuf.h"

namespace tiny::detail::exchange {
namespace {

std::string raw_data_of(const Constant& constant) {
  std::string bytes;
  with_type(constant.type, [&]<class Number>(Number) {
    bytes.reserve(constant.values.size() * sizeof(Number));
    for (const double value : constant.values) {
      const auto number = static_cast<Number>(value);
      bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
    }
  });
  return bytes;
}

// It supports only the types of attribute that the exporter uses.
void write_attribute(const Attribute& value, proto::AttributeProto& attribute) {
  if (const auto* whole = std::get_if<int64_t>(&value)) {
    attribute.type = proto::AttributeType::whole;
    attribute.i = *whole;
  } else if (const auto* real = std::get_if<float>(&value)) {
    attribute.type = proto::AttributeType::real;
    attribute.f = *real;
  } else if (const auto* text = std::get_if<std::string>(&value)) {
    attribute.type = proto::AttributeType::text;
    attribute.s = *text;
  } else {
    attribute.type = proto::AttributeType::wholes;
    attribute.ints = std::get<Ints>(value);
  }
}

void write_node(const Node& node, proto::NodeProto& written) {
  written.op_type = node.op;
  written.name = node.name;
  written.input = node.inputs;
  written.output = node.outputs;
  for (const auto& [name, value] : node.attributes) {
    proto::AttributeProto& attribute = written.attribute.emplace_back();
    attribute.name = name;
    write_attribute(value, attribute);
  }
}

void write_port(const Port& port, proto::ValueInfoProto& written) {
  written.name = port.name;
  proto::TensorType& tensor = written.type.tensor_type;
  tensor.elem_type = static_cast<int32_t>(port.type);
  for (const int64_t size : port.dims) {
    tensor.shape.dim.push_back(size == free_size ? proto::Dimension{std::nullopt, "N"}
                                                 : proto::Dimension{size, ""});
  }
}

}  // namespace

std::string serialize(const Graph& graph) {
  proto::ModelProto model;
  model.ir_version = graph.opset < 15 ? 7 : graph.opset < 23 ? 9 : 10;  // opset 13, 20 and 23
  model.producer_name = graph.producer;
  model.opset_import.emplace_back().version = graph.opset;
  for (const auto& [key, value] : graph.metadata) model.metadata_props.push_back({key, value});
  proto::GraphProto& written = model.graph.emplace();
  written.name = "model";
  for (const Port& port : graph.inputs) write_port(port, written.input.emplace_back());
  for (const Port& port : graph.outputs) write_port(port, written.output.emplace_back());
  for (const Node& node : graph.nodes) write_node(node, written.node.emplace_back());
  std::deque<std::string> raw_data;  // which the tensors point to
  for (const auto& [name, constant] : graph.constants) {
    proto::TensorProto& tensor = written.initializer.emplace_back();
    tensor.name = name;
    tensor.data_type = static_cast<int32_t>(constant.type);
    tensor.dims = constant.dims;
    tensor.raw_data = raw_data.emplace_back(raw_data_of(constant));
  }
  std::string bytes;
  protozero::pbf_writer writer(bytes);
  proto::ModelProto::fields(model, proto::Encoder(writer));
  return bytes;
}

}  // namespace tiny::detail::exchange
