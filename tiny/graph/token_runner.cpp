#include "token_runner.h"

#include "../../layers/integer/stepwise.h"
#include "frozen_graph.h"
#include "graph.h"
#include "text_model.h"

namespace tiny::detail {
namespace {

class FrozenTokenRunner final : public TokenRunner {
 public:
  explicit FrozenTokenRunner(const FrozenModel& model)
      : whole_(model),
        narrow_(one_step_wide(model.describe())),
        caches_(narrow_.wiring.size()),
        logits_(narrow_.wiring.last().shape.size()) {
    buffers_.codes.resize(1);  // the embedding gets its token in another way
    narrow_.plan.start(1, buffers_);
    stepwise_.push_back(nullptr);  // link 0 is the input
    for (int i = 1; i < narrow_.wiring.size(); ++i) {
      stepwise_.push_back(graph_of(whole_).op(i).as<Stepwise<uint8_t>>());
    }
  }

  std::span<const float> step(int token, int position) override {
    const int last = narrow_.wiring.size() - 1;
    for (int i = 1; i <= last; ++i) {
      if (!stepwise_[i]) {
        narrow_.plan.run_task(i, 1, buffers_);
        continue;
      }
      inputs_.clear();
      for (const int input : narrow_.wiring[i].inputs) inputs_.push_back(codes(input));
      stepwise_[i]->step({token, position, inputs_, codes(i), caches_[i]});
    }
    to_reals(codes(last), std::ssize(logits_), narrow_.grid(last), logits_.data());
    return logits_;
  }

 private:
  uint8_t* codes(int link) { return narrow_.plan.codes(link, buffers_); }

  FrozenModel whole_;
  FrozenGraph narrow_;
  std::vector<const Stepwise<uint8_t>*> stepwise_;  // for each link, or null
  std::vector<KeyValueCache<uint8_t>> caches_;
  FrozenBuffers buffers_;
  std::vector<const uint8_t*> inputs_;
  std::vector<float> logits_;
};

class FloatTokenRunner final : public TokenRunner {
 public:
  explicit FloatTokenRunner(Network model)
      : network_(std::move(model)),
        whole_(wiring_of(network_)),
        narrow_(one_step_wide(network_.describe())),
        outputs_(whole_.size()),
        caches_(whole_.size()) {
    stepwise_.push_back(nullptr);  // link 0 is the input
    for (const Link& link : std::span(whole_.begin() + 1, whole_.end())) {
      stepwise_.push_back(dynamic_cast<const Stepwise<float>*>(link.layer.get()));
      if (link.kind != &custom_kind) continue;
      fail("layer \"{}\" is a program's own, and cannot run on one token; freeze the model first",
           link.name);
    }
  }

  std::span<const float> step(int token, int position) override {
    for (int i = 1; i < whole_.size(); ++i) {
      const Link& link = wiring_of(narrow_)[i];
      outputs_[i].dims = batch_of(1, link.shape);
      if (stepwise_[i]) {
        reals_.clear();
        for (const int input : link.inputs) reals_.push_back(outputs_[input].reals.data());
        stepwise_[i]->step({token, position, reals_, outputs_[i].write_reals(), caches_[i]});
      } else {
        inputs_.clear();
        for (const int input : link.inputs) inputs_.push_back(&outputs_[input]);
        link.layer->forward(inputs_, outputs_[i], context_);
      }
    }
    context_.has_same_weights = true;
    const Activations& logits = outputs_.back();
    return {logits.reals.data(), static_cast<size_t>(logits.size())};
  }

 private:
  Network network_;
  const Wiring& whole_;
  Network narrow_;
  std::vector<Activations> outputs_;  // for each link
  std::vector<KeyValueCache<float>> caches_;
  std::vector<const Stepwise<float>*> stepwise_;  // for each link, or null
  std::vector<const float*> reals_;
  std::vector<const Activations*> inputs_;
  Scratch scratch_;
  Context context_ = Context{.precision = {}, .scratch = &scratch_}.in_float();
};

}  // namespace

std::unique_ptr<TokenRunner> make_token_runner(const FrozenModel& model) {
  return std::make_unique<FrozenTokenRunner>(model);
}

std::unique_ptr<TokenRunner> make_float_token_runner(const Network& network) {
  // In the arithmetic weight_only, the weights are rounded once here, and not for every token.
  Network copy = network;
  const Graph& graph = graph_of(copy);
  for (int i = 1; i < graph.wiring.size(); ++i) {
    if (graph.arithmetic_of(i) != Arithmetic::weight_only) continue;
    graph.wiring[i].layer->round_weights(graph.precision);
  }
  return std::make_unique<FloatTokenRunner>(std::move(copy));
}

}  // namespace tiny::detail
