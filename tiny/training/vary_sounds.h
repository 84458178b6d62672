#pragma once

#include "../../kernels/base/random.h"
#include "../../kernels/base/tensor.h"
#include "../model/sound_features.h"

namespace tiny::detail {

// The augmentation for sound. It changes the features of each window in place, as if the sound came
// earlier or later and were a little faster or slower. If the features are log-mel bands that do
// not keep the loudness, it also imitates another microphone and a noisy room.
void vary_sounds(Tensor& inputs, const SoundFeatures& features, Random& random);

}  // namespace tiny::detail
