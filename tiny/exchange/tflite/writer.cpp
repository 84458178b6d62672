#include "writer.h"

namespace tiny::detail::tflite {
namespace {

// The first version of each operator that has int8, a bias for TRANSPOSE_CONV, and
// half_pixel_centers for the two RESIZE operators.
int version_of(Code code) {
  switch (code) {
    case Code::CONV_2D:
    case Code::DEPTHWISE_CONV_2D:
    case Code::TRANSPOSE_CONV:
    case Code::RESIZE_BILINEAR:
    case Code::RESIZE_NEAREST_NEIGHBOR:
      return 3;
    case Code::RESHAPE:
    case Code::QUANTIZE:
    case Code::HARD_SWISH:
    case Code::LEAKY_RELU:
    case Code::ELU:
    case Code::CAST:
      return 1;
    default:
      return 2;
  }
}

}  // namespace

uint32_t Writer::buffer(std::span<const std::byte> bytes) {
  builder.ForceVectorAlignment(bytes.size(), 1, 16);  // a microcontroller reads them in place
  const auto data =
      builder.CreateVector(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
  buffers_.push_back(CreateBytes(builder, data));
  return static_cast<uint32_t>(buffers_.size() - 1);
}

int Writer::variable(const Indices& dims, Element element, uint32_t buffer,
                     const std::vector<float>& scales, int zero_point, int axis) {
  const std::vector<int64_t> zero_points(scales.size(), zero_point);
  const auto grids =
      scales.empty() ? 0 : CreateGridsDirect(builder, &scales, &zero_points, 0, axis);
  const std::string unique = fmt::format("{}/{}", name, variables_.size());
  variables_.push_back(
      CreateVariableDirect(builder, &dims, element, buffer, unique.c_str(), grids));
  return static_cast<int>(variables_.size() - 1);
}

int Writer::activation(const Indices& dims, const Quantization& grid) {
  return variable(dims, Element::int8, 0, {grid.scale}, grid.zero_point - 128);
}

int Writer::numbers(const Indices& dims) { return variable(dims, Element::int32, 0); }

int Writer::constant(const Indices& dims, const Indices& values) {
  return variable(dims, Element::int32, buffer(std::as_bytes(std::span(values))));
}

int Writer::codes(const Indices& dims, std::span<const uint8_t> values, const Quantization& grid) {
  std::vector<int8_t> bytes;
  for (const uint8_t code : values) bytes.push_back(static_cast<int8_t>(code - 128));
  return variable(dims, Element::int8, buffer(std::as_bytes(std::span(bytes))), {grid.scale},
                  grid.zero_point - 128);
}

int Writer::weights(const Indices& dims, const std::vector<int8_t>& values,
                    const std::vector<float>& scales, int axis) {
  return variable(dims, Element::int8, buffer(std::as_bytes(std::span(values))), scales, 0, axis);
}

int Writer::bias(const Indices& values, const std::vector<float>& scales) {
  return variable({static_cast<int>(values.size())}, Element::int32,
                  buffer(std::as_bytes(std::span(values))), scales);
}

int Writer::add(Code code, const Indices& inputs, int output, OpSettings settings) {
  const auto place =
      static_cast<size_t>(std::find(codes_.begin(), codes_.end(), code) - codes_.begin());
  if (place == codes_.size()) codes_.push_back(code);
  const Indices outputs{output};
  operators_.push_back(CreateOperatorDirect(builder, static_cast<uint32_t>(place), &inputs,
                                            &outputs, settings.type, settings.table));
  return output;
}

std::string Writer::finish(int input, int output,
                           const std::map<std::string, std::string>& metadata) {
  std::vector<flatbuffers::Offset<Opcode>> opcodes;
  opcodes.reserve(codes_.size());
  for (const Code code : codes_) {
    opcodes.push_back(CreateOpcode(builder, static_cast<int8_t>(code), 0, version_of(code), code));
  }
  std::vector<flatbuffers::Offset<Entry>> entries;
  entries.reserve(metadata.size());
  for (const auto& [key, text] : metadata) {
    entries.push_back(
        CreateEntryDirect(builder, key.c_str(), buffer(std::as_bytes(std::span(text)))));
  }
  const Indices inputs{input}, outputs{output};
  const std::vector subgraphs{
      CreateSubgraphDirect(builder, &variables_, &inputs, &outputs, &operators_)};
  FinishModelBuffer(
      builder, CreateModelDirect(builder, 3, &opcodes, &subgraphs, "tiny", &buffers_, &entries));
  return {reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()};
}

}  // namespace tiny::detail::tflite
