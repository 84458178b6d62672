#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "../../kernels/quantize/quantization.h"
#include "../model/model.h"

namespace tiny {

class FrozenModel;
class Network;
class Workspace;

namespace detail {
class FrozenGraph;
struct FrozenBuffers;
const FrozenGraph& graph_of(const FrozenModel& model);
FrozenBuffers& buffers_of(Workspace& workspace);
}  // namespace detail

// The memory that a frozen model needs while it runs. Each thread needs its own Workspace, but one
// Workspace can serve different models.
class Workspace {
 public:
  Workspace();
  Workspace(Workspace&&) noexcept;
  Workspace& operator=(Workspace&&) noexcept;
  ~Workspace();

 private:
  friend class FrozenModel;
  friend detail::FrozenBuffers& detail::buffers_of(Workspace& workspace);

  std::unique_ptr<detail::FrozenBuffers> buffers_;
};

// A model that computes only with integers, from its input codes to its output codes. It cannot be
// changed, so copies are cheap and threads may share one model.
class FrozenModel {
 public:
  explicit FrozenModel(const ModelDescription& description);

  // Quantizes the input, runs the model and dequantizes the output. Both tensors are in the user's
  // units. The second form reuses the memory of `output` and `workspace`.
  Tensor run(const Tensor& input) const;
  void run(const Tensor& input, Tensor& output, Workspace& workspace) const;

  // Runs the model on the input codes of one or more samples, and gives their output codes. Both
  // are in N, C, H, W order. The second form allocates nothing if the workspace has already run a
  // batch of this size.
  std::vector<uint8_t> run_codes(std::span<const uint8_t> input) const;
  void run_codes(std::span<const uint8_t> input, std::span<uint8_t> output,
                 Workspace& workspace) const;

  // input_codes converts values in the user's units to the codes that run_codes takes.
  // A token number, which an embedding reads, becomes two codes: its low byte and its high byte.
  // output_values converts the codes that run_codes gives to values in the user's units.
  // A forecast's codes stand for a change, so for a forecast it also needs the `input`.
  std::vector<uint8_t> input_codes(const Tensor& input) const;
  Tensor output_values(std::span<const uint8_t> output, const Tensor& input = {}) const;
  // Converts target outputs in the user's units to the nearest codes, which Learner::learn takes.
  std::vector<uint8_t> output_codes(const Tensor& output, const Tensor& input = {}) const;

  // Returns the codes that a layer gave in the last run on this workspace. The name "input" gives
  // the input codes. A run normally reuses the memory of earlier layers, so the first call repeats
  // the run. From then on, this workspace keeps the codes of every layer, and its runs are slower.
  QuantizedTensor codes(std::string_view layer, const Workspace& workspace) const;

  // The grids of the input and the output. If the model scales each column separately, there is no
  // single grid and these two functions throw. input_codes and output_values work for every model.
  Quantization input_quantization() const;
  Quantization output_quantization() const;
  Quantization quantization(std::string_view layer) const;  // the grid of a layer's output
  Shape input_shape() const;
  Shape output_shape() const;
  const ModelInfo& info() const;
  std::string_view isa() const;  // the instruction set that its weights are packed for
  std::vector<LayerSummary> layers() const;
  ModelDescription describe() const;  // the model as plain data

 private:
  friend const detail::FrozenGraph& detail::graph_of(const FrozenModel& model);

  std::shared_ptr<const detail::FrozenGraph> graph_;
};

// Converts a network to a model that has only integers. This folds each batch norm into the weights
// before it, fuses ReLUs, removes dropout, fixes the ranges and quantizes the weights.
// The network needs ranges, so it must have been trained (in any arithmetic) or calibrated.
// freeze(network, data) calibrates it for you, and also checks its score.
FrozenModel freeze(const Network& network);

}  // namespace tiny
