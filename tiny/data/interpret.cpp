#include "interpret.h"

#include "../model/pixels.h"
#include "../training/splits.h"
#include "mask_samples.h"
#include "table/steps.h"

namespace tiny::detail::data {
namespace {

void check_pairing(const Array& inputs, const Array& answers) {
  if (inputs.dims.size() == 1 && answers.dims.size() > 2) {
    fail("{}: expected pictures, found {} labels; it seems to be swapped with {}", inputs.name,
         inputs.count(), answers.name);
  }
  if (inputs.count() != answers.count()) {
    fail("{}: expected {} labels, one for each sample in {}, found {}; get both from one source",
         answers.name, inputs.count(), inputs.name, answers.count());
  }
}

Tensor read_targets(Samples& samples) {
  Array& answers = samples.answers;
  if (!samples.classes.empty()) {
    fail(
        "{}: expected real-valued targets, found classes such as {}; use the task \"classify\", or "
        "other labels",
        answers.name, excerpt(samples.classes[0]));
  }
  check_finite(answers);
  put_channels_first(answers, {});
  return InputValues{sample_shape(answers), std::move(answers.numbers)}.to_tensor(1);
}

void encode_table(Samples& samples, std::span<const int> labels, bool holds_out,
                  const LoadOptions& options, Data& data) {
  TableInputs& cells = *samples.table;
  const bool learns =
      teaches_recipe(options) && columns_in_role(data.recipe, ColumnRole::input).empty();
  if (learns) {
    cells.learn(holds_out ? samples_to_keep(samples.keys, labels, options.hold_out, options.seed)
                          : in_order(samples.inputs.count()),
                options, data.recipe);
  }
  // The model keeps no names of columns if the table has none, or if they only number pixels.
  const std::vector<Column>& known = data.recipe.table;
  const bool are_named =
      !known.empty() && known[0].role == ColumnRole::input && !known[0].name.empty();
  if (data.columns.empty() && are_named) data.columns = value_names(data.recipe);
  if (!data.recipe.fill.empty() && learns && options.input &&
      std::ssize(data.recipe.fill) != options.input->size()) {
    cells.table.fail({fmt::format("the network takes {} values, but the columns give {} ({})",
                                  options.input->size(), data.recipe.fill.size(),
                                  some_of(value_names(data.recipe), 8)),
                      "; change the network, or choose the inputs with ", Option{"ignored_columns"},
                      ", ", Option{"number_columns"}, " or ", Option{"category_columns"}});
  }
  cells.encode(data.recipe, samples);
  data.notes.insert(data.notes.end(), cells.table.notes.begin(), cells.table.notes.end());
  cells = {};  // its memory is needed for what follows
}

// Whether a model whose task is to reconstruct should learn these answers in place of its input.
bool are_targets_for_copier(const Samples& samples, const LoadOptions& options) {
  return options.model.task == Task::reconstruct && !options.test_only && samples.classes.empty() &&
         samples.answers.dims.size() > 1 &&
         samples.answers.numbers.size() == samples.inputs.numbers.size();
}

}  // namespace

Dataset interpret(Samples samples, const LoadOptions& options, Data& data, bool holds_out) {
  const Task task = options.model.task;
  const bool has_answers = samples.has_answers() && options.needs_answers;
  data.notes.insert(data.notes.end(), samples.notes.begin(), samples.notes.end());
  if (samples.has_answers()) check_pairing(samples.inputs, samples.answers);
  std::vector<int> labels;
  if (task == Task::classify && has_answers) labels = number_classes(samples, options, data);
  if (task == Task::reconstruct && has_answers)
    labels = mark_anomalies(samples, options, data.recipe);
  if (samples.table) encode_table(samples, labels, holds_out, options, data);
  if (!samples.channels.empty()) {
    data.recipe.table = samples.channels;
    data.recipe.windows = samples.windowing;
    data.recipe.missing = missing_cells(options);
  }
  const bool has_targets =
      has_answers && (task == Task::regress || are_targets_for_copier(samples, options));

  InputValues inputs = read_inputs(samples, options, data);
  // A picture that was resized has other values than its file.
  const bool has_origins = std::ssize(samples.origins) == inputs.numbers.size();
  if (has_origins && options.test_only && !options.needs_answers) {
    data.test_origins = std::move(samples.origins);
  }
  const float divisor = options.model.pixel_divisor;
  Dataset result;
  if (inputs.are_bytes && !has_targets) {
    result = {inputs.shape, std::move(inputs.numbers.bytes), std::move(labels)};
  } else {
    const std::string pixels = inputs.are_bytes ? options.model.pixels : "";
    Tensor values = std::move(inputs).to_tensor(divisor);
    stretch_pixels(pixels, values);
    result = has_targets ? Dataset(std::move(values), read_targets(samples))
                         : Dataset(std::move(values), std::move(labels));
  }
  if (task == Task::segment && has_answers) {
    result.set_targets(number_mask_classes(samples, result.shape(), options, data));
  }
  // Pictures in a table are divided as they would be if they came from any other kind of file.
  const bool is_picture_table = !result.pixels().empty() && samples.keys.by == SplitBy::inputs;
  if (!is_picture_table) result.set_keys(std::move(samples.keys));
  return result;
}

}  // namespace tiny::detail::data
