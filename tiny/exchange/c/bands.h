// Runs several layers in turns, a few rows at a time, so that their outputs never exist whole.
// The rows that a layer makes in one turn are a band. A signal has only one row, so it is cut into
// columns instead. These files call those columns rows too.
#pragma once

#include <optional>

#include "exported.h"
#include "memory.h"

namespace tiny::detail::c {

struct Rows {
  int first = 0, end = 0;
  int count() const { return end - first; }
};

// Which rows of its inputs a layer reads. Output row y reads the rows from (y * down + low) / up to
// (y * down + high) / up, both rounded down. Rows outside the input are padding.
struct RowRule {
  int Shape::*side = &Shape::height;  // or width, for a signal
  int down = 1, up = 1, low = 0, high = 0;
  int granule = 1;          // a band must have a multiple of this many rows
  bool broadcasts = false;  // an input of one row is read by every output row

  Rows read_by(Rows output) const;
  // The same without the padding, for an input of `rows` rows. It may be empty.
  Rows read_inside(Rows output, int rows) const;
};

// What one layer of a stage does in each turn.
struct Turns {
  std::vector<int> done = {0};  // the rows that exist before each turn, and after the last turn
  std::vector<int> base = {};   // the row at the start of its buffer, in each turn
  int held = 0;                 // the rows that its buffer has room for
  bool carries = false;         // some of its rows are needed in a later turn

  Rows band(int turn) const { return {done[turn], done[turn + 1]}; }
  // The rows that move to the start of the buffer, to make room for this turn's band.
  int moved(int turn) const {
    return turn > 0 && base[turn] != base[turn - 1] ? done[turn] - base[turn] : 0;
  }
};

struct Schedule {
  Stage stage;
  std::vector<Turns> layers;

  const Turns& of(int link) const { return layers[link - stage.first]; }
  int turns() const { return static_cast<int>(layers[0].base.size()); }
};

// The window of a convolution, a deconvolution or a pooling layer.
std::optional<Window> window_of(const IntegerOp& op);

// For a slice or an upsampling, the index of the loop of its walk that goes along `side`.
std::optional<size_t> loop_along(const Walk& walk, Shape output, int Shape::*side);

class Bands {
 public:
  // Only the links before `end` may run in bands.
  Bands(const FrozenGraph& graph, std::vector<View> views, int end);

  // Nothing if the layer needs all of its input at once.
  const std::optional<RowRule>& rule(int link) const { return rules_[link]; }
  int rows(int link) const { return views_[link].shape.*rules_[link]->side; }
  // The distance in memory from one row of `link` to the next, where `reader` tells what a row is.
  int row_step(int link, int reader) const { return views_[link].steps.*rules_[reader]->side; }
  Rows rows_read(int reader, int input, Rows output) const;

  // The paces that are worth trying for these links. At each, most turns are alike.
  std::vector<int> paces(int first, int last) const;
  Schedule schedule(Stage stage) const;
  // What a layer costs in bands, beyond its usual work.
  Instructions added_instructions(const Schedule& schedule, int link) const;

 private:
  bool ends_stage(int link, int last) const;
  int rows_of_smallest_end(int first, int last) const;
  std::vector<int> paces_of_ends(Stage stage) const;
  bool has_equal_bands(Stage stage) const;
  std::vector<int> wanted_rows(Stage stage, const std::vector<int>& paces, int time) const;
  int first_needed(const Schedule& schedule, int link, int turn) const;
  void plan_buffer(Schedule& schedule, int link) const;

  const Wiring& wiring_;
  std::vector<View> views_;
  std::vector<std::optional<RowRule>> rules_;
  std::vector<double> starting_prices_;
  std::vector<std::vector<int>> readers_;  // of each link, in order
};

}  // namespace tiny::detail::c
