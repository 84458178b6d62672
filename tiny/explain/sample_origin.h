// Where one sample came from, and which of its values were not measured.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "../training/dataset.h"

namespace tiny::detail {

struct SampleOrigin {
  std::string file;   // without its folder
  std::string place;  // such as "row 5" or "sample 3"; empty if the file is the sample
  std::vector<ValueOrigin> values = {};  // one for each input value; empty if all were measured

  std::string name() const { return place.empty() ? file : file + ", " + place; }
};

// For a test sample of the data that load_to_predict has read from `path`.
SampleOrigin origin_of(const Data& data, int index, const std::string& path);

// For each ValueOrigin: why a value was filled in, and with what. It is empty for a measured value.
inline constexpr std::array<std::string_view, 4> filling_texts{
    "", "the cell is missing, so this is the average of the training rows",
    "the category is unknown, so this is the average of the training rows",
    "the recording has no reading here, so a neighbouring one is repeated"};
inline std::string_view filling_in_words(ValueOrigin origin) {
  return filling_texts[static_cast<size_t>(origin)];
}

}  // namespace tiny::detail
