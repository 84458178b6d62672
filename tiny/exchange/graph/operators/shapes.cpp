// Operators that reshape, reorder, join or slice tensors, without changing any value.
#include <algorithm>
#include <numeric>

#include "../../../../layers/describe/catalog.h"
#include "operators.h"

namespace tiny::detail::exchange {
namespace {

// In the shape, 0 copies the old size and -1 is whatever is left.
Ints reshape(Call& call, const Ints& dims) {
  Ints result = call.whole_numbers(1);
  const bool zero_copies = call.integer("allowzero", 0) == 0;
  for (size_t i = 0; i < std::min(result.size(), dims.size()); ++i) {
    if (result[i] == 0 && zero_copies) result[i] = dims[i];
  }
  if (const auto open = std::find(result.begin(), result.end(), -1); open != result.end()) {
    *open = 1;
    *open = count_of(dims) / std::max<int64_t>(count_of(result), 1);
  }
  return result;
}

Ints flatten(Call& call, const Ints& dims) {
  const int64_t axis = call.integer("axis", 1);
  const auto cut = axis == std::ssize(dims)
                       ? dims.end()
                       : dims.begin() + static_cast<int>(axis_of(axis, dims.size()));
  return {count_of({dims.begin(), cut}), count_of({cut, dims.end()})};
}

// Without axes it drops every size of 1.
Ints squeeze(Call& call, const Ints& dims) {
  std::set<size_t> axes;
  for (const int64_t axis : call.list("axes", 1)) axes.insert(axis_of(axis, dims.size()));
  Ints result;
  for (size_t i = 0; i < dims.size(); ++i) {
    if (axes.empty() ? dims[i] != 1 : !axes.contains(i)) result.push_back(dims[i]);
  }
  return result;
}

Ints unsqueeze(Call& call, Ints dims) {
  const Ints given = call.list("axes", 1);
  std::set<size_t> axes;
  for (const int64_t axis : given) axes.insert(axis_of(axis, dims.size() + given.size()));
  if (axes.size() != given.size() || axes.size() > max_rank) {
    fail("\"axes\" cannot be {}", shown(given));
  }
  for (const size_t axis : axes) dims.insert(dims.begin() + static_cast<int>(axis), 1);
  return dims;
}

Ints viewed(Call& call, const Ints& dims) {
  Ints result = call.op() == "Reshape"     ? reshape(call, dims)
                : call.op() == "Flatten"   ? flatten(call, dims)
                : call.op() == "Squeeze"   ? squeeze(call, dims)
                : call.op() == "Unsqueeze" ? unsqueeze(call, dims)
                                           : dims;
  if (count_of(result) != count_of(dims)) {
    fail("it cannot make the shape {} from the shape {}", shown(result), shown(dims));
  }
  return result;
}

// simplify makes a node for each output of a Split, and numbers them.
Span split_part(Call& call, int64_t size) {
  const int64_t part = call.integer("part", 0), parts = call.integer("parts", 1);
  if (part < 0 || part >= parts || parts > max_merged) fail("it has no part {} of {}", part, parts);
  call.require("num_outputs", parts);
  const Ints sizes = call.list("split", 1);
  if (sizes.empty()) {
    const int64_t each = (size + parts - 1) / parts, first = std::min(part * each, size);
    return {first, std::min(each, size - first)};
  }
  for (const int64_t one : sizes) to_size(one, "split", 0);
  if (std::ssize(sizes) != parts ||
      std::accumulate(sizes.begin(), sizes.end(), int64_t{}) != size) {
    fail("it cannot split {} into {} parts as {}", size, parts, shown(sizes));
  }
  return {std::accumulate(sizes.begin(), sizes.begin() + part, int64_t{}), sizes[part]};
}

}  // namespace

Activation import_view(Call& call) {
  Activation x = call.activation(0);
  const int64_t batch = x.dims[0];
  x.dims = viewed(call, x.graph_dims());
  // A first size of 1 can stand for the batch, as long as another size follows it.
  x.lacks_batch = batch == 1 && (x.lacks_batch || call.op() == "Squeeze") &&
                  (x.dims.size() < 2 || x.dims[0] != 1);
  if (x.lacks_batch) x.dims.insert(x.dims.begin(), 1);
  if (x.dims == Ints{batch}) x.dims.push_back(1);
  x.is_in_rows = x.dims.size() == 2 && x.dims[0] > batch && x.dims[0] % batch == 0;
  if (x.is_in_rows) x.dims = {batch, x.dims[0] / batch, x.dims[1]};
  if (x.dims.empty() || x.dims[0] != batch) {
    fail("it moves values into or out of the batch axis; keep the first size as it is");
  }
  return x;
}

Constant fold_view(Call& call) {
  call.reserve(call.constant(0).dims);
  Constant result = call.constant(0);
  result.dims = viewed(call, result.dims);
  return result;
}

Constant fold_shape(Call& call) {
  const Ints dims = call.dims(0);
  const int64_t rank = std::ssize(dims);
  const auto place = [&](int64_t at) {
    return std::clamp<int64_t>(at < 0 ? at + rank : at, 0, rank);
  };
  const int64_t start = place(call.integer("start", 0));
  const int64_t end = std::max(start, place(call.integer("end", rank)));
  return {Type::int64, {end - start}, {dims.begin() + start, dims.begin() + end}};
}

Ints read_order(Call& call, const Ints& dims) {
  Ints reversed(dims.size());
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  Ints order = call.attribute("perm", reversed);
  if (!std::is_permutation(reversed.begin(), reversed.end(), order.begin(), order.end())) {
    fail("\"perm\" cannot be {} for {}", shown(order), shown(dims));
  }
  return order;
}

Activation import_transpose(Call& call) {
  const Activation x = call.activation(0);
  if (!x.lacks_batch) return call.draft.transposed(x, read_order(call, x.dims));
  Ints order = {0};
  for (const int64_t axis : read_order(call, x.graph_dims())) order.push_back(axis + 1);
  return call.draft.transposed(x, order);
}

// The concat layer joins only channels. So the axis is moved to the channels, and back afterwards.
Activation import_concat(Call& call) {
  Draft& draft = call.draft;
  Activation first = call.reals(0);
  const size_t rank = first.dims.size(), axis = call.axis(call.integer("axis", 1), rank);
  if (call.inputs() == 1) return first;
  if (axis == 0) fail("\"axis\" is 0, but tiny cannot join tensors along the batch axis");
  std::vector<Activation> parts;
  for (size_t i = 0; i < call.inputs(); ++i) {
    if (call.reals(i).dims.size() != rank) fail("its inputs differ in their dimensions");
    parts.push_back(draft.shaped(draft.with_axis_moved(call.reals(i), axis, 1)));
  }
  return draft.with_axis_moved(draft.add({"concat"}, parts, rank), 1, axis);
}

std::vector<Span> read_spans(Call& call, const Ints& dims) {
  std::vector<Span> spans;
  for (const int64_t size : dims) spans.push_back({0, size});
  if (call.op() == "tiny.Part") {
    Span& span = spans[call.axis(call.integer("axis", 0), dims.size())];
    span = split_part(call, span.count);
    return spans;
  }
  const Ints starts = call.list("starts", 1), ends = call.list("ends", 2);
  Ints axes = call.list("axes", 3), steps = call.list("steps", 4);
  for (int64_t axis = std::ssize(axes); axis < std::ssize(starts); ++axis) axes.push_back(axis);
  steps.resize(starts.size(), 1);
  if (ends.size() != starts.size()) {
    fail("it has {} starts and {} ends", starts.size(), ends.size());
  }
  for (size_t i = 0; i < starts.size(); ++i) {
    const size_t axis = call.axis(axes[i], dims.size());
    const int64_t size = dims[axis], step = steps[i];
    if (step == 0) fail("a step cannot be 0");
    const auto place = [&](int64_t at, int64_t low) {
      return std::min(std::max(at < 0 ? at + size : at, low), step > 0 ? size : size - 1);
    };
    const int64_t start = place(starts[i], 0), end = place(ends[i], step > 0 ? 0 : -1);
    const int64_t count = std::max<int64_t>((end - start + step + (step > 0 ? -1 : 1)) / step, 0);
    spans[axis] = {start, count, count > 1 ? step : 1};
  }
  return spans;
}

Activation import_slice(Call& call) {
  Draft& draft = call.draft;
  Activation x = call.activation(0);
  const size_t rank = x.dims.size(), channels = draft.has_channels_last(x) ? rank - 1 : 1;
  std::vector<Span> spans = read_spans(call, x.dims);
  if (spans[0].count != x.dims[0] || spans[0].step != 1) fail("it takes a part of the batch");
  std::rotate(spans.begin() + 1, spans.begin() + static_cast<int>(channels), spans.end());
  std::vector<int> first, count, step;
  for (const Span& span : std::span(spans).subspan(1)) {
    first.push_back(to_size(span.first, "a start", 0));
    count.push_back(to_size(span.count, "the size of a slice"));
    step.push_back(to_size(span.step, "a step"));
  }
  Slice slice(first, count);
  if (step != std::vector(step.size(), 1)) slice.options["step"] = step;
  x = draft.shaped(draft.with_axis_moved(x, channels, 1));
  return draft.with_axis_moved(draft.add(slice, {x}, rank), 1, channels);
}

}  // namespace tiny::detail::exchange
