#include "frozen_graph.h"

#include <numeric>

#include "../../kernels/base/fail.h"
#include "../../layers/describe/arrays.h"
#include "../../layers/integer/mul.h"
#include "../../layers/integer/table.h"
#include "../model/model_options.h"
#include "../model/scaling.h"

namespace tiny::detail {
namespace {

Quantization read_grid(OptionReader& options) {
  const auto code = [&](const char* name, int otherwise) {
    return static_cast<int>(options.integer(name, otherwise, 0, 255));
  };
  if (!options.has("scale")) fail("the option \"scale\" must be given in a frozen model");
  const Quantization grid{static_cast<float>(options.real("scale", 1, 0, 1e36)),
                          code("zero_point", 0), code("min_code", 0), code("max_code", 255)};
  check_grid(grid, false);
  return grid;
}

Requantizing read_requantizing(OptionReader& options) {
  return static_cast<Requantizing>(
      options.has("rounding") ? options.choice("rounding", requantizing_names) : 0);
}

}  // namespace

void write_grid(const Quantization& grid, Options& options) {
  options["scale"] = double{grid.scale};
  options["zero_point"] = grid.zero_point;
  options["min_code"] = grid.min_code;
  options["max_code"] = grid.max_code;
}

FrozenGraph::FrozenGraph(const ModelDescription& model) : wiring(model.input, true) {
  if (!model.frozen) fail("this model is not frozen; load it as a Network, and freeze that");
  check_array_names(model.arrays, {});
  OptionReader options(model.options);
  info = read_info(options, model);
  input_ = read_grid(options);
  rounds_input_away = read_requantizing(options) != Requantizing::once;
  if (options.has("step")) steps_learned = options.integer("step", 0, 0, INT64_MAX);
  description = {true, model.input, model.classes, {}, {}, {}, model.columns, model.recipe};
  for (const LayerDescription& layer : model.layers) add(layer);
  join_tables();

  const auto link_named_by = [&](const char* option) {
    return options.has(option) ? wiring.find(options.text(option, "")) : 0;
  };
  check_scaling(info.recipe.output, wiring.last().shape, "output");
  scaled_input = link_named_by("input_scaled_by");
  if (scaled_input == 0) outer_input = info.recipe.input;
  scaled_output = link_named_by("output_scaled_by");
  if (scaled_output == 0) outer_output = info.recipe.output;
  if ((scaled_input > 0 && !info.recipe.input.bends.empty()) ||
      (scaled_output > 0 && !info.recipe.output.bends.empty())) {
    fail("a layer can only do a scaling that has no bends; freeze the model again");
  }
  description.options = options.finish();
}

void FrozenGraph::add(const LayerDescription& layer) {
  Grids grids;
  std::string stands_for;
  bool trainable = true;
  Link link = wiring.connect(layer, [&](OptionReader& options) {
    grids.output = read_grid(options);
    grids.requantizing = read_requantizing(options);
    if (options.has("stands_for")) stands_for = options.text("stands_for", "");
    if (options.has("trainable")) trainable = options.flag("trainable", true);
  });
  for (const int input : link.inputs) grids.inputs.push_back(grid(input));
  OpPointer op = in_layer(link.name, [&] {
    OpPointer form = link.layer->integer_form(grids, layer.arrays);
    if (link.kind->moves_values() && grids.output != grids.inputs[0]) {
      fail("it only moves codes, so its scale, zero point and code range must be its input's");
    }
    // An activation may bring its own table, as another tool has worked it out.
    if (form->as<TableOp>() && layer.arrays.contains("table")) {
      static_cast<TableOp&>(*form).table = read_table(layer.arrays);
    } else if (!link.kind->has_frozen_arrays) {
      check_array_names(layer.arrays, {});
    }
    return form;
  });
  steps_.push_back({std::move(op), stands_for.empty() ? link.name : stands_for, trainable});
  wiring.append(std::move(link));
  description.layers.push_back(wiring.describe(wiring.size() - 1));
  LayerDescription& kept = description.layers.back();
  kept.arrays = layer.arrays;
  for (const char* spent : {"bias", "init", "output"}) {  // which only training has a use for
    if (!layer.options.contains(spent)) kept.options.erase(spent);
  }
}

void FrozenGraph::join_tables() {
  std::vector<int> readers(wiring.size());
  for (const Link& link : wiring) {
    for (const int input : link.inputs) ++readers[input];
  }
  for (int i = 1; i < wiring.size(); ++i) {
    const MulOp* product = op(i).as<MulOp>();
    for (int side = 0; product && side < 2; ++side) {
      const int gate = wiring[i].inputs[side], x = wiring[i].inputs[1 - side];
      const TableOp* f = gate > 0 ? op(gate).as<TableOp>() : nullptr;
      if (!f || wiring[gate].inputs[0] != x || readers[gate] > 1) continue;
      Table codes{};
      std::iota(codes.begin(), codes.end(), 0);
      IntegerMul of_all_codes = product->mul;
      of_all_codes.shapes = {{256}, {256}, {256}};
      of_all_codes.run(1, (side == 0 ? f->table : codes).data(),
                       (side == 0 ? codes : f->table).data(),
                       steps_[i - 1].joined.emplace().data());
      steps_[i - 1].joined_input = x;
      steps_[gate - 1].is_skipped = true;
    }
  }
}

void FrozenGraph::run(int batch, const uint8_t* input, uint8_t* output,
                      FrozenBuffers& buffers) const {
  buffers.graph = nullptr;
  if (std::ssize(buffers.codes) < wiring.size()) buffers.codes.resize(wiring.size());
  const Dims dims = batch_of(batch, wiring[0].shape);
  to_interleaved(input, dims, buffers.codes[0].resize(dims.size()));
  for (int i = 1; i < wiring.size(); ++i) run_joined(i, batch, buffers);
  to_planar(buffers.codes[wiring.size() - 1].data(), batch_of(batch, wiring.last().shape), output);
  buffers.graph = this;
  buffers.batch = batch;
}

void FrozenGraph::run_joined(int index, int batch, FrozenBuffers& buffers) const {
  const FrozenStep& own = step(index);
  if (own.is_skipped) return;
  if (!own.joined) return run_step(index, batch, buffers);
  const Buffer<uint8_t>& input = buffers.codes[own.joined_input];
  look_up(*own.joined, input.data(), input.size(), buffers.codes[index].resize(input.size()));
}

void FrozenGraph::read_codes(int index, const FrozenBuffers& buffers, uint8_t* codes) const {
  const Dims dims = batch_of(buffers.batch, wiring[index].shape);
  const bool is_skipped = index > 0 && step(index).is_skipped;
  const int source = is_skipped ? wiring[index].inputs[0] : index;
  if (buffers.graph != this || source >= std::ssize(buffers.codes) ||
      buffers.codes[source].size() != dims.size()) {
    fail("this workspace holds no codes of this model; run the model on it first");
  }
  to_planar(buffers.codes[source].data(), dims, codes);
  if (is_skipped) look_up(op(index).as<TableOp>()->table, codes, dims.size(), codes);
}

void FrozenGraph::run_step(int index, int batch, FrozenBuffers& buffers) const {
  run_step(index, op(index), batch, buffers);
}

void FrozenGraph::run_step(int index, const IntegerOp& op, int batch,
                           FrozenBuffers& buffers) const {
  const Link& link = wiring[index];
  std::array<const uint8_t*, max_merged> inputs;
  for (size_t i = 0; i < link.inputs.size(); ++i) inputs[i] = buffers.codes[link.inputs[i]].data();
  const OpCall call{batch,
                    {inputs.data(), link.inputs.size()},
                    buffers.codes[index].resize(batch_of(batch, link.shape).size()),
                    buffers.scratch,
                    buffers.spare};
  op.run(call);
}

}  // namespace tiny::detail
