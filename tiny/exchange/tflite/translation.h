// Translates a TensorFlow Lite file into a Graph, one operator at a time.
//
// Each tensor becomes a value of real numbers, still in N, H, W, C order. A quantized tensor is
// followed by QuantizeLinear and DequantizeLinear. A convolution or a pooling gets a Transpose node
// on each side.
#pragma once

#include <map>
#include <set>

#include "file.h"
#include "tables.h"

namespace tiny::detail::tflite {

using exchange::Attributes;
using Name = std::string;  // of a value in the graph

// With a free batch, TensorFlow writes a dilated convolution as SPACE_TO_BATCH_ND, an ordinary
// convolution and BATCH_TO_SPACE_ND. We put the dilation back into the convolution.
struct Dilation {
  Ints steps;  // for the height and the width
  Ints pads;   // top, left, bottom, right
};

class Translation {
 public:
  Translation(File& source, exchange::Graph& graph) : file(source), graph_(graph) {}

  void add_input(int64_t tensor);
  void add_operator(const Operator& given);
  static Name name_of(int64_t tensor) { return std::to_string(tensor); }

  // For operators.cpp.
  File& file;
  const Operator* op = nullptr;
  Code code = {};
  Ints inputs, outputs;        // tensors
  bool keeps_softmax = false;  // a softmax's own values are wanted, even on codes
  // The tensors between such a pair. The file splits them into blocks along the batch, but tiny
  // does not.
  std::map<int64_t, Dilation> in_blocks;

  bool has_input(size_t place) const { return place < inputs.size() && inputs[place] >= 0; }
  int64_t tensor(size_t place) const;
  Name input(size_t place);          // its real values
  Ints whole_numbers(size_t place);  // of a constant
  // Returns std::nullopt for floats. Throws Unsupported if only one of the input and the output is
  // quantized.
  std::optional<Quantization> input_grid(size_t place = 0) const;
  std::optional<Quantization> output_grid() const { return file.grid(outputs[0]); }

  // The options, or their defaults if it has none.
  template <class Options>
  const Options& options() const {
    alignas(4) static constexpr std::array<uint8_t, 8> empty_table{4, 0, 4, 0, 4, 0, 0, 0};
    const Options* given = op->settings_as<Options>();
    return given ? *given : *reinterpret_cast<const Options*>(&empty_table[4]);
  }

  Name add(const char* kind, std::vector<Name> from, Attributes attributes = {},
           Requantizing requantizing = Requantizing::once);
  Name store(Constant constant);
  Name dequantized(Constant codes, const std::vector<Step>& steps, int64_t axis = 0);
  Name on_grid(const Name& value, const Quantization& grid, Requantizing requantizing = {});
  Name look_up(const Name& value, const Table& table, const char* kind = "table",
               Attributes options = {});

  // Applies the operator's fused activation to the value, and makes the result one of its outputs.
  void finish(Name value, Fused fused = Fused::none, size_t output = 0);
  // Like finish, for an operator that only moves codes. The codes stay the same, even if the output
  // has another grid than the input `from`.
  void finish_moving(const Name& value, size_t from = 0, Fused fused = Fused::none,
                     size_t output = 0);

 private:
  // Makes `value` the value of a tensor, after rounding it to that tensor's grid.
  void define(int64_t index, const Name& value);

  exchange::Graph& graph_;
  std::set<int64_t> stored_;
  std::string label_, op_name_;
};

// dilation.cpp. Both throw Unsupported.
void begin_dilation(Translation& at);  // SPACE_TO_BATCH_ND
// Translates an operator that only moves a tensor of `in_blocks`. Returns false for any other.
bool pass_on_blocks(Translation& at);

// operators.cpp. Throws Unsupported.
void translate(Translation& at);

}  // namespace tiny::detail::tflite
