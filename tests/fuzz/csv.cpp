#include "samples.h"

// The file's size picks what it is read for.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  using tiny::ColumnRole;
  tiny::LoadOptions options;
  if (size % 6 == 1) options.model.columns = {"x", "speed"};
  if (size % 6 == 2) {
    options.label_columns = {"2"};
    options.ignored_columns = {"last"};
    options.missing = {{"-1", "x"}};
  }
  if (size % 6 >= 3) {  // a trained model
    options.test_only = true;
    options.input = size % 6 == 5 ? tiny::Shape{2, 1, 8} : tiny::Shape{3};
  }
  if (size % 6 == 3) {
    options.model.recipe.table = {{"x", 0},
                                  {"kind", 3, ColumnRole::input, {"a", "b"}},
                                  {"label", 1, ColumnRole::label},
                                  {"", 2, ColumnRole::ignored}};
    options.model.recipe.fill = {1, 0.5, 0.5};
  }
  return fuzz::read_samples(bytes, size, fuzz::read_csv, options);
}
