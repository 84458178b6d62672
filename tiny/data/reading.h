// Loading for a front end, where load.h has no call for it.
#pragma once

#include "load.h"

namespace tiny::detail {

namespace data {
struct Table;
}

// Tells bundled_sample where the digits are. The Python package calls this once, when it is
// imported.
void set_sample_folder(const std::string& folder);

// load_data for a table whose columns a program has filled.
Data load_table(data::Table table, const LoadOptions& options);

// load_samples with its notes. The samples are the `test` split.
Data load_to_predict(const std::string& path, LoadOptions options);

// The samples to calibrate on, as the `train` split. They need no labels. Data that has a test
// split alone gives that, with a note.
Data load_to_calibrate(const std::string& path, LoadOptions options);

// The splits that the model's training file had in training. Nothing if no share was held out, or
// if the model's rule does not fit the file.
std::optional<Data> divide_as_in_training(const std::string& path, LoadOptions options);

}  // namespace tiny::detail
