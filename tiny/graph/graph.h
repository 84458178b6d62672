// A Network at work: it passes activations forward and gradients back, and fuses neighbours.
#pragma once

#include "slots.h"
#include "wiring.h"

namespace tiny::detail {

// What the graph keeps for each link.
struct Node {
  std::optional<Arithmetic> arithmetic;  // if not the network's
  bool trainable = true;
  int readers = 0;
  int source = 0;  // the node that holds its output: itself, or for a fused ReLU the one before

  // From the last pass.
  Context context;
  std::vector<const Activations*> operands;
  std::vector<Activations> converted;  // operands that had to change their form
  Activations output;
  // The gradient for its output, and the number of its buffer. Unless the graph keeps gradients,
  // that buffer serves another node once this node's backward pass is done.
  float* gradient = nullptr;
  int slot = 0;
  // If not 0, the node that reads this one and shares its backward pass. The gradient of a max pool
  // stands in for this one's. Any other layer completes this one's with `finish_gradient`.
  int joined_by = 0;
  bool wants_gradient = false, has_gradient = false;
};

class Graph {
 public:
  Graph(Shape input, uint64_t its_seed) : wiring(input), nodes(1), seed(its_seed) {}

  void append(Link link);
  // After any change to the layers or their settings.
  void plan();

  // With `keeps_extremes`, stored ranges also cover the last few small batches (needs_extremes). No
  // file holds those, so `train`, which must resume to the same bits, measures after each epoch.
  // In a team, the input, the output and its gradient are whole batches, but the layers see only
  // this member's share.
  void forward(const Tensor& input, Mode mode, Tensor& output, bool keeps_extremes = true,
               Team& team = Team::alone());
  void backward(const Tensor& gradient, Tensor* input_gradient);

  // Users may assign to a Parameter's tensors and to the scaling, and the kernels trust their
  // sizes.
  void check_tensors() const;

  Arithmetic arithmetic_of(int index) const;
  bool is_fused(int index) const { return nodes[index].source != index; }
  // The node whose range a node's output has.
  int range_owner(int index) const;
  RangeObserver& observer(int index) {
    return index == 0 ? input_observer_ : wiring[index].layer->observer;
  }
  const RangeObserver& observer(int index) const {
    return const_cast<Graph*>(this)->observer(index);
  }
  const Activations& output(int index) const { return nodes[nodes[index].source].output; }

  Wiring wiring;
  std::vector<Node> nodes;
  Precision precision;
  ModelInfo info;
  uint64_t seed;
  int64_t step = 0;  // training passes so far
  std::vector<Parameter*> parameters;

  // An average of small batches' ranges misses the data's extremes. That is a loss unless there are
  // so few codes that finer steps matter more.
  bool needs_extremes(int batch) const { return batch < 32 && precision.activation_bits >= 4; }
  bool imitates_evaluation = false;            // see Context
  bool keeps_gradients = false;                // of every node, so that none is `joined_by` another
  mutable bool counts_lost_gradients = false;  // for a report; it changes no result

  // If set, it is called with a node's index when that node has finished, in either direction.
  const FunctionRef<void(int)>* after_each = nullptr;

 private:
  Context context_for(int index, Mode mode);
  void forward_node(int index, Mode mode);
  Node* partner_of(int index);
  bool leaves_to_input(int index);
  void backward_node(int index);
  int take_gradient_buffer(Dims dims);

  RangeObserver input_observer_;
  Scratch scratch_;
  Buffer<float> spare_;
  Tensor scaled_;                    // the input or the output's gradient, in the layers' units
  Tensor last_input_, last_output_;  // in the user's units, for the slopes of bent maps
  Slots slots_;
  std::vector<Buffer<float>> gradients_;  // one for each slot
  int small_batch_ = 0;                   // see Context
  Share share_;
  Buffer<int32_t> gathered_;
  bool can_go_back_ = false;
};

}  // namespace tiny::detail
