#include "check.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "../../kernels/base/fail.h"
#include "../graph/text_model.h"
#include "../model/text.h"
#include "segmenting.h"
#include "text_windows.h"

namespace tiny {
namespace {

using detail::fail;

std::string file_or(const std::string& file, const char* otherwise) {
  return file.empty() ? otherwise : file;
}

void check_text_run(detail::ModelView model, const Data& data, const TrainOptions& options) {
  detail::check_text_model(model);
  const ModelInfo& info = model.info;
  if (!info.classes.empty() && !data.classes.empty() && info.classes != data.classes) {
    fail({"the network and the text have different vocabularies; load the text with ",
          Option{"model", {"network.info()"}}});
  }
  if (info.classes.empty() && std::ssize(data.classes) != model.wiring.tokens()) {
    fail("the text has {} different tokens, but the network has {}; start from a new network",
         data.classes.size(), model.wiring.tokens());
  }
  if (options.augmentation.moves_pictures()) {
    fail({Option{"crop"}, ", ", Option{"shift"}, " and ", Option{"flip"},
          " are for pictures; leave them out for a text"});
  }
  if (options.scaling == ScalingRule::standard || !info.recipe.input.empty()) {
    fail("the numbers of tokens cannot be scaled; train a text model without a scaling");
  }
}

}  // namespace

int count_classes(const Data& data) {
  if (!data.classes.empty()) return static_cast<int>(data.classes.size());
  std::map<int, int64_t> uses;
  for (const int label : data.train.labels()) ++uses[label];
  for (const int label : data.test.labels()) ++uses[label];
  for (const int label : data.validation.labels()) ++uses[label];
  if (uses.empty())
    fail("{}: expected labels, found none; add them", file_or(data.train_file, "the data"));
  const auto [top, top_uses] = *uses.rbegin();
  if (uses.size() == 1) return top + 1;

  // Some classes may have no samples. But the highest label is probably a mistake if it is far
  // above the next one, or if it is rare and there is a gap below it.
  const int below = std::next(uses.rbegin())->first;
  const bool is_rare = top_uses * 4 * std::ssize(uses) <
                       data.train.size() + data.test.size() + data.validation.size();
  if (top - below > (is_rare ? 1 : 10)) {
    const bool in_train = detail::contains(data.train.labels(), top);
    fail(
        "{}: expected labels from 0 to {}, found {} in {} sample(s) and no label in between; "
        "correct that label, or number the classes without gaps",
        file_or(in_train ? data.train_file : data.test_file, "the data"), below, top, top_uses);
  }
  return top + 1;
}

void detail::check_softmax(const Wiring& wiring) {
  for (const Link& layer : wiring) {
    if (layer.kind->gives != Gives::distribution || layer.shape.channels > 1) continue;
    fail(
        "layer \"{}\" is a softmax over one output, which is always 1; use a sigmoid, or give each "
        "class an output",
        layer.name);
  }
}

void detail::check_inputs(const Dataset& data, Shape input, const std::string& name) {
  if (data.empty()) fail("{}: expected samples, found none; add some", name);
  if (data.shape() != input) {
    fail("{}: expected samples of {}, as the model takes, found {}; use a model with that input",
         name, to_string(input), to_string(data.shape()));
  }
}

void detail::check_split(const Dataset& data, Shape input, Shape output, Task task,
                         const std::string& name) {
  check_inputs(data, input, name);
  if (task == Task::reconstruct && output.size() != input.size()) {
    fail("{}: a model that reconstructs samples of {} must give as many values, but it gives {}",
         name, to_string(input), to_string(output));
  }
  if (task == Task::generate) check_windows(data, output.channels, name);
  if (task == Task::segment) {
    check_segmenter(input, output);
    check_masks(data, output.channels, name);
  }
  if (task == Task::regress) {
    if (data.targets().empty())
      fail("{}: expected real-valued targets, found none; add them", name);
    const Shape target = data.targets().dims().sample();
    if (target.size() != output.size()) {
      fail("{}: expected targets of {}, as the model gives, found {}; change its last layer", name,
           to_string(output), to_string(target));
    }
  }
  if (task == Task::classify) {
    const auto labels = data.labels();
    if (labels.empty()) {
      fail(
          "{}: expected labels, found none; add them, or change the model's task from \"classify\"",
          name);
    }
    const auto top = std::max_element(labels.begin(), labels.end());
    if (*top >= output.size()) {
      fail(
          "{}: expected labels from 0 to {} for a model of {} classes, found {} in sample {}; "
          "correct it, or give the model more outputs",
          name, output.size() - 1, output.size(), *top, top - labels.begin() + 1);
    }
  }
}

void detail::check_data(const Data& data, Shape input, Shape output, Task task) {
  const std::string train = file_or(data.train_file, "the training data");
  const std::string test = file_or(data.test_file, "the test data");
  if (task == Task::classify && std::ssize(data.classes) > output.size()) {
    fail("{}: expected at most the model's {} classes, found {}; give the model more outputs",
         data.train.empty() ? test : train, output.size(), data.classes.size());
  }
  if (!data.train.empty()) check_split(data.train, input, output, task, train);
  if (!data.test.empty()) check_split(data.test, input, output, task, test);
  if (!data.validation.empty()) {
    check_split(data.validation, input, output, task, "the validation data");
  }
}

void detail::check_text_suits_task(Task task, const Data& data) {
  const bool is_text = data.recipe.kind == InputKind::text;
  if (is_text == (task == Task::generate)) return;
  const std::string name = file_or(data.train_file, "the data");
  if (is_text) fail("{}: it is a text, so it needs a text model; use the preset gpt", name);
  fail("{}: it was not read as a text, but the model is a text model; read it with load_text",
       name);
}

void detail::check_run(ModelView model, const Data& data, const TrainOptions& options) {
  const ModelInfo& info = model.info;
  constexpr int open = TrainOptions::automatic;
  if (options.epochs < 1 && options.epochs != open)
    fail("training needs at least 1 epoch, got {}", options.epochs);
  if (options.steps < 1 && options.steps != open)
    fail("training needs at least 1 step, got {}", options.steps);
  if (options.steps != open && options.epochs != open) {
    throw UsageError({Option{"steps"}, " and ", Option{"epochs"},
                      " both set the length of the run; give only one of them"});
  }
  if (!(options.clip >= 0) || std::isinf(options.clip))
    fail("gradients are clipped to a finite norm, or 0 for none, got {}", options.clip);
  if (options.patience < 0 && options.patience != open)
    fail("patience must be 0 or more epochs, got {}", options.patience);
  if (data.train.empty()) fail("the training data has no samples");
  data.train.batches(options.batch_size);  // throws for a wrong size
  if (options.balances_classes && !options.class_weights.empty()) {
    fail("class weights cannot be both balanced and given as numbers; choose one of the two");
  }
  check_softmax(model.wiring);
  if (info.task == Task::generate) check_text_run(model, data, options);
  check_data(data, model.wiring[0].shape, answer_shape(model), info.task);
  if (info.task == Task::classify && !info.classes.empty() && !data.classes.empty() &&
      info.classes != data.classes) {
    fail({"the network and the data name their classes differently; load the data with ",
          Option{"model", {"network.info()"}}, ", or clear the classes in the network's info"});
  }
  if (!info.columns.empty() && !data.columns.empty() && info.columns != data.columns) {
    fail({"the network and the data name their columns differently; load the data with ",
          Option{"model", {"network.info()"}}, ", or clear the columns in the network's info"});
  }
  if (data.recipe.sound && options.augmentation.moves_pictures()) {
    fail({Option{"crop"}, ", ", Option{"shift"}, " and ", Option{"flip"},
          " are for pictures; leave them out, since training moves sounds in time by itself"});
  }
  if (options.augmentation.crop < 1 && data.train.shape().pixels() == 1) {
    fail({Option{"crop"}, " is for pictures; leave it out for a table"});
  }
  if (info.task == Task::regress && data.train.targets().dims().sample().pixels() > 1 &&
      options.augmentation.moves_pictures()) {
    fail("augmentation would move the inputs but not their targets of {}; train without it",
         to_string(data.train.targets().dims().sample()));
  }
}

}  // namespace tiny
