// The metadata that TensorFlow Lite's Support Library and Model Maker add to a model.
#pragma once

#include "file.h"

namespace tiny::detail::tflite {

// Fills the graph's `pixels` and `labels`, if the file has them. `output` is a tensor's index.
void read_support_metadata(const File& file, int64_t output, exchange::Graph& graph);

// attachments.cpp: one file of the zip archive at the end of `model`. Nothing if it is not there.
std::optional<std::string> read_attachment(std::string_view model, const std::string& name);

}  // namespace tiny::detail::tflite
