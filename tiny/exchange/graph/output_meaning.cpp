#include "../../../layers/describe/catalog.h"
#include "../../graph/frozen_graph.h"
#include "../../graph/network.h"
#include "../../model/model_options.h"
#include "../../training/segmenting.h"
#include "meaning.h"

namespace tiny::detail::exchange {
namespace {

// A model's task, and the shape and meaning of its last layer's output.
struct Ending {
  explicit Ending(const ModelDescription& model) {
    const auto look_at = [&](const auto& made) {
      const Wiring& wiring = wiring_of(made);
      task = made.info().task;
      shape = wiring.last().shape;
      gives = wiring.last().kind->gives;
    };
    model.frozen ? look_at(FrozenModel(model)) : look_at(Network(model));
  }

  bool suits(const std::vector<std::string>& names) const {
    return std::ssize(names) == std::max(task == Task::segment ? shape.channels : shape.size(), 2);
  }

  Task task = Task::classify;
  Shape shape;
  Gives gives = {};
};

void append_sigmoid(ModelDescription& model) {
  if (!model.recipe.output.empty()) {
    fail(
        "its only output is a quantity that was scaled, and not the score of a class; keep the "
        "task regress");
  }
  LayerDescription sigmoid = Sigmoid();
  if (model.frozen) write_grid(Quantization::of({0, 1}), sigmoid.options);
  model.layers.push_back(sigmoid);
}

}  // namespace

void state_outputs(ModelDescription& model, std::optional<Task> task,
                   const std::vector<std::string>& classes) {
  if (!task && classes.empty()) return;
  const Ending ending(model);
  const bool has_one_output = ending.shape.size() == 1;
  if (!task && has_one_output && classes.size() == 2) task = Task::classify;
  if (task) model.options["task"] = detail::name_of(*task, task_names);

  if (task.value_or(ending.task) == Task::segment) {
    check_segmenter(model.input, ending.shape);
    const int count = std::max(ending.shape.channels, 2);
    if (!classes.empty() && std::ssize(classes) != count) {
      fail("its masks have {} classes, but {} class names were given", count, classes.size());
    }
    if (!classes.empty()) model.classes = classes;
    return;
  }

  const bool has_two_classes = has_one_output && task.value_or(ending.task) == Task::classify;
  if (has_two_classes && ending.gives != Gives::probability) append_sigmoid(model);
  if (classes.empty()) return;
  if (has_two_classes && classes.size() != 2) {
    fail("its one output chooses between 2 classes, but {} class names were given", classes.size());
  }
  if (!has_two_classes && std::ssize(classes) != ending.shape.size()) {
    fail("it has {} outputs, but {} class names were given", ending.shape.size(), classes.size());
  }
  model.classes = classes;
}

void decide_outputs(const Graph& graph, const ImportOptions& options, Imported& imported) {
  auto& [model, notes] = imported;
  const Ending ending(model);
  std::vector<std::string> classes = options.classes;
  const bool may_have_two = options.task.value_or(Task::classify) == Task::classify;
  if (classes.empty() && !graph.labels.empty()) {
    if (ending.suits(graph.labels) && (may_have_two || ending.shape.size() > 1)) {
      classes = graph.labels;
    } else {
      notes.push_back(
          {fmt::format("Its metadata has {} labels for {} outputs, so they are not used. ",
                       graph.labels.size(), ending.shape.size()),
           Option{"classes"}, " gives names."});
    }
  }

  std::optional<Task> task = options.task;
  const bool is_list = ending.shape.pixels() == 1 && ending.shape.size() > 1;
  if (!task && !graph.metadata.contains("tiny.task") && is_list) {
    if (ending.gives == Gives::probability && ending.task == Task::classify) {
      task = Task::regress;
      notes.push_back(
          {"It ends in a sigmoid for each label, so it gives the probability of every label, with "
           "the task regress. If a sample has only one class, convert it with ",
           Option{"task", {"classify"}}, "."});
    } else if (!classes.empty()) {
      task = Task::classify;
    } else if (ending.task == Task::classify && ending.gives != Gives::distribution) {
      notes.push_back(
          {"Its outputs are read as the scores of classes. If they are quantities, convert it "
           "with ",
           Option{"task", {"regress"}}, "."});
    }
  }
  if (!task && !graph.metadata.contains("tiny.task") && ending.task == Task::segment) {
    notes.push_back(
        {"Its outputs are read as a class for each pixel. If they are quantities, convert it with ",
         Option{"task", {"regress"}}, "."});
  }
  state_outputs(model, task, classes);
}

}  // namespace tiny::detail::exchange
