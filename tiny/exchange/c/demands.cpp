#include "demands.h"

#include "../../../layers/integer/mul.h"
#include "../../../layers/integer/pooling.h"
#include "../../../layers/integer/softmax.h"

namespace tiny::detail::c {
namespace {

// For a routine that finishes one output pixel after another: how far the end of what it has
// written can run ahead of the first input code that it still needs.
int64_t lead_of_pixels(const View& in, const View& out, const Window& window) {
  const auto first_read = [&](int y, int x) {
    return in.place({.y = std::clamp(window.row(y, 0), 0, in.shape.height - 1),
                     .x = std::clamp(window.column(x, 0), 0, in.shape.width - 1)});
  };
  int lead = 0;
  for (int y = 0; y < out.shape.height; ++y) {
    const int next_row = y + 1 < out.shape.height ? first_read(y + 1, 0) : in.shape.size();
    for (int x = 0; x < out.shape.width; ++x) {
      const int written = out.place({0, out.shape.channels - 1, y, x}) + 1;
      lead = std::max(lead, written - std::min(first_read(y, x), next_row));
    }
  }
  return lead;
}

// If two inputs lie in the same block, the larger lead counts.
void add_overlay(std::vector<Overlay>& overlays, Overlay more) {
  for (Overlay& overlay : overlays) {
    if (overlay.output != more.output || overlay.input != more.input) continue;
    overlay.lead = std::max(overlay.lead, more.lead);
    return;
  }
  overlays.push_back(more);
}

}  // namespace

Demands::Demands(const FrozenGraph& graph, const Layouts& layouts, std::vector<Room> rooms,
                 Afterwards afterwards)
    : graph_(graph),
      layouts_(layouts),
      rooms_(std::move(rooms)),
      afterwards_(std::move(afterwards)),
      bands_(graph, layouts.views, std::min(afterwards_.first_reached, graph.wiring.size())) {
  const Wiring& wiring = graph.wiring;
  const int last = wiring.size() - 1;
  for (int i = 0; i <= last; ++i) {
    const bool shares = i > 0 && i < last && is_reshape(graph.op(i));
    owners_.push_back(shares ? owners_[wiring[i].inputs[0]] : i);
    blocks_.push_back({shares ? 0 : wiring[i].shape.size(), i, i});
    for (const int input : wiring[i].inputs) {
      Block& block = blocks_[owners_[input]];
      block.size =
          std::max<int64_t>(block.size, wiring[input].shape.size() + rooms_[i].beyond_input);
      block.last = i;
    }
  }
  for (size_t i = 0; i < afterwards_.read_until.size(); ++i) {
    Block& block = blocks_[owners_[i]];
    block.last = std::max(block.last, afterwards_.read_until[i]);
  }
  // The caller has the output, and the input too unless that is copied.
  if (!layouts.copies_input) blocks_.front().size = 0;
  blocks_.back().size = 0;
}

// Whether both links are in the arena, and the stage is the last to read the input.
bool Demands::can_overlay(int output, int input, Stage stage) const {
  const Block& read = blocks_[owners_[input]];
  return blocks_[output].size > 0 && read.size > 0 && read.last <= stage.last;
}

// For a layer that runs whole, the `lead` of an Overlay. Nothing if its routine allows none.
std::optional<int64_t> Demands::lead_over(int link, int input) const {
  const IntegerOp& op = graph_.op(link);
  const View &in = layouts_.views[input], &out = layouts_.views[link];
  if (op.overlap() == Overlap::in_place) return 0;
  if (op.as<SoftmaxOp>() || (op.as<MulOp>() && in.shape == out.shape)) {
    return lead_of_pixels(in, out, {});
  }
  const std::optional<Window> window = window_of(op);
  if (!window || !(op.as<PoolOp>() || rooms_[link].in_pixel_order)) return {};
  return lead_of_pixels(in, out, *window);
}

void Demands::add_overlays_of_layer(Demand& demand) const {
  const int link = demand.stage.first;
  for (const int input : graph_.wiring[link].inputs) {
    if (!can_overlay(link, input, demand.stage)) continue;
    const int64_t lead = lead_over(link, input).value_or(blocks_[link].size);
    add_overlay(demand.overlays, {link, owners_[input], lead});
  }
}

// An output of the stage may grow over the rows of an input that all its readers have passed.
void Demands::add_overlays_of_bands(Demand& demand, const Schedule& schedule) const {
  const Stage stage = demand.stage;
  const auto lead = [&](int output, int reader, int input) {
    const int tail = graph_.wiring[output].shape.size() -
                     bands_.rows(output) * bands_.row_step(output, output);  // other planes
    int most = 0;
    for (int turn = 0; turn < schedule.turns(); ++turn) {
      const int next = schedule.of(reader).done[turn], rows = schedule.of(output).done[turn + 1];
      if (next == bands_.rows(reader) || rows == 0) continue;
      const int needed = bands_.rows_read(reader, input, {next, next + 1}).first;
      most = std::max(most, tail + rows * bands_.row_step(output, output) -
                                needed * bands_.row_step(input, reader));
    }
    return most;
  };
  for (int output = stage.first; output <= stage.last; ++output) {
    if (blocks_[output].last <= stage.last) continue;
    for (int reader = stage.first; reader <= stage.last; ++reader) {
      for (const int input : graph_.wiring[reader].inputs) {
        if (input >= stage.first || !can_overlay(output, input, stage)) continue;
        add_overlay(demand.overlays, {output, owners_[input], lead(output, reader, input)});
      }
    }
  }
}

// A buffer that carries no rows to the next turn is free after its last reader, as in a whole run.
void Demands::shrink_to_bands(Demand& demand, const Schedule& schedule) const {
  const Stage stage = demand.stage;
  for (int i = stage.first; i <= stage.last; ++i) {
    const Turns& turns = schedule.of(i);
    const int step = bands_.row_step(i, i);
    Block& block = demand.blocks[i - stage.first];
    block.size -= int64_t{bands_.rows(i) - turns.held} * step;
    if (turns.carries) block = {block.size, stage.first, std::max(block.last, stage.last)};
    demand.instructions += bands_.added_instructions(schedule, i).m4;
  }
}

int64_t Demands::bytes_of(const Demand& demand) const {
  const Stage stage = demand.stage;
  int64_t earlier = 0, own = 0, shared = 0, outputs = 0;
  for (int i = 0; i < stage.first; ++i) {
    if (blocks_[i].last >= stage.first) earlier += blocks_[i].size;
  }
  for (int time = stage.first; time <= stage.last; ++time) {
    int64_t now = rooms_[time].scratch;
    for (const Block& block : demand.blocks) {
      if (block.first <= time && time <= block.last) now += block.size;
    }
    own = std::max(own, now);
  }
  for (int i = stage.first; i <= stage.last; ++i) {
    if (blocks_[i].last > stage.last || stage.pace == 0) outputs += blocks_[i].size;
  }
  for (const Overlay& overlay : demand.overlays) {
    shared += std::clamp<int64_t>(blocks_[overlay.output].size - overlay.lead, 0,
                                  blocks_[overlay.input].size);
  }
  return earlier + own - std::min({shared, outputs, earlier});
}

Demand Demands::of(Stage stage) const {
  Demand demand{.stage = stage,
                .blocks = {blocks_.begin() + stage.first, blocks_.begin() + stage.last + 1}};
  if (stage.pace == 0) {
    add_overlays_of_layer(demand);
  } else {
    const Schedule schedule = bands_.schedule(stage);
    shrink_to_bands(demand, schedule);
    add_overlays_of_bands(demand, schedule);
  }
  demand.bytes = bytes_of(demand);
  const auto largest =
      std::max_element(demand.blocks.begin(), demand.blocks.end(),
                       [](const Block& a, const Block& b) { return a.size < b.size; });
  demand.largest = stage.first + static_cast<int>(largest - demand.blocks.begin());
  return demand;
}

int64_t Demands::of_backward_pass() const {
  int64_t most = 0;
  for (const Block& newest : afterwards_.blocks) {
    int64_t now = 0;
    for (const std::vector<Block>* list : {&blocks_, &afterwards_.blocks}) {
      for (const Block& block : *list) {
        if (block.first <= newest.first && newest.first <= block.last) now += block.size;
      }
    }
    if (newest.first >= graph_.wiring.size()) most = std::max(most, now);
  }
  return most;
}

// The blocks are those of the links, then each link's scratch, and then those of Afterwards.
Arena Demands::arena(const std::vector<Stage>& stages) const {
  const int links = graph_.wiring.size();
  std::vector<Block> blocks = {blocks_[0]};
  std::vector<Overlay> overlays;
  int64_t least = of_backward_pass();
  for (const Stage stage : stages) {
    // Every turn reads the inputs of the stage.
    for (Block& block : blocks) {
      if (block.last >= stage.first) block.last = std::max(block.last, stage.last);
    }
    const Demand demand = of(stage);
    blocks.insert(blocks.end(), demand.blocks.begin(), demand.blocks.end());
    overlays.insert(overlays.end(), demand.overlays.begin(), demand.overlays.end());
    least = std::max(least, demand.bytes);
  }
  for (int i = 0; i < links; ++i) blocks.push_back({rooms_[i].scratch, i, i});
  blocks.insert(blocks.end(), afterwards_.blocks.begin(), afterwards_.blocks.end());

  Arena result{.stages = stages, .size = place_blocks(blocks, overlays, least)};
  if (!layouts_.copies_input) blocks[0].offset = Arena::in_input;
  blocks[links - 1].offset = Arena::in_output;
  for (int i = 0; i < links; ++i) {
    result.places.push_back(blocks[owners_[i]].offset);
    result.scratch.push_back(blocks[links + i].offset);
  }
  for (int i = 2 * links; i < std::ssize(blocks); ++i) result.extras.push_back(blocks[i].offset);
  return result;
}

}  // namespace tiny::detail::c
