// The layers that only copy values: reshape, flatten, slice, transpose and upsample. Each gives a
// walk over its input, which says where each output comes from. All other code is shared.
#include "integer/gather.h"

#include "core/layer.h"

namespace tiny::detail {
namespace {

class GatherLayer : public Layer {
 public:
  // output[i] = input[walk[i]]
  void forward(Inputs inputs, Activations& output, const Context& context) override {
    inputs[0]->visit([&]<class Value>(const Value* values) {
      gather_.run(output.dims.n, values, output.write_like<Value>(*inputs[0]), *context.scratch);
    });
  }

  // d input = the sum of d output over the value's copies, or 0 if it has none
  void backward(Inputs, const Activations& output, Gradients gradients,
                const Context& context) override {
    gather_.gradient(output.dims.n, gradients.output(), gradients.inputs[0], *context.scratch);
  }

  OpPointer integer_form(const Grids& grids, const Arrays&) const override {
    return make_op<GatherOp>(grids, gather_.walk());
  }

 protected:
  // `connect` ends with this call, which stores the walk and returns the output's shape.
  Shape gathering(Shape output, Walk walk) {
    gather_ = Gather(input_shapes[0], output, std::move(walk));
    return output;
  }
  // The output has one axis for each of the walk's three loops.
  Shape gathering(const Walk& walk) {
    return gathering({walk.loops[0].count, walk.loops[1].count, walk.loops[2].count}, walk);
  }

 private:
  Gather gather_;
};

class FlattenLayer final : public GatherLayer {
 public:
  Shape connect(Options&) override {
    return gathering({input_shapes[0].size()}, Walk::over(input_shapes[0]));
  }
};

class ReshapeLayer final : public GatherLayer {
 public:
  explicit ReshapeLayer(OptionReader& options) : sizes_(options.list("shape")) {}

  Shape connect(Options& options) override {
    const Shape input = input_shapes[0];
    if (sizes_.empty() || sizes_.size() > 3) {
      fail("\"shape\" must be [channels, height, width], got {} numbers", sizes_.size());
    }
    sizes_.resize(3, 1);
    const Shape output = checked_shape(sizes_[0], sizes_[1], sizes_[2]);
    if (output.size() != input.size()) {
      fail("cannot reshape {} ({} values) to {} ({} values)", to_string(input), input.size(),
           to_string(output), output.size());
    }
    options["shape"] = sizes_;
    return gathering(output, Walk::over(input));
  }

 private:
  std::vector<int> sizes_;
};

class SliceLayer final : public GatherLayer {
 public:
  explicit SliceLayer(OptionReader& options)
      : first_(options.list("first")), count_(options.list("count")) {
    if (options.has("step")) step_ = options.list("step");
  }

  Shape connect(Options&) override {
    if (first_.size() != count_.size() || first_.size() > 3 || step_.size() > first_.size()) {
      fail(
          "\"first\", \"count\" and \"step\" must be lists of the same length: [channels], "
          "[channels, rows] or [channels, rows, columns]");
    }
    step_.resize(3, 1);
    Walk walk = Walk::over(input_shapes[0]);
    for (size_t i = 0; i < first_.size(); ++i) {
      Walk::Loop& loop = walk.loops[i];
      const int64_t last = first_[i] + (count_[i] - int64_t{1}) * step_[i];
      if (first_[i] < 0 || count_[i] < 1 || step_[i] < 1 || last >= loop.count) {
        fail("{} has no {} {} from {} on, in steps of {}", to_string(input_shapes[0]), count_[i],
             std::array{"channels", "rows", "columns"}[i], first_[i], step_[i]);
      }
      walk.first = walk.first + loop.step * first_[i];
      loop = {count_[i], loop.step * (count_[i] > 1 ? step_[i] : 1)};
    }
    return gathering(walk);
  }

 private:
  std::vector<int> first_, count_, step_;
};

class TransposeLayer final : public GatherLayer {
 public:
  explicit TransposeLayer(OptionReader& options) : order_(options.list("order")) {}

  Shape connect(Options&) override {
    constexpr std::array all{0, 1, 2};
    if (!std::is_permutation(all.begin(), all.end(), order_.begin(), order_.end())) {
      fail("\"order\" must hold each of 0, 1 and 2 once, got [{}]", joined(order_, ", "));
    }
    const std::vector<Walk::Loop> sides = Walk::over(input_shapes[0]).loops;
    return gathering({{sides[order_[0]], sides[order_[1]], sides[order_[2]]}});
  }

 private:
  std::vector<int> order_;
};

// output[y, x] = input[y / factor, x / factor]
class UpsampleLayer final : public GatherLayer {
 public:
  explicit UpsampleLayer(OptionReader& options) : factor_(options.size("factor", 2)) {}

  Shape connect(Options&) override {
    const auto [channels, height, width] = input_shapes[0];
    const Shape output =
        checked_shape(channels, int64_t{height} * factor_.height, int64_t{width} * factor_.width);
    return gathering(output, {{{channels, {.c = 1}},
                               {height, {.y = 1}},
                               {factor_.height, {}},
                               {width, {.x = 1}},
                               {factor_.width, {}}}});
  }

 private:
  Size factor_;
};

}  // namespace

const LayerKind flatten_kind{
    .name = "flatten", .make = make<FlattenLayer>, .gives = Gives::same_values};
const LayerKind reshape_kind{
    .name = "reshape", .make = make<ReshapeLayer>, .gives = Gives::same_values};
const LayerKind slice_kind{.name = "slice", .make = make<SliceLayer>, .gives = Gives::some_values};
const LayerKind transpose_kind{
    .name = "transpose", .make = make<TransposeLayer>, .gives = Gives::some_values};
const LayerKind upsample_kind{
    .name = "upsample", .make = make<UpsampleLayer>, .gives = Gives::some_values};

}  // namespace tiny::detail
