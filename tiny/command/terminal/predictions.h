// A model's answers as they are written out: for people, as JSON, or as a table.
#pragma once

#include "../../explain/answers.h"
#include "../../model/offsets.h"

namespace tiny::command {

// For one sample.
struct Prediction {
  const ModelInfo& info;
  const std::string& file;
  int index;
  std::span<const float> input, output;
  const detail::Offsets& offsets;  // of the outputs
  float anomaly_score = 0;         // if the model reconstructs
  // A classifier's.
  int answer = 0;
  std::span<const float> probabilities = {}, logits = {};

  std::string in_words() const;
  std::string as_json() const;
  std::string csv_header() const;
  std::string as_csv() const;
};

}  // namespace tiny::command
