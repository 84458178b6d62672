// A layer that applies one function to each value. A code has only 256 values, so in int8 any such
// function is a table, and so is its slope.
#pragma once

#include "../../kernels/ops/slopes.h"
#include "../integer/table.h"
#include "layer.h"

namespace tiny::detail {

// The two loops of a function that has value(x) and slope(x). A function with tuned loops, such as
// GELU, has its own struct with the same two methods.
template <class Function>
struct PlainLoops {
  Function function;

  void values(const float* x, int64_t count, float* y) const {
    for (int64_t i = 0; i < count; ++i) y[i] = function.value(x[i]);
  }
  void gradients(const float* x, const float* given, int64_t count, float* result) const {
    for (int64_t i = 0; i < count; ++i) result[i] = given[i] * function.slope(x[i]);
  }
};

template <class FunctionLoops>
class ElementwiseLayer final : public Layer {
 public:
  explicit ElementwiseLayer(FunctionLoops loops, bool keeps_grid = false)
      : loops_(loops), keeps_grid_(keeps_grid) {}

  // output = f(input)
  void forward(Inputs inputs, Activations& output, const Context& context) override {
    const Activations& input = *inputs[0];
    if (!input.is_codes()) {
      float* result = keeps_grid_ ? output.write_like<float>(input) : output.write_reals();
      Pieces(input.size()).run([&](int64_t at, int64_t count, int) {
        loops_.values(input.reals.data() + at, count, result + at);
      });
      if (!keeps_grid_) observer.observe_reals(output, context);
      return;
    }
    const Quantization from = *input.grid;
    const RealTable values = values_on(from);
    const Quantization to =
        keeps_grid_ ? from : observer.grid(context, [&] { return range_on(from, values); });
    const auto [codes, passes] = tables(values, to);
    look_up(codes, input.codes.data(), input.size(), output.write_codes(to));
    if (uint8_t* mask = output.write_clip_mask(context.may_clip() && !keeps_grid_)) {
      look_up(passes, input.codes.data(), input.size(), mask);
    }
  }

  // d input = d output * f'(input)
  void backward(Inputs inputs, const Activations&, Gradients gradients, const Context&) override {
    const Activations& input = *inputs[0];
    const float* given = gradients.output();
    float* result = gradients.inputs[0];
    if (input.is_codes()) {
      return multiply_by_slopes(slopes_on(*input.grid), input.codes.data(), given, input.size(),
                                result);
    }
    Pieces(input.size()).run([&](int64_t at, int64_t count, int) {
      loops_.gradients(input.reals.data() + at, given + at, count, result + at);
    });
  }

  OpPointer integer_form(const Grids& grids, const Arrays&) const override {
    const RealTable slopes = slopes_on(grids.inputs[0]);
    return make_op<TableOp>(grids, tables(values_on(grids.inputs[0]), grids.output).first,
                            std::vector(slopes.begin(), slopes.end()));
  }

  std::optional<Range> possible_range(std::span<const Quantization> inputs) const override {
    return range_on(inputs[0], values_on(inputs[0]));
  }

 private:
  static RealTable reals_on(const Quantization& grid) {
    RealTable reals{};
    for (int code = 0; code < 256; ++code) reals[code] = grid.real(code);
    return reals;
  }

  RealTable values_on(const Quantization& grid) const {
    RealTable values{};
    loops_.values(reals_on(grid).data(), 256, values.data());
    return values;
  }

  RealTable slopes_on(const Quantization& grid) const {
    RealTable ones{}, slopes{};
    ones.fill(1);
    loops_.gradients(reals_on(grid).data(), ones.data(), 256, slopes.data());
    return slopes;
  }

  static Range range_on(const Quantization& grid, const RealTable& values) {
    return extremes_loop(&values[grid.min_code], grid.max_code - grid.min_code + 1).range();
  }

  // For each input code: the output code, and the clip mask's byte.
  static std::pair<Table, Table> tables(const RealTable& values, const Quantization& to) {
    Table codes{}, passes{};
    to_codes(values.data(), 256, to, codes.data(), passes.data());
    return {codes, passes};
  }

  FunctionLoops loops_;
  bool keeps_grid_;
};

template <class Function>
std::unique_ptr<Layer> elementwise(Function function, bool keeps_grid = false) {
  return std::make_unique<ElementwiseLayer<PlainLoops<Function>>>(PlainLoops<Function>{function},
                                                                  keeps_grid);
}

}  // namespace tiny::detail
