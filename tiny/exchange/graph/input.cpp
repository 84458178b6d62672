#include "input.h"

#include <algorithm>

#include "../../model/text.h"
#include "call.h"

namespace tiny::detail::exchange {
namespace {

// Lists the possible meanings of the input's axes after the batch, the most likely first. 0 is the
// channels, 1 is the height and 2 is the width. ONNX's own order is first, unless the graph has its
// channels last.
std::vector<Ints> possible_sides(size_t rank, bool has_channels_last, bool may_shuffle) {
  std::vector<Ints> all = rank == 2   ? std::vector<Ints>{{0}}
                          : rank == 3 ? std::vector<Ints>{{0, 1}, {1, 2}, {2, 0}, {1, 0}}
                                      : std::vector<Ints>{{0, 1, 2}, {1, 2, 0}};
  if (has_channels_last) std::rotate(all.begin(), all.begin() + 1, all.end());
  if (!has_channels_last && !may_shuffle) all.resize(1);
  return all;
}

Ints long_sides(Shape shape) {
  Ints sides{shape.channels, shape.height, shape.width};
  std::erase(sides, 1);
  return sides;
}

// The same sizes, apart from sizes of 1, or any shape for a flat row of as many values.
bool can_be_given_as(Shape own, Shape given) {
  return long_sides(own) == long_sides(given) || long_sides(own) == Ints{given.size()};
}

InputReading reading_as(const Port& port, const Ints& sides, std::optional<Shape> given) {
  Ints dims = port.dims, lengths(3, 1), strides;
  dims[0] = dims[0] == free_size ? free_batch : to_size(dims[0], "the batch size");
  for (size_t i = 0; i < sides.size(); ++i) {
    if (dims[i + 1] == free_size) {
      if (!given) {
        fail({fmt::format("its input has no fixed size for axis {}", i + 1),
              "; give a sample's channels, height and width with ", Option{"input"}});
      }
      dims[i + 1] = Ints{given->channels, given->height, given->width}[sides[i]];
    }
    lengths[sides[i]] = dims[i + 1];
  }
  const Shape shape = checked_shape(lengths[0], lengths[1], lengths[2]);
  for (const int64_t side : sides) strides.push_back(strides_of(lengths)[side]);
  const Type type = is_real(port.type) ? Type::float32 : port.type;
  return {shape,
          {.dims = dims, .type = type, .shuffle = Shuffle::of(without_batch(dims), strides)},
          sides.size() > 1 && sides.back() == 0,
          sides};
}

// The graph takes one flat row. It does not say how the channels are ordered in that row, so the
// user must.
Shuffle order_in_row(Shape shape, std::optional<InputOrder> order) {
  if (!order) {
    fail({"its input is one flat row, which can hold a sample of ", to_string(shape),
          " in two orders; give ", Option{"input_order", {"channels-first"}},
          " for x0, x1... y0, y1..., or ", Option{"input_order", {"channels-last"}},
          " for x0, y0, z0, x1..."});
  }
  if (order == InputOrder::channels_first) return {};
  return Shuffle::of({shape.pixels(), shape.channels}, {1, shape.pixels()});
}

}  // namespace

std::vector<InputReading> readings_of(const Graph& graph, const ImportOptions& options,
                                      bool may_shuffle) {
  const std::optional<Shape>& given = options.input;
  const Port& port = graph.inputs[0];
  const size_t rank = port.dims.size();
  if (rank < 2 || rank > 4) {
    fail("its input has {} dimensions; export it as N, C, H, W, as N, C, L or as N, C", rank);
  }
  if (given) checked_shape(given->channels, given->height, given->width);
  std::vector<InputReading> readings;
  std::optional<Shape> usual;
  for (const Ints& sides : possible_sides(rank, graph.has_channels_last, may_shuffle)) {
    InputReading reading = reading_as(port, sides, given);
    if (!may_shuffle && !reading.value.shuffle.empty()) continue;
    if (!usual) usual = reading.shape;
    const Ints own = long_sides(reading.shape);
    if (given && !can_be_given_as(reading.shape, *given)) continue;
    if (given && own.size() == 1 && given->channels > 1 && given->pixels() > 1) {
      reading.value.shuffle = order_in_row(*given, options.input_order);
    }
    reading.shape = given.value_or(reading.shape);
    readings.push_back(reading);
  }
  if (readings.empty()) {
    fail("its input is {}, which cannot be given as {}; the graph fixes that size",
         to_string(*usual), to_string(*given));
  }
  return readings;
}

bool asks_for_other_size(const Graph& graph, const ImportOptions& options, bool may_shuffle) {
  const Ints& dims = graph.inputs[0].dims;
  if (!options.input || dims.size() < 3 || contains(without_batch(dims), free_size)) return false;
  const std::vector<InputReading> readings = readings_of(graph, {}, may_shuffle);
  return std::none_of(readings.begin(), readings.end(), [&](const InputReading& reading) {
    return can_be_given_as(reading.shape, *options.input);
  });
}

InputReading with_other_size(const Graph& graph, const InputReading& own, Shape given) {
  if (given.channels != own.shape.channels) fail("the number of channels cannot change");
  Port port = graph.inputs[0];
  std::fill(port.dims.begin() + 1, port.dims.end(), free_size);
  InputReading reading = reading_as(port, own.sides, given);
  if (reading.shape != given) fail("it reads a signal, so only its length can change");
  return reading;
}

Shape output_shape(Draft& draft, const InputReading& input, bool has_channels_last,
                   Activation& output) {
  const size_t rank = output.dims.size();
  const bool is_like_input =
      rank > 2 && output.dims == input.value.dims && input.shape != shape_of(output.dims);
  // An autoencoder's output row has the same order as its input row.
  if (output.dims == input.value.dims && rank == 2 && !input.value.shuffle.empty()) {
    output.dims = {output.dims[0], input.shape.pixels(), input.shape.channels};
    output = draft.with_axis_moved(output, 2, 1);
    return input.shape;
  }
  const bool moves = is_like_input ? input.has_channels_last
                                   : (has_channels_last || input.has_channels_last) &&
                                         draft.has_channels_last(output);
  if (moves) output = draft.with_axis_moved(output, rank - 1, 1);
  return is_like_input ? input.shape : shape_of(output.dims);
}

}  // namespace tiny::detail::exchange
