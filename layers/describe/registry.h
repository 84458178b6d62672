// Finds a kind of layer by its name.
#pragma once

#include <array>
#include <functional>

#include "custom.h"
#include "kind.h"

namespace tiny::detail {

extern const LayerKind add_kind, attention_kind, average_pool_kind, batch_norm_kind, bilinear_kind,
    clip_kind, concat_kind, conv_kind, deconv_kind, dropout_kind, elu_kind, embedding_kind,
    flatten_kind, fully_connected_kind, gelu_kind, global_average_pool_kind, hardsigmoid_kind,
    hardswish_kind, layer_norm_kind, leaky_relu_kind, max_pool_kind, mul_kind, relu_kind,
    relu6_kind, reshape_kind, rms_norm_kind, sigmoid_kind, slice_kind, softmax_kind, table_kind,
    tanh_kind, transpose_kind, upsample_kind;

inline constexpr std::array built_in_kinds{&add_kind,          &attention_kind,
                                           &average_pool_kind, &batch_norm_kind,
                                           &bilinear_kind,     &clip_kind,
                                           &concat_kind,       &conv_kind,
                                           &deconv_kind,       &dropout_kind,
                                           &elu_kind,          &embedding_kind,
                                           &flatten_kind,      &fully_connected_kind,
                                           &gelu_kind,         &global_average_pool_kind,
                                           &hardsigmoid_kind,  &hardswish_kind,
                                           &layer_norm_kind,   &leaky_relu_kind,
                                           &max_pool_kind,     &mul_kind,
                                           &relu_kind,         &relu6_kind,
                                           &reshape_kind,      &rms_norm_kind,
                                           &sigmoid_kind,      &slice_kind,
                                           &softmax_kind,      &table_kind,
                                           &tanh_kind,         &transpose_kind,
                                           &upsample_kind};

// The facts that hold for every kind which a program has registered. Its name is empty.
extern const LayerKind custom_kind;

// register_layer, for a factory that has a state.
using MakeCustom = std::function<std::unique_ptr<CustomLayer>(OptionReader& options)>;
void register_custom(const std::string& kind, MakeCustom factory);

// Each returns null if there is none of that name.
const LayerKind* find_built_in(std::string_view name);
MakeCustom find_custom(std::string_view name);

// A program's own kind wins over a built-in kind, so a new built-in kind cannot break the program.
// Throws on an unknown name.
const LayerKind& find_kind(std::string_view name);

// Runs a program's own layer inside a network.
std::unique_ptr<Layer> adapt(std::unique_ptr<CustomLayer> layer);

}  // namespace tiny::detail
