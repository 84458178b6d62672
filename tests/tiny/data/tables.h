// Made-up tables, and what is read from them.
#pragma once

#include <array>

#include "files.h"

namespace test {

using Strings = std::vector<std::string>;

inline std::string rows_of(std::string text, int count, const auto& row) {
  for (int n = 0; n < count; ++n) text += row(n) + "\n";
  return text;
}

// 24 rows. `pattern` has {0} for the row's number, {1} for 0 or 1, {2} for "no" or "yes", {3} for a
// real number and {4} for one of three words.
inline std::string table_of(const char* pattern, const std::string& top = "") {
  std::string text = top;
  for (int i = 0; i < 24; ++i) {
    const int mixed = i < 4 ? i : 4 + i * 7 % 20;  // or the real numbers would be a time
    text += fmt::format(fmt::runtime(pattern), i, i % 2, i % 2 ? "yes" : "no", mixed * 0.5 + 0.25,
                        std::array{"red", "green", "blue"}[i % 3]);
  }
  return text;
}

inline tiny::Data learn_from(const std::string& text, tiny::LoadOptions options = {}) {
  const Folder folder;
  options.test_only = true;
  return load_data(write(folder / "table.csv", text), options);
}

inline tiny::ModelInfo model_of(const tiny::Data& data) {
  return {.classes = data.classes, .columns = data.columns, .recipe = data.recipe};
}

inline tiny::Tensor predicted(const tiny::Data& training, const std::string& text) {
  const Folder folder;
  return load_samples(write(folder / "new.csv", text), training.test.shape(), model_of(training))
      .inputs();
}

}  // namespace test
