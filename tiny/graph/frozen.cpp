#include "frozen.h"

#include <cmath>

#include "../../kernels/base/fail.h"
#include "../../kernels/ops/elementwise.h"
#include "../../kernels/ops/embedding.h"
#include "../model/forecast.h"
#include "../model/scaling.h"
#include "frozen_graph.h"

namespace tiny {

using detail::fail;

namespace {

void write_input_codes(const detail::FrozenGraph& graph, const Tensor& input, Tensor& spare,
                       uint8_t* codes) {
  if (!graph.outer_input.empty()) detail::to_layer_units(graph.outer_input, spare = input);
  const Tensor& reals = graph.outer_input.empty() ? input : spare;
  if (const int tokens = graph.wiring.tokens()) {
    return detail::tokens_to_codes({reals.begin(), reals.end()}, tokens, codes);
  }
  const Quantization& grid = graph.grid(0);
  if (!graph.rounds_input_away) return detail::to_codes(reals.data(), input.size(), grid, codes);
  const Quantization whole{1, grid.zero_point, grid.min_code, grid.max_code};
  for (const float real : reals) *codes++ = whole.code(std::round(real / grid.scale));
}

size_t codes_per_sample(const detail::FrozenGraph& graph) {
  return static_cast<size_t>(graph.wiring[0].shape.size()) * graph.wiring.codes_per_input();
}

void write_output_values(const detail::FrozenGraph& graph, const uint8_t* codes,
                         const Tensor& input, Tensor& output) {
  detail::to_reals(codes, output.size(), graph.grid(graph.wiring.size() - 1), output.data());
  detail::to_user_units(graph.outer_output, output);
  detail::changes_to_forecasts(graph.outer_output, input, output);
}

void refuse_tokens(const detail::FrozenGraph& graph, int link) {
  if (link == 0 && graph.wiring.tokens() > 0) {
    fail("the input of this model holds token numbers, which have no grid; use input_codes");
  }
}

Quantization grid_over_user_values(const detail::FrozenGraph& graph, int link) {
  refuse_tokens(graph, link);
  if (link == 0 && !graph.outer_input.empty()) {
    fail(
        "each input of this model has its own scaling, so there is no single grid; use "
        "input_codes");
  }
  if (link == graph.wiring.size() - 1 && !graph.outer_output.empty()) {
    fail(
        "each output of this model has its own scaling, so there is no single grid; use "
        "output_values");
  }
  return graph.grid(link);
}

}  // namespace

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
  uint8_t* codes = workspace.buffers_->planar.resize(
      std::max(input.size() * graph_->wiring.codes_per_input(), dims.size()));
  write_input_codes(*graph_, input, workspace.buffers_->scaled, codes);
  graph_->run(dims.n, codes, codes, *workspace.buffers_);
  output.resize(dims);
  write_output_values(*graph_, codes, input, output);
}

std::vector<uint8_t> FrozenModel::input_codes(const Tensor& input) const {
  graph_->wiring.check_batch(input.dims());
  std::vector<uint8_t> codes(input.size() * graph_->wiring.codes_per_input());
  Tensor spare;
  write_input_codes(*graph_, input, spare, codes.data());
  return codes;
}

Tensor FrozenModel::output_values(std::span<const uint8_t> output, const Tensor& input) const {
  if (!input.empty()) graph_->wiring.check_batch(input.dims());
  const Shape shape = output_shape();
  if (output.size() % shape.size() != 0 || output.size() > INT32_MAX) {
    fail("the model gives whole samples of {} codes, got {}", shape.size(), output.size());
  }
  Tensor values(batch_of(static_cast<int>(output.size() / shape.size()), shape));
  write_output_values(*graph_, output.data(), input, values);
  return values;
}

std::vector<uint8_t> FrozenModel::output_codes(const Tensor& output, const Tensor& input) const {
  if (!input.empty()) graph_->wiring.check_batch(input.dims());
  const Shape shape = output_shape();
  if (output.dims().sample().size() != shape.size()) {
    fail("the model gives samples of {}, got {}", to_string(shape), to_string(output.dims()));
  }
  if (!detail::all_finite(output)) fail("the outputs that are wanted hold NaN or infinity");
  Tensor scaled(batch_of(output.dims().n, shape), std::vector(output.begin(), output.end()));
  detail::forecasts_to_changes(graph_->outer_output, input, scaled);
  detail::to_layer_units(graph_->outer_output, scaled);
  std::vector<uint8_t> codes(scaled.size());
  detail::to_codes(scaled.data(), scaled.size(), graph_->grid(graph_->wiring.size() - 1),
                   codes.data());
  return codes;
}

std::vector<uint8_t> FrozenModel::run_codes(std::span<const uint8_t> input) const {
  std::vector<uint8_t> output(input.size() / codes_per_sample(*graph_) * output_shape().size());
  Workspace workspace;
  run_codes(input, output, workspace);
  return output;
}

void FrozenModel::run_codes(std::span<const uint8_t> input, std::span<uint8_t> output,
                            Workspace& workspace) const {
  const size_t each = codes_per_sample(*graph_), batch = input.size() / each;
  if (batch * each != input.size() || batch > INT32_MAX) {
    fail("the model takes whole samples of {} ({} codes each), got {} codes",
         to_string(input_shape()), each, input.size());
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
  refuse_tokens(*graph_, index);
  const detail::Buffer<uint8_t>& codes = graph_->codes(index, *workspace.buffers_);
  const Dims dims = batch_of(workspace.buffers_->batch, graph_->wiring[index].shape);
  QuantizedTensor result{
      dims, CodeType::uint8, std::vector<uint8_t>(dims.size()), {graph_->grid(index)}};
  detail::to_planar(codes.data(), dims, result.bytes.data());
  return result;
}

Quantization FrozenModel::input_quantization() const { return grid_over_user_values(*graph_, 0); }

Quantization FrozenModel::output_quantization() const {
  return grid_over_user_values(*graph_, graph_->wiring.size() - 1);
}

Quantization FrozenModel::quantization(std::string_view layer) const {
  return grid_over_user_values(*graph_, graph_->wiring.find(layer));
}

Shape FrozenModel::input_shape() const { return graph_->wiring[0].shape; }
Shape FrozenModel::output_shape() const { return graph_->wiring.last().shape; }
const ModelInfo& FrozenModel::info() const { return graph_->info; }
std::string_view FrozenModel::isa() const { return graph_->isa.name; }
std::vector<LayerSummary> FrozenModel::layers() const { return graph_->wiring.summarize(); }
ModelDescription FrozenModel::describe() const { return graph_->description; }

const detail::FrozenGraph& detail::graph_of(const FrozenModel& model) { return *model.graph_; }
const detail::Wiring& detail::wiring_of(const FrozenModel& model) { return graph_of(model).wiring; }
detail::FrozenBuffers& detail::buffers_of(Workspace& workspace) { return *workspace.buffers_; }

}  // namespace tiny
