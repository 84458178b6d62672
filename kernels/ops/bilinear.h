// Bilinear upsampling by whole factors. Tensors have their channels innermost.
#pragma once

#include <vector>

#include "../base/geometry.h"
#include "../quantize/quantization.h"

namespace tiny::detail {

// Which points of the small picture and of the large picture lie on each other.
enum class Alignment {
  edges,    // the outer edges of the pictures; the usual choice
  corners,  // the centres of the four corner pixels
  origin,   // the centres of the first pixels only, as in TensorFlow 1
};

// The two rows, or the two columns, that an output lies between.
struct Neighbours {
  static constexpr int whole = 1024;  // the two integer weights add up to this

  int first, second;
  float share;  // of the second, from 0 to 1
  int weight;   // that share as an integer

  int weight_of(int place) const {
    return (place == first ? whole - weight : 0) + (place == second ? weight : 0);
  }
};

struct Interpolation {
  Interpolation() = default;
  Interpolation(Shape from, Size by, Alignment aligned);

  // Turns a sum of (code - zero point) x row weight x column weight into the output's units.
  static Rescale rescale(const Quantization& from, const Quantization& to);

  void run(int batch, const float* in, float* out) const;
  void run(int batch, const uint8_t* in, const Quantization& from, const Quantization& to,
           uint8_t* out, uint8_t* clip_mask = nullptr) const;
  void gradient(int batch, const float* for_output, float* for_input) const;

  Shape input, output;
  Size factor = 1;
  Alignment alignment = Alignment::edges;
  std::vector<Neighbours> rows, columns;  // for each row and each column of the output
};

}  // namespace tiny::detail
