// A folder of pictures with one subfolder a class.
#include <algorithm>
#include <numeric>

#include "../files/disk.h"
#include "codec.h"
#include "layout.h"
#include "limits.h"
#include "picture.h"

namespace tiny::detail::data {
namespace {

struct Listing {
  std::vector<std::string> classes;
  std::vector<fs::path> pictures, others;
  std::vector<int> labels;
};

void add_files(const fs::path& folder, Listing& listing) {
  for (const fs::path& entry : list_folder(folder)) {
    if (!is_directory(entry)) {
      (has_picture_name(entry) ? listing.pictures : listing.others).push_back(entry);
    } else if (!is_symlink(entry)) {  // which might lead in a circle
      add_files(entry, listing);
    }
  }
}

Listing list_classes(const fs::path& folder) {
  std::vector<std::string> names;
  for (const fs::path& entry : list_folder(folder)) {
    if (is_directory(entry)) names.push_back(entry.filename());
  }
  std::sort(names.begin(), names.end(), class_order);
  Listing listing;
  for (const std::string& name : names) {
    add_files(folder / name, listing);
    if (listing.pictures.size() == listing.labels.size()) continue;
    listing.labels.resize(listing.pictures.size(), static_cast<int>(listing.classes.size()));
    listing.classes.push_back(name);
  }
  if (listing.pictures.empty())
    fail("{}: its subfolders hold no pictures; add some", folder.string());
  return listing;
}

// The middle size among some of the pictures. Photos are made small enough to train on.
Shape choose_size(const std::vector<fs::path>& files) {
  constexpr int largest_kept = 128, reduced = 64;
  const size_t count = std::min<size_t>(files.size(), 25);
  std::vector<Shape> shapes(count);
  for (size_t i = 0; i < count; ++i)
    shapes[i] = read_picture(files[i * files.size() / count]).shape;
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

}  // namespace

Samples read_picture_folder(const fs::path& folder, const LoadOptions& options, bool mixed) {
  const Listing listing = list_classes(folder);
  const int64_t count = std::ssize(listing.pictures);
  const Preparation preparation = options.model.prepare;
  const bool is_free = !options.input && preparation == Preparation::resize;
  Shape shape = is_free ? choose_size(listing.pictures) : options.input.value_or(Shape{1, 28, 28});
  if (count * shape.size() * (is_free ? 3 : 1) > max_tensor_size) {
    fail("{}: {} pictures of {} are over the limit of {} values; use fewer, or a smaller input",
         folder.string(), count, to_string(shape), max_tensor_size);
  }
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  if (mixed) Random().shuffle(order);

  Samples samples{{folder, {}, {}, true}, {folder, {count}}, listing.classes, {}, true};
  std::vector<uint8_t>& pixels = samples.inputs.numbers.bytes;
  pixels.reserve(count * shape.size());
  int resized = 0;
  for (const int i : order) {
    const Picture picture = read_picture(listing.pictures[i]);
    if (is_free && picture.shape.channels > shape.channels) {
      repeat_as_colour(pixels, shape.pixels());
      shape.channels = 3;
    }
    resized += picture.shape.height != shape.height || picture.shape.width != shape.width;
    const Picture prepared =
        about(listing.pictures[i], [&] { return prepare(picture, shape, preparation); });
    pixels.insert(pixels.end(), prepared.pixels.begin(), prepared.pixels.end());
    samples.answers.numbers.push_back(listing.labels[i]);
  }
  samples.inputs.dims = {count, shape.channels, shape.height, shape.width};

  if (resized > 0) {
    samples.notes.push_back(fmt::format("{}: brought {} of {} pictures to {}", folder.string(),
                                        resized, count, to_string(shape)));
  }
  if (!listing.others.empty()) {
    samples.notes.push_back(fmt::format("{}: left out {} file(s) that are not {}, such as {}",
                                        folder.string(), listing.others.size(), picture_formats,
                                        listing.others[0].string()));
  }
  return samples;
}

}  // namespace tiny::detail::data
