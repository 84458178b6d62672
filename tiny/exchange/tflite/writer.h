// Builds a file's tensors and operators, in the format's own terms.
#pragma once

#include "format.h"
#include "schema.h"

namespace tiny::detail::tflite {

using Indices = std::vector<int32_t>;

struct OpSettings {
  Settings type = Settings::NONE;
  flatbuffers::Offset<void> table = {};

  OpSettings() = default;
  template <class Options>
  OpSettings(flatbuffers::Offset<Options> options)  // NOLINT(google-explicit-constructor)
      : type(SettingsTraits<Options>::enum_value), table(options.Union()) {}
};

// Of a call's arguments, only one may write to the file. Compilers evaluate arguments in different
// orders, and would otherwise write different bytes.
class Writer {
 public:
  flatbuffers::FlatBufferBuilder builder;
  std::string name;  // for the tensors that are added next

  // Each of these returns a tensor's index. A grid's codes are int8 in the file.
  int activation(const Indices& dims, const Quantization& grid);
  int numbers(const Indices& dims);  // an int32 activation
  int constant(const Indices& dims, const Indices& values);
  int list(const Indices& values) { return constant({static_cast<int>(values.size())}, values); }
  int codes(const Indices& dims, std::span<const uint8_t> values, const Quantization& grid);
  // With a scale for each index along the axis.
  int weights(const Indices& dims, const std::vector<int8_t>& values,
              const std::vector<float>& scales, int axis);
  int bias(const Indices& values, const std::vector<float>& scales);

  // Returns `output`.
  int add(Code code, const Indices& inputs, int output, OpSettings settings = {});

  std::string finish(int input, int output, const std::map<std::string, std::string>& metadata);

  uint32_t buffer(std::span<const std::byte> bytes);
  int variable(const Indices& dims, Element element, uint32_t buffer,
               const std::vector<float>& scales = {}, int zero_point = 0, int axis = 0);

 private:
  std::vector<flatbuffers::Offset<Bytes>> buffers_{CreateBytes(builder)};  // the first stays empty
  std::vector<flatbuffers::Offset<Variable>> variables_;
  std::vector<flatbuffers::Offset<Operator>> operators_;
  std::vector<Code> codes_;
};

}  // namespace tiny::detail::tflite
