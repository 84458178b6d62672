// A fully connected layer is a convolution whose kernel covers its whole input, so its weights are
// units x C x H x W, and nothing needs flattening.
#include <array>
#include <utility>

#include "integer/product.h"
#include "linear.h"

namespace tiny::detail {
namespace {

class FullyConnectedLayer final : public LinearLayer {
 public:
  FullyConnectedLayer(OptionReader& options, int units) : LinearLayer(options), units_(units) {}

  Shape connect(Options&) override {
    return connect_as(Convolution::fully_connected(input_shapes[0], units_));
  }

 private:
  int units_;
};

// With batch_dims 2, each channel counts as a sample: C x H x W becomes C x units x 1. With 3, each
// row does: C x H x W becomes C x H x units. The layer reshapes to such a batch, and back.
class RowwiseLayer final : public LinearLayer {
 public:
  RowwiseLayer(OptionReader& options, int units, int batch_dims)
      : LinearLayer(options), units_(units), batch_dims_(batch_dims) {}

  Shape connect(Options&) override {
    const Shape input = input_shapes[0];
    rows_ = batch_dims_ == 2 ? input.channels : input.channels * input.height;
    connect_as(Convolution::fully_connected({input.size() / rows_}, units_));
    multiplies *= rows_;
    return batch_dims_ == 2 ? checked_shape(input.channels, units_, 1)
                            : checked_shape(input.channels, input.height, units_);
  }

  void forward(Inputs inputs, Activations& output, const Context& context) override {
    const Activations& input = *inputs[0];
    input_rows_.dims = batch_of(input.dims.n * rows_, convolution().input);
    output_rows_.dims = batch_of(input.dims.n * rows_, convolution().output);
    input.visit([&]<class Value>(const Value* values) {
      to_planar(values, input.dims, input_rows_.write_like<Value>(input));
    });
    LinearLayer::forward(std::array{&std::as_const(input_rows_)}, output_rows_, context);
    output_rows_.visit([&]<class Value>(const Value* values) {
      to_interleaved(values, output.dims, output.write_like<Value>(output_rows_));
    });
    if (uint8_t* mask = output.write_clip_mask(output_rows_.clip_mask() != nullptr)) {
      to_interleaved(output_rows_.clip_mask(), output.dims, mask);
    }
  }

  void backward(Inputs inputs, const Activations& output, Gradients gradients,
                const Context& context) override {
    to_planar(gradients.output(), output.dims, output_gradient_.resize(output.size()));
    float* by_rows = gradients.inputs[0] ? input_gradient_.resize(inputs[0]->size()) : nullptr;
    Gradients of_rows{{&by_rows, 1}, output_gradient_.data(), nullptr, output.size()};
    of_rows.counts_lost = gradients.counts_lost;
    LinearLayer::backward(std::array{&std::as_const(input_rows_)}, output_rows_, of_rows, context);
    if (by_rows) to_interleaved(by_rows, inputs[0]->dims, gradients.inputs[0]);
  }

  bool can_fold() const override { return false; }
  bool joins_backward() const override { return false; }  // it first reorders the gradients

  OpPointer integer_form(const Grids& grids, const Arrays& arrays) const override {
    OpPointer op = LinearLayer::integer_form(grids, arrays);
    static_cast<ProductOp&>(*op).rows = rows_;
    return op;
  }

 private:
  int units_, batch_dims_, rows_ = 1;
  Activations input_rows_, output_rows_;
  Buffer<float> input_gradient_, output_gradient_;
};

std::unique_ptr<Layer> make_fully_connected(OptionReader& options) {
  const int units = options.count("units");
  const auto batch_dims = static_cast<int>(options.integer("batch_dims", 1, 1, 3));
  if (batch_dims == 1) return std::make_unique<FullyConnectedLayer>(options, units);
  return std::make_unique<RowwiseLayer>(options, units, batch_dims);
}

}  // namespace

const LayerKind fully_connected_kind = linear_kind("fc", make_fully_connected);

}  // namespace tiny::detail
