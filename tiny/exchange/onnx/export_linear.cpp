// The ONNX nodes for convolutions and fully connected layers, with their weights.
#include "exporter.h"

namespace tiny::detail::exchange::to_onnx {
namespace {

// Part `index` of `count` along the first axis. A scalar is the same for every part.
Constant part_of(const Constant& whole, int64_t index, int64_t count) {
  if (whole.dims.empty()) return whole;
  const int64_t size = std::ssize(whole.values) / count;
  Ints dims = whole.dims;
  dims[0] /= count;
  return take(whole, walk({size}, {1}, index * size), dims);
}

// The inputs that follow x in Conv, ConvTranspose and Gemm, for one of `parts` groups of filters.
// `arrange` turns our O, C, H, W into the operator's order, in which O is `axis`.
Names weights(Exporter& e, const auto& arrange, int64_t axis, int part = 0, int parts = 1) {
  const auto read = [&](const char* name) { return to_constant(e.arrays().at(name)); };
  const auto own = [&](const char* name) { return part_of(read(name), part, parts); };
  Names names = {e.constant("weight", arrange(own("weight")))};
  if (e.arrays().contains("bias")) names.push_back(e.constant("bias", own("bias")));
  if (!e.frozen()) return names;

  const auto& product = *e.frozen()->product(e.at())->product;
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
    return e.constant(role, part_of(values, part, parts));
  };
  return {e.add("DequantizeLinear",
                {names[0], store("weight_scale", scales), store("weight_zero_point", zero_points)},
                {{"axis", axis}}, "weight.reals"),
          e.add("DequantizeLinear", {names[1], store("bias_scale", units)}, {{"axis", 0}},
                "bias.reals")};
}

// ONNX Runtime goes wrong if the output padding is as large as the stride. In that case, the
// input is padded with zeros instead, which adds rows and columns to the output. Any that are not
// wanted are cut off with "pads".
std::string with_room_for_output_padding(Exporter& e, const std::string& x,
                                         Attributes& attributes) {
  const Ints strides = e.sizes("stride"), extra = e.sizes("output_padding");
  if (extra[0] < strides[0] && extra[1] < strides[1]) return x;
  Ints zeros(8);
  for (const int axis : {0, 1}) {
    zeros[6 + axis] = (extra[axis] + strides[axis] - 1) / strides[axis];
    std::get<Ints>(attributes["pads"])[2 + axis] += zeros[6 + axis] * strides[axis] - extra[axis];
  }
  attributes.erase("output_padding");
  const std::string padded = e.add("Pad", {x, e.list("pads", zeros)}, {}, "padded");
  return e.frozen() ? e.on_grid({padded}, e.frozen()->grid(e.link().inputs[0]), "padded.").reals
                    : padded;
}

}  // namespace

Output add_convolution(Exporter& e) {
  std::string x = e.planes();
  Attributes attributes = e.window("kernel");
  attributes["dilations"] = e.sizes("dilation");
  const auto groups = static_cast<int>(e.option<int64_t>("groups"));
  if (e.link().kind == &conv_kind) {
    attributes["group"] = groups;
    const auto arrange = [](Constant same) { return same; };
    return {e.add("Conv", after(x, weights(e, arrange, 0)), attributes)};
  }
  attributes["output_padding"] = e.sizes("output_padding");
  x = with_room_for_output_padding(e, x, attributes);
  const auto is_per_channel = [&](const char* name) {
    return e.arrays().contains(name) && e.arrays().at(name).dims[0] > 1;
  };
  if (groups == 1 || !(is_per_channel("weight_scale") || is_per_channel("weight_zero_point"))) {
    attributes["group"] = groups;
    const auto arrange = [&](const Constant& ours) { return swap_channels(ours, groups); };
    return {e.add("ConvTranspose", after(x, weights(e, arrange, 1)), attributes)};
  }
  // Axis 1 of grouped weights counts the filters of only one group, so it cannot have a scale for
  // every filter. Each group becomes a ConvTranspose of its own.
  Names parts = {e.add("Split", {x}, {{"axis", 1}}, "part")};
  while (std::ssize(parts) < groups)
    parts.push_back(e.fresh(fmt::format("{}{}", parts[0], parts.size())));
  e.graph().nodes.back().outputs = parts;
  const auto arrange = [](const Constant& ours) { return swap_channels(ours, 1); };
  for (int group = 0; group < groups; ++group) {
    parts[group] =
        e.add("ConvTranspose", after(parts[group], weights(e, arrange, 1, group, groups)),
              attributes, "group");
  }
  return {e.add("Concat", parts, {{"axis", 1}})};
}

Output add_fully_connected(Exporter& e) {
  const int input = e.link().inputs[0];
  const auto as_matrix = [](Constant ours) {
    ours.dims = {ours.dims[0], std::ssize(ours.values) / ours.dims[0]};
    return ours;
  };
  if (e.option<int64_t>("batch_dims") == 1) {
    const std::string x = e.view(input, true);
    return {e.add("Gemm", after(x, weights(e, as_matrix, 0)), {{"transB", 1}}), true};
  }
  // MatMul works along the last axis, so each row must lie there.
  const Shape shape = e.wiring()[input].shape;
  const bool by_channel = e.option<int64_t>("batch_dims") == 2;
  std::string y = e.view(input, false);
  if (by_channel) y = e.reshape(y, {0, shape.channels, shape.pixels()}, "rows");
  const auto arrange = [&](const Constant& ours) { return swap_channels(as_matrix(ours), 1); };
  const Names given = weights(e, arrange, 1);
  y = e.add("MatMul", {y, given[0]});
  if (given.size() > 1) y = e.add("Add", {y, given[1]}, {}, "biased");
  return {by_channel ? e.reshape(y, dims_of(e.link().shape, false, 0), "columns") : y};
}

}  // namespace tiny::detail::exchange::to_onnx
