#include <algorithm>
#include <numeric>

#include "../../../layers/describe/catalog.h"
#include "draft.h"

namespace tiny::detail::exchange {
namespace {

Ints sides_of(Shape shape) { return {shape.channels, shape.height, shape.width}; }

Ints reordered(const Ints& list, const Ints& order) {
  Ints result;
  for (const int64_t place : order) result.push_back(list[place]);
  return result;
}

Ints moving(size_t rank, size_t from, size_t to) {
  Ints order(rank);
  std::iota(order.begin(), order.end(), 0);
  order.erase(order.begin() + static_cast<int>(from));
  order.insert(order.begin() + static_cast<int>(to), static_cast<int64_t>(from));
  return order;
}

// Transposes without moving values. Returns std::nullopt if the shuffle cannot express that.
std::optional<Activation> transposed_view(Activation value, const Ints& order) {
  std::optional<Ints> strides = value.shuffle.strides_over(without_batch(value.dims));
  if (!strides) return {};
  strides->insert(strides->begin(), 0);
  value.dims = reordered(value.dims, order);
  value.shuffle = Shuffle::of(without_batch(value.dims), without_batch(reordered(*strides, order)));
  return value;
}

}  // namespace

Shuffle Shuffle::of(const Ints& sizes, const Ints& strides) {
  Shuffle merged;
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i] == 1) continue;
    if (!merged.empty() && merged.strides.back() == sizes[i] * strides[i]) {
      merged.sizes.back() *= sizes[i];
      merged.strides.back() = strides[i];
    } else {
      merged.sizes.push_back(sizes[i]);
      merged.strides.push_back(strides[i]);
    }
  }
  return merged.sizes.size() > 1 ? merged : Shuffle{};
}

std::optional<Ints> Shuffle::strides_over(const Ints& others) const {
  if (empty()) return strides_of(others);
  Ints result(others.size());
  size_t ours = sizes.size();
  int64_t left = 1, stride = 1;  // what is left of the shuffle's axis that is being divided
  for (size_t i = others.size(); i-- > 0;) {
    if (left == 1 && others[i] > 1) {
      left = sizes[--ours];
      stride = strides[ours];
    }
    if (left % others[i] != 0) return {};
    result[i] = stride;
    stride *= others[i];
    left /= others[i];
  }
  return result;
}

Activation Draft::transposed(Activation value, const Ints& order) {
  if (order[0] != 0) fail("it moves the batch axis; keep that one first");
  if (std::is_sorted(order.begin(), order.end())) return value;
  if (!transposed_view(value, order)) value = unshuffled(value);
  return *transposed_view(value, order);
}

Activation Draft::with_axis_moved(const Activation& value, size_t from, size_t to) {
  return transposed(value, moving(value.dims.size(), from, to));
}

bool Draft::has_channels_last(const Activation& value) const {
  const size_t rank = value.dims.size();
  const int channels = layers_[value.layer].shape.channels;
  if (rank < 3 || value.dims.back() != channels) return false;
  if (value.shuffle.empty() && value.dims[1] == channels) return false;
  const std::optional<Activation> moved = transposed_view(value, moving(rank, rank - 1, 1));
  return moved && moved->shuffle.empty();
}

// This is the only place where values are really moved. It adds a transpose layer, with a reshape
// before it if that is needed.
Activation Draft::unshuffled(const Activation& value, std::optional<Shape> wanted) {
  if (value.shuffle.empty()) return value;
  Ints sizes = value.shuffle.sizes;
  if (wanted && value.shuffle.strides_over(sides_of(*wanted))) sizes = sides_of(*wanted);
  if (sizes.size() > 3)
    fail("it exchanges {} axes, but a sample in tiny has only three", sizes.size());
  sizes.resize(3, 1);

  // Axes of length 1 can go anywhere, so several orders may be correct.
  std::vector<int> order{0, 1, 2}, chosen;
  Shape before;
  do {
    Ints sides(3);
    for (size_t i = 0; i < 3; ++i) sides[order[i]] = sizes[i];
    const Shape shape = checked_shape(sides[0], sides[1], sides[2]);
    const Ints strides = reordered(strides_of(sides), {order.begin(), order.end()});
    if (Shuffle::of(sizes, strides) == value.shuffle &&
        (chosen.empty() || shape == (*this)[value].shape)) {
      chosen = order;
      before = shape;
    }
  } while (std::next_permutation(order.begin(), order.end()));

  Activation plain = value;
  plain.shuffle = {};
  return add_elementwise(Transpose(chosen), shaped(plain, before));
}

Activation Draft::shaped(const Activation& value, std::optional<Shape> shape) {
  const Shape wanted = shape ? *shape : shape_of(value.dims);
  const Activation plain = unshuffled(value, wanted);
  return (*this)[plain].shape == wanted ? plain : add_elementwise(Reshape(wanted), plain);
}

}  // namespace tiny::detail::exchange
