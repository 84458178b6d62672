// The memory that a model needs while each of its stages runs, and the arena that follows from it.
#pragma once

#include "bands.h"

namespace tiny::detail::c {

// What one stage needs.
struct Demand {
  Stage stage;
  int64_t bytes = 0;        // no arena for this stage can be smaller
  double instructions = 0;  // that running in bands adds, on a Cortex-M4
  int largest = 0;          // the link of the stage that has the largest block
  // For each link of the stage. The size is 0 if the link has no memory of its own in the arena.
  std::vector<Block> blocks = {};
  std::vector<Overlay> overlays = {};  // between links
};

class Demands {
 public:
  // `rooms` has one entry for each link.
  Demands(const FrozenGraph& graph, const Layouts& layouts, std::vector<Room> rooms,
          Afterwards afterwards);

  const Bands& bands() const { return bands_; }
  Demand of(Stage stage) const;
  int64_t of_backward_pass() const;

  // The stages must hold every link once, in order.
  Arena arena(const std::vector<Stage>& stages) const;

 private:
  bool can_overlay(int output, int input, Stage stage) const;
  std::optional<int64_t> lead_over(int link, int input) const;
  void add_overlays_of_layer(Demand& demand) const;
  void add_overlays_of_bands(Demand& demand, const Schedule& schedule) const;
  void shrink_to_bands(Demand& demand, const Schedule& schedule) const;
  int64_t bytes_of(const Demand& demand) const;

  const FrozenGraph& graph_;
  const Layouts& layouts_;
  std::vector<Room> rooms_;
  Afterwards afterwards_;
  Bands bands_;
  std::vector<int> owners_;    // the link whose block has a link's codes; a reshape has none
  std::vector<Block> blocks_;  // for each link, if all layers run whole
};

}  // namespace tiny::detail::c
