#include "run.h"

#include <cmath>

#include "../../kernels/base/fail.h"
#include "../../layers/integer/stepwise.h"
#include "../../layers/linear.h"
#include "../graph/frozen_graph.h"
#include "../graph/graph.h"
#include "../model/scaling.h"
#include "../training/check.h"
#include "../training/objective.h"
#include "../training/ranges.h"
#include "answers.h"
#include "variants.h"

namespace tiny::detail {
namespace {

void check_sample(const Wiring& wiring, const Tensor& sample) {
  for (const Link& link : wiring) {
    if (!dynamic_cast<const Stepwise<float>*>(link.layer.get())) continue;
    fail("layer \"{}\": tiny cannot show a layer of the kind \"{}\" term by term", link.name,
         link.kind_name);
  }
  if (sample.dims().n != 1) {
    fail("a recording follows one sample, got a batch of {}", sample.dims().n);
  }
}

// Only Mode::train keeps what the backward pass needs. In its first pass in that mode, this copy
// gives the numbers of Mode::evaluate: it uses the stored ranges and statistics, and no dropout.
Network evaluating_copy(const Network& original, Arithmetic arithmetic) {
  Network copy = as_in_evaluation(variant_of(original.describe(), arithmetic));
  graph_of(copy).precision.ranges = RangeRule::tracked;
  return copy;
}

Tensor planar(const float* interleaved, Dims dims) {
  Tensor tensor(dims);
  to_planar(interleaved, dims, tensor.data());
  return tensor;
}

// The graph keeps only the sum of the gradients from all layers that read a value. To get the share
// of one layer, this runs that layer's backward pass again.
Tensor own_input_gradient(Graph& graph, int index) {
  Node& node = graph.nodes[index];
  Buffer<float> given, share;
  std::copy_n(node.gradient, node.output.size(), given.resize(node.output.size()));
  std::vector<float*> targets(node.operands.size());
  targets[0] = share.resize(node.operands[0]->size());
  Context context = node.context;
  context.trainable = false;  // the weights have their gradient already
  graph.wiring[index].layer->backward(
      node.operands, node.output,
      {targets, given.data(), node.output.clip_mask(), node.output.size()}, context);
  return planar(share.data(), node.operands[0]->dims);
}

Stage empty_stage(const Link& link) {
  Stage stage{link.name, link.kind_name, link.kind, link.layer.get(), link.shape};
  stage.options = link.options;
  if (link.layer) stage.relu = link.kind->clips;
  return stage;
}

// A stage with the codes that the layer read and wrote in the int8 network.
Stage int8_stage(const Link& link, const Node& node, Run& run) {
  Stage stage = empty_stage(link);
  if (node.output.is_codes() || !link.layer) stage.codes = codes_of(node.output);
  if (node.has_gradient) stage.gradient = planar(node.gradient, node.output.dims);
  if (!link.layer || node.context.arithmetic() != Arithmetic::int8) return stage;

  Grids grids{{}, node.output.units()};
  for (const Activations* operand : node.operands) {
    stage.operands.push_back(codes_of(*operand));
    grids.inputs.push_back(*operand->grid);
  }
  if (const auto* product = dynamic_cast<const LinearLayer*>(stage.layer)) {
    stage.sums.emplace(product->integer(), stage.operands[0], stage.shape);
    if (!node.has_gradient) return stage;
    stage.sums->set_gradient(product->gradient_codes());
    const auto scales = product->weight_gradient_scales();
    stage.weights.gradient_scales.assign(scales.begin(), scales.end());
    stage.weights.master = product->weights.value;
    Parameter copy = product->weights;
    Sgd({.learning_rate = run.learning_rate, .momentum = 0}).step(std::array{&copy});
    stage.weights.updated = copy.value;
  } else if (link.kind != &batch_norm_kind) {
    stage.op = run.ops.emplace_back(stage.layer->integer_form(grids, {})).get();
  }
  return stage;
}

void list_stages(const Graph& graph, Run& run) {
  std::vector<int> stage_of(graph.wiring.size());
  for (int i = 0; i < graph.wiring.size(); ++i) {
    const Link& link = graph.wiring[i];
    if (graph.is_fused(i)) {
      stage_of[i] = stage_of[graph.nodes[i].source];
      run.stages[stage_of[i]].fused = link.name;
      run.stages[stage_of[i]].relu = link.kind->clips;
      continue;
    }
    stage_of[i] = static_cast<int>(run.stages.size());
    Stage& stage = run.stages.emplace_back(int8_stage(link, graph.nodes[i], run));
    for (const int input : link.inputs) stage.inputs.push_back(stage_of[input]);
  }
}

// Runs one of the three networks, and keeps its results in that column of each stage.
void record_column(Network& network, Tensor SideBySide::*column, const RecordingOptions& options,
                   Run& run) {
  const Tensor output = network.forward(run.input, Mode::train);
  const bool is_first = run.stages.empty();
  if (is_first) {
    run.output = output;
    choose_goal(answer_shape(network).size(), output_of(network), options, run);
  }
  if (run.why_no_backward.empty()) {
    const Batch batch{run.input, {run.label.value_or(0)}, options.target};
    const Loss loss = options.target.empty() || run.info.task == Task::regress
                          ? Objective(network).loss(output, batch)
                          : mean_squared_error(output, options.target);
    if (is_first) run.loss = loss.value;
    Tensor for_input;
    graph_of(network).keeps_gradients = true;
    network.backward(loss.gradient, for_input);
  }
  Graph& graph = graph_of(network);
  if (is_first) list_stages(graph, run);
  for (Stage& stage : run.stages) {
    const int index = graph.wiring.find(stage.name);
    stage.output.*column = graph.output(index).to_tensor();
    if (index == 0 || !graph.nodes[index].has_gradient) continue;
    stage.input_gradient.*column = own_input_gradient(graph, index);
    if (const auto* product = dynamic_cast<LinearLayer*>(graph.wiring[index].layer.get())) {
      stage.weights.gradient.*column = product->weights.gradient;
    }
  }
}

// Fills in Stage::unrounded. This removes the ReLUs from the float network, so call it last.
void record_unrounded(Graph& in_float, const Graph& int8, Run& run) {
  for (Stage& stage : run.stages) {
    if (!stage.layer || stage.sums || stage.kind->moves_values()) continue;
    if (!stage.codes && !stage.relu) continue;  // nothing is rounded or cut
    const int index = int8.wiring.find(stage.name);
    in_float.wiring[index].layer->observer.bounds = unbounded;
    stage.unrounded = stage.kind->clips ? run.stages[stage.inputs[0]].output.int8
                                        : local_output(in_float, int8, index);
  }
}

Tensor scaled_sample(const Run& run) {
  Tensor scaled(batch_of(1, run.stages[0].shape), std::vector(run.input.begin(), run.input.end()));
  to_layer_units(run.input_scaling, scaled);
  return scaled;
}

}  // namespace

void choose_goal(int classes, Gives outputs, const RecordingOptions& options, Run& run) {
  const Task task = run.info.task;
  if (options.label && (task != Task::classify || !options.target.empty())) {
    fail("a label is only for a classifier, and cannot be given together with a target");
  }
  if (!options.target.empty()) return;
  if (task == Task::regress) run.why_no_backward = "there are no gradients without a target";
  if (task != Task::classify) return;
  run.label = options.label.value_or(answers_of(run.output, outputs).classes[0]);
  if (*run.label < 0 || *run.label >= classes) {
    fail("there is no class {}; the classes are 0 to {}", *run.label, classes - 1);
  }
}

Run::Run(const Network& original, const Tensor& sample, const RecordingOptions& options)
    : input(sample),
      info(original.info()),
      input_scaling(info.recipe.input),
      output_scaling(info.recipe.output),
      learning_rate(options.learning_rate),
      network(evaluating_copy(original, Arithmetic::int8)) {
  check_sample(wiring_of(original), sample);
  if (original.layers().empty()) fail("the network has no layers; add some");
  record_column(*network, &SideBySide::int8, options, *this);
  Network simulated = evaluating_copy(original, Arithmetic::simulated);
  record_column(simulated, &SideBySide::simulated, options, *this);
  Network in_float = evaluating_copy(original, Arithmetic::float32);
  record_column(in_float, &SideBySide::in_float, options, *this);
  // The graph rounds its input only as a layer reads it.
  stages[0].output.int8 = stages[0].output.simulated = dequantize(*stages[0].codes);
  stages[0].unrounded = scaled_sample(*this);
  record_unrounded(graph_of(in_float), graph_of(*network), *this);
}

Run::Run(const FrozenModel& model, const Tensor& sample)
    : input(sample),
      info(model.info()),
      input_scaling(graph_of(model).outer_input),
      output_scaling(graph_of(model).outer_output),
      why_no_backward(
          "this frozen model was only run, and has no gradients; tiny step shows how it learns"),
      frozen(model) {
  check_sample(wiring_of(model), sample);
  Workspace workspace;
  model.run(sample, output, workspace);
  const FrozenGraph& graph = graph_of(model);
  for (int i = 0; i < graph.wiring.size(); ++i) {
    const Link& link = graph.wiring[i];
    Stage& stage = stages.emplace_back(empty_stage(link));
    stage.inputs = link.inputs;
    stage.codes = model.codes(link.name, workspace);
    stage.output.int8 = dequantize(*stage.codes);
    if (i == 0) continue;
    const FrozenStep& step = graph.step(i);
    if (step.stands_for != link.name) stage.fused = step.stands_for;
    // In a frozen model, the only sign of a fused ReLU is a range that starts at 0.
    if (!stage.fused.empty() && stage.codes->grid().range().min == 0) stage.relu = {0, infinity};
    if (stage.kind->clips) stage.unrounded = stages[link.inputs[0]].output.int8;
    for (const int from : link.inputs) stage.operands.push_back(*stages[from].codes);
    if (const auto* op = step.op->as<ProductOp>()) {
      stage.sums.emplace(*op->product, stage.operands[0], stage.shape);
    } else {
      stage.op = step.op.get();
    }
  }
  stages[0].unrounded = scaled_sample(*this);
}

int Run::find(std::string_view layer) const {
  std::vector<std::string_view> names;
  for (int i = 0; i < std::ssize(stages); ++i) {
    if (stages[i].name == layer || (!layer.empty() && stages[i].fused == layer)) return i;
    names.push_back(stages[i].name);
    if (!stages[i].fused.empty()) names.push_back(stages[i].fused);
  }
  fail_unknown("layer", layer, names);
}

Dims Run::dims_of(int index, Pass pass) const {
  const Stage& stage = stages[index];
  if (pass == Pass::forward) return batch_of(1, stage.shape);
  if (!why_no_backward.empty()) fail("{}", why_no_backward);
  if (frozen && results_of(stage, pass).int8.empty() &&
      (stage.sums || pass == Pass::input_gradient)) {
    fail(
        "layer \"{}\" has no such gradient in a frozen model. Integer learning computes only the "
        "gradients for weights that are not held fixed, and a last softmax or sigmoid is part of "
        "the loss",
        stage.name);
  }
  if (stage.gradient.empty() && !frozen) {
    fail("layer \"{}\" gets no gradient: the output does not depend on it", stage.name);
  }
  if (pass == Pass::input_gradient && index == 0) {
    fail("the input's gradient is made by the layer that reads the input; choose the layer \"{}\"",
         stages[1].name);
  }
  if (pass == Pass::weight_gradient && !stage.sums) {
    std::vector<std::string_view> others;
    for (const Stage& other : stages) {
      if (other.sums) others.push_back(other.name);
    }
    if (others.empty()) others = {"none"};
    fail("layer \"{}\" has no 8-bit weights (layers that have: {})", stage.name,
         joined(others, ", "));
  }
  return results_of(stage, pass).int8.dims();
}

Index Run::liveliest(int stage, Pass pass) const {
  const Shape shape = dims_of(stage, pass).sample();
  const Tensor& values = results_of(stages[stage], pass).int8;
  const bool are_scores =
      pass == Pass::forward && info.task == Task::classify && shape == stages.back().shape;
  const auto smaller = [&](float a, float b) {
    return are_scores ? a < b : std::abs(a) < std::abs(b);
  };
  return place_of(std::max_element(values.begin(), values.end(), smaller) - values.begin(), shape);
}

int Run::first_product(Pass pass) const {
  for (int i = 0; i < std::ssize(stages); ++i) {
    if (stages[i].sums && !results_of(stages[i], pass).int8.empty()) return i;
  }
  for (int i = 0; i < std::ssize(stages); ++i) {
    if (stages[i].sums) return i;
  }
  return static_cast<int>(stages.size()) - 1;
}

const SideBySide& results_of(const Stage& stage, Pass pass) {
  if (pass == Pass::forward) return stage.output;
  return pass == Pass::input_gradient ? stage.input_gradient : stage.weights.gradient;
}

}  // namespace tiny::detail
