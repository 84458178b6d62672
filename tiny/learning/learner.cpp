#include "learner.h"

#include "../training/check.h"
#include "learning_graph.h"

namespace tiny {
namespace detail {
namespace {

void check_codes_of_sample(std::span<const uint8_t> codes, Shape shape, const char* what) {
  if (std::ssize(codes) == shape.size()) return;
  fail("a step takes one {} of {} ({} codes), got {} codes", what, to_string(shape), shape.size(),
       codes.size());
}

}  // namespace

LearningGraph::LearningGraph(FrozenModel model)
    : start(std::move(model)),
      graph(graph_of(start)),
      plan(plan_learning(graph)),
      steps(graph.steps_learned),
      own_ops_(graph.wiring.size()),
      loss_slopes_(plan.loss.slopes.spelt_out(graph.wiring[plan.loss.link].shape.size())),
      gradients_(graph.wiring.size()) {
  buffers_.codes.resize(graph.wiring.size());
  for (const Hop& hop : plan.hops) {
    HopState& state = hops_.emplace_back(HopState{hop, {}});
    if (hop.slopes) state.slopes = hop.slopes->spelt_out(graph.wiring[hop.link].shape.size());
    const ProductOp* op = graph.product(hop.link);
    if (const IntegerOp& layer = graph.op(hop.link); !op) {
      const auto reads_of = [&](int i) {
        return Reads(layer.reach(i), layer.inputs[i], layer.output);
      };
      state.reads = reads_of(hop.input);
      if (hop.route == Derivative::Route::times_other_input)
        state.other_reads = reads_of(1 - hop.input);
    }
    if (op && hop.passes_on) {
      state.products.emplace(op->product->convolution(),
                             hop.paces ? Changes::each_sample : Changes::never);
    }
    if (!op || !hop.paces) continue;
    auto& own = own_ops_[hop.link] = std::make_unique<ProductOp>(
        OpEnds(*op), op->product->convolution(), op->product->weights, Changes::each_sample);
    own->rows = op->rows;
    state.weights.emplace(*own->product, *hop.paces, low_bytes_of(graph, hop.link));
  }
}

ModelDescription LearningGraph::describe() const {
  ModelDescription model = graph.description;
  model.options["step"] = steps;
  for (const HopState& state : hops_) {
    if (!state.weights) continue;
    write_learned(weights(state.hop.link), state.weights->low_bytes(),
                  model.layers[state.hop.link - 1]);
  }
  return model;
}

}  // namespace detail

Learner::Learner(const FrozenModel& model, const FixedLayers& fixed)
    : graph_(std::make_unique<detail::LearningGraph>(fixed ? detail::with_fixed(model, *fixed)
                                                           : model)),
      rate_(detail::usual_rate_for(graph_->graph)) {}
Learner::Learner(Learner&&) noexcept = default;
Learner& Learner::operator=(Learner&&) noexcept = default;
Learner::~Learner() = default;

int Learner::learn(std::span<const uint8_t> input, int label) {
  const FrozenModel& model = graph_->start;
  if (model.info().task != Task::classify) {
    detail::fail("this model is not a classifier, so it learns from a target and not from a label");
  }
  detail::check_codes_of_sample(input, model.input_shape(), "sample");
  const int classes = detail::answer_shape(model).size();
  if (label < 0 || label >= classes) {
    detail::fail("there is no class {}; the classes are 0 to {}", label, classes - 1);
  }
  graph_->step(1, input.data(), {.labels = {&label, 1}}, rate_);
  return graph_->answer(0);
}

void Learner::learn(std::span<const uint8_t> input, std::span<const uint8_t> target) {
  const FrozenModel& model = graph_->start;
  if (model.info().task == Task::classify) {
    detail::fail("this model is a classifier, so it learns from a label and not from a target");
  }
  detail::check_codes_of_sample(input, model.input_shape(), "sample");
  detail::check_codes_of_sample(target, model.output_shape(), "target");
  graph_->step(1, input.data(), {.targets = target.data()}, rate_);
}

double Learner::learning_rate() const { return rate_ / 1e6; }
void Learner::set_learning_rate(double rate) { rate_ = detail::checked_millionths(rate); }
FrozenModel Learner::model() const { return FrozenModel(graph_->describe()); }

}  // namespace tiny
