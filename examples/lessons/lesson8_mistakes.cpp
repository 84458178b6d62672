// Lesson 8 of docs/course.md: four classic mistakes, and the damage that each does.
//
// It prints (# stands for any digit):
//   padding with the byte 0: -1.27, not 5.08
//   a 16-bit accumulator: -1.6772, not 11.43
//   truncation: a mean error of -0.50 codes, not 0.00
//   no master weights: 1#.#% right, not 8#.#%
//   exercise: 3.81, not 7.62
#include <cstdint>

#include "paper.h"

namespace {

// Traces one output of a padded 3x3 convolution. Every pixel is 1, and every weight is 1.27.
tiny::Trace ones_at(int y, int x) {
  const tiny::Conv2d conv({.filters = 1, .kernel = 3, .padding = 1, .bias = false});
  const tiny::Network net = paper_network({1, 3, 3}, conv, std::vector<float>(9, 1.27F));
  const tiny::Tensor ones({1, 1, 3, 3}, std::vector<float>(9, 1));
  return tiny::Recording(net, ones).trace("layer", {0, y, x});
}

void pad_with_byte_zero(const char* name, const tiny::Trace& trace) {
  int sum = 0;
  for (const tiny::Trace::Term& term : trace.terms) {
    const int code = term.first.is_padding ? 0 : term.first.code;  // the mistake
    sum += (code - 100) * term.second.code;
  }
  std::printf("%s: %g, not %g\n", name, sum * trace.scale, trace.result.real);
}

void add_in_16_bits(const tiny::Trace& trace) {
  int16_t sum = 0;  // the mistake
  for (const tiny::Trace::Term& term : trace.terms) sum = static_cast<int16_t>(sum + term.product);
  std::printf("a 16-bit accumulator: %g, not %g\n", sum * trace.scale, trace.result.real);
}

void truncate() {
  const tiny::Rescale rescale{.multiplier = 41, .shift = 13};
  double truncated = 0, rounded = 0;
  for (int accumulator = 0; accumulator < 8192; ++accumulator) {
    const double exact = accumulator * 41.0 / 8192;
    truncated += (accumulator * 41 >> 13) - exact;  // the mistake
    rounded += static_cast<double>(rescale.apply(accumulator)) - exact;
  }
  std::printf("truncation: a mean error of %.2f codes, not %.2f\n", truncated / 8192,
              rounded / 8192);
}

double accuracy_after_training(const tiny::Data& data, bool keep_master_weights) {
  tiny::Network net({1, 28, 28});
  net.add(tiny::FullyConnected({.units = 10}));
  tiny::Tensor& weights = net.parameter("fc1.weight").value;
  const tiny::Quantization grid = tiny::Quantization::symmetric(1.27F);
  tiny::Sgd sgd({.learning_rate = 0.02, .momentum = 0});
  tiny::Random random(1);
  for (int epoch = 0; epoch < 3; ++epoch) {
    for (const tiny::Batch& batch : data.train.batches(64, random)) {
      const tiny::Tensor logits = net.forward(batch.images, tiny::Mode::train);
      net.backward(tiny::cross_entropy(logits, batch.labels).gradient);
      sgd.step(net.parameters());
      if (keep_master_weights) continue;
      for (float& weight : weights) weight = grid.real(grid.code(weight));  // the mistake
    }
  }
  return 100 * tiny::evaluate(net, data.test).accuracy;
}

}  // namespace

int main() {
  pad_with_byte_zero("padding with the byte 0", ones_at(0, 0));
  add_in_16_bits(ones_at(1, 1));
  truncate();
  const tiny::Data data = tiny::load_data(tiny::bundled_sample());
  std::printf("no master weights: %.1f%% right, not %.1f%%\n", accuracy_after_training(data, false),
              accuracy_after_training(data, true));
  pad_with_byte_zero("exercise", ones_at(0, 1));
}
