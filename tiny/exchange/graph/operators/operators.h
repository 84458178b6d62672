// One function for each operator that can be imported. table.cpp gives them their ONNX names.
#pragma once

#include "../call.h"

namespace tiny::detail::exchange {

struct Operator {
  Activation (*to_layers)(Call&) = nullptr;  // when an input depends on the model's input
  Constant (*fold)(Call&) = nullptr;         // when all are constants
  bool merges = false;                       // whether several inputs may depend on it
};

const Operator* find_operator(std::string_view op);  // null if there is none

// products.cpp
Activation import_conv(Call& call);
Activation import_conv_transpose(Call& call);
Activation import_gemm(Call& call);
Activation import_mat_mul(Call& call);
Activation import_batch_norm(Call& call);

// arithmetic.cpp
Activation import_arithmetic(Call& call);  // Add, Sum, Sub, Mul and Div
Activation import_fill(Call& call);

// A constant that is broadcast over a sample: value i meets numbers[i / run % numbers.size()].
struct Pattern {
  std::vector<double> numbers;
  int64_t run = 1;
};
// The values are counted in the order of x's layer, so x may have to be unshuffled.
Pattern pattern_of(Draft& draft, const Constant& constant, Activation& x);
Activation times(Draft& draft, const Activation& x, const Pattern& factors);
Activation plus(Draft& draft, const Activation& x, const Pattern& terms, double gain = 1);

// windows.cpp
Activation import_pool(Call& call);
Activation import_global_pool(Call& call);  // ReduceMean and ReduceMax too
Activation import_resize(Call& call);
Activation import_tile(Call& call);
Activation import_pad(Call& call);

// `kernel` is empty where the attribute must give it. SAME padding is left to `pad_evenly`.
// With `added`, a negative padding at the end is put there: tf2onnx writes output padding so.
Window read_window(Call& call, size_t rank, const Ints& kernel, Size* added = nullptr);
Size read_size(Call& call, const char* name, size_t rank, int otherwise);
Padding pad_evenly(Call& call, int64_t rows, int64_t columns);
Padding sliding_padding(Call& call, Window window, Shape input);

// activations.cpp
Activation import_activation(Call& call);
Activation import_lookup(Call& call);
Activation import_clamp(Call& call);  // Relu, Clip, Min and Max
Activation clamped(Draft& draft, Activation x, Range bounds);
Range read_bounds(Call& call);
Activation import_softmax(Call& call);
Activation import_dropout(Call& call);

// shapes.cpp
Activation import_view(Call& call);  // Reshape, Flatten, Squeeze, Unsqueeze and Identity
Activation import_transpose(Call& call);
Activation import_concat(Call& call);
Activation import_slice(Call& call);  // and one part of a Split
Constant fold_view(Call& call);
Constant fold_shape(Call& call);

// What a Slice takes of one axis.
struct Span {
  int64_t first, count, step = 1;
};
std::vector<Span> read_spans(Call& call, const Ints& dims);
Ints read_order(Call& call, const Ints& dims);  // of a Transpose

// quantization.cpp
Activation import_quantize(Call& call);
Activation import_dequantize(Call& call);
Activation import_cast(Call& call);
Activation import_table(Call& call);
Constant fold_quantize(Call& call);
Constant fold_dequantize(Call& call);

// constants.cpp
Value fold_node(Call& call);  // for any node whose inputs are constants
// Converts a value to what a constant of this type can hold. Throws if it does not fit.
double stored_as(Type type, double value);
// The size to which tensors of these two sizes are broadcast.
Ints broadcast_dims(const Ints& a, const Ints& b);
// Broadcasts a tensor of the size `from` to `dims`. Returns the source offset of each value.
Ints broadcast(Ints from, const Ints& dims);
Constant fold_constant(Call& call);
Constant fold_constant_of_shape(Call& call);
Constant fold_cast(Call& call);
Constant fold_arithmetic(Call& call);
Constant fold_clip(Call& call);
Constant fold_concat(Call& call);
Constant fold_gather(Call& call);
Constant fold_gather_nd(Call& call);
Constant fold_slice(Call& call);
Constant fold_transpose(Call& call);

// formulas.cpp
Constant fold_function(Call& call);    // of one value
Constant fold_comparison(Call& call);  // And and Or too
Constant fold_where(Call& call);
Constant fold_expand(Call& call);
Constant fold_range(Call& call);
Constant fold_triangle(Call& call);
Constant fold_mat_mul(Call& call);

}  // namespace tiny::detail::exchange
