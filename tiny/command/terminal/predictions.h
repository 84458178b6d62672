// A model's answers as they are written out: for people, as JSON, or as a table.
#pragma once

#include "../../explain/answers.h"
#include "../../model/offsets.h"
#include "../../training/dataset.h"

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
  std::span<const float> mask = {};     // the class of each pixel, if the model segments
  const WindowPlace* window = nullptr;  // if the sample was cut out of a long recording
  bool has_time_columns = false;        // whether a table of answers has columns for the window

  std::string place_in_words() const;  // " from 1.5 to 2.5" for a window, and else nothing
  std::string in_words() const;
  std::string as_json() const;
  std::string csv_header() const;
  std::string as_csv() const;
};

}  // namespace tiny::command
