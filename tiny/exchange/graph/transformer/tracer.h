// The functions that import the nodes of a transformer. transformer.cpp gives them their ONNX
// names. Each function returns the node's output as a Traced.
#pragma once

#include "../call.h"
#include "layer_list.h"

namespace tiny::detail::exchange {

// One node while it is being imported.
class Tracing {
 public:
  // `values` has the node's inputs. For a traced input, it has only an Activation with the sizes.
  Tracing(const Node& read, int64_t opset, std::map<std::string, Value> values,
          const std::map<std::string, Traced>& traced, LayerList& list, int64_t batch, bool tokens);

  const Node& node;
  LayerList& layers;
  const int64_t samples;
  const bool reads_tokens;  // the model's input holds token numbers

  Call& call() { return *call_; }
  // Begins the call again with some other values, and with a draft whose input has this shape.
  Call& call_with(const std::map<std::string, Value>& values, Shape input = {1});

  const Traced& input(size_t index) const;  // throws if it is a constant
  Traced operand(size_t index) const;       // a constant or a traced value
  Layout natural_layout_of(const Traced& x) const;

 private:
  const std::map<std::string, Traced>& traced_;
  std::unique_ptr<Scope> scope_;
  std::optional<Call> call_;
};

// moves.cpp
Traced trace_move(Tracing& tracing);  // Reshape, Transpose, Slice and the like
Traced trace_concat(Tracing& tracing);
Traced trace_gather(Tracing& tracing);  // also an embedding
Traced trace_cast(Tracing& tracing);

// sums.cpp
Traced trace_arithmetic(Tracing& tracing);  // Add, Sub, Mul, Div and Neg
Traced broadcast_to(const Traced& x, const Ints& dims);
// x times or plus a constant, which must not be larger than x.
Traced times_constant(Traced x, const Constant& factors);
Traced plus_constant(Traced x, const Constant& terms, float gain = 1);

// rows.cpp
Traced trace_linear(Tracing& tracing);  // MatMul and Gemm
Traced trace_norm(Tracing& tracing);
Traced trace_softmax(Tracing& tracing);
Traced trace_mean(Tracing& tracing);
Traced trace_elementwise(Tracing& tracing);
Traced trace_picture(Tracing& tracing);  // Conv, the pools and the like

// attention.cpp
Traced trace_attention(Tracing& tracing);
Traced trace_spelled_attention(Tracing& tracing);
Traced trace_rotary(Tracing& tracing);

}  // namespace tiny::detail::exchange
