// Loading for a front end, where load.h has no call for it.
#pragma once

#include "../graph/frozen.h"
#include "../graph/network.h"
#include "../model/inputs.h"
#include "../training/check.h"
#include "load.h"

namespace tiny::detail {

namespace data {
struct Table;
}

// Tells bundled_sample where the digits are. The Python package calls this once, when it is
// imported.
void set_sample_folder(const std::string& folder);

// The range of the input, as the model's file stores it. It is 0 to 0 if there is none yet.
Range stored_input_range(const Network& network);
Range stored_input_range(const FrozenModel& model);

// The options that read data for this model.
template <class Model>
LoadOptions load_options_for(const Model& model, bool test_only) {
  LoadOptions options{.test_only = test_only,
                      .input = model.input_shape(),
                      .model = model.info(),
                      .outputs = answer_shape(model).size()};
  // A model that was trained by the user's own loop has no recipe. Its input's shape and range then
  // tell whether it takes pixels.
  if (test_only && model.info().recipe == Recipe{}) {
    const auto [low, high] = stored_input_range(model);
    options.model.recipe.kind =
        implied_kind(model.input_shape(), low, high, model.info().pixel_divisor);
  }
  return options;
}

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
