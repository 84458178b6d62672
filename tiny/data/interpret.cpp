#include "interpret.h"

#include "../model/pixels.h"
#include "../training/splits.h"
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

void encode_table(Samples& samples, std::span<const int> labels, const ChooseTraining& choose,
                  const LoadOptions& options, Data& data) {
  TableInputs& cells = *samples.table;
  if (teaches_recipe(options) && columns_in_role(data.recipe, ColumnRole::input).empty()) {
    const int count = samples.inputs.count();
    cells.learn(choose ? choose(count, labels) : in_order(count), options, data.recipe);
  }
  // The model keeps no names of columns if the table has none, or if they only number pixels.
  const std::vector<Column>& known = data.recipe.table;
  const bool are_named =
      !known.empty() && known[0].role == ColumnRole::input && !known[0].name.empty();
  if (data.columns.empty() && are_named) data.columns = value_names(data.recipe);
  samples.inputs = cells.encode(data.recipe);
  data.notes.insert(data.notes.end(), cells.table.notes.begin(), cells.table.notes.end());
  cells = {};  // its memory is needed for what follows
}

}  // namespace

Dataset interpret(Samples samples, const LoadOptions& options, Data& data,
                  const ChooseTraining& choose) {
  const Task task = options.model.task;
  data.notes.insert(data.notes.end(), samples.notes.begin(), samples.notes.end());
  if (samples.has_answers()) check_pairing(samples.inputs, samples.answers);
  std::vector<int> labels;
  if (task == Task::classify && samples.has_answers()) {
    labels = number_classes(samples, options, data);
  }
  if (samples.table) encode_table(samples, labels, choose, options, data);
  if (!samples.channels.empty()) data.recipe.table = samples.channels;

  InputValues inputs = read_inputs(samples, options, data);
  const float divisor = options.model.pixel_divisor;
  if (task == Task::regress && samples.has_answers()) {
    const std::string pixels = inputs.are_bytes ? options.model.pixels : "";
    Tensor values = std::move(inputs).to_tensor(divisor);
    stretch_pixels(pixels, values);
    return {std::move(values), read_targets(samples)};
  }
  if (inputs.are_bytes) return {inputs.shape, std::move(inputs.numbers.bytes), std::move(labels)};
  return Dataset(std::move(inputs).to_tensor(divisor), std::move(labels));
}

}  // namespace tiny::detail::data
