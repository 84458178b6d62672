#include "banded_steps.h"

#include <utility>

#include "../../../layers/integer/gather.h"

namespace tiny::detail::c {
namespace {

constexpr const char* turn_function_text = R"(
FOR_A_TURN void {name}_turn(int32_t turn, const uint8_t *input, uint8_t *output,
                            uint8_t *IN_MEMORY arena) {{
  (void)input, (void)output, (void)arena;
  {branches}
}}
)";

// The sizes in one turn's call of a routine. Turns with equal sizes share the layer's constants.
struct BandSizes {
  int rows = 0;
  std::vector<int> input_rows = {};
  int padding = 0;
  int moved = 0, distance = 0;  // for the call of slide, in bytes
  bool operator==(const BandSizes&) const = default;
};

// Turns that follow one another and have the same sizes. From each to the next, an offset grows by
// its step. The offsets are the inputs' and the output's in their buffers, and then the band's in
// the whole output.
struct TurnRange {
  int first, last;
  BandSizes sizes;
  std::vector<int> offsets, steps = {};

  bool extend(const TurnRange& next) {
    if (next.first != last + 1 || next.sizes != sizes) return false;
    std::vector<int> differences(offsets.size());
    for (size_t i = 0; i < offsets.size(); ++i) {
      differences[i] =
          next.offsets[i] - offsets[i] - (steps.empty() ? 0 : steps[i] * (last - first));
    }
    if (!steps.empty() && differences != steps) return false;
    steps = differences;
    ++last;
    return true;
  }

  std::string condition() const {
    return first == last ? fmt::format("turn == {}", first)
                         : fmt::format("turn >= {} && turn <= {}", first, last);
  }

  std::string offset(size_t i) const {
    if (steps.empty() || steps[i] == 0) return std::to_string(offsets[i]);
    return fmt::format("({} + (turn - {}) * {})", offsets[i], first, steps[i]);
  }

  std::string pointer(const std::string& buffer, size_t i) const {
    return offset(i) == "0" ? buffer : buffer + " + " + offset(i);
  }
};

std::string indented(std::string_view lines) {
  std::string text;
  for (const char letter : lines) {
    if (text.empty() || text.back() == '\n') text += "  ";
    text += letter;
  }
  return text;
}

class BandWriter {
 public:
  BandWriter(const FrozenGraph& graph, const Bands& bands, const Schedule& schedule, int link,
             const Site& site)
      : graph_(graph), bands_(bands), schedule_(schedule), link_(link), site_(site) {}

  std::vector<TurnRange> ranges() const {
    std::vector<TurnRange> result;
    for (int turn = 0; turn < schedule_.turns(); ++turn) {
      if (own_.band(turn).count() == 0) continue;
      const TurnRange next = range_of(turn);
      if (result.empty() || !result.back().extend(next)) result.push_back(next);
    }
    return result;
  }

  // Adds the constants for these turns, and returns their statements.
  std::string add(Program& program, const TurnRange& range, int number) const {
    const std::string before = std::exchange(program.statements, "");
    const BandSizes& sizes = range.sizes;
    if (sizes.moved > 0) {
      program.state(fmt::format("slide({}, {}, {})", site_.output, sizes.distance, sizes.moved));
    }
    const Site site = site_of(range, number);
    program.add(graph_.op(link_), graph_.wiring[link_].kind_name, site);
    if (own_.held < bands_.rows(link_)) {
      program.statements +=
          fmt::format("  AFTER_BAND({}, {}, {}, {}, {}, {});\n", link_, site.output,
                      range.offset(site.inputs.size() + 1), sizes.rows * step_,
                      site_.view.shape.size(), site_.view.innermost());
    }
    program.calls += 2;  // for the condition and the offsets
    return std::exchange(program.statements, before);
  }

 private:
  TurnRange range_of(int turn) const {
    const Rows band = own_.band(turn);
    TurnRange range{turn, turn, {.rows = band.count(), .moved = own_.moved(turn) * step_}, {}};
    if (range.sizes.moved > 0)
      range.sizes.distance = (own_.base[turn] - own_.base[turn - 1]) * step_;
    for (const int input : graph_.wiring[link_].inputs) {
      const Rows read = bands_.rows_read(link_, input, band);
      const int base = input < schedule_.stage.first ? 0 : schedule_.of(input).base[turn];
      range.sizes.input_rows.push_back(read.count());
      range.offsets.push_back(read.count() > 0 ? (read.first - base) * bands_.row_step(input, link_)
                                               : 0);
      if (window_) range.sizes.padding = padding_of(band, read);
    }
    range.offsets.push_back((band.first - own_.base[turn]) * step_);
    range.offsets.push_back(band.first * step_);
    return range;
  }

  // The padding that gives the same windows, if both the band and its input are counted from 0.
  int padding_of(Rows band, Rows read) const {
    const int padding = is_down_ ? window_->padding.top : window_->padding.left;
    const ProductOp* product = graph_.product(link_);
    return product && product->product->convolution().transposed
               ? padding + band.first - read.first * rule_.up
               : padding + read.first - band.first * rule_.down;
  }

  Site site_of(const TurnRange& range, int number) const {
    Site site = site_;
    site.name += fmt::format("_band{}", number);
    for (size_t i = 0; i < site.inputs.size(); ++i) {
      site.input_views[i].shape.*rule_.side = range.sizes.input_rows[i];
      site.inputs[i] = range.pointer(site.inputs[i], i);
    }
    site.view.shape.*rule_.side = range.sizes.rows;
    site.output = range.pointer(site.output, site.inputs.size());
    if (window_) {
      Padding& padding = site.window.emplace(*window_).padding;
      (is_down_ ? padding.top : padding.left) = range.sizes.padding;
    }
    if (const auto* op = graph_.op(link_).as<GatherOp>()) {
      Walk& walk = site.walk.emplace(op->gather.walk());
      walk.loops[loop_along(walk, op->output, rule_.side).value()].count =
          range.sizes.rows / rule_.granule;
      (is_down_ ? walk.first.y : walk.first.x) = 0;
    }
    return site;
  }

  const FrozenGraph& graph_;
  const Bands& bands_;
  const Schedule& schedule_;
  const int link_;
  const Site& site_;
  const RowRule rule_ = bands_.rule(link_).value();
  const bool is_down_ = rule_.side == &Shape::height;
  const std::optional<Window> window_ = window_of(graph_.op(link_));
  const Turns& own_ = schedule_.of(link_);
  const int step_ = bands_.row_step(link_, link_);
};

}  // namespace

std::string add_banded_layer(Program& program, const FrozenGraph& graph, const Bands& bands,
                             const Schedule& schedule, int link, const Site& site) {
  // The bands together do the work of the whole layer, so that is what is counted.
  Program whole;
  whole.is_plain = program.is_plain;
  whole.least_shift = program.least_shift;
  whole.work = program.work;
  whole.other_work = program.other_work;
  whole.add(graph.op(link), graph.wiring[link].kind_name, site);

  program.routines.use("bands.c");
  program.shared_arrays.emplace();
  const BandWriter writer(graph, bands, schedule, link, site);
  std::vector<std::string> branches;
  for (const TurnRange& range : writer.ranges()) {
    const std::string statements =
        writer.add(program, range, static_cast<int>(branches.size()) + 1);
    branches.push_back(fmt::format("if ({}) {{\n{}  }}", range.condition(), indented(statements)));
  }
  program.shared_arrays.reset();
  program.work = whole.work;
  program.other_work = whole.other_work;
  program.spend(bands.added_instructions(schedule, link), 1);
  program.constants += fmt::format(turn_function_text, fmt::arg("name", site.name),
                                   fmt::arg("branches", joined(branches, " else ")));
  program.calls += 2;
  return site.name + "_turn(turn, input, output, arena)";
}

}  // namespace tiny::detail::c
