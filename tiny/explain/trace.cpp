// Fills in a Trace: the working of a layer, evaluated for one result.
#include "attention_maps.h"
#include "end_map.h"
#include "working.h"

namespace tiny::detail {
namespace {

void add_update(const Run& run, const Stage& stage, int64_t offset, Trace& trace) {
  const WeightRecord& record = stage.weights;
  const QuantizedTensor& weights = stage.sums->product().weights.codes;
  const Quantization& grid = weights.grid(trace.at.n);
  trace.update = {
      .learning_rate = run.learning_rate,
      .grid = grid,
      .before = record.master[offset],
      .after = record.updated[offset],
      .code_before = weights.code(offset),
      .code_after = code_on_same_grid(stage.sums->product().weights, static_cast<int>(offset),
                                      record.updated[offset])};
  if (!record.in_integers) return;
  const IntegerUpdate& done = *record.in_integers;
  const auto [multiplier, shift] = done.paces[trace.at.n];
  const int64_t random = done.fractions[trace.at.n];
  trace.update->code_after = done.codes.code(offset);
  trace.integer_update = {done.exponent,
                          multiplier,
                          shift,
                          random,
                          (trace.accumulator * multiplier + random) >> shift,
                          done.low_before[offset],
                          done.low_after[offset]};
}

void add_sum(const Stage& stage, const Working& working, const ChosenResult& chosen, Trace& trace) {
  const IntegerProduct& product = stage.sums->product();
  trace.bias = static_cast<int32_t>(working.bias.value(chosen));
  trace.accumulator = static_cast<int64_t>(chosen.sum) + trace.bias;
  trace.scale = static_cast<float>(working.scale.value(chosen));
  if (trace.pass == Pass::forward) {
    const int filter = stage.sums->filter_of(place_of(chosen.offset, stage.shape));
    trace.operands[1].grid = product.weights.codes.grid(filter);
    if (trace.grid) trace.rescale = product.rescale(filter);
  } else if (trace.pass == Pass::input_gradient) {
    // The gradient's codes include the weights' scales, so here a weight's scale counts as 1.
    trace.operands[1].grid.emplace(product.weights.codes.grid()).scale = 1;
  }
}

void add_tables(const Working& working, const ChosenResult& chosen, Trace& trace) {
  for (const WorkTable& table : working.tables) {
    const std::vector<double>& offsets = table.offsets.cells(chosen);
    Trace::Table filled{table.about.name, table.about.text(chosen), {}, {}, table.lists_steps};
    filled.rows.resize(offsets.size());
    for (const auto& [heading, column] : table.columns) {
      filled.headings.push_back(heading);
      for (size_t i = 0; i < offsets.size(); ++i) {
        filled.rows[i].push_back(static_cast<int64_t>(column.cells(chosen)[i]));
      }
    }
    trace.tables.push_back(std::move(filled));
    for (const double offset : offsets) {
      trace.readings.push_back(reading_of(working, table.operand, static_cast<int64_t>(offset)));
    }
  }
}

// Returns the sum of the last column.
double add_shares(const Working& working, const std::vector<Trace::Term>& terms, int64_t offset,
                  Trace& trace) {
  for (const auto& column : working.shares) trace.shares.headings.push_back(column.heading);
  const Shape shape = working.operands[0].tensor.values.dims().sample();
  double sum = 0;
  for (const Trace::Term& term : terms) {
    std::vector<double>& row = trace.shares.rows.emplace_back();
    if (term.first.operand != 0) continue;
    const auto [n, c, y, x] = term.first.at;
    const auto read = static_cast<int>(planar_offset(shape, {n, c, y, x}));
    for (const auto& column : working.shares) row.push_back(column.cells.value({offset, 0}, read));
    sum += row.back();
  }
  return sum;
}

Trace::Head head_of(const Stage& stage, Index at, int key) {
  const AttentionShape& shape = *attention_shape_of(stage);
  Trace::Head head{at.c / shape.size, at.y * stage.shape.width + at.x, key,
                   Tensor({1, 1, shape.steps, shape.steps})};
  std::copy_n(attention_maps(stage).data() + head.number * head.weights.size(), head.weights.size(),
              head.weights.data());
  return head;
}

}  // namespace

Trace trace_of(const Run& run, int index, Index at, Pass pass, int key) {
  const Stage& stage = run.stages[index];
  const SideBySide& results = results_of(stage, pass);
  Trace trace;
  trace.sample = run.sample_place;
  trace.layer = stage.name;
  trace.kind = stage.kind_name;
  trace.fused = stage.fused;
  trace.pass = pass;
  trace.at = {at.n, at.c, at.y, at.x};
  trace.dims = run.dims_of(index, pass);

  const int64_t offset = planar_offset(trace.dims.sample(), at);
  const Working working = working_of(run, index, pass);
  const std::vector<Trace::Term> terms = terms_of(working, offset);
  ChosenResult chosen{offset, terms.empty() ? 0 : static_cast<double>(terms.back().sum), key};
  if (!working.shares.empty()) chosen.sum = add_shares(working, terms, offset, trace);
  for (const Working::Operand& operand : working.operands) trace.operands.push_back(operand.tensor);
  for (const Sentence& step : working.steps) {
    const std::string text = step.text(chosen);
    if (!text.empty()) trace.steps.push_back({step.name, text});
  }

  trace.result = {static_cast<int>(working.code.value(chosen)),
                  static_cast<float>(working.real.value(chosen))};
  trace.tuned.real = results.int8[offset];
  if (!results.in_float.empty()) trace.in_float = results.in_float[offset];
  if (pass == Pass::forward && stage.codes) {
    trace.grid = stage.codes->grid();
    trace.tuned.code = stage.codes->code(offset);
  }
  if (stage.sums) {
    trace.terms = terms;
    add_sum(stage, working, chosen, trace);
  } else {
    for (const Trace::Term& term : terms) trace.readings.push_back(term.first);
    for (const auto& [name, text] : trace.steps) {
      if (name == "result") break;
      if (name == "rule" || !trace.rule.empty()) trace.rule += (name == "rule" ? "" : "\n") + text;
    }
  }
  add_tables(working, chosen, trace);
  if (working.key) trace.head = head_of(stage, at, static_cast<int>(working.key->value(chosen)));
  trace.tokens = run.tokens;
  if (pass == Pass::weight_gradient) add_update(run, stage, offset, trace);
  if (pass == Pass::forward && (index == 0 || &stage == &run.stages.back())) {
    const EndMap map = index == 0 ? input_map(run) : output_map(run);
    if (!map.empty()) trace.in_user_units = map.at(offset);
  }
  return trace;
}

}  // namespace tiny::detail
