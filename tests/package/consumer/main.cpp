// Usage: consumer MODEL [ONNX]. Trains LeNet, saves it, and reads a picture with both stb_images.
#include <kernels/tensor.h>
#include <layers/catalog.h>
#include <tiny/tiny.h>

#include <cstdio>
#include <filesystem>

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  const std::filesystem::path sample = tiny::bundled_sample();
  std::printf("sample: %s\n", sample.c_str());

  const tiny::Data data = tiny::load_data(sample);
  tiny::Network net = make_lenet();
  tiny::train(net, data, {.epochs = 3});
  tiny::save(net, argv[1]);
  if (argc > 2) tiny::export_onnx(net, argv[2]);
  const double accuracy = tiny::evaluate(net, data.test).accuracy;
  std::printf("accuracy: %.3f\n", accuracy);

  const std::filesystem::path picture = sample / "../pictures/7.png";
  const size_t theirs = count_pixels(picture.c_str());
  const size_t ours = tiny::read_picture(picture).pixels.size();
  return accuracy > 0.9 && theirs == ours ? 0 : 1;
}
