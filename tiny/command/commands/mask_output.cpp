#include "mask_output.h"

#include <set>

#include "../../../kernels/runtime/platform.h"
#include "../../data/formats/mask_layout.h"
#include "../../data/pictures/mask_file.h"
#include "../../files/disk.h"
#include "../../files/guard.h"

namespace tiny::command {
namespace {

using detail::UsageError;
using FilePath = std::filesystem::path;

// Without Windows' drive letter, so that any two files have a common folder.
FilePath whole_path(const FilePath& path) {
  return "/" / detail::absolute_path(path).relative_path();
}

// The deepest folder that holds all of the files.
FilePath common_folder(std::span<const std::string> files) {
  FilePath folder = whole_path(files.empty() ? "." : files[0]).parent_path();
  for (const std::string& file : files) {
    while (folder.has_relative_path() &&
           *whole_path(file).lexically_relative(folder).begin() == "..") {
      folder = folder.parent_path();
    }
  }
  return folder;
}

// A folder masks/ beside the pictures' own folder images/ holds the right answers.
void check_keeps_true_masks(const FilePath& file, const FilePath& target) {
  const FilePath pictures = detail::absolute_path(file).parent_path();
  if (!exists(target) || !is_directory(pictures)) return;
  const auto layout = detail::data::mask_folders_in(pictures.parent_path());
  if (!layout || layout->train.empty() || layout->train[0] != pictures) return;
  detail::check_not_replaced(layout->train[1], target, "a mask of the data");
}

}  // namespace

MaskOutput::MaskOutput(const std::string& out, std::span<const std::string> paths,
                       std::span<const std::string> files)
    : is_one_file_(detail::extension_of(out) == ".png") {
  if (is_one_file_ ? files.size() > 1
                   : !detail::extension_of(out).empty() && !std::filesystem::is_directory(out)) {
    throw UsageError(
        "--out needs a folder for the masks, or a name that ends in .png for one mask");
  }
  const FilePath root = common_folder(files);
  std::set<FilePath> taken, folders;
  for (const std::string& file : files) {
    const FilePath target =
        is_one_file_ ? FilePath(out)
                     : out / whole_path(file).lexically_relative(root).replace_extension(".png");
    if (targets_.emplace(file, detail::with_slashes(target)).second &&
        !taken.insert(target).second) {
      detail::fail("{}: two files would get this mask; rename one of them", target.string());
    }
    for (const std::string& path : paths) detail::check_not_replaced(path, target, "a picture");
    if (exists(target) && folders.insert(target.parent_path()).second) {
      check_keeps_true_masks(file, target);
    }
  }
}

void MaskOutput::write(const std::string& file, int index, int samples, std::span<const float> mask,
                       Shape shape, const ModelInfo& model) const {
  FilePath target = targets_.at(file);
  if (samples > 1) {
    if (is_one_file_) throw UsageError(file + " has several samples, so --out needs a folder");
    target.replace_filename(fmt::format("{}-{}.png", target.stem().string(), index));
  }
  const bool is_picture = detail::data::is_sample_file(file, detail::data::Format::pictures);
  const Shape size = is_picture ? read_picture(file).shape : shape;
  if (!is_one_file_) detail::make_folder(target.parent_path());
  write_mask({{1, 1, size.height, size.width}, detail::data::resized_mask(mask, shape, size)}, 0,
             model, target.string());
}

}  // namespace tiny::command
