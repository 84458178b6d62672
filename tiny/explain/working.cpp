// Which values the results of a layer read.
#include "working.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "../../layers/integer/pooling.h"
#include "rules.h"

namespace tiny::detail {
namespace {

Working::Operand input_operand(const Run& run, const Stage& stage, int i) {
  const Stage& from = run.stages[stage.inputs[i]];
  if (stage.operands.empty())
    return {{"input", from.output.int8, {}, from.name}, nullptr, from.origins};
  const QuantizedTensor& codes = stage.operands[i];
  return {{"input", dequantize(codes), codes.grid(), from.name}, &codes, from.origins};
}

Working::Operand gradient_operand(const Run& run, int index) {
  // The gradient has one maker only if one layer reads this output, and reads it as its first
  // input.
  std::string maker;
  int64_t shares = 0;
  for (const Stage& reader : run.stages) {
    if (reader.input_gradient.int8.empty()) continue;
    shares += std::count(reader.inputs.begin(), reader.inputs.end(), index);
    if (reader.inputs[0] == index) maker = reader.name;
  }
  if (shares > 1) maker.clear();
  const Stage& stage = run.stages[index];
  if (!stage.sums) {
    // A layer may have set some of stage.gradient to 0 already. The maker has it as it arrived.
    const bool is_as_made = !maker.empty() && !run.frozen;
    const Tensor& given =
        is_as_made ? run.stages[run.find(maker)].input_gradient.int8 : stage.gradient;
    return {{"gradient", given, {}, maker, Pass::input_gradient}};
  }
  const QuantizedTensor& codes = stage.sums->gradient();
  return {{"gradient", stage.sums->real_gradient(), codes.grid(), maker, Pass::input_gradient},
          &codes};
}

// The input, the weights and the output of a convolution, under the same eight loops. The order of
// the loops gives the terms of all three sums in the order of kernels/reference/convolution.h.
std::array<Route, 3> routes_of(const Convolution& conv, int rows) {
  const auto& [kernel, stride, dilation, padding] = conv.window;
  const int inputs = conv.group_inputs(), outputs = conv.group_outputs();
  const auto weight = [&](int group, int o, int i) { return conv.weight_at(group, o, i, 0, 0); };
  const std::pair<int, std::array<Index, 3>> loops[] = {
      {rows, {{{.n = 1}, {}, {.n = 1}}}},
      {conv.groups, {{{.c = inputs}, weight(1, 0, 0), {.c = outputs}}}},
      {inputs, {{{.c = 1}, weight(0, 0, 1), {}}}},
      {kernel.height, {{{.y = dilation.height}, {.y = 1}, {}}}},
      {kernel.width, {{{.x = dilation.width}, {.x = 1}, {}}}},
      {outputs, {{{}, weight(0, 1, 0), {.c = 1}}}},
      {conv.output.height, {{{.y = stride.height}, {}, {.y = 1}}}},
      {conv.output.width, {{{.x = stride.width}, {}, {.x = 1}}}}};
  std::array<Route, 3> routes{
      {{{.first = {.y = -padding.top, .x = -padding.left}}, batch_of(rows, conv.input)},
       {{}, conv.weight_dims()},
       {{}, batch_of(rows, conv.output)}}};
  for (const auto& [count, steps] : loops) {
    for (int i = 0; i < 3; ++i) routes[i].walk.loops.push_back({count, steps[i]});
  }
  return routes;
}

// Each pass computes one of the three tensors from the other two. A deconvolution is a convolution
// run backwards, so its input and its output change places.
void describe_product(const Run& run, int index, Pass pass, Working& working) {
  const Stage& stage = run.stages[index];
  const IntegerProduct& product = stage.sums->product();
  const bool transposed = product.convolution().transposed;
  const auto [before, weights, after] = routes_of(product.convolution(), stage.sums->rows());
  const Route &input = transposed ? after : before, &output = transposed ? before : after;
  if (pass == Pass::weight_gradient) {
    working.operands = {input_operand(run, stage, 0), gradient_operand(run, index)};
    if (transposed) std::swap(working.operands[0], working.operands[1]);
    working.nests = {{weights, {before, after}, 1}};
  } else {
    const bool is_forward = pass == Pass::forward;
    working.operands = {is_forward ? input_operand(run, stage, 0) : gradient_operand(run, index),
                        {{"weight", dequantize(product.weights.codes)}, &product.weights.codes}};
    working.nests = {{is_forward ? output : input, {is_forward ? input : output, weights}, 1}};
    working.is_turned = is_forward == transposed;
  }
  working.nests[0].factors[1].operand = 1;
  working.multiplies = true;
}

// Forward, an output reads its inputs. Backward, the same loops lead from a value of the first
// input to the gradients of the outputs that read it.
void describe_rule(const Run& run, int index, Pass pass, Working& working) {
  const Stage& stage = run.stages[index];
  const LayerRule rule = rule_of(stage);
  const auto input = [&](int i) {
    const auto& [starts, taps] = rule.reads[i];
    Walk walk{starts.loops, starts.first + taps.first};
    walk.loops.insert(walk.loops.end(), taps.loops.begin(), taps.loops.end());
    return Route{walk, batch_of(1, run.stages[stage.inputs[i]].shape), i};
  };
  const auto output = [&](int i) {
    Walk walk = Walk::over(stage.shape);
    walk.loops.push_back({static_cast<int>(rule.reads[i].taps.size()), {}});
    return Route{walk, batch_of(1, stage.shape)};
  };
  if (pass == Pass::forward) {
    for (int i = 0; i < std::ssize(stage.inputs); ++i) {
      working.operands.push_back(input_operand(run, stage, i));
      if (rule.reads.empty()) continue;
      const int multiplier = rule.multipliers.empty() ? 0 : rule.multipliers[i];
      working.nests.push_back({output(i), {input(i)}, multiplier});
    }
    return;
  }
  working.operands = {gradient_operand(run, index)};
  if (!rule.reads.empty()) working.nests = {{input(0), {output(0)}}};
  // In a max pool, each gradient is followed by the inputs of its window.
  if (stage.op && stage.op->as<MaxPoolOp>()) {
    working.operands.push_back(input_operand(run, stage, 0));
    const auto& [starts, taps] = rule.reads[0];
    for (int64_t tap = 0; tap < taps.size(); ++tap) {
      Walk walk{starts.loops, starts.first + taps[tap]};
      walk.loops.push_back({static_cast<int>(taps.size()), {}});
      working.nests[0].factors.push_back({walk, stage.operands[0].dims, 1});
    }
  }
  if (!rule.reads_other_input) return;
  working.operands.push_back(input_operand(run, stage, 1));
  working.nests[0].factors.push_back(input(1));
}

// The numbers of the visits in which a walk is at one place. Each loop takes only the turns from
// which the loops inside it can still reach that place.
std::vector<int64_t> visits_to(const Walk& walk, Index place) {
  std::vector<std::pair<int64_t, Index>> found = {{0, place + walk.first * -1}};
  for (auto loop = walk.loops.begin(); loop != walk.loops.end(); ++loop) {
    for (const auto& [visit, distance] : std::exchange(found, {})) {
      double first = 0, last = loop->count - 1;
      for (const auto axis : {&Index::n, &Index::c, &Index::y, &Index::x}) {
        if (loop->step.*axis == 0) continue;
        double least = distance.*axis, most = least;  // how far this loop has to move
        for (auto inner = loop + 1; inner != walk.loops.end(); ++inner) {
          const double reach = (inner->count - 1.0) * inner->step.*axis;
          (reach > 0 ? least : most) -= reach;
        }
        const double step = loop->step.*axis;
        first = std::max(first, std::ceil(std::min(least / step, most / step)));
        last = std::min(last, std::floor(std::max(least / step, most / step)));
      }
      for (auto turn = static_cast<int>(first); turn <= last; ++turn) {
        found.emplace_back(visit * loop->count + turn, distance + loop->step * -turn);
      }
    }
  }
  std::vector<int64_t> visits;
  for (const auto& [visit, distance] : found) {
    if (distance == Index{}) visits.push_back(visit);
  }
  return visits;
}

Trace::Reading reading_at(const Working& working, const Route& route, int64_t visit) {
  const QuantizedTensor* codes = working.operands[route.operand].codes;
  const Index at = route.walk[visit];
  if (at.c < 0 || at.y < 0 || at.x < 0 || at.c >= route.dims.c || at.y >= route.dims.h ||
      at.x >= route.dims.w) {
    return {route.operand, {at.n, at.c, at.y, at.x}, codes ? codes->grid().zero_point : 0, 0, true};
  }
  return reading_of(working, route.operand, planar_offset(route.dims.sample(), at));
}

}  // namespace

Trace::Reading reading_of(const Working& working, int operand, int64_t offset) {
  const auto& [tensor, codes, origins] = working.operands[operand];
  const auto [n, c, y, x] = place_of(offset, tensor.values.dims().sample());
  return {operand,
          {n, c, y, x},
          codes ? codes->code(offset) : 0,
          tensor.values[offset],
          false,
          !origins.empty() && origins[offset] != ValueOrigin::measured};
}

Working working_of(const Run& run, int index, Pass pass) {
  const Stage& stage = run.stages[index];
  Working working;
  if (index == 0) {
    const Route sample{Walk::over(stage.shape), batch_of(1, stage.shape)};
    working.operands = {
        {{"input", Tensor(sample.dims, std::vector(run.input.begin(), run.input.end()))}}};
    working.operands[0].origins = stage.origins;
    working.nests = {{sample, {sample}}};
  } else {
    (stage.sums ? describe_product : describe_rule)(run, index, pass, working);
  }
  add_steps(run, index, pass, working);
  if (!working.tables.empty()) working.nests.clear();
  return working;
}

bool keeps_places(const Run& run, int index) {
  const Stage& stage = run.stages[index];
  if (stage.inputs.size() != 1) return false;
  const Shape input = run.stages[stage.inputs[0]].shape;
  if (input.size() != stage.shape.size()) return false;
  const Working forward = working_of(run, index, Pass::forward);
  for (int offset = 0; offset < input.size(); ++offset) {
    const std::vector<Trace::Term> terms = terms_of(forward, offset);
    if (terms.size() != 1) return false;
    const auto [n, c, y, x] = terms[0].first.at;
    if (planar_offset(input, {n, c, y, x}) != offset) return false;
  }
  return true;
}

std::vector<Trace::Term> terms_of(const Working& working, int64_t offset) {
  std::vector<Trace::Term> terms;
  int64_t sum = 0;
  const auto centred = [&](const Trace::Reading& reading) {
    const QuantizedTensor* codes = working.operands[reading.operand].codes;
    return codes ? int64_t{reading.code} - codes->grid(reading.at.n).zero_point : 0;
  };
  for (const auto& [results, factors, multiplier] : working.nests) {
    for (const int64_t visit : visits_to(results.walk, place_of(offset, results.dims.sample()))) {
      if (working.multiplies) {
        const Trace::Reading a = reading_at(working, factors[0], visit);
        const Trace::Reading b = reading_at(working, factors[1], visit);
        terms.push_back({a, b, centred(a) * centred(b), sum += centred(a) * centred(b)});
        continue;
      }
      for (const Route& route : factors) {
        const Trace::Reading a = reading_at(working, route, visit);
        const int64_t product = multiplier * centred(a);
        if (!a.is_padding) terms.push_back({a, {}, product, sum += product});
      }
    }
  }
  return terms;
}

}  // namespace tiny::detail
