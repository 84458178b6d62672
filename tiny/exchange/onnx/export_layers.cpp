// The table of the kinds of layer that ONNX has, and the nodes for the simpler ones.
#include <algorithm>

#include "../graph/activations.h"
#include "exporter.h"

namespace tiny::detail::exchange::to_onnx {
namespace {

Output add_slice(Exporter& e) {
  const std::string x = e.planes();
  const Ints first = e.sizes("first"), count = e.sizes("count");
  Ints steps = e.link().options.contains("step") ? e.sizes("step") : Ints(), ends, axes;
  steps.resize(first.size(), 1);
  for (size_t i = 0; i < first.size(); ++i) {
    ends.push_back(first[i] + (count[i] - 1) * steps[i] + 1);
    axes.push_back(std::ssize(ends));
  }
  return {e.add("Slice", {x, e.list("starts", first), e.list("ends", ends), e.list("axes", axes),
                          e.list("steps", steps)})};
}

Output add_transpose(Exporter& e) {
  const Ints order = e.sizes("order");
  return {e.add("Transpose", {e.planes()},
                {{"perm", Ints{0, order[0] + 1, order[1] + 1, order[2] + 1}}})};
}

// All inputs as N, C if they all are, and otherwise as N, C, H, W.
Output add_merge(Exporter& e, const char* op, Attributes attributes = {}) {
  const auto is_flat = [&](int input) { return e.output(input).is_flat; };
  const bool flat = std::all_of(e.link().inputs.begin(), e.link().inputs.end(), is_flat);
  Names inputs;
  for (const int input : e.link().inputs) inputs.push_back(e.view(input, flat));
  return {e.add(op, inputs, std::move(attributes)), flat};
}

Output add_clip(Exporter& e, Range range) {
  return {e.clip(e.first_input().reals, range, ""), e.first_input().is_flat};
}

Output add_activation(Exporter& e, const OnnxActivation& activation) {
  e.graph().opset = std::max<int64_t>(e.graph().opset, activation.opset);
  Attributes attributes;
  for (const auto& [name, attribute, otherwise] : activation.settings) {
    attributes[attribute] = std::holds_alternative<float>(otherwise)
                                ? Attribute(e.real(name))
                                : Attribute(e.option<std::string>(name));
  }
  return e.add_in_any_form(activation.op, attributes);
}

Output add_average_pool(Exporter& e) {
  Attributes attributes = e.window("size");
  attributes["count_include_pad"] = int64_t{e.option<bool>("count_padding")};
  return {e.add("AveragePool", {e.planes()}, attributes)};
}

Output add_upsample(Exporter& e) {
  const Ints factor = e.sizes("factor");
  const Constant scales = list_constant(Type::float32, Ints{1, 1, factor[0], factor[1]});
  return {e.add("Resize", {e.planes(), "", e.constant("scales", scales)},
                {{"mode", "nearest"},
                 {"coordinate_transformation_mode", "asymmetric"},
                 {"nearest_mode", "floor"}})};
}

Output add_bilinear(Exporter& e) {
  const Ints factor = e.sizes("factor");
  const Constant scales = list_constant(Type::float32, Ints{1, 1, factor[0], factor[1]});
  const auto& align = std::get<std::string>(e.link().options.at("align"));
  const char* places = align == "edges"     ? "half_pixel"
                       : align == "corners" ? "align_corners"
                                            : "asymmetric";
  return {e.add("Resize", {e.planes(), "", e.constant("scales", scales)},
                {{"mode", "linear"}, {"coordinate_transformation_mode", places}})};
}

Output add_batch_norm(Exporter& e) {
  Names statistics;
  for (const char* name : {"weight", "bias", "mean", "variance"}) {
    statistics.push_back(e.constant(name, to_constant(e.arrays().at(name))));
  }
  return e.add_in_any_form("BatchNormalization",
                           {{"epsilon", e.real("epsilon")}, {"momentum", 1 - e.real("momentum")}},
                           statistics);
}

Output add_dropout(Exporter& e) {
  return e.add_in_any_form("Dropout", {},
                           {e.constant("rate", {Type::float32, {}, {e.real("rate")}})});
}

Output add_table(Exporter& e) {
  const std::string places =
      e.add("Cast", {e.first_input().codes}, {{"to", static_cast<int>(Type::int32)}}, "places");
  const std::string table = e.constant("table", to_constant(e.arrays().at("table")));
  return {"", e.first_input().is_flat, e.add("Gather", {table, places})};
}

}  // namespace

Output add_layer(Exporter& exporter) {
  if (exporter.at() == 0) return {"input"};
  if (exporter.frozen() && exporter.arrays().contains("table")) return add_table(exporter);
  if (exporter.link().kind == &custom_kind) {
    fail("ONNX has no operator for the custom kind {}; an element-wise one exports once frozen",
         in_quotes(exporter.link().kind_name));
  }
  if (const auto* activation = find_activation(&OnnxActivation::kind, exporter.link().kind_name)) {
    return add_activation(exporter, *activation);
  }
  // One row for each other kind that ONNX has.
  static const std::map<const LayerKind*, Output (*)(Exporter&)> writers = {
      {&conv_kind, add_convolution},
      {&deconv_kind, add_convolution},
      {&fully_connected_kind, add_fully_connected},
      {&batch_norm_kind, add_batch_norm},
      {&max_pool_kind,
       [](Exporter& e) { return Output{e.add("MaxPool", {e.planes()}, e.window("size"))}; }},
      {&average_pool_kind, add_average_pool},
      {&global_average_pool_kind,
       [](Exporter& e) { return Output{e.add("GlobalAveragePool", {e.planes()})}; }},
      {&upsample_kind, add_upsample},
      {&bilinear_kind, add_bilinear},
      {&slice_kind, add_slice},
      {&transpose_kind, add_transpose},
      {&flatten_kind,
       [](Exporter& e) {
         return Output{e.add_in_any_form("Flatten").reals, true};
       }},
      {&reshape_kind,
       [](Exporter& e) {
         return Output{e.reshape(e.first_input().reals, dims_of(e.link().shape, false, 0), "")};
       }},
      {&add_kind,
       [](Exporter& e) { return add_merge(e, e.link().inputs.size() == 2 ? "Add" : "Sum"); }},
      {&mul_kind, [](Exporter& e) { return add_merge(e, "Mul"); }},
      {&concat_kind,
       [](Exporter& e) {
         return add_merge(e, "Concat", {{"axis", 1}});
       }},
      {&softmax_kind,
       [](Exporter& e) {
         return e.add_in_any_form("Softmax", {{"axis", 1}});
       }},
      {&relu_kind, [](Exporter& e) { return e.add_in_any_form("Relu"); }},
      {&relu6_kind,
       [](Exporter& e) {
         return add_clip(e, {0, 6});
       }},
      {&clip_kind,
       [](Exporter& e) {
         return add_clip(e, {e.real("min"), e.real("max")});
       }},
      {&dropout_kind, add_dropout},
      {&embedding_kind, add_embedding},
      {&layer_norm_kind, add_norm},
      {&rms_norm_kind, add_norm},
      {&attention_kind, add_attention},
  };
  const auto writer = writers.find(exporter.link().kind);
  if (writer == writers.end()) refuse_export(exporter.link().kind_name, "ONNX");
  return writer->second(exporter);
}

}  // namespace tiny::detail::exchange::to_onnx
