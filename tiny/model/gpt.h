#pragma once

#include "model.h"

namespace tiny {

// The default sizes are those that nanoGPT suggests for training on a CPU.
struct GptOptions {
  int tokens = 65;   // the size of the vocabulary; `train` changes it to suit the text
  int context = 64;  // the most tokens that the model sees at a time
  int blocks = 4;
  int heads = 4;
  int channels = 128;
};

// Returns a transformer that predicts the next token of a text. It has no weights yet.
ModelDescription gpt(const GptOptions& options = {});

}  // namespace tiny
