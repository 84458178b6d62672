#include "frozen.h"

#include "../kernels/codes.h"
#include "../kernels/fail.h"
#include "graph/frozen_graph.h"

namespace tiny {

using detail::fail;

Workspace::Workspace() : buffers_(std::make_unique<detail::FrozenBuffers>()) {}
Workspace::Workspace(Workspace&&) noexcept = default;
Workspace& Workspace::operator=(Workspace&&) noexcept = default;
Workspace::~Workspace() = default;

FrozenModel::FrozenModel(const ModelDescription& description)
    : graph_(std::make_shared<detail::FrozenGraph>(description)) {}

Tensor FrozenModel::run(const Tensor& input) const {
  Tensor output;
  Workspace workspace;
  run(input, output, workspace);
  return output;
}

void FrozenModel::run(const Tensor& input, Tensor& output, Workspace& workspace) const {
  graph_->wiring.check_batch(input.dims());
  const Dims dims = batch_of(input.dims().n, output_shape());
  uint8_t* codes = workspace.buffers_->planar.resize(std::max(input.size(), dims.size()));
  detail::to_codes(input.data(), input.size(), input_quantization(), codes);
  graph_->run(dims.n, codes, codes, *workspace.buffers_);
  output.resize(dims);
  detail::to_reals(codes, dims.size(), output_quantization(), output.data());
}

std::vector<uint8_t> FrozenModel::run_codes(std::span<const uint8_t> input) const {
  std::vector<uint8_t> output(input.size() / input_shape().size() * output_shape().size());
  Workspace workspace;
  run_codes(input, output, workspace);
  return output;
}

void FrozenModel::run_codes(std::span<const uint8_t> input, std::span<uint8_t> output,
                            Workspace& workspace) const {
  const size_t batch = input.size() / input_shape().size();
  if (batch * input_shape().size() != input.size() || batch > INT32_MAX) {
    fail("the model takes whole samples of {} ({} codes each), got {} codes",
         to_string(input_shape()), input_shape().size(), input.size());
  }
  graph_->wiring.check_batch(batch_of(static_cast<int>(batch), input_shape()));
  if (output.size() != batch * output_shape().size()) {
    fail("{} samples give {} output codes, but there is room for {}", batch,
         batch * output_shape().size(), output.size());
  }
  graph_->run(static_cast<int>(batch), input.data(), output.data(), *workspace.buffers_);
}

QuantizedTensor FrozenModel::codes(std::string_view layer, const Workspace& workspace) const {
  const int index = graph_->wiring.find(layer);
  const detail::FrozenBuffers& buffers = *workspace.buffers_;
  const Dims dims = batch_of(buffers.batch, graph_->wiring[index].shape);
  if (buffers.graph != graph_.get() || index >= std::ssize(buffers.codes) ||
      buffers.codes[index].size() != dims.size()) {
    fail("this workspace holds no codes of this model; run the model on it first");
  }
  QuantizedTensor result{
      dims, CodeType::uint8, std::vector<uint8_t>(dims.size()), {graph_->grid(index)}};
  detail::to_planar(buffers.codes[index].data(), dims, result.bytes.data());
  return result;
}

Quantization FrozenModel::input_quantization() const { return graph_->grid(0); }

Quantization FrozenModel::output_quantization() const {
  return graph_->grid(graph_->wiring.size() - 1);
}

Quantization FrozenModel::quantization(std::string_view layer) const {
  return graph_->grid(graph_->wiring.find(layer));
}

Shape FrozenModel::input_shape() const { return graph_->wiring[0].shape; }
Shape FrozenModel::output_shape() const { return graph_->wiring.last().shape; }
const ModelInfo& FrozenModel::info() const { return graph_->info; }
std::string_view FrozenModel::isa() const { return graph_->isa.name; }
std::vector<LayerSummary> FrozenModel::layers() const { return graph_->wiring.summarize(); }
ModelDescription FrozenModel::describe() const { return graph_->description; }

const detail::FrozenGraph& detail::graph_of(const FrozenModel& model) { return *model.graph_; }
detail::FrozenBuffers& detail::buffers_of(Workspace& workspace) { return *workspace.buffers_; }

}  // namespace tiny
