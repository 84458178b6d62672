#include "graph.h"

#include <utility>

#include "../model/forecast.h"
#include "../model/scaling.h"

namespace tiny::detail {

void Graph::append(Link link) {
  Node& node = nodes.emplace_back();
  node.operands.resize(link.inputs.size());
  node.converted.resize(link.inputs.size());
  for (const int input : link.inputs) ++nodes[input].readers;
  wiring.append(std::move(link));
}

void Graph::plan() {
  can_go_back_ = false;
  parameters.clear();
  for (int i = 1; i < wiring.size(); ++i) {
    Layer& layer = *wiring[i].layer;
    layer.observer.bounds = unbounded;
    for (const Layer::Slot& slot : layer.slots) {
      if (slot.is_learned && nodes[i].trainable) parameters.push_back(slot.tensor);
    }
    // A ReLU becomes the clamp of the layer before it, if nobody else reads that layer.
    const Node& before = nodes[i - 1];
    const bool fuses = i > 1 && wiring[i].kind->clips && wiring[i].inputs[0] == i - 1 &&
                       wiring[i - 1].kind->fuses_relu && before.readers == 1 &&
                       (!nodes[i].arithmetic || nodes[i].arithmetic == before.arithmetic);
    nodes[i].source = fuses ? i - 1 : i;
    if (fuses) observer(i - 1).bounds = *wiring[i].kind->clips;
  }
}

int Graph::range_owner(int index) const {
  while (index > 0 && (is_fused(index) || wiring[index].kind->keeps_grid())) {
    index = wiring[index].inputs[0];
  }
  return index;
}

void Graph::check_tensors() const {
  check_scaling(info.recipe.input, wiring[0].shape, "input");
  check_scaling(info.recipe.output, wiring.last().shape, "output");
  check_changes(info.recipe, wiring[0].shape);
  for (int i = 1; i < wiring.size(); ++i) {
    for (const auto& [name, dims, tensor, is_list, is_learned] : wiring[i].layer->slots) {
      const Dims value = tensor->value.dims(), gradient = tensor->gradient.dims();
      if (value != dims || (is_learned && gradient != dims)) {
        fail("the parameter {}.{} and its gradient must stay {}, got {}", wiring[i].name, name,
             to_string(dims), to_string(value != dims ? value : gradient));
      }
    }
  }
}

Arithmetic Graph::arithmetic_of(int index) const {
  if (index == 0 || wiring[index].kind->always_float) return Arithmetic::float32;
  return nodes[index].arithmetic.value_or(precision.arithmetic);
}

Context Graph::context_for(int index, Mode mode) {
  const Node& node = nodes[index];
  Context context{
      .mode = mode,
      .precision = precision,
      .trainable = node.trainable,
      .is_last = index == wiring.size() - 1,
      .noise_key = static_cast<uint32_t>(Random(seed).stream(step).stream(index).next()),
      .scratch = &scratch_,
      .imitates_evaluation = imitates_evaluation,
      .small_batch = small_batch_,
      .share = share_};
  context.rounds_weights = arithmetic_of(index) == Arithmetic::weight_only;
  context.precision.arithmetic =
      context.rounds_weights ? Arithmetic::float32 : arithmetic_of(index);
  return context;
}

void Graph::forward(const Tensor& input, Mode mode, Tensor& result, bool keeps_extremes,
                    Team& team) {
  wiring.check_batch(input.dims());
  check_tensors();
  can_go_back_ = false;
  if (mode == Mode::train) ++step;
  const int batch = input.dims().n;
  // The first steps' extremes are those of random weights.
  small_batch_ = keeps_extremes && step > 10 && needs_extremes(batch) ? batch : 0;
  share_ = Share::of(team, batch);

  const Recipe& recipe = info.recipe;
  if (!recipe.input.bends.empty() || !recipe.input.changes_from.empty()) last_input_ = input;
  if (!recipe.input.empty()) to_layer_units(recipe.input, scaled_ = input);
  Activations& first = nodes[0].output;
  first.dims = batch_of(share_.count, input.dims().sample());
  to_interleaved((recipe.input.empty() ? input : scaled_).data() + share_.before(first.size()),
                 first.dims, first.write_reals());
  in_layer(wiring[0].name, [&] { input_observer_.observe_reals(first, context_for(0, mode)); });
  if (after_each) (*after_each)(0);

  for (int i = 1; i < wiring.size(); ++i) {
    if (is_fused(i)) continue;
    in_layer(wiring[i].name, [&] { forward_node(i, mode); });
    if (after_each) (*after_each)(i);
  }
  output(wiring.size() - 1).to_tensor(result, spare_);
  share_.gather(result, gathered_);
  to_user_units(recipe.output, result);
  if (!recipe.output.bends.empty()) last_output_ = result;
  changes_to_forecasts(recipe.output, last_input_, result);
  can_go_back_ = mode == Mode::train;
}

void Graph::forward_node(int index, Mode mode) {
  const Link& link = wiring[index];
  Node& node = nodes[index];
  node.context = context_for(index, mode);
  const Arithmetic form = link.kind->reads_tokens ? Arithmetic::float32 : node.context.arithmetic();
  for (size_t i = 0; i < link.inputs.size(); ++i) {
    node.operands[i] =
        &output(link.inputs[i]).in_form(form, node.converted[i], node.context.may_clip());
  }
  node.output.dims = batch_of(share_.count, link.shape);
  node.output.write_clip_mask(false);
  try {
    link.layer->forward(node.operands, node.output, node.context);
  } catch (...) {
    node.output.dims = {};  // its buffers may not match, so nobody may read them
    throw;
  }
}

void Graph::backward(const Tensor& gradient, Tensor* input_gradient) {
  if (!can_go_back_)
    fail({"backward needs a forward pass with ", Option{"Mode::train"}, " just before it"});
  check_tensors();
  Node& last = nodes[nodes.back().source];
  const Dims own = last.output.dims, whole = batch_of(share_.batch, own.sample());
  if (gradient.dims() != whole) {
    fail("the gradient must have the output's size, {}, got {}", to_string(whole),
         to_string(gradient.dims()));
  }
  // A gradient is wanted where something at or before the node learns from it. That is why the
  // first layer computes none for its input.
  nodes[0].wants_gradient = input_gradient != nullptr;
  nodes[0].has_gradient = false;
  for (int i = 1; i < wiring.size(); ++i) {
    Node& node = nodes[i];
    node.has_gradient = false;
    node.joined_by = 0;
    node.wants_gradient = node.trainable && !wiring[i].layer->slots.empty();
    for (const int input : wiring[i].inputs) node.wants_gradient |= nodes[input].wants_gradient;
  }
  const Recipe& recipe = info.recipe;
  if ((!recipe.input.bends.empty() && last_input_.dims().n != whole.n) ||
      (!recipe.output.bends.empty() && last_output_.dims() != whole)) {
    fail("the scaling has changed since the forward pass; call forward again");
  }
  if (!recipe.output.empty())
    multiply_by_deviation(recipe.output, last_output_, scaled_ = gradient);
  slots_.give_back_all();
  last.slot = take_gradient_buffer(own);
  last.gradient = gradients_[last.slot].data();
  to_interleaved((recipe.output.empty() ? gradient : scaled_).data() + share_.before(own.size()),
                 own, last.gradient);
  last.has_gradient = true;

  for (int i = wiring.size() - 1; i > 0; --i) {
    if (!nodes[i].has_gradient || !nodes[i].wants_gradient || leaves_to_input(i)) continue;
    in_layer(wiring[i].name, [&] { backward_node(i); });
    if (after_each) (*after_each)(i);
  }
  if (input_gradient) {
    input_gradient->resize(nodes[0].output.dims);
    to_planar(nodes[0].gradient, input_gradient->dims(), input_gradient->data());
    windows_to_changes(recipe.input, scaled_ = last_input_);
    divide_by_deviation(recipe.input, scaled_, *input_gradient);
    add_gradient_of_last_steps(recipe, gradient, *input_gradient);
  }
}

// Returns the linear layer that this layer reads, if it reads that layer's codes and nobody else
// does. The two can then share the work of their backward passes. Otherwise it returns null.
Node* Graph::partner_of(int index) {
  const Node& read = nodes[wiring[index].inputs[0]];
  Node& writer = nodes[read.source];
  const bool can_share = !keeps_gradients && read.source > 0 && read.readers == 1 &&
                         wiring[read.source].layer->joins_backward() && writer.wants_gradient &&
                         writer.output.is_codes() && nodes[index].operands[0] == &writer.output;
  return can_share ? &writer : nullptr;
}

// A max pool can leave its whole backward pass to its partner.
bool Graph::leaves_to_input(int index) {
  Node* writer = wiring[index].layer->winners() ? partner_of(index) : nullptr;
  if (!writer) return false;
  writer->joined_by = index;
  return writer->has_gradient = true;
}

int Graph::take_gradient_buffer(Dims dims) {
  const int slot = slots_.take(sharing_key(dims.n, int64_t{4} * dims.sample().size()));
  if (slot == std::ssize(gradients_)) gradients_.emplace_back();
  gradients_[slot].resize(dims.size());
  return slot;
}

// A layer that is read twice gets the sum of two gradients. A linear layer can add its gradient to
// the sum by itself. Any other layer writes to a buffer of its own, which is added afterwards.
void Graph::backward_node(int index) {
  const Link& link = wiring[index];
  Node& node = nodes[index];
  Layer* const reader = node.joined_by > 0 ? wiring[node.joined_by].layer.get() : nullptr;
  const auto* const winners = reader ? reader->winners() : nullptr;  // if the reader is a max pool
  const Node& given = nodes[winners ? node.joined_by : index];
  const size_t count = link.inputs.size();
  const auto source = [&](size_t i) -> Node& { return nodes[nodes[link.inputs[i]].source]; };
  const auto is_converted = [&](size_t i) { return node.operands[i] == &node.converted[i]; };

  Node* const partner = partner_of(index);
  if (partner) partner->joined_by = index;
  const auto finish_run = [&](int64_t first, int length) {
    reader->finish_gradient(first, length);
  };
  const JoinedPass finish = finish_run;

  std::array<float*, max_merged> targets{};
  Gradients gradients{
      .inputs = {targets.data(), count},
      .unmasked = given.gradient,
      .clip_mask = node.output.clip_mask(),
      .size = node.output.size(),
      .winners = winners,
      .may_defer = partner != nullptr,
      .finish = reader && !winners ? &finish : nullptr,
      .adds = link.layer->joins_backward() && source(0).has_gradient && !is_converted(0),
      .keeps_codes = keeps_gradients,
      .counts_lost = counts_lost_gradients};
  bool frees_given = !keeps_gradients;
  std::array<int, max_merged> target_slots{};
  if (gradients.adds) targets[0] = source(0).gradient;
  for (size_t i = 0; i < count && !gradients.adds; ++i) {
    if (!source(i).wants_gradient) continue;
    const bool in_place = link.kind->backward_in_place && std::exchange(frees_given, false);
    target_slots[i] = in_place ? given.slot : take_gradient_buffer(source(i).output.dims);
    targets[i] = gradients_[target_slots[i]].data();
  }
  link.layer->backward(node.operands, node.output, gradients, node.context);

  for (size_t i = 0; i < count && !gradients.adds; ++i) {
    if (!targets[i]) continue;
    Node& input = source(i);
    if (is_converted(i)) {  // back through the conversion from floats
      apply_clip_mask(targets[i], input.output.size(), node.converted[i].clip_mask());
    }
    if (std::exchange(input.has_gradient, true)) {
      add_to(input.gradient, targets[i], input.output.size());
      slots_.give_back(target_slots[i]);
    } else {
      input.gradient = targets[i];
      input.slot = target_slots[i];
    }
  }
  if (frees_given) slots_.give_back(given.slot);
}

}  // namespace tiny::detail
