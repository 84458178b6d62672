// A class for each pixel: the task `segment`. docs/masks.md is the manual.
//
// A batch of masks is a Tensor of N x 1 x H x W class numbers. A Dataset holds it as its targets.
#pragma once

#include "../graph/frozen.h"
#include "../graph/network.h"
#include "loss.h"

namespace tiny {

// In a mask, this marks a pixel that counts neither in the loss nor in the score.
inline constexpr float ignored_pixel = -1;

// The mean cross-entropy over all pixels that are not ignored. The logits are N x classes x H x W.
// A single channel is the logit of class 1, and the loss is then the binary cross-entropy.
Loss pixel_cross_entropy(const Tensor& logits, const Tensor& masks);

// Runs the model, and returns the likeliest class of each pixel.
Tensor predict_masks(Network& network, const Tensor& pictures);
Tensor predict_masks(const FrozenModel& model, const Tensor& pictures);

}  // namespace tiny
