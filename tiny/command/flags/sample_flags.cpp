#include "sample_flags.h"

#include "../../data/reading.h"
#include "../terminal/terminal.h"
#include "values.h"

namespace tiny::command {

void SampleFlags::declare(CLI::App& app) {
  add_integer(app, "--index", index_, 0, INT32_MAX, "Which sample of the file (0)");
  table_.declare(app);
  add_choice<Prepare>(app, "--prepare", prepare_, prepare_names,
                      "How a picture is fitted to the input (as in training)");
  declare_pixels(app, pixels_);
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
