// In int8 the inputs have different grids, so a table converts each to the output's grid.
#include "integer/concat.h"
#include "core/layer.h"

namespace tiny::detail {
namespace {

class ConcatLayer final : public Layer {
 public:
  Shape connect(Options&) override {
    const Shape first = input_shapes[0];
    int64_t channels = 0;
    for (const Shape shape : input_shapes) {
      if (shape.height != first.height || shape.width != first.width) {
        fail("its inputs must have the same height and width, got {} and {}", to_string(first),
             to_string(shape));
      }
      channels += shape.channels;
    }
    tables_.resize(input_shapes.size());
    return checked_shape(channels, first.height, first.width);
  }

  // output = the inputs' channels, one input after another
  void forward(Inputs inputs, Activations& output, const Context& context) override {
    if (!inputs[0]->is_codes()) {
      float* to = output.write_reals();
      for (const Activations* input : inputs) {
        copy_channels(input->reals.data(), input->dims.c, to, output.dims.c, input->dims.c,
                      pixels(output));
        to += input->dims.c;
      }
      return observer.observe_reals(output, context);
    }
    grids_.clear();
    for (const Activations* input : inputs) grids_.push_back(*input->grid);
    const auto grid = observer.grid(context, [&] { return *possible_range(grids_); });
    const auto look_up_all = [&](auto make_table, uint8_t* result) {
      for (size_t i = 0; i < inputs.size(); ++i) tables_[i] = make_table(grids_[i], grid);
      concatenate(input_shapes, tables_, output.dims.n, InputCodes(inputs).list, result);
    };
    look_up_all(rescaling_table, output.write_codes(grid));
    if (uint8_t* mask = output.write_clip_mask(context.may_clip())) look_up_all(mask_table, mask);
  }

  // d input = its own channels of d output
  void backward(Inputs inputs, const Activations& output, Gradients gradients,
                const Context&) override {
    const float* from = gradients.output();
    for (size_t i = 0; i < inputs.size(); ++i) {
      const int channels = inputs[i]->dims.c;
      if (gradients.inputs[i]) {
        copy_channels(from, output.dims.c, gradients.inputs[i], channels, channels, pixels(output));
      }
      from += channels;
    }
  }

  OpPointer integer_form(const Grids& grids, const Arrays&) const override {
    return make_op<ConcatOp>(grids);
  }

  std::optional<Range> possible_range(std::span<const Quantization> inputs) const override {
    Range all;
    for (const Quantization& input : inputs) all = covering(all, input.range());
    return all;
  }

 private:
  static int64_t pixels(const Activations& batch) { return batch.size() / batch.dims.c; }

  // Copies `count` channels of each pixel.
  static void copy_channels(const float* from, int from_channels, float* to, int to_channels,
                            int count, int64_t pixels) {
    Pieces(pixels, 1, count).run([&](int64_t first, int64_t length, int) {
      for (int64_t pixel = first; pixel < first + length; ++pixel) {
        std::copy_n(from + pixel * from_channels, count, to + pixel * to_channels);
      }
    });
  }

  // For each code, the clip mask's byte.
  static Table mask_table(const Quantization& from, const Quantization& to) {
    Table passes{};
    for (int code = 0; code < 256; ++code) {
      passes[code] = unclamped_code(from.real(code), to) == fast_code(from.real(code), to);
    }
    return passes;
  }

  std::vector<Quantization> grids_;
  std::vector<Table> tables_;
};

}  // namespace

const LayerKind concat_kind{.name = "concat", .make = make<ConcatLayer>, .most_inputs = max_merged};

}  // namespace tiny::detail
