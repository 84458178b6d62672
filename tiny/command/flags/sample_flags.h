#pragma once

#include "../../explain/sample_origin.h"
#include "any_model.h"
#include "data_flags.h"

namespace tiny::command {

// The flags that pick one sample from a file.
class SampleFlags {
 public:
  void declare(CLI::App& app);

  const std::string& pixels() const { return pixels_; }  // for Model::load
  int index() const { return index_; }
  Tensor read(const Model& model, const std::string& path);
  detail::SampleOrigin origin(const std::string& path) const {  // of the sample that was read
    return detail::origin_of(data_, index_, path);
  }
  // Prints the notes and warnings about the sample. Call this once nothing can go wrong any more.
  void note(const Model& model, const std::string& path) const;

 private:
  int index_ = 0;
  std::string pixels_;
  TableFlags table_;
  Prepare prepare_ = Prepare::automatic;
  Data data_;
};

}  // namespace tiny::command
