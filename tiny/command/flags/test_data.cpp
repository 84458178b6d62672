#include "test_data.h"

#include <cmath>

#include "../../data/reading.h"
#include "../../files/disk.h"
#include "../../training/check.h"
#include "../../training/fingerprint.h"
#include "../terminal/terminal.h"

namespace tiny::command {

TestData open_test_data(const Model& model, const std::string& path, const TableFlags& flags) {
  const LoadOptions options = flags.applied_to(model.load_options());
  TestData data{open_data(path, options)};
  detail::check_data(data, model.input_shape(), detail::answer_shape(model), model.info().task);
  detail::about(data.test_file,
                [&] { detail::check_pixel_scale(model.info(), data.test.inputs()); });
  data.was_trained_on = !path.empty() && detail::overlaps_training(data.test, model.info().recipe);
  if (data.was_trained_on) data.as_in_training = detail::divide_as_in_training(path, options);
  return data;
}

void note_test_data(const Model& model, const std::string& path, const TestData& data) {
  note_data(path, data);
  if (data.was_trained_on) {
    const auto& splits = data.as_in_training;
    const Recipe& recipe = model.info().recipe;
    const double share = detail::share_learned(splits ? splits->train : data.test, recipe);
    const bool is_exact =
        share == 1 || (splits && recipe.split.value_or(SplitRule{}).by == SplitBy::place);
    const double learned = (is_exact ? 1 : share) * (splits ? splits->train : data.test).size();
    warn(fmt::format("the model was trained on {}{} of these {}, so this score is too good",
                     is_exact ? "" : "about ", with_commas(std::llround(learned)),
                     counted(data.test.size(), "sample")));
  }
  warn_of_strays(model, data.test, data.test_file);
}

}  // namespace tiny::command
