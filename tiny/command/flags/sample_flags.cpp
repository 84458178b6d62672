#include "sample_flags.h"

#include "../../data/reading.h"

namespace tiny::command {

void SampleFlags::declare(Arguments& arguments) {
  arguments.integer("--index", index_, 0, INT32_MAX, "Which sample of the file (0)");
  table_.declare(arguments);
  arguments.choice<Prepare>("--prepare", prepare_, prepare_names,
                            "How a picture is fitted (as in training)");
  declare_pixels(arguments, pixels_);
}

Tensor SampleFlags::read(const Model& model, const std::string& path) {
  LoadOptions loading = table_.applied_to(model.load_options());
  loading.model = overridden(loading.model, prepare_);
  data_ = detail::load_to_predict(path, loading);
  const Dataset& samples = data_.test;
  if (index_ >= samples.size()) {
    detail::fail("{}: there is no sample {}; --index is 0 to {}", path, index_, samples.size() - 1);
  }
  return samples.batches(1, model.info()).at(index_).images;
}

void SampleFlags::note(const Model& model, const std::string& path) const {
  say_notes(data_.notes);
  warn_of_strays(model, data_.test.subset({&index_, 1}), path);
}

}  // namespace tiny::command
