// One reader for each format. They all give arrays, and interpret.h says what those mean.
#pragma once

#include <cmath>
#include <filesystem>
#include <string>
#include <vector>

#include "array.h"
#include "load.h"
#include "picture.h"
#include "text.h"

namespace tiny::detail::data {

namespace fs = std::filesystem;

struct Samples {
  Array inputs;
  Array answers = {};                     // labels or targets; no dims if the file has none
  std::vector<std::string> classes = {};  // where there are names, the answers are places in here
  std::vector<std::string> notes = {};
  bool are_pictures = false;              // known to be, and in N, C, H, W order
  std::vector<std::string> columns = {};  // the names of a table's values, if it has a header

  bool has_answers() const { return !answers.dims.empty(); }
};

// The side of the square picture, 8x8 or larger, that so many values make.
inline std::optional<int> square_side(int64_t values) {
  const int64_t side = std::llround(std::sqrt(static_cast<double>(values)));
  return side >= 8 && side * side == values ? std::optional<int>(side) : std::nullopt;
}

Array read_idx(Source source);
Array read_npy(Source source);

// The arrays that are named for this split. Nothing, if there are none.
std::optional<Samples> read_npz(const fs::path& file, Split split);

Samples read_cifar(const std::vector<fs::path>& files);

Samples read_csv(Source source, const LoadOptions& options);

inline constexpr std::string_view picture_formats = "PNG, JPEG, BMP, GIF, PGM or PPM";

// Throws unless the picture has 1 or 3 channels, and as many pixels as its shape says.
void check_picture(const Picture& picture);

// `prepare`, with the name of the picture's file in any error.
Picture prepare_file(const Picture& picture, const fs::path& file, Shape input,
                     Preparation preparation);

// Reads the pictures in each subfolder, class by class or mixed. Without a shape in `options`, it
// chooses one.
Samples read_picture_folder(const fs::path& folder, const LoadOptions& options, bool mixed);

}  // namespace tiny::detail::data
