// Reads the pictures in a folder, and brings them to one shape.
#include <algorithm>

#include "../../../kernels/runtime/machine.h"
#include "../../files/disk.h"
#include "../../training/in_parallel.h"
#include "../../training/progress.h"
#include "../formats/formats.h"
#include "../formats/limits.h"
#include "codec.h"

namespace tiny::detail::data {
namespace {

// The median size of some of the pictures. Photos are made small enough to train on.
Shape choose_size(const std::vector<std::string>& files, int largest_kept, int reduced) {
  const size_t count = std::min<size_t>(files.size(), 25);
  std::vector<Shape> shapes(count);
  Progress progress("Choosing a size for the pictures", static_cast<double>(count));
  in_parallel(
      static_cast<int>(count),
      [&](int i) { shapes[i] = tiny::read_picture(files[i * files.size() / count]).shape; },
      &progress);
  std::stable_sort(shapes.begin(), shapes.end(),
                   [](Shape a, Shape b) { return a.pixels() < b.pixels(); });
  const auto [channels, height, width] = shapes[count / 2];
  const int longer = std::max(height, width);
  if (longer <= largest_kept) return {1, height, width};
  return {1, std::max(1, height * reduced / longer), std::max(1, width * reduced / longer)};
}

// One colour picture makes the whole set colour.
void repeat_as_colour(std::vector<uint8_t>& pixels, int plane) {
  std::vector<uint8_t> colour;
  colour.reserve(3 * pixels.capacity());
  for (auto grey = pixels.begin(); grey != pixels.end(); grey += plane) {
    for (int c = 0; c < 3; ++c) colour.insert(colour.end(), grey, grey + plane);
  }
  pixels = std::move(colour);
}

struct PreparedFile {
  Picture picture;
  Shape stored;
  std::vector<Message> notes;
};

// With `keeps_colour`, a colour picture gets three channels even if `shape` has one.
PreparedFile prepare_file(const std::string& file, Shape shape, bool keeps_colour,
                          Preparation preparation) {
  PreparedFile result;
  const Picture picture = read_picture(file, result.notes);
  if (keeps_colour) shape.channels = std::max(shape.channels, picture.shape.channels);
  result.stored = picture.shape;
  result.picture = about(file, [&] { return prepare(picture, shape, preparation); });
  return result;
}

}  // namespace

Samples read_picture_folder(const fs::path& folder, Samples samples, const LoadOptions& options,
                            const PictureSizes& sizes) {
  const int64_t count = std::ssize(samples.sources);
  const Preparation preparation = options.model.prepare;
  const bool is_free = !options.input && preparation != Preparation::digits;
  Shape shape = is_free ? choose_size(samples.sources, sizes.largest_kept, sizes.reduced)
                        : options.input.value_or(Shape{1, 28, 28});
  if (count * shape.size() * (is_free ? 3 : 1) > max_tensor_size) {
    fail("{}: {} pictures of {} are over the limit of {} values; use fewer, or a smaller input",
         folder.string(), count, to_string(shape), max_tensor_size);
  }

  samples.inputs = {folder.string(), {}, {}, true};
  samples.are_pictures = true;
  std::vector<uint8_t>& pixels = samples.inputs.numbers.bytes;
  pixels.reserve(count * shape.size());
  int resized = 0;
  std::vector<Message> depths, notes;
  // The threads read a few files each. The pictures are then added in the files' order.
  Progress progress("Reading the pictures", static_cast<double>(count));
  for (int64_t first = 0; first < count;) {
    std::vector<PreparedFile> some(std::min<int64_t>(count - first, 64 * threads()));
    in_parallel(
        static_cast<int>(some.size()),
        [&](int i) {
          some[i] = prepare_file(samples.sources[first + i], shape, is_free, preparation);
        },
        &progress);
    for (auto& [picture, stored, its_notes] : some) {
      if (picture.shape.channels > shape.channels) {
        repeat_as_colour(pixels, shape.pixels());
        shape.channels = 3;
      }
      if (picture.shape.channels < shape.channels) repeat_as_colour(picture.pixels, shape.pixels());
      pixels.insert(pixels.end(), picture.pixels.begin(), picture.pixels.end());
      resized += stored.height != shape.height || stored.width != shape.width;
      if (sizes.stored) sizes.stored->push_back(stored);
      depths.insert(depths.end(), its_notes.begin(), its_notes.end());
    }
    first += std::ssize(some);
  }
  samples.inputs.dims = {count, shape.channels, shape.height, shape.width};

  if (resized > 0) {
    notes.push_back(fmt::format("{}: brought {} of {} pictures to {}", folder.string(), resized,
                                count, to_string(shape)));
  }
  if (!depths.empty()) {
    notes.push_back(
        fmt::format("{} (one of {} picture(s) that are read in fewer than their 16 bits)",
                    depths[0], depths.size()));
  }
  samples.notes.insert(samples.notes.begin(), notes.begin(), notes.end());
  return samples;
}

}  // namespace tiny::detail::data
