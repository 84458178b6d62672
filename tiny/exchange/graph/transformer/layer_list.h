// The layers of a transformer while it is being imported.
//
// A layer in this list never changes. If a later node needs other weights, such as a third of the
// filters or an added bias, it gets a changed copy of the layer. At the end, the layers that
// nothing reads are left out.
#pragma once

#include "../draft.h"
#include "traced.h"

namespace tiny::detail::exchange {

class LayerList {
 public:
  LayerList(Shape input, int64_t room);

  const DraftLayer& operator[](int index) const { return layers_[index]; }

  // Each of these returns the index of a layer.
  int add(DraftLayer layer);
  // Adds the layers of a draft whose input is the layer `input`. Returns the draft's `output`.
  int add_draft(const Draft& draft, int input, const Activation& output);
  int reshaped(int layer, Shape shape);
  // Returns a layer whose output is x, with the channels and the steps of the layout.
  int computing(const Traced& x, const Layout& layout);

  // Call it before making a tensor of this size. It limits the work that a small file can cause.
  void reserve(const Ints& dims);
  int64_t room() const;

  ModelDescription describe(int output) const;

  std::string node;  // for messages: the node that the next layers belong to

 private:
  // Channel i of the result is factors[i] * (channel channels[i] of the layer) + offsets[i].
  struct Selection {
    Ints channels = {};
    std::vector<float> factors = {}, offsets = {};
  };

  int add_once(DraftLayer layer);
  int add_fixed(int input, const LayerDescription& convolution, Shape shape, Tensor weights,
                std::vector<double> bias = {});
  int add_line(int input, std::vector<float> factors, const std::vector<float>& offsets,
               Padding padding = 0);
  int rearranged(int layer, const Ints& indices, Shape shape);
  int selected(int layer, const Selection& selection);
  int with_steps(int layer, const Ints& steps, Padding padding);
  int with_positions(int layer, std::vector<float> factors, const std::vector<float>& offsets);

  std::vector<DraftLayer> layers_;
  int64_t room_;
};

// The most values that one tensor of the graph may have.
inline constexpr int64_t max_traced_size = 1 << 25;

}  // namespace tiny::detail::exchange
