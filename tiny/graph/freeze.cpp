// From a trainable network to the description of an integer-only one.
#include "../../layers/batch_norm.h"
#include "../model/model_options.h"
#include "frozen.h"
#include "frozen_graph.h"
#include "graph.h"
#include "network.h"

namespace tiny {
namespace {

using namespace detail;

class Freezer {
 public:
  explicit Freezer(const Graph& graph) : graph_(graph), wiring_(graph.wiring) {}

  ModelDescription describe() {
    ModelDescription model{.frozen = true, .input = wiring_[0].shape};
    write_info(graph_.info, model);
    write_grid(grid(0), model.options);
    holders_ = {"input"};
    for (int i = 1; i < wiring_.size(); i = static_cast<int>(holders_.size())) {
      // Dropout does nothing outside training. Only as the last layer must something stand there.
      if (wiring_[i].kind->training_only && i + 1 < wiring_.size()) {
        holders_.push_back(holders_[wiring_[i].inputs[0]]);
      } else {
        model.layers.push_back(freeze_from(i));
      }
    }
    return model;
  }

 private:
  Quantization grid(int index) const {
    if (index == 0 && wiring_.tokens() > 0) return {};  // token numbers are not rounded
    const int owner = graph_.range_owner(index);
    const int bits = ends_in_reals(owner) ? 8 : graph_.precision.activation_bits;
    return in_layer(wiring_[owner].name, [&] { return graph_.observer(owner).stored_grid(bits); });
  }

  // Narrow codes would lose what the answer hangs on: the logits, which come from the last layer
  // that multiplies, and the probabilities that are made of them.
  bool ends_in_reals(int index) const {
    int logits = wiring_.size() - 1;
    while (logits > 0 && wiring_[logits].kind->only_presents()) logits = wiring_[logits].inputs[0];
    const auto* product = dynamic_cast<const LinearLayer*>(wiring_[logits].layer.get());
    return product && index >= logits && product->writes_reals({.precision = {}, .is_last = true});
  }

  // The batch norm that alone reads a linear layer, straight after it, if there is one.
  const BatchNormLayer* norm_after(int index, const LinearLayer& product) const {
    if (index + 1 == wiring_.size() || graph_.nodes[index].readers != 1 ||
        wiring_[index + 1].inputs[0] != index || !product.can_fold()) {
      return nullptr;
    }
    return dynamic_cast<const BatchNormLayer*>(wiring_[index + 1].layer.get());
  }

  // One frozen layer, for layer `first` and for those after it that fold or fuse into it.
  LayerDescription freeze_from(int first) {
    const Link& link = wiring_[first];
    const auto* product = dynamic_cast<const LinearLayer*>(link.layer.get());
    const BatchNormLayer* norm = product ? norm_after(first, *product) : nullptr;
    int last = norm ? first + 1 : first;
    if (last + 1 < wiring_.size() && graph_.is_fused(last + 1)) ++last;

    LayerDescription frozen{link.kind_name, link.options, link.name};
    Grids grids{{}, grid(last)};
    for (const int input : link.inputs) {
      frozen.inputs.push_back(holders_[input]);
      grids.inputs.push_back(grid(input));
    }
    in_layer(link.name, [&] {
      if (!norm) return link.layer->freeze(frozen, grids, graph_.precision);
      freeze_weights(norm->folded_into(product->real_weights()), grids.inputs[0].scale,
                     product->weight_rule(graph_.precision), frozen);
    });
    write_grid(grids.output, frozen.options);
    if (last != first) frozen.options["stands_for"] = wiring_[last].name;
    holders_.resize(last + 1, link.name);
    return frozen;
  }

  const Graph& graph_;
  const Wiring& wiring_;
  std::vector<std::string> holders_;  // for each layer so far, the frozen one that has its output
};

}  // namespace

FrozenModel freeze(const Network& network) {
  const Graph& graph = graph_of(network);
  graph.check_tensors();
  return with_scaling_folded(FrozenModel(Freezer(graph).describe()));
}

}  // namespace tiny
