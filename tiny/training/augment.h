#pragma once

#include "../../kernels/base/random.h"
#include "../../kernels/base/tensor.h"

namespace tiny {

// Random changes that do not change a picture's class. With them, each epoch sees different data.
struct Augmentation {
  int shift = 0;      // moves a picture by up to this many pixels, and fills the gap with zeros
  bool flip = false;  // mirrors half of the pictures left to right
  bool varies_sound = true;  // for a classifier of sounds: changes their timing and their noise
  // Cuts a random window out of a picture, and stretches it to the whole picture. The window has at
  // least this share of the height and of the width. With 1, nothing is cut.
  double crop = 1;

  bool moves_pictures() const { return shift > 0 || flip || crop < 1; }
};

// Changes each picture of the batch in place. All channels of a picture get the same change.
void augment(Tensor& images, const Augmentation& how, Random& random);

}  // namespace tiny
