#include "../activations.h"
#include "operators.h"

namespace tiny::detail::exchange {

const Operator* find_operator(std::string_view op) {
  static const std::map<std::string_view, Operator> table = {
      {"Conv", {import_conv}},
      {"ConvTranspose", {import_conv_transpose}},
      {"Gemm", {import_gemm}},
      {"MatMul", {import_mat_mul, fold_mat_mul}},
      {"BatchNormalization", {import_batch_norm}},
      {"Add", {import_arithmetic, fold_arithmetic, true}},
      {"Sum", {import_arithmetic, nullptr, true}},
      {"Sub", {import_arithmetic, fold_arithmetic, true}},
      {"Mul", {import_arithmetic, fold_arithmetic, true}},
      {"Div", {import_arithmetic, fold_arithmetic}},

      {"MaxPool", {import_pool}},
      {"AveragePool", {import_pool}},
      {"GlobalMaxPool", {import_global_pool}},
      {"GlobalAveragePool", {import_global_pool}},
      {"ReduceMax", {import_global_pool}},
      {"ReduceMean", {import_global_pool}},
      {"Resize", {import_resize}},
      {"Upsample", {import_resize}},
      {"Tile", {import_tile}},
      {"Pad", {import_pad}},

      {"Relu", {import_clamp}},
      {"Clip", {import_clamp, fold_clip}},
      {"Min", {import_clamp}},
      {"Max", {import_clamp}},
      {"Softmax", {import_softmax}},
      {"Dropout", {import_dropout}},

      {"Reshape", {import_view, fold_view}},
      {"Flatten", {import_view, fold_view}},
      {"Squeeze", {import_view, fold_view}},
      {"Unsqueeze", {import_view, fold_view}},
      {"Identity", {import_view, fold_view}},
      {"Transpose", {import_transpose, fold_transpose}},
      {"Slice", {import_slice, fold_slice}},
      {"Concat", {import_concat, fold_concat, true}},

      {"QuantizeLinear", {import_quantize, fold_quantize}},
      {"DequantizeLinear", {import_dequantize, fold_dequantize}},
      {"Cast", {import_cast, fold_cast}},
      {"Gather", {import_table, fold_gather}},

      {"Constant", {nullptr, fold_constant}},
      {"ConstantOfShape", {nullptr, fold_constant_of_shape}},
      {"Shape", {nullptr, fold_shape}},
      {"GatherND", {nullptr, fold_gather_nd}},
      {"Expand", {nullptr, fold_expand}},
      {"Range", {nullptr, fold_range}},
      {"Trilu", {nullptr, fold_triangle}},
      {"Where", {nullptr, fold_where}},
      {"Pow", {nullptr, fold_arithmetic}},
      {"Neg", {nullptr, fold_function}},
      {"Not", {nullptr, fold_function}},
      {"Cos", {nullptr, fold_function}},
      {"Sin", {nullptr, fold_function}},
      {"Exp", {nullptr, fold_function}},
      {"Sqrt", {nullptr, fold_function}},
      {"Reciprocal", {nullptr, fold_function}},
      {"Equal", {nullptr, fold_comparison}},
      {"Less", {nullptr, fold_comparison}},
      {"LessOrEqual", {nullptr, fold_comparison}},
      {"Greater", {nullptr, fold_comparison}},
      {"GreaterOrEqual", {nullptr, fold_comparison}},
      {"And", {nullptr, fold_comparison}},
      {"Or", {nullptr, fold_comparison}},

      // These are ours: one part of a Split, and two for TensorFlow Lite's codes.
      {"tiny.Part", {import_slice, fold_slice}},
      {"tiny.Fill", {import_fill}},
      {"tiny.Lookup", {import_lookup}},
  };
  static constexpr Operator activation{import_activation};
  if (find_activation(&OnnxActivation::op, op)) return &activation;
  const auto found = table.find(op);
  return found == table.end() ? nullptr : &found->second;
}

}  // namespace tiny::detail::exchange
