#include "frozen_graph.h"

#include "../../kernels/base/fail.h"
#include "../../layers/describe/arrays.h"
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
  plan = FrozenPlan(*this);

  const auto link_named_by = [&](const char* option) {
    return options.has(option) ? wiring.find(options.text(option, "")) : 0;
  };
  check_scaling(info.recipe.output, wiring.last().shape, "output");
  scaled_input = link_named_by("input_scaled_by");
  if (scaled_input == 0) outer_input = info.recipe.input;
  scaled_output = link_named_by("output_scaled_by");
  if (scaled_output == 0) outer_output = info.recipe.output;
  const auto is_plain = [](const Scaling& it) {
    return it.bends.empty() && it.changes_from.empty();
  };
  if ((scaled_input > 0 && !is_plain(info.recipe.input)) ||
      (scaled_output > 0 && !is_plain(info.recipe.output))) {
    fail("a layer can only do a scaling that has no bends and no changes; freeze the model again");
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

void FrozenGraph::run(int batch, const uint8_t* input, uint8_t* output,
                      FrozenBuffers& buffers) const {
  buffers.graph = nullptr;
  if (std::ssize(buffers.codes) < wiring.size()) buffers.codes.resize(wiring.size());
  Dims dims = batch_of(batch, wiring[0].shape);
  dims.w *= wiring.codes_per_input();
  to_interleaved(input, dims, buffers.codes[0].resize(dims.size()));
  const int last = wiring.size() - 1;
  if (buffers.keeps_every_layer) {
    for (int i = 1; i <= last; ++i) run_step(i, batch, buffers);
  } else {
    plan.start(batch, buffers);
    for (int i = 1; i <= last; ++i) plan.run_task(i, batch, buffers);
  }
  to_planar(buffers.keeps_every_layer ? buffers.codes[last].data() : plan.codes(last, buffers),
            batch_of(batch, wiring.last().shape), output);
  buffers.graph = this;
  buffers.batch = batch;
}

const Buffer<uint8_t>& FrozenGraph::codes(int index, FrozenBuffers& buffers) const {
  const auto holds = [&](int link) {
    const int64_t values = batch_of(buffers.batch, wiring[link].shape).size();
    return buffers.graph == this && std::ssize(buffers.codes) >= wiring.size() &&
           buffers.codes[link].size() == values * (link == 0 ? wiring.codes_per_input() : 1);
  };
  if (!buffers.keeps_every_layer && holds(0)) {
    for (int i = 1; i < wiring.size(); ++i) run_step(i, buffers.batch, buffers);
    buffers.keeps_every_layer = true;
    buffers.slots.clear();
  }
  if (!holds(0) || !holds(index)) {
    fail("this workspace holds no codes of this model; run the model on it first");
  }
  return buffers.codes[index];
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
