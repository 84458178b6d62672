#include "exporter.h"

namespace tiny::detail::exchange::to_onnx {

Constant to_constant(const Array& array) {
  constexpr Type types[] = {Type::float32, Type::uint8, Type::int8, Type::int32};
  Constant constant{types[array.values.index()], {array.dims.begin(), array.dims.end()}};
  std::visit([&](const auto& values) { constant.values.assign(values.begin(), values.end()); },
             array.values);
  return constant;
}

Ints dims_of(Shape shape, bool flat, int64_t batch) {
  return flat ? Ints{batch, shape.size()} : Ints{batch, shape.channels, shape.height, shape.width};
}

Names after(const std::string& first, Names rest) {
  rest.insert(rest.begin(), first);
  return rest;
}

Graph Exporter::run() {
  write_metadata(model_, graph_);
  graph_.inputs = {{"input", Type::float32, dims_of(model_.input, false, free_size)}};
  if (wiring_.tokens() > 0)
    graph_.inputs = {{"input", Type::int64, {free_size, model_.input.width}}};
  for (at_ = 0; at_ < wiring_.size(); ++at_) {
    outputs_.push_back(in_layer(link().name, [&] { return finish(add_layer(*this)); }));
  }
  at_ = wiring_.size() - 1;
  const bool flat = link().shape.pixels() == 1;
  const std::string last = view(at_, flat);
  if (last == "input") add("Identity", {last});
  graph_.outputs = {{"output", Type::float32, dims_of(link().shape, flat, free_size)}};
  if (model_.options.at("task") == OptionValue(std::string("generate"))) {
    as_steps(*this, at_, "logits");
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

Attributes Exporter::window(const char* kernel) const {
  // Our top, left, bottom, right is ONNX's order too.
  return {
      {"kernel_shape", sizes(kernel)}, {"strides", sizes("stride")}, {"pads", sizes("padding")}};
}

std::string Exporter::view(int index, bool flat) {
  const Output& output = outputs_[index];
  if (output.is_flat == flat) return output.reals;
  const std::string viewed =
      flat ? add("Flatten", {output.reals}, {}, "view")
           : reshape(output.reals, dims_of(wiring_[index].shape, false, 0), "view");
  return frozen_ ? on_grid({viewed}, frozen_->grid(index), "view.").reals : viewed;
}

std::string Exporter::fresh(const std::string& wanted) {
  std::string name = wanted;
  for (int number = 2; !taken_.insert(name).second; ++number) {
    name = fmt::format("{}_{}", wanted, number);
  }
  return name;
}

std::string Exporter::constant(const std::string& role, Constant value) {
  std::string name = fresh(link().name + "." + role);
  graph_.constants[name] = std::move(value);
  return name;
}

std::string Exporter::list(const std::string& role, const Ints& numbers) {
  return constant(role, list_constant(Type::int64, numbers));
}

std::string Exporter::add(const char* op, Names inputs, Attributes attributes,
                          const std::string& role) {
  std::string name = fresh(role.empty() ? link().name : link().name + "." + role);
  graph_.nodes.push_back({op, std::move(inputs), {name}, std::move(attributes), name});
  return name;
}

std::string Exporter::clip(const std::string& value, Range range, const std::string& role) {
  return add("Clip",
             {value, constant("min", {Type::float32, {}, {range.min}}),
              constant("max", {Type::float32, {}, {range.max}})},
             {}, role);
}

std::string Exporter::reshape(const std::string& value, const Ints& dims, const std::string& role) {
  return add("Reshape", {value, list("shape", dims)}, {}, role);
}

Output Exporter::add_in_any_form(const char* op, Attributes attributes, Names more) {
  return {add(op, after(first_input().reals, std::move(more)), std::move(attributes)),
          first_input().is_flat};
}

Output Exporter::on_grid(Output output, const Quantization& grid, const std::string& role) {
  const std::string scale = constant(role + "scale", {Type::float32, {}, {grid.scale}});
  const std::string zero =
      constant(role + "zero_point", {Type::uint8, {}, {1.0 * grid.zero_point}});
  if (output.codes.empty()) {
    output.codes = add("QuantizeLinear", {output.reals, scale, zero}, {}, role + "codes");
  }
  output.reals = add("DequantizeLinear", {output.codes, scale, zero}, {}, role + "reals");
  return output;
}

Output Exporter::finish(Output output) {
  if (!frozen_) return output;
  const Quantization& grid = frozen_->grid(at_);
  // QuantizeLinear clamps to 0 and 255. A narrower range needs a Clip before it.
  if ((grid.min_code > 0 || grid.max_code < 255) && !link().kind->moves_values() &&
      output.codes.empty()) {
    output.reals = clip(output.reals, grid.range(), "clipped");
  }
  return on_grid(output, grid, "");
}

}  // namespace tiny::detail::exchange::to_onnx
