#include "bands.h"

#include <climits>

#include "../../../layers/integer/concat.h"
#include "../../../layers/integer/gather.h"
#include "../../../layers/integer/mul.h"
#include "../../../layers/integer/pooling.h"

namespace tiny::detail::c {
namespace {

// Rounds down. Row numbers outside the input can grow with each stride, so they are limited.
int row_quotient(int64_t dividend, int divisor) {
  const int64_t quotient = dividend / divisor - (dividend % divisor < 0 ? 1 : 0);
  return static_cast<int>(std::clamp<int64_t>(quotient, INT_MIN / 2, INT_MAX / 2));
}

RowRule rule_of_window(const Window& window, bool is_transposed, int Shape::*side) {
  const bool is_down = side == &Shape::height;
  const auto along = [&](Size size) { return is_down ? size.height : size.width; };
  const int stride = along(window.stride),
            before = is_down ? window.padding.top : window.padding.left;
  const int span = (along(window.kernel) - 1) * along(window.dilation);
  if (!is_transposed) return {.side = side, .down = stride, .low = -before, .high = span - before};
  return {.side = side, .up = stride, .low = before - span + stride - 1, .high = before};
}

std::optional<RowRule> rule_of_gather(const GatherOp& op, int Shape::*side) {
  const Walk& walk = op.gather.walk();
  const std::optional<size_t> index = loop_along(walk, op.output, side);
  if (op.gather.is_reshape() || !index) return {};
  const auto along = [&](Index at) { return side == &Shape::height ? at.y : at.x; };
  const Walk::Loop loop = walk.loops[*index];
  const int copies = op.output.*side / loop.count, first = along(walk.first) * copies;
  if (copies > 1 && along(loop.step) > 1) return {};
  return RowRule{side, along(loop.step), copies, first, first, copies};
}

std::optional<RowRule> rule_of_op(const IntegerOp& op, const View& view) {
  const auto is_flat = [](Shape shape) { return shape.height == 1; };
  const bool is_signal =
      is_flat(op.output) && std::all_of(op.inputs.begin(), op.inputs.end(), is_flat);
  const auto side = is_signal ? &Shape::width : &Shape::height;
  if (const std::optional<Window> window = window_of(op)) {
    const auto* product = op.as<ProductOp>();
    return rule_of_window(*window, product && product->product->convolution().transposed, side);
  }
  if (const auto* gather = op.as<GatherOp>()) return rule_of_gather(*gather, side);
  if (op.as<ConcatOp>() || op.as<MulOp>()) return RowRule{.side = side, .broadcasts = true};
  if (keeps_order(op) && view.is_interleaved()) return RowRule{.side = side};
  return {};
}

// The instructions on a Cortex-M4 that it takes to start the layer's routine for one more band.
double starting_price(const IntegerOp& op, const RowRule& rule) {
  constexpr double call = 150;
  if (const std::optional<Window> window = window_of(op)) {
    const auto* product = op.as<ProductOp>();
    const bool has_phases = product && product->product->convolution().transposed;
    return call * (has_phases ? window->stride.area() : 1) + 15.0 * window->kernel.area();
  }
  // A copy of a whole signal has one long loop for each channel. Each band starts them all again.
  const bool copies = op.as<GatherOp>() || op.as<ConcatOp>();
  const int loops = copies && rule.side == &Shape::width ? op.output.channels * rule.up : 0;
  return call * static_cast<double>(op.inputs.size()) + 40.0 * loops;
}

}  // namespace

Rows RowRule::read_by(Rows output) const {
  return {row_quotient(int64_t{output.first} * down + low, up),
          row_quotient((output.end - int64_t{1}) * down + high, up) + 1};
}

Rows RowRule::read_inside(Rows output, int rows) const {
  if (broadcasts && rows == 1) return {0, 1};
  const Rows all = read_by(output);
  const int first = std::clamp(all.first, 0, rows);
  return {first, std::clamp(all.end, first, rows)};
}

std::optional<Window> window_of(const IntegerOp& op) {
  if (const auto* pool = op.as<PoolOp>()) return pool->pool.window;
  const auto* product = op.as<ProductOp>();
  if (!product || product->rows > 0 || is_dense(*product)) return {};
  return product->product->convolution().window;
}

std::optional<size_t> loop_along(const Walk& walk, Shape output, int Shape::*side) {
  const bool is_down = side == &Shape::height;
  int outer = 1;  // the turns of the loops around this one
  for (size_t i = 0; i < walk.loops.size(); outer *= walk.loops[i++].count) {
    const auto [count, step] = walk.loops[i];
    if (count == 1 || (is_down ? step.y : step.x) == 0) continue;
    if (outer != output.channels || output.*side % count != 0) return {};
    return i;
  }
  return {};
}

Bands::Bands(const FrozenGraph& graph, std::vector<View> views, int end)
    : wiring_(graph.wiring),
      views_(std::move(views)),
      rules_(wiring_.size()),
      starting_prices_(wiring_.size()),
      readers_(wiring_.size()) {
  for (int i = 1; i < wiring_.size(); ++i) {
    if (i < end) rules_[i] = rule_of_op(graph.op(i), views_[i]);
    if (rules_[i]) starting_prices_[i] = starting_price(graph.op(i), *rules_[i]);
    for (const int input : wiring_[i].inputs) readers_[input].push_back(i);
  }
}

Rows Bands::rows_read(int reader, int input, Rows output) const {
  return rules_[reader]->read_inside(output, views_[input].shape.*rules_[reader]->side);
}

// An end of a stage is a link that no layer of the stage reads. The ends set the pace.
bool Bands::ends_stage(int link, int last) const {
  return readers_[link].empty() || readers_[link][0] > last;
}

int Bands::rows_of_smallest_end(int first, int last) const {
  int least = rows(last);
  for (int i = first; i < last; ++i) {
    if (ends_stage(i, last)) least = std::min(least, rows(i));
  }
  return least;
}

// For each link, the rows that it makes in a turn if it is an end, and otherwise 0. A taller end
// makes more rows, so that all ends finish together.
std::vector<int> Bands::paces_of_ends(Stage stage) const {
  const int least = rows_of_smallest_end(stage.first, stage.last);
  std::vector<int> result;
  for (int i = stage.first; i <= stage.last; ++i) {
    result.push_back(ends_stage(i, stage.last) ? rows(i) / least * stage.pace : 0);
  }
  return result;
}

// If a layer doubles the rows, it must make an even number of them in each turn. Otherwise the
// turns would differ, and each would need code of its own.
bool Bands::has_equal_bands(Stage stage) const {
  std::vector<int> each = paces_of_ends(stage);
  for (int i = stage.last; i >= stage.first; --i) {
    const int64_t scaled = int64_t{each[i - stage.first]} * rules_[i]->down;
    if (scaled % rules_[i]->up != 0) return false;
    for (const int input : wiring_[i].inputs) {
      if (input < stage.first) continue;
      int& pace = each[input - stage.first];
      pace = std::max(pace, row_quotient(scaled, rules_[i]->up));
    }
  }
  return true;
}

std::vector<int> Bands::paces(int first, int last) const {
  const int most = rows_of_smallest_end(first, last) - 1;
  int unit = 1;
  while (unit <= most && !has_equal_bands({first, last, unit})) ++unit;
  std::vector<int> result;
  for (int units = 1; units <= most / unit; units += (units + 2) / 3)
    result.push_back(units * unit);
  return result;
}

// How many rows each link should have at this time. The ends have `time` bands, and each other link
// has what its readers need. A number may lie outside the link's rows. That lets the first layers
// start before time 1, and fill the buffers at their usual pace.
std::vector<int> Bands::wanted_rows(Stage stage, const std::vector<int>& paces, int time) const {
  std::vector<int> wanted(paces.size(), INT_MIN);
  for (int i = stage.last; i >= stage.first; --i) {
    const RowRule& rule = *rules_[i];
    const int pace = paces[i - stage.first];
    int& own = wanted[i - stage.first];
    own = rule.granule *
          row_quotient((pace > 0 ? int64_t{pace} * time : own) + rule.granule - 1, rule.granule);
    for (const int input : wiring_[i].inputs) {
      if (input < stage.first) continue;
      int& needed = wanted[input - stage.first];
      needed = std::max(needed, rule.read_by({0, own}).end);
    }
  }
  return wanted;
}

Schedule Bands::schedule(Stage stage) const {
  const std::vector<int> each = paces_of_ends(stage);
  const auto has_begun = [&](int time) {
    const std::vector<int> wanted = wanted_rows(stage, each, time);
    return *std::max_element(wanted.begin(), wanted.end()) > 0;
  };
  int time = 0;
  while (has_begun(time)) --time;

  Schedule result{stage, std::vector<Turns>(each.size())};
  for (bool has_ended = false; !has_ended;) {
    const std::vector<int> wanted = wanted_rows(stage, each, ++time);
    has_ended = true;
    for (int i = 0; i < std::ssize(wanted); ++i) {
      const int all = rows(stage.first + i);
      result.layers[i].done.push_back(std::clamp(wanted[i], 0, all));
      has_ended &= wanted[i] >= all;
    }
  }
  for (int i = stage.first; i <= stage.last; ++i) plan_buffer(result, i);
  return result;
}

Instructions Bands::added_instructions(const Schedule& schedule, int link) const {
  const Turns& own = schedule.of(link);
  double steps = 25.0 * schedule.turns(), moved_bytes = 0;
  for (int turn = 0; turn < schedule.turns(); ++turn) {
    if (own.band(turn).count() > 0) steps += starting_prices_[link];
    if (own.moved(turn) > 0) steps += 40;
    moved_bytes += 1.0 * own.moved(turn) * row_step(link, link);
  }
  return {.m0 = 1.5 * steps + 6 * moved_bytes, .m4 = steps + 0.75 * moved_bytes};
}

// The first row of a link that is read in this turn or later.
int Bands::first_needed(const Schedule& schedule, int link, int turn) const {
  int first = rows(link);
  for (const int reader : readers_[link]) {
    const int next = schedule.of(reader).done[turn];
    if (next < rows(reader))
      first = std::min(first, rows_read(reader, link, {next, next + 1}).first);
  }
  return first;
}

// A buffer drops the rows that are no longer needed, unless a later stage reads the link, or the
// link's rows are mixed in memory.
void Bands::plan_buffer(Schedule& schedule, int link) const {
  const bool stays_whole = readers_[link].empty() || readers_[link].back() > schedule.stage.last ||
                           !views_[link].is_interleaved();
  Turns& own = schedule.layers[link - schedule.stage.first];
  for (int turn = 0, base = 0; turn + 1 < std::ssize(own.done); ++turn) {
    const Rows band = own.band(turn);
    const int needed = stays_whole ? 0 : std::min(first_needed(schedule, link, turn), band.first);
    if (band.count() > 0) base = needed;
    own.base.push_back(base);
    own.held = std::max(own.held, band.end - base);
    own.carries |= needed < band.first;
  }
  if (own.held < rows(link)) return;
  own.base.assign(own.base.size(), 0);
  own.carries = true;
}

}  // namespace tiny::detail::c
