#include "user_units.h"

#include <utility>

#include "../../model/inputs.h"
#include "../../model/scaling.h"
#include "../graph/bend_sum.h"
#include "steps.h"

namespace tiny::detail::tflite {
namespace {

// A map for each value must follow the file's order, which is H, W, C.
Scaling in_file_order(const Scaling& scaling, Shape shape) {
  Scaling ordered = scaling;
  for (int i = 0; std::ssize(scaling.mean) == shape.size() && i < shape.size(); ++i) {
    const int from = i % shape.channels * shape.pixels() + i / shape.channels;
    ordered.mean[i] = scaling.mean[from];
    ordered.deviation[i] = scaling.deviation[from];
    if (!scaling.bends.empty()) ordered.bends[i] = scaling.bends[from];
  }
  return ordered;
}

// Adds float operators, each of which reads the one before it. They work on
// 1 x values x maps x 1, and the last axis grows to a bend's pieces while those are summed.
class MapWriter {
 public:
  MapWriter(Writer& writer, const Scaling& scaling, Shape shape)
      : writer_(writer),
        scaling_(in_file_order(scaling, shape)),
        maps_(std::max(1, static_cast<int>(scaling.mean.size()))),
        shape_(shape),
        whole_(port_dims(shape)),
        parts_{1, shape.size() / maps_, maps_, 1} {}

  int to_codes(int codes) {
    const int input = last_ = writer_.variable(whole_, Element::float32, 0);
    if (!scaling_.changes_from.empty()) subtract_last_steps(input);
    view_as(parts_);
    bend(false);
    with_constant(Code::SUB, scaling_.mean, parts_);
    with_constant(Code::DIV, scaling_.deviation, parts_);
    view_as(whole_);
    writer_.add(Code::QUANTIZE, {last_}, codes);
    return input;
  }

  int from_codes(int codes, int input, Shape input_shape) {
    append(Code::DEQUANTIZE, {codes}, whole_);
    if (scaling_.empty()) return last_;
    view_as(parts_);
    with_constant(Code::MUL, scaling_.deviation, parts_);
    with_constant(Code::ADD, scaling_.mean, parts_);
    bend(true);
    if (!scaling_.changes_from.empty()) add_last_values(input, input_shape);
    view_as(whole_);
    return last_;
  }

 private:
  void append(Code code, const Indices& inputs, const Indices& dims, OpSettings settings = {}) {
    last_ = writer_.add(code, inputs, writer_.variable(dims, Element::float32, 0), settings);
  }

  void view_as(const Indices& dims) { append(Code::RESHAPE, {last_, writer_.list(dims)}, dims); }

  OpSettings settings_for(Code code) {
    if (code == Code::ADD) return CreateAddOptions(writer_.builder);
    if (code == Code::SUB) return CreateSubOptions(writer_.builder);
    if (code == Code::MUL) return CreateMulOptions(writer_.builder);
    if (code == Code::DIV) return CreateDivOptions(writer_.builder);
    return {};
  }

  int constant_of(const std::vector<float>& values, const Indices& dims) {
    return writer_.variable(dims, Element::float32,
                            writer_.buffer(std::as_bytes(std::span(values))));
  }

  void with_tensor(Code code, int other, const Indices& dims) {
    append(code, {last_, other}, dims, settings_for(code));
  }

  void with_constant(Code code, const std::vector<float>& values, const Indices& dims) {
    with_tensor(code, constant_of(values, {1, 1, maps_, dims[3]}), dims);
  }

  void sum_along(int axis, const Indices& dims) {
    const int axes = writer_.list({axis});
    append(Code::SUM, {last_, axes}, dims, CreateReduceOptions(writer_.builder, true));
  }

  // The next three functions are for a forecast (model/forecast.h). To pick values, they multiply
  // by zeros and ones. The first gives each channel's last step, as 1 x 1 x channels x 1.
  void pick_last_steps(int input, Shape shape) {
    const Indices windows{1, shape.pixels(), shape.channels, 1};
    std::vector<float> is_last(shape.pixels());
    is_last.back() = 1;
    last_ = input;
    view_as(windows);
    with_tensor(Code::MUL, constant_of(is_last, {1, shape.pixels(), 1, 1}), windows);
    sum_along(1, {1, 1, shape.channels, 1});
  }

  void subtract_last_steps(int input) {
    const Indices windows{1, shape_.pixels(), shape_.channels, 1};
    std::vector<float> is_earlier(shape_.pixels(), 1);
    is_earlier.back() = 0;
    pick_last_steps(input, shape_);
    with_tensor(Code::MUL, constant_of(is_earlier, {1, shape_.pixels(), 1, 1}), windows);
    const int subtracted = std::exchange(last_, input);
    view_as(windows);
    with_tensor(Code::SUB, subtracted, windows);
  }

  void add_last_values(int input, Shape shape) {
    const int changes = last_;
    const Indices pairs{1, shape.channels, maps_, 1};
    std::vector<float> is_own_channel(int64_t{shape.channels} * maps_);
    for (int k = 0; k < maps_; ++k) {
      is_own_channel[scaling_.changes_from[k] / shape.pixels() * maps_ + k] = 1;
    }
    pick_last_steps(input, shape);
    view_as({1, shape.channels, 1, 1});
    with_tensor(Code::MUL, constant_of(is_own_channel, pairs), pairs);
    sum_along(1, parts_);
    with_tensor(Code::ADD, changes, parts_);
  }

  void bend(bool inverse) {
    if (scaling_.bends.empty()) return;
    const exchange::BendSum sum = exchange::sum_for(scaling_.bends, inverse);
    const Indices terms{1, parts_[1], maps_, sum.pieces};
    with_constant(Code::MAXIMUM, sum.low, terms);
    with_constant(Code::MINIMUM, sum.high, terms);
    with_constant(Code::SUB, sum.start, terms);
    with_constant(Code::DIV, sum.width, terms);
    with_constant(Code::MUL, sum.rise, terms);
    sum_along(3, parts_);
    with_constant(Code::ADD, sum.base, parts_);
  }

  Writer& writer_;
  Scaling scaling_;
  int maps_;
  Shape shape_;
  Indices whole_, parts_;
  int last_ = 0;  // the tensor that the next operator reads
};

}  // namespace

int add_input_map(Writer& writer, const FrozenGraph& graph, int codes) {
  for (const Column& column : graph.info.recipe.table) {
    if (column.offset == 0 || column.role == ColumnRole::ignored) continue;
    fail(
        "the numbers of \"{}\" have more digits than TensorFlow Lite's floats; export the model as "
        "C or ONNX, or subtract {} from that column and train again",
        column_name(column), column.offset);
  }
  if (graph.outer_input.empty()) return codes;
  return MapWriter(writer, graph.outer_input, graph.wiring[0].shape).to_codes(codes);
}

int add_output_map(Writer& writer, const FrozenGraph& graph, int codes, int input) {
  if (graph.outer_input.empty() && graph.outer_output.empty()) return codes;
  return MapWriter(writer, graph.outer_output, graph.wiring.last().shape)
      .from_codes(codes, input, graph.wiring[0].shape);
}

BetweenMaps between_maps(const File& file, const Recipe& recipe, int64_t output) {
  const auto& all = *file.subgraph().operators();
  BetweenMaps rest{short_list(file.subgraph().inputs()), output, {all.begin(), all.end()}};
  std::vector<const Operator*>& operators = rest.operators;
  const auto is_float = [&](int64_t tensor) {
    return file.variable(tensor).element() == Element::float32;
  };
  const auto has_code = [&](Code code) {
    return [&file, code](const Operator* op) {
      return file.code_of(*op) == code && short_list(op->inputs()).size() == 1;
    };
  };
  if (!recipe.input.empty() && rest.inputs.size() == 1 && is_float(rest.inputs[0])) {
    const auto first = std::find_if(operators.begin(), operators.end(), has_code(Code::QUANTIZE));
    if (first == operators.end()) fail("its scaling lacks a QUANTIZE; the file is damaged");
    rest.inputs = short_list((*first)->outputs());
    operators.erase(operators.begin(), first + 1);
  }
  if (!recipe.output.empty() && is_float(output)) {
    const auto last = std::find_if(operators.begin(), operators.end(), has_code(Code::DEQUANTIZE));
    if (last == operators.end()) fail("its scaling lacks a DEQUANTIZE; the file is damaged");
    rest.output = short_list((*last)->inputs())[0];
    operators.erase(last, operators.end());
  }
  return rest;
}

}  // namespace tiny::detail::tflite
