#pragma once

#include "formats/load_options.h"

namespace tiny::detail::data {

// Whether the path is a folder that has the files train.txt and test.txt.
bool is_text_folder(const std::string& path);

// The part of load_data that reads a file of text, or such a folder.
Data read_text(const std::string& path, const LoadOptions& options);

// Cuts the tokens of a text file into windows of `length`, and returns the window number `index`.
// The last window may be shorter.
std::vector<int> read_text_window(const std::string& path, const ModelInfo& model, int length,
                                  int index);

}  // namespace tiny::detail::data
