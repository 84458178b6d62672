// An autoencoder learns to remove noise from digits, in 8-bit arithmetic. Convolutions with a
// stride of 2 make the picture smaller, and deconvolutions make it larger again. The program writes
// a picture with three rows of digits: clean, noisy and restored.
//
// It prints (# stands for any digit):
//   epoch 1: mean squared error 0.0###
//   epoch 2: mean squared error 0.0###
//   epoch 3: mean squared error 0.0###
//   test digits: 0.06## with noise, 0.01## restored by the frozen model
//   wrote denoise.png
#include <tiny/tiny.h>

#include <algorithm>
#include <cstdio>

namespace {

tiny::Tensor with_noise(tiny::Tensor images, tiny::Random& random) {
  for (float& pixel : images) pixel = std::clamp(pixel + random.uniform(-0.6F, 0.6F), 0.0F, 1.0F);
  return images;
}

// Makes a picture with one row for each batch. A row shows the first 12 digits of its batch.
tiny::Picture sheet_of(const std::vector<tiny::Tensor>& rows) {
  constexpr int side = 28, columns = 12;
  tiny::Tensor sheet({1, 1, side * static_cast<int>(rows.size()), side * columns});
  for (int y = 0; y < sheet.dims().h; ++y) {
    for (int x = 0; x < sheet.dims().w; ++x) {
      sheet(0, 0, y, x) = rows[y / side](x / side, 0, y % side, x % side);
    }
  }
  return tiny::to_picture(sheet);
}

}  // namespace

int main(int argc, char** argv) {
  const tiny::Data data = tiny::load_data(argc > 1 ? argv[1] : tiny::bundled_sample());

  // This network learns much faster with Xavier initialization than with the default.
  const auto init = tiny::Initializer::xavier;
  const tiny::Conv2d halve({.filters = 16, .kernel = 4, .stride = 2, .padding = 1, .init = init});
  const auto double_to = [&](int maps) {
    return tiny::Deconv2d({.filters = maps, .kernel = 4, .stride = 2, .padding = 1, .init = init});
  };
  tiny::Network net({1, 28, 28});
  net.add(halve);  // 16x14x14
  net.add(tiny::Relu());
  net.add(halve);  // 16x7x7
  net.add(tiny::Relu());
  net.add(double_to(16));  // 16x14x14
  net.add(tiny::Relu());
  net.add(double_to(1));  // 1x28x28

  tiny::Adam adam({.learning_rate = 0.005});
  tiny::Random random(1);
  for (int epoch = 1; epoch <= 3; ++epoch) {
    double loss_sum = 0;
    for (const tiny::Batch& batch : data.train.batches(32, random)) {
      // The network gets the noisy digits, and the loss compares its output with the clean digits.
      const tiny::Tensor output = net.forward(with_noise(batch.images, random), tiny::Mode::train);
      const tiny::Loss loss = tiny::mean_squared_error(output, batch.images);
      net.backward(loss.gradient);
      adam.step(net.parameters());
      loss_sum += loss.value * output.dims().n;
    }
    std::printf("epoch %d: mean squared error %.4f\n", epoch, loss_sum / data.train.size());
  }

  const tiny::Tensor clean = data.test.batches(500).at(0).images;
  const tiny::Tensor noisy = with_noise(clean, random);
  const tiny::Tensor restored = tiny::freeze(net).run(noisy);
  std::printf("test digits: %.4f with noise, %.4f restored by the frozen model\n",
              tiny::mean_squared_error(noisy, clean).value,
              tiny::mean_squared_error(restored, clean).value);
  tiny::write_png(sheet_of({clean, noisy, restored}), "denoise.png");
  std::printf("wrote denoise.png\n");
}
