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

// The memory that running a frozen model needs. One for each thread; any model may use it.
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

// A model with nothing but integers between its input's codes and its output's codes. It is
// immutable: copies are cheap, and threads may share one.
class FrozenModel {
 public:
  explicit FrozenModel(const ModelDescription& description);

  // Values in the user's units, in and out: quantizes, runs and dequantizes.
  Tensor run(const Tensor& input) const;
  void run(const Tensor& input, Tensor& output, Workspace& workspace) const;

  // Codes in and out, in N, C, H, W order, for any whole number of samples. With a workspace that
  // has seen a batch this large, the second form allocates nothing.
  std::vector<uint8_t> run_codes(std::span<const uint8_t> input) const;
  void run_codes(std::span<const uint8_t> input, std::span<uint8_t> output,
                 Workspace& workspace) const;

  // Values in the user's units as the codes that run_codes takes, and its codes as such values.
  std::vector<uint8_t> input_codes(const Tensor& input) const;
  Tensor output_values(std::span<const uint8_t> output) const;
  // The nearest codes to outputs that are wanted, as a Learner takes them.
  std::vector<uint8_t> output_codes(const Tensor& output) const;

  // The codes that a layer, or "input", gave in the last run on this workspace.
  QuantizedTensor codes(std::string_view layer, const Workspace& workspace) const;

  // The one grid of pixels, or of values that are not scaled. These throw where each column has a
  // map of its own; input_codes and output_values serve every model.
  Quantization input_quantization() const;
  Quantization output_quantization() const;
  Quantization quantization(std::string_view layer) const;
  Shape input_shape() const;
  Shape output_shape() const;
  const ModelInfo& info() const;
  std::string_view isa() const;  // the instruction set that its weights are packed for
  std::vector<LayerSummary> layers() const;
  ModelDescription describe() const;

 private:
  friend const detail::FrozenGraph& detail::graph_of(const FrozenModel& model);

  std::shared_ptr<const detail::FrozenGraph> graph_;
};

// Folds batch norm, fuses ReLUs, drops dropout, fixes the ranges and quantizes the weights. The
// network needs ranges: it must have trained, in any arithmetic, or been calibrated.
// freeze(network, data) also calibrates it, and checks its score.
FrozenModel freeze(const Network& network);

}  // namespace tiny
