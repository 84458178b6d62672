// Where `tiny predict --out` writes the masks of a model that segments.
#pragma once

#include <filesystem>
#include <map>
#include <span>

#include "../../model/model.h"

namespace tiny::command {

class MaskOutput {
 public:
  // `out` is one PNG file, or a folder. `paths` are what the user has named, and `files` are the
  // files found there. Throws if a mask would replace one of those files, or another mask.
  MaskOutput(const std::string& out, std::span<const std::string> paths,
             std::span<const std::string> files);

  // Writes the mask of sample `index` of the `samples` in this file. The mask of a picture file
  // gets the size of that picture.
  void write(const std::string& file, int index, int samples, std::span<const float> mask,
             Shape shape, const ModelInfo& model) const;

 private:
  bool is_one_file_;
  std::map<std::string, std::filesystem::path> targets_;  // for each file
};

}  // namespace tiny::command
