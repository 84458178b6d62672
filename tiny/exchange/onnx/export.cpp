// Turns a model into a Graph. A frozen model uses the same float operators as a trainable one. It
// also has QuantizeLinear and DequantizeLinear after each operator, and DequantizeLinear between
// each operator and its stored weights.
#include <algorithm>
#include <functional>
#include <set>

#include "../../../kernels/ops/rotary.h"
#include "../../../layers/linear.h"
#include "../../files/disk.h"
#include "../../graph/frozen_graph.h"
#include "../../graph/graph.h"
#include "../graph/activations.h"
#include "onnx.h"
#include "protobuf.h"

namespace tiny {
namespace detail::exchange {
namespace {

using Names = std::vector<std::string>;

Constant to_constant(const Array& array) {
  constexpr Type types[] = {Type::float32, Type::uint8, Type::int8, Type::int32};
  Constant constant{types[array.values.index()], {array.dims.begin(), array.dims.end()}};
  std::visit([&](const auto& values) { constant.values.assign(values.begin(), values.end()); },
             array.values);
  return constant;
}

// Part `index` of `count` along the first axis. A scalar is the same for every part.
Constant part_of(const Constant& whole, int64_t index, int64_t count) {
  if (whole.dims.empty()) return whole;
  const int64_t size = std::ssize(whole.values) / count;
  Ints dims = whole.dims;
  dims[0] /= count;
  return take(whole, walk({size}, {1}, index * size), dims);
}

Ints dims_of(Shape shape, bool flat, int64_t batch) {
  return flat ? Ints{batch, shape.size()} : Ints{batch, shape.channels, shape.height, shape.width};
}

class Exporter {
 public:
  // `frozen` is null for a trainable model.
  Exporter(const ModelDescription& model, const Wiring& wiring, const FrozenGraph* frozen)
      : model_(model), wiring_(wiring), frozen_(frozen) {}

  Graph run() {
    write_metadata(model_, graph_);
    graph_.inputs = {{"input", Type::float32, dims_of(model_.input, false, free_size)}};
    if (wiring_.tokens() > 0)
      graph_.inputs = {{"input", Type::int64, {free_size, model_.input.width}}};
    for (at_ = 0; at_ < wiring_.size(); ++at_) {
      outputs_.push_back(in_layer(link().name, [&] { return finish(add_layer()); }));
    }
    at_ = wiring_.size() - 1;
    const bool flat = link().shape.pixels() == 1;
    const std::string last = view(at_, flat);
    if (last == "input") add("Identity", {last});
    graph_.outputs = {{"output", Type::float32, dims_of(link().shape, flat, free_size)}};
    if (model_.options.at("task") == OptionValue(std::string("generate"))) {
      swap_last_axes(as_signal(at_), "logits");
      graph_.outputs[0].dims = {free_size, link().shape.pixels(), link().shape.channels};
    }
    graph_.nodes.back().outputs = {"output"};
    graph_.recipe = model_.recipe;  // for its columns' offsets
    add_scaling_nodes(frozen_ ? frozen_->outer_input : model_.recipe.input,
                      frozen_ ? frozen_->outer_output : model_.recipe.output, graph_);
    for (Node& node : graph_.nodes) {  // since opset 18, a Split must say how many parts it makes
      if (node.op != "Split" || graph_.opset < 18) continue;
      node.attributes["num_outputs"] = std::ssize(node.outputs);
    }
    return std::move(graph_);
  }

 private:
  // A layer's output. ONNX's Gemm takes and gives N, C, where we always have N, C, H, W.
  struct Output {
    std::string reals;
    bool is_flat = false;
    std::string codes = {};
  };

  const Link& link() const { return wiring_[at_]; }
  const Arrays& arrays() const { return model_.layers[at_ - 1].arrays; }
  template <class T>
  const T& option(const char* name) const {
    return std::get<T>(link().options.at(name));
  }
  Ints sizes(const char* name) const {
    return {option<std::vector<int>>(name).begin(), option<std::vector<int>>(name).end()};
  }
  float real(const char* name) const { return static_cast<float>(option<double>(name)); }

  std::string fresh(const std::string& wanted) {
    std::string name = wanted;
    for (int number = 2; !taken_.insert(name).second; ++number) {
      name = fmt::format("{}_{}", wanted, number);
    }
    return name;
  }

  std::string constant(const std::string& role, Constant value) {
    std::string name = fresh(link().name + "." + role);
    graph_.constants[name] = std::move(value);
    return name;
  }

  std::string list(const std::string& role, const Ints& numbers) {
    return constant(role, list_constant(Type::int64, numbers));
  }

  // Adds a node. A layer's main node has no `role`, and gets the layer's name.
  std::string add(const char* op, Names inputs, Attributes attributes = {},
                  const std::string& role = "") {
    std::string name = fresh(role.empty() ? link().name : link().name + "." + role);
    graph_.nodes.push_back({op, std::move(inputs), {name}, std::move(attributes), name});
    return name;
  }

  std::string clip(const std::string& value, Range range, const std::string& role) {
    return add("Clip",
               {value, constant("min", {Type::float32, {}, {range.min}}),
                constant("max", {Type::float32, {}, {range.max}})},
               {}, role);
  }

  std::string reshape(const std::string& value, const Ints& dims, const std::string& role) {
    return add("Reshape", {value, list("shape", dims)}, {}, role);
  }

  // Quantizes, unless `output` has its codes already, and dequantizes.
  Output on_grid(Output output, const Quantization& grid, const std::string& role) {
    const std::string scale = constant(role + "scale", {Type::float32, {}, {grid.scale}});
    const std::string zero =
        constant(role + "zero_point", {Type::uint8, {}, {1.0 * grid.zero_point}});
    if (output.codes.empty()) {
      output.codes = add("QuantizeLinear", {output.reals, scale, zero}, {}, role + "codes");
    }
    output.reals = add("DequantizeLinear", {output.codes, scale, zero}, {}, role + "reals");
    return output;
  }

  Output finish(Output output) {
    if (!frozen_) return output;
    const Quantization& grid = frozen_->grid(at_);
    // QuantizeLinear clamps to 0 and 255. A narrower range needs a Clip before it.
    if ((grid.min_code > 0 || grid.max_code < 255) && !link().kind->moves_values() &&
        output.codes.empty()) {
      output.reals = clip(output.reals, grid.range(), "clipped");
    }
    return on_grid(output, grid, "");
  }

  // The real values of link `index`, as N, C or as N, C, H, W.
  std::string view(int index, bool flat) {
    const Output& output = outputs_[index];
    if (output.is_flat == flat) return output.reals;
    const std::string viewed =
        flat ? add("Flatten", {output.reals}, {}, "view")
             : reshape(output.reals, dims_of(wiring_[index].shape, false, 0), "view");
    return frozen_ ? on_grid({viewed}, frozen_->grid(index), "view.").reals : viewed;
  }

  // The layer's first input, as it is and as N, C, H, W.
  const Output& first_input() const { return outputs_[link().inputs[0]]; }
  std::string planes() { return view(link().inputs[0], false); }

  // The inputs that follow x in Conv, ConvTranspose and Gemm, for one of `parts` groups of filters.
  // `arrange` turns our O, C, H, W into the operator's order, in which O is `axis`.
  Names weights(const auto& arrange, int64_t axis, int part = 0, int parts = 1) {
    const auto read = [&](const char* name) { return to_constant(arrays().at(name)); };
    const auto own = [&](const char* name) { return part_of(read(name), part, parts); };
    Names names = {constant("weight", arrange(own("weight")))};
    if (arrays().contains("bias")) names.push_back(constant("bias", own("bias")));
    if (!frozen_) return names;

    const auto& product = *frozen_->product(at_)->product;
    const QuantizedTensor& codes = product.weights.codes;
    Constant scales{Type::float32}, units{Type::float32};
    Constant zero_points{codes.type == CodeType::int8 ? Type::int8 : Type::uint8};
    for (const Quantization& grid : codes.grids) {
      scales.values.push_back(grid.scale);
      units.values.push_back(grid.scale * product.input().scale);
      zero_points.values.push_back(grid.zero_point);
    }
    const auto store = [&](const char* role, Constant values) {
      if (codes.grids.size() > 1) values.dims = {std::ssize(codes.grids)};
      return constant(role, part_of(values, part, parts));
    };
    return {add("DequantizeLinear",
                {names[0], store("weight_scale", scales), store("weight_zero_point", zero_points)},
                {{"axis", axis}}, "weight.reals"),
            add("DequantizeLinear", {names[1], store("bias_scale", units)}, {{"axis", 0}},
                "bias.reals")};
  }

  static Names after(const std::string& first, Names rest) {
    rest.insert(rest.begin(), first);
    return rest;
  }

  Attributes window(const char* kernel) const {
    // Our top, left, bottom, right is ONNX's order too.
    return {
        {"kernel_shape", sizes(kernel)}, {"strides", sizes("stride")}, {"pads", sizes("padding")}};
  }

  // ONNX Runtime goes wrong if the output padding is as large as the stride. In that case, the
  // input is padded with zeros instead, which adds rows and columns to the output. Any that are not
  // wanted are cut off with "pads".
  std::string with_room_for_output_padding(const std::string& x, Attributes& attributes) {
    const Ints strides = sizes("stride"), extra = sizes("output_padding");
    if (extra[0] < strides[0] && extra[1] < strides[1]) return x;
    Ints zeros(8);
    for (const int axis : {0, 1}) {
      zeros[6 + axis] = (extra[axis] + strides[axis] - 1) / strides[axis];
      std::get<Ints>(attributes["pads"])[2 + axis] += zeros[6 + axis] * strides[axis] - extra[axis];
    }
    attributes.erase("output_padding");
    const std::string padded = add("Pad", {x, list("pads", zeros)}, {}, "padded");
    return frozen_ ? on_grid({padded}, frozen_->grid(link().inputs[0]), "padded.").reals : padded;
  }

  Output add_slice() {
    const std::string x = planes();
    const Ints first = sizes("first"), count = sizes("count");
    Ints steps = link().options.contains("step") ? sizes("step") : Ints(), ends, axes;
    steps.resize(first.size(), 1);
    for (size_t i = 0; i < first.size(); ++i) {
      ends.push_back(first[i] + (count[i] - 1) * steps[i] + 1);
      axes.push_back(std::ssize(ends));
    }
    return {add("Slice", {x, list("starts", first), list("ends", ends), list("axes", axes),
                          list("steps", steps)})};
  }

  Output add_transpose() {
    const Ints order = sizes("order");
    return {add("Transpose", {planes()},
                {{"perm", Ints{0, order[0] + 1, order[1] + 1, order[2] + 1}}})};
  }

  Output add_convolution() {
    std::string x = planes();
    Attributes attributes = window("kernel");
    attributes["dilations"] = sizes("dilation");
    const auto groups = static_cast<int>(option<int64_t>("groups"));
    if (link().kind == &conv_kind) {
      attributes["group"] = groups;
      return {add("Conv", after(x, weights([](Constant same) { return same; }, 0)), attributes)};
    }
    attributes["output_padding"] = sizes("output_padding");
    x = with_room_for_output_padding(x, attributes);
    const auto is_per_channel = [&](const char* name) {
      return arrays().contains(name) && arrays().at(name).dims[0] > 1;
    };
    if (groups == 1 || !(is_per_channel("weight_scale") || is_per_channel("weight_zero_point"))) {
      attributes["group"] = groups;
      const auto arrange = [&](const Constant& ours) { return swap_channels(ours, groups); };
      return {add("ConvTranspose", after(x, weights(arrange, 1)), attributes)};
    }
    // Axis 1 of grouped weights counts the filters of only one group, so it cannot have a scale for
    // every filter. Each group becomes a ConvTranspose of its own.
    Names parts = {add("Split", {x}, {{"axis", 1}}, "part")};
    while (std::ssize(parts) < groups)
      parts.push_back(fresh(fmt::format("{}{}", parts[0], parts.size())));
    graph_.nodes.back().outputs = parts;
    const auto arrange = [](const Constant& ours) { return swap_channels(ours, 1); };
    for (int group = 0; group < groups; ++group) {
      parts[group] = add("ConvTranspose", after(parts[group], weights(arrange, 1, group, groups)),
                         attributes, "group");
    }
    return {add("Concat", parts, {{"axis", 1}})};
  }

  Output add_fully_connected() {
    const int input = link().inputs[0];
    const auto as_matrix = [](Constant ours) {
      ours.dims = {ours.dims[0], std::ssize(ours.values) / ours.dims[0]};
      return ours;
    };
    if (option<int64_t>("batch_dims") == 1) {
      const std::string x = view(input, true);
      return {add("Gemm", after(x, weights(as_matrix, 0)), {{"transB", 1}}), true};
    }
    // MatMul works along the last axis, so each row must lie there.
    const Shape shape = wiring_[input].shape;
    const bool by_channel = option<int64_t>("batch_dims") == 2;
    std::string y = view(input, false);
    if (by_channel) y = reshape(y, {0, shape.channels, shape.pixels()}, "rows");
    const Names given =
        weights([&](const Constant& ours) { return swap_channels(as_matrix(ours), 1); }, 1);
    y = add("MatMul", {y, given[0]});
    if (given.size() > 1) y = add("Add", {y, given[1]}, {}, "biased");
    return {by_channel ? reshape(y, dims_of(link().shape, false, 0), "columns") : y};
  }

  // All inputs as N, C if they all are, and otherwise as N, C, H, W.
  Output add_merge(const char* op, Attributes attributes = {}) {
    const auto is_flat = [&](int input) { return outputs_[input].is_flat; };
    const bool flat = std::all_of(link().inputs.begin(), link().inputs.end(), is_flat);
    Names inputs;
    for (const int input : link().inputs) inputs.push_back(view(input, flat));
    return {add(op, inputs, std::move(attributes)), flat};
  }

  // An operator that takes the layer's input in either form. `more` are its other inputs.
  Output add_in_any_form(const char* op, Attributes attributes = {}, Names more = {}) {
    return {add(op, after(first_input().reals, std::move(more)), std::move(attributes)),
            first_input().is_flat};
  }

  Output add_clip(Range range) {
    return {clip(first_input().reals, range, ""), first_input().is_flat};
  }

  Output add_activation(const OnnxActivation& activation) {
    graph_.opset = std::max<int64_t>(graph_.opset, activation.opset);
    Attributes attributes;
    for (const auto& [name, attribute, otherwise] : activation.settings) {
      attributes[attribute] = std::holds_alternative<float>(otherwise)
                                  ? Attribute(real(name))
                                  : Attribute(option<std::string>(name));
    }
    return add_in_any_form(activation.op, attributes);
  }

  Output add_average_pool() {
    Attributes attributes = window("size");
    attributes["count_include_pad"] = int64_t{option<bool>("count_padding")};
    return {add("AveragePool", {planes()}, attributes)};
  }

  Output add_upsample() {
    const Ints factor = sizes("factor");
    const Constant scales = list_constant(Type::float32, Ints{1, 1, factor[0], factor[1]});
    return {add("Resize", {planes(), "", constant("scales", scales)},
                {{"mode", "nearest"},
                 {"coordinate_transformation_mode", "asymmetric"},
                 {"nearest_mode", "floor"}})};
  }

  Output add_bilinear() {
    const Ints factor = sizes("factor");
    const Constant scales = list_constant(Type::float32, Ints{1, 1, factor[0], factor[1]});
    const auto& align = std::get<std::string>(link().options.at("align"));
    const char* places = align == "edges"     ? "half_pixel"
                         : align == "corners" ? "align_corners"
                                              : "asymmetric";
    return {add("Resize", {planes(), "", constant("scales", scales)},
                {{"mode", "linear"}, {"coordinate_transformation_mode", places}})};
  }

  Output add_batch_norm() {
    Names statistics;
    for (const char* name : {"weight", "bias", "mean", "variance"}) {
      statistics.push_back(constant(name, to_constant(arrays().at(name))));
    }
    return add_in_any_form("BatchNormalization",
                           {{"epsilon", real("epsilon")}, {"momentum", 1 - real("momentum")}},
                           statistics);
  }

  Output add_dropout() {
    return add_in_any_form("Dropout", {}, {constant("rate", {Type::float32, {}, {real("rate")}})});
  }

  Output add_table() {
    const std::string places =
        add("Cast", {first_input().codes}, {{"to", static_cast<int>(Type::int32)}}, "places");
    const std::string table = constant("table", to_constant(arrays().at("table")));
    return {"", first_input().is_flat, add("Gather", {table, places})};
  }

  // ONNX's operators for transformers take N, steps, C. These three convert to and from that form.
  std::string as_signal(int index) {
    const Shape shape = wiring_[index].shape;
    return reshape(outputs_[index].reals, {0, shape.channels, shape.pixels()}, "signal");
  }
  std::string swap_last_axes(const std::string& value, const std::string& role) {
    return add("Transpose", {value}, {{"perm", Ints{0, 2, 1}}}, role);
  }
  Output from_steps(const std::string& value) {
    return {reshape(swap_last_axes(value, "channels"), dims_of(link().shape, false, 0), "planes")};
  }

  // A QDQ graph cannot express how these layers round inside.
  void begin_transformer_layer(int64_t opset) {
    if (frozen_) {
      fail("tiny cannot write a frozen \"{}\" layer as ONNX; export the model before freezing it",
           link().kind_name);
    }
    graph_.opset = std::max(graph_.opset, opset);
  }

  // A stored array of the layer, with these dimensions.
  std::string stored(const char* name, Ints dims) {
    Constant values = to_constant(arrays().at(name));
    values.dims = std::move(dims);
    return constant(name, std::move(values));
  }

  Output add_embedding() {
    begin_transformer_layer(13);
    const Shape shape = link().shape;
    std::string y = add("Gather", {stored("weight", {wiring_.tokens(), shape.channels}), "input"});
    if (option<bool>("positions")) {
      y = add("Add", {y, stored("positions", {shape.width, shape.channels})}, {}, "placed");
    }
    return from_steps(y);
  }

  Output add_norm() {
    const bool is_rms = link().kind == &rms_norm_kind;
    begin_transformer_layer(is_rms ? 23 : 17);
    Names inputs = {swap_last_axes(as_signal(link().inputs[0]), "steps")};
    for (const char* name : {"weight", "bias"}) {
      if (arrays().contains(name)) inputs.push_back(stored(name, {link().shape.channels}));
    }
    return from_steps(add(is_rms ? "RMSNormalization" : "LayerNormalization", inputs,
                          {{"epsilon", real("epsilon")}}));
  }

  // x * cos + (the other channel of each pair) * sin, where x is N, C, steps. ONNX's own
  // RotaryEmbedding would need a table for each sample of the batch.
  std::string rotated(const std::string& x, Shape shape, int head_size) {
    const RotaryTable table(shape.pixels(), head_size);
    Constant cos{Type::float32, {shape.channels, shape.pixels()}}, sin = cos;
    Ints partners;
    for (int c = 0; c < shape.channels; ++c) {
      partners.push_back(c % 2 == 0 ? c + 1 : c - 1);
      for (int step = 0; step < shape.pixels(); ++step) {
        const Turn& turn = table.turns()[(step * head_size + c % head_size) / 2];
        cos.values.push_back(turn.cos);
        sin.values.push_back(c % 2 == 0 ? -turn.sin : turn.sin);
      }
    }
    const std::string others =
        add("Gather", {x, list("partners", partners)}, {{"axis", 1}}, "others");
    const std::string along = add("Mul", {x, constant("cos", std::move(cos))}, {}, "along");
    const std::string across = add("Mul", {others, constant("sin", std::move(sin))}, {}, "across");
    return add("Add", {along, across}, {}, "rotated");
  }

  Output add_attention() {
    begin_transformer_layer(23);
    const int64_t heads = option<int64_t>("heads");
    const auto size = static_cast<int>(link().shape.channels / heads);
    Names inputs;
    for (const int input : link().inputs) {
      std::string x = as_signal(input);
      if (option<bool>("rotary") && inputs.size() < 2) x = rotated(x, wiring_[input].shape, size);
      inputs.push_back(swap_last_axes(x, "steps"));
    }
    return from_steps(add("Attention", inputs,
                          {{"q_num_heads", heads},
                           {"kv_num_heads", wiring_[link().inputs[1]].shape.channels / size},
                           {"is_causal", int64_t{option<bool>("causal")}}}));
  }

  Output add_layer() {
    if (at_ == 0) return {"input"};
    if (frozen_ && arrays().contains("table")) return add_table();
    if (link().kind == &custom_kind) {
      fail("ONNX has no operator for the custom kind {}; an element-wise one exports once frozen",
           in_quotes(link().kind_name));
    }
    if (const auto* activation = find_activation(&OnnxActivation::kind, link().kind_name)) {
      return add_activation(*activation);
    }
    // One row for each other kind that ONNX has.
    static const std::map<const LayerKind*, std::function<Output(Exporter&)>> writers = {
        {&conv_kind, &Exporter::add_convolution},
        {&deconv_kind, &Exporter::add_convolution},
        {&fully_connected_kind, &Exporter::add_fully_connected},
        {&batch_norm_kind, &Exporter::add_batch_norm},
        {&max_pool_kind,
         [](Exporter& e) { return Output{e.add("MaxPool", {e.planes()}, e.window("size"))}; }},
        {&average_pool_kind, &Exporter::add_average_pool},
        {&global_average_pool_kind,
         [](Exporter& e) { return Output{e.add("GlobalAveragePool", {e.planes()})}; }},
        {&upsample_kind, &Exporter::add_upsample},
        {&bilinear_kind, &Exporter::add_bilinear},
        {&slice_kind, &Exporter::add_slice},
        {&transpose_kind, &Exporter::add_transpose},
        {&flatten_kind,
         [](Exporter& e) {
           return Output{e.add_in_any_form("Flatten").reals, true};
         }},
        {&reshape_kind,
         [](Exporter& e) {
           return Output{e.reshape(e.first_input().reals, dims_of(e.link().shape, false, 0), "")};
         }},
        {&add_kind,
         [](Exporter& e) { return e.add_merge(e.link().inputs.size() == 2 ? "Add" : "Sum"); }},
        {&mul_kind, [](Exporter& e) { return e.add_merge("Mul"); }},
        {&concat_kind,
         [](Exporter& e) {
           return e.add_merge("Concat", {{"axis", 1}});
         }},
        {&softmax_kind,
         [](Exporter& e) {
           return e.add_in_any_form("Softmax", {{"axis", 1}});
         }},
        {&relu_kind, [](Exporter& e) { return e.add_in_any_form("Relu"); }},
        {&relu6_kind,
         [](Exporter& e) {
           return e.add_clip({0, 6});
         }},
        {&clip_kind,
         [](Exporter& e) {
           return e.add_clip({e.real("min"), e.real("max")});
         }},
        {&dropout_kind, &Exporter::add_dropout},
        {&embedding_kind, &Exporter::add_embedding},
        {&layer_norm_kind, &Exporter::add_norm},
        {&rms_norm_kind, &Exporter::add_norm},
        {&attention_kind, &Exporter::add_attention},
    };
    const auto writer = writers.find(link().kind);
    if (writer == writers.end()) refuse_export(link().kind_name, "ONNX");
    return writer->second(*this);
  }

  const ModelDescription& model_;
  const Wiring& wiring_;
  const FrozenGraph* frozen_;
  int at_ = 0;  // the link that is being written
  std::vector<Output> outputs_;
  std::set<std::string> taken_ = {"input", "output"};
  Graph graph_;
};

}  // namespace
}  // namespace detail::exchange

void export_onnx(const Network& network, const std::string& path) {
  ModelDescription model = network.describe();
  const detail::Wiring& wiring = detail::graph_of(network).wiring;
  for (int i = 1; i < wiring.size(); ++i) {
    // ONNX has no connection tables, so the weights of missing connections are written as 0.
    if (const auto* product = dynamic_cast<const detail::LinearLayer*>(wiring[i].layer.get())) {
      const Tensor weights = product->real_weights().weights;
      model.layers[i - 1].arrays["weight"].values =
          std::vector<float>(weights.begin(), weights.end());
    }
  }
  detail::replace_file(path, detail::about(path, [&] {
                         return serialize(detail::exchange::Exporter(model, wiring, nullptr).run());
                       }));
}

void export_onnx(const FrozenModel& model, const std::string& path) {
  const detail::FrozenGraph& graph = detail::graph_of(model);
  // ONNX gets weights in groups as the ordinary int8 codes that they stand for.
  ModelDescription description = graph.description;
  for (int i = 1; i < graph.wiring.size(); ++i) {
    if (!graph.product(i)) continue;
    detail::store_without_groups(graph.weights(i).codes, description.layers[i - 1]);
  }
  detail::exchange::Exporter exporter(description, graph.wiring, &graph);
  detail::replace_file(path, serialize(exporter.run()));
}

}  // namespace tiny
