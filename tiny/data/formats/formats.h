// One reader for each format. They all give arrays, and interpret.h says what those mean.
#pragma once

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "../../../kernels/base/message.h"
#include "../../model/inputs.h"
#include "../../model/text.h"
#include "array.h"
#include "load_options.h"

namespace tiny::detail::data {

namespace fs = std::filesystem;

inline constexpr const char* picture_formats = "PNG, JPEG, BMP, GIF, PGM or PPM";

struct TableInputs;

struct Samples {
  Array inputs;
  Array answers = {};                     // labels or targets; no dims if the file has none
  std::vector<std::string> classes = {};  // where there are names, the answers are places in here
  std::vector<Message> notes = {};
  bool are_pictures = false;                    // known to be, and in N, C, H, W order
  bool is_transposed = false;                   // its pictures are stored column by column
  std::shared_ptr<TableInputs> table = {};      // if set, `inputs` has no numbers yet
  std::vector<Column> channels = {};            // the columns of recordings
  std::map<float, std::string> spellings = {};  // of a table's labels, such as "+1"
  std::vector<std::string> sources = {};        // each sample's row or file, where that is known
  SplitKeys keys = {};
  bool has_class_folders = false;
  std::optional<SoundFeatures> features = {};  // set if the inputs are the features of sounds
  Windowing windowing = {};                    // how recordings were cut
  std::vector<WindowPlace> windows = {};       // for Data::test_windows
  bool has_anomaly_column = false;        // the labels' column is known to mark anomalies with 1
  std::vector<ValueOrigin> origins = {};  // for Data::test_origins
  std::vector<int> mask_values = {};      // of masks from files; `answers` then has no numbers

  bool has_answers() const { return !answers.dims.empty(); }
  // Notes that `count` input values, from this offset on, were filled in. `all` is their number in
  // all samples together.
  void mark_filled(ValueOrigin origin, int64_t offset, int64_t count, int64_t all) {
    origins.resize(all);
    std::fill_n(origins.begin() + offset, count, origin);
  }
};

inline bool wants_answers(const LoadOptions& options) {
  return options.needs_answers && options.model.task != Task::reconstruct;
}

Array read_idx(Source source);
Array read_npy(Source source);
// The same for names, which may be text. Equal names get equal numbers.
std::vector<double> read_npy_names(Source source);

// The arrays that are named for this split. Nothing, if there are none.
std::optional<Samples> read_npz(const fs::path& file, Split split, const LoadOptions& options);

Samples read_cifar(const std::vector<fs::path>& files);

Samples read_csv(Source source, const LoadOptions& options);

// Turns the pictures of an EMNIST file upright, and names its classes. Others stay as they are.
void mind_emnist(const fs::path& file, const LoadOptions& options, Samples& samples);

// These read the files that list_files has listed. Without a shape in `options`, they choose one.
Samples read_recording_folder(const fs::path& folder, Samples samples, const LoadOptions& options);
struct PictureSizes {
  // Pictures with a side over `largest_kept` are reduced, until their longer side is `reduced`.
  int largest_kept = 128, reduced = 64;
  std::vector<Shape>* stored = nullptr;  // if set, it gets each picture's shape in its file
};
Samples read_picture_folder(const fs::path& folder, Samples samples, const LoadOptions& options,
                            const PictureSizes& sizes = {});

}  // namespace tiny::detail::data
