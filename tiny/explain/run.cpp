#include "run.h"

#include <algorithm>
#include <cmath>

#include "../../kernels/base/fail.h"
#include "../../layers/linear.h"
#include "../graph/frozen_graph.h"
#include "../graph/graph.h"
#include "../graph/relu_in_grid.h"
#include "../model/scaling.h"
#include "../training/check.h"
#include "../training/objective.h"
#include "../training/ranges.h"
#include "../training/segmenting.h"
#include "attention_maps.h"
#include "transformer_steps.h"
#include "variants.h"

namespace tiny::detail {
namespace {

void check_sample(const Tensor& sample) {
  if (sample.dims().n != 1) {
    fail("a recording follows one sample, got a batch of {}", sample.dims().n);
  }
}

// Only Mode::train keeps what the backward pass needs. In its first pass in that mode, this copy
// gives the numbers of Mode::evaluate: it uses the stored ranges and statistics, and no dropout.
Network evaluating_copy(const ModelDescription& original, Arithmetic arithmetic) {
  Network copy = as_in_evaluation(variant_of(original, arithmetic));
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

// The op that this layer would have in a frozen model with the same grids.
OpPointer op_for(const Link& link, const Grids& grids, const Precision& precision) {
  LayerDescription frozen{.options = link.options};
  if (link.kind->has_frozen_arrays) link.layer->freeze(frozen, grids, precision);
  return link.layer->integer_form(grids, frozen.arrays);
}

// The mask has the channels innermost, and may be null.
void set_passes(const uint8_t* mask, Stage& stage) {
  if (!mask || std::count(mask, mask + stage.shape.size(), 0) == 0) return;
  const std::vector<float> passes(mask, mask + stage.shape.size());
  stage.passes = planar(passes.data(), batch_of(1, stage.shape));
}

// A stage with the codes that the layer read and wrote in the int8 network.
Stage int8_stage(const Link& link, const Node& node, Run& run) {
  Stage stage = empty_stage(link);
  const bool rounds_input = !link.layer && wiring_of(*run.network).tokens() == 0;
  if (node.output.is_codes() || rounds_input) stage.codes = codes_of(node.output);
  if (node.has_gradient) {
    stage.gradient = planar(node.gradient, node.output.dims);
    set_passes(node.output.clip_mask(), stage);
  }
  if (!link.layer || node.context.arithmetic() != Arithmetic::int8) return stage;

  Grids grids{{}, node.output.units()};
  for (const Activations* operand : node.operands) {
    if (!link.kind->reads_tokens) stage.operands.push_back(codes_of(*operand));
    grids.inputs.push_back(operand->units());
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
    stage.op = run.ops.emplace_back(op_for(link, grids, node.context.precision)).get();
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

// At each step of a text, the right answer is the next token. The label follows the last step.
Tensor next_tokens(const Run& run) {
  Tensor targets(run.input.dims());
  std::copy(run.input.begin() + 1, run.input.end(), targets.begin());
  targets[targets.size() - 1] = static_cast<float>(run.label.value_or(0));
  return targets;
}

// Call this after a forward pass, which checks the token numbers.
std::vector<std::string> texts_of_tokens(const Run& run) {
  std::vector<std::string> texts;
  if (run.info.task != Task::generate) return texts;
  for (const float token : run.input)
    texts.push_back(class_name(run.info, static_cast<int>(token)));
  return texts;
}

// Runs one of the three networks, and keeps its results in that column of each stage.
void record_column(Network& network, Tensor SideBySide::*column, const RecordingOptions& options,
                   Run& run) {
  const Tensor output = network.forward(run.input, Mode::train);
  const bool is_first = run.stages.empty();
  if (is_first) {
    run.output = output;
    run.tokens = texts_of_tokens(run);
    const Shape answer = answer_shape(network);
    choose_goal(run.tokens.empty() ? answer.size() : answer.channels, output_of(network), options,
                run);
  }
  if (run.why_no_backward.empty()) {
    const Tensor& target = run.mask.empty() ? options.target : run.mask;
    const Batch batch{
        run.input, {run.label.value_or(0)}, run.tokens.empty() ? target : next_tokens(run)};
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
      if (column != &SideBySide::in_float) continue;
      const Node& node = graph.nodes[index];
      stage.weights.output_gradient_in_float = planar(node.gradient, node.output.dims);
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

std::optional<float> Stage::relu_top() const {
  if (!relu || std::isinf(relu->max)) return {};
  if (codes && codes->grid().range().max + codes->grid().scale / 2 < relu->max) return {};
  return relu->max;
}

void choose_goal(int classes, Gives outputs, const RecordingOptions& options, Run& run) {
  const Task task = run.info.task;
  const bool is_text = task == Task::generate;
  if (is_text && !options.target.empty()) {
    fail("a text model takes no target; give the token that should come next as the label");
  }
  if (options.label && !is_text && (task != Task::classify || !options.target.empty())) {
    fail("a label is only for a classifier, and cannot be given together with a target");
  }
  if (!options.target.empty()) return;
  if (task == Task::regress) run.why_no_backward = "there are no gradients without a target";
  if (task == Task::segment) run.mask = masks_of(run.output, outputs);
  if (task != Task::classify && !is_text) return;
  const Answers answers = is_text ? next_token_of(run) : answers_of(run.output, outputs);
  run.label = options.label.value_or(answers.classes[0]);
  if (*run.label < 0 || *run.label >= classes) {
    fail("there is no class {}; the classes are 0 to {}", *run.label, classes - 1);
  }
}

Answers next_token_of(const Run& run) {
  const Dims dims = run.output.dims();
  Tensor logits({1, dims.c});
  for (int token = 0; token < dims.c; ++token) logits[token] = run.output(0, token, 0, dims.w - 1);
  return answers_of(logits, Gives::any_value);
}

Run::Run(const Network& original, const Tensor& sample, const RecordingOptions& options)
    : input(sample),
      info(original.info()),
      input_scaling(info.recipe.input),
      output_scaling(info.recipe.output),
      learning_rate(options.learning_rate),
      described(original.describe()),
      network(evaluating_copy(described, Arithmetic::int8)) {
  check_sample(sample);
  if (original.layers().empty()) fail("the network has no layers; add some");
  record_column(*network, &SideBySide::int8, options, *this);
  Network simulated = evaluating_copy(described, Arithmetic::simulated);
  record_column(simulated, &SideBySide::simulated, options, *this);
  Network in_float = evaluating_copy(described, Arithmetic::float32);
  record_column(in_float, &SideBySide::in_float, options, *this);
  // The graph rounds its input only as a layer reads it.
  stages[0].output.int8 = stages[0].output.simulated =
      stages[0].codes ? dequantize(*stages[0].codes) : scaled_sample(*this);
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
  check_sample(sample);
  Workspace workspace;
  model.run(sample, output, workspace);
  tokens = texts_of_tokens(*this);
  const FrozenGraph& graph = graph_of(model);
  for (int i = 0; i < graph.wiring.size(); ++i) {
    const Link& link = graph.wiring[i];
    Stage& stage = stages.emplace_back(empty_stage(link));
    stage.inputs = link.inputs;
    if (i == 0 && graph.wiring.tokens() > 0) {  // token numbers have no codes
      stage.output.int8 = scaled_sample(*this);
      continue;
    }
    stage.codes = model.codes(link.name, workspace);
    stage.output.int8 = dequantize(*stage.codes);
    if (i == 0) continue;
    const FrozenStep& step = graph.step(i);
    if (step.stands_for != link.name) stage.fused = step.stands_for;
    if (!stage.relu) stage.relu = relu_in_grid(graph, i);
    if (stage.kind->clips) stage.unrounded = stages[link.inputs[0]].output.int8;
    for (const int from : link.inputs) {
      if (const auto& codes = stages[from].codes) stage.operands.push_back(*codes);
    }
    if (const auto* op = step.op->as<ProductOp>()) {
      stage.sums.emplace(*op->product, stage.operands[0], stage.shape);
    } else {
      stage.op = step.op.get();
    }
    if (is_transformer_stage(stage)) {
      why_no_backward =
          "a frozen transformer cannot learn, so it has no gradients; use the model that it was "
          "made from";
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
    if (is_transformer_stage(stage) && !stage.layer->slots.empty()) {
      fail(
          "tiny does not show the gradients of the weights of layer \"{}\"; choose a layer that "
          "multiplies by 8-bit weights",
          stage.name);
    }
    fail("layer \"{}\" has no 8-bit weights (layers that have: {})", stage.name,
         joined(others, ", "));
  }
  return results_of(stage, pass).int8.dims();
}

Index Run::liveliest(int stage, Pass pass) const {
  const Shape shape = dims_of(stage, pass).sample();
  const Tensor& values = results_of(stages[stage], pass).int8;
  const bool is_text = pass == Pass::forward && !tokens.empty();
  const bool are_scores = is_text ? stage + 1 == std::ssize(stages)
                                  : pass == Pass::forward && info.task == Task::classify &&
                                        shape == stages.back().shape;
  const auto smaller = [&](float a, float b) {
    return are_scores ? a < b : std::abs(a) < std::abs(b);
  };
  const int stride = is_text ? shape.width : 1;
  int64_t best = stride - 1;
  for (int64_t i = best; i < values.size(); i += stride) {
    if (smaller(values[best], values[i])) best = i;
  }
  return place_of(best, shape);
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

int Run::first_to_show(Pass pass) const {
  for (int i = 0; i < std::ssize(stages) && pass == Pass::forward; ++i) {
    if (attention_shape_of(stages[i])) return i;
  }
  return first_product(pass);
}

const SideBySide& results_of(const Stage& stage, Pass pass) {
  if (pass == Pass::forward) return stage.output;
  return pass == Pass::input_gradient ? stage.input_gradient : stage.weights.gradient;
}

}  // namespace tiny::detail
