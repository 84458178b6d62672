#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "../../model/model.h"
#include "../../training/preparation.h"

namespace tiny {

// Grey, or red, green and blue, in C, H, W order.
struct Picture {
  Shape shape;
  std::vector<uint8_t> pixels;

  bool operator==(const Picture&) const = default;
};

// Reads PNG, JPEG, BMP, GIF, PGM or PPM as a viewer shows it: upright, and with a background behind
// anything transparent.
Picture read_picture(const std::string& path);
void write_png(const Picture& picture, const std::string& path);

// Brings a picture into the form of a model's training pictures. One that has that form already
// comes back unchanged. Preparation::digits throws if the page is blank.
Picture prepare(const Picture& picture, Shape input, Preparation preparation);

// A batch of one picture, and one sample of a batch as a picture (clamped to 0...255).
Tensor to_tensor(const Picture& picture, float pixel_divisor = 255);
Picture to_picture(const Tensor& batch, int sample = 0, float pixel_divisor = 255);

// read_picture, prepare and to_tensor: a file as the input of a model.
Tensor load_picture(const std::string& path, Shape input, const ModelInfo& model = {});

// The way back: one sample of a model's input as a picture, whatever pixels the model takes.
Picture to_picture(const Tensor& batch, int sample, const ModelInfo& model);

}  // namespace tiny
