// Which layer reads which, and the shapes that follow. Trainable and frozen models share this.
#pragma once

#include <map>

#include "../../kernels/base/error.h"
#include "../../kernels/base/function_ref.h"
#include "../../layers/core/layer.h"
#include "../model/model.h"

namespace tiny {
class Network;
class FrozenModel;
}  // namespace tiny

namespace tiny::detail {

// The option that tells a program's own kind from a built-in one of the same name.
inline constexpr const char* own_kind = "own_kind";

// A layer in its place in a model.
struct Link {
  std::string name, kind_name;
  const LayerKind* kind;
  Options options;               // complete, and as they are stored
  std::vector<int> inputs;       // earlier links
  Shape shape;                   // of its output
  std::unique_ptr<Layer> layer;  // null for link 0, which is the model's input
};

class Wiring {
 public:
  explicit Wiring(Shape input, bool frozen = false);

  // Makes and checks the next link without adding it. `read_more` reads the options that belong to
  // the model rather than to the layer.
  Link connect(const LayerDescription& description,
               FunctionRef<void(OptionReader&)> read_more) const;
  void append(Link link);

  int size() const { return static_cast<int>(links_.size()); }
  const Link& operator[](int index) const { return links_[index]; }
  const Link& last() const { return links_.back(); }
  auto begin() const { return links_.begin(); }
  auto end() const { return links_.end(); }
  int find(std::string_view name) const;  // throws, listing the valid names
  int last_linear() const;                // the last linear layer, or 0 if there is none
  // Like `find`, but the name "all-but-last" gives all layers before the last linear layer.
  std::vector<int> find_all(std::string_view name) const;
  // The size of the vocabulary if the input holds token numbers, and otherwise 0.
  int tokens() const { return tokens_; }
  // How many codes a frozen model takes for each input value. A token number is two codes: its low
  // byte and then its high byte.
  int codes_per_input() const { return tokens_ > 0 ? 2 : 1; }

  // Kind, name, options and, unless it simply reads the layer before it, inputs.
  LayerDescription describe(int index) const;
  std::vector<LayerSummary> summarize() const;
  // Throws unless `dims` is a batch of the input's shape, and not too large for any layer.
  void check_batch(Dims dims) const;

 private:
  std::string fresh_name(const std::string& kind) const;
  void check_use_of_tokens(const Link& link) const;

  bool frozen_;
  std::vector<Link> links_;
  std::map<std::string, int, std::less<>> by_name_;
  std::map<std::string, int> kind_counts_;
  int64_t stored_values_ = 0;
  int largest_sample_ = 0, tokens_ = 0;
};

const Wiring& wiring_of(const Network& network);
const Wiring& wiring_of(const FrozenModel& model);

// What a Network and a FrozenModel have in common. A function that takes a view accepts both. The
// model must outlive the view.
struct ModelView {
  ModelView(const auto& model) : wiring(wiring_of(model)), info(model.info()) {}

  const Wiring& wiring;
  const ModelInfo& info;
};

// Runs `action`, and puts the layer's name before the message of any error.
template <class Action>
auto in_layer(const std::string& name, const Action& action) {
  try {
    return action();
  } catch (const Divergence& error) {
    throw Divergence("layer \"" + name + "\": " + error.what());
  } catch (const Error& error) {
    throw Error("layer \"" + name + "\": " + error.what());
  }
}

}  // namespace tiny::detail
