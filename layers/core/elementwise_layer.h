// A layer that applies one function to each value. A code has only 256 values, so in int8 any such
// function is a table, and so is its slope. `Function` has value(x) and slope(x).
#pragma once

#include "../integer/table.h"
#include "layer.h"

namespace tiny::detail {

template <class Function>
class ElementwiseLayer final : public Layer {
 public:
  explicit ElementwiseLayer(Function function, bool keeps_grid = false)
      : function_(function), keeps_grid_(keeps_grid) {}

  // output = f(input)
  void forward(Inputs inputs, Activations& output, const Context& context) override {
    const Activations& input = *inputs[0];
    if (!input.is_codes()) {
      float* result = keeps_grid_ ? output.write_like<float>(input) : output.write_reals();
      for_values(input.size(), [&](int64_t i) { result[i] = function_.value(input.reals[i]); });
      if (!keeps_grid_) observer.observe_reals(output, context);
      return;
    }
    const Quantization from = *input.grid;
    const Quantization to = keeps_grid_ ? from : observer.grid(context, [&] {
      return *possible_range({&from, 1});
    });
    const auto [codes, passes] = tables(from, to);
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
    if (!input.is_codes()) {
      return for_values(input.size(),
                        [&](int64_t i) { result[i] = given[i] * function_.slope(input.reals[i]); });
    }
    const std::array slopes = slopes_on(*input.grid);
    for_values(input.size(), [&](int64_t i) { result[i] = given[i] * slopes[input.codes[i]]; });
  }

  OpPointer integer_form(const Grids& grids, const Arrays&) const override {
    const std::array slopes = slopes_on(grids.inputs[0]);
    return make_op<TableOp>(grids, tables(grids.inputs[0], grids.output).first,
                            std::vector(slopes.begin(), slopes.end()));
  }

  std::optional<Range> possible_range(std::span<const Quantization> inputs) const override {
    Extremes extremes;
    for (int code = inputs[0].min_code; code <= inputs[0].max_code; ++code) {
      extremes.add(function_.value(inputs[0].real(code)));
    }
    return extremes.range();
  }

 private:
  std::array<float, 256> slopes_on(const Quantization& grid) const {
    std::array<float, 256> slopes{};
    for (int code = 0; code < 256; ++code) slopes[code] = function_.slope(grid.real(code));
    return slopes;
  }

  // For each input code: the output code, and the clip mask's byte.
  std::pair<Table, Table> tables(const Quantization& from, const Quantization& to) const {
    Table codes{}, passes{};
    for (int code = 0; code < 256; ++code) {
      const float y = function_.value(from.real(code));
      codes[code] = static_cast<uint8_t>(fast_code(y, to));
      passes[code] = codes[code] == unclamped_code(y, to);
    }
    return {codes, passes};
  }

  template <class Work>
  static void for_values(int64_t count, const Work& work) {
    Pieces(count).run([&](int64_t first, int64_t length, int) {
      for (int64_t i = first; i < first + length; ++i) work(i);
    });
  }

  Function function_;
  bool keeps_grid_;
};

template <class Function>
std::unique_ptr<Layer> elementwise(Function function, bool keeps_grid = false) {
  return std::make_unique<ElementwiseLayer<Function>>(function, keeps_grid);
}

}  // namespace tiny::detail
