// The steps of a frozen model as C: their constants, and the statements that run them.
#pragma once

#include <map>

#include "../../../kernels/ops/gather.h"
#include "exported.h"
#include "memory.h"
#include "routines.h"

namespace tiny::detail::c {

// Where a step stands. The texts are C expressions.
struct Site {
  std::string name;  // for its constants
  std::vector<View> input_views;
  View view;
  bool reads_caller = false;  // its first input is not in the arena
  std::vector<std::string> inputs = {};
  std::string output = {}, scratch = {};
};

// How often the products do each kind of work in a run. instructions.cpp has the kinds.
using Work = std::map<std::string_view, double>;

struct Program {
  bool is_plain = false;
  std::string constants = {}, statements = {};
  Routines routines = {};
  Work work = {};
  Instructions other_work = {};  // of the layers that have no weights
  int64_t constant_bytes = 0;    // on a 32-bit processor
  int calls = 0;
  // Of the fast products: the taps that one lists on the stack, and how its filters may rescale.
  int most_taps = 0, least_shift = 62;
  bool has_narrow_grids = false;

  // steps.cpp
  void add(const IntegerOp& op, std::string_view kind, const Site& site);
  void add_copy(const std::string& name, std::vector<CopyLoop> loops, const std::string& input,
                const std::string& output, const std::string& table = "0");

  // instructions.cpp
  void spend(Instructions price, double times);
  Instructions instructions() const;  // for one run

  void store(const std::string& text, size_t bytes);
  // Each member is a name, which becomes a comment, and a value. C++ has no designators before
  // C++20.
  using Members = std::vector<std::pair<const char*, std::string>>;
  void store_struct(const char* type, const std::string& name, const Members& members,
                    size_t bytes);
  void state(const std::string& call);
};

// The loops that copy each code of one view to the same place in another.
std::vector<CopyLoop> same_places(const View& from, const View& to);

std::string braced(const View& view);
std::string braced(Size size);
std::string braced(const Window& window);
std::string braced(const Quantization& grid);
std::string shift_of(Rescale rescale);
std::string moved_by(const std::string& pointer, int offset);

// plain_products.cpp and fast_products.cpp
void add_plain_product(Program& program, const ProductOp& op, const Site& site);
void count_plain_convolution(Work& work, const Convolution& conv, int times);
void add_fast_product(Program& program, const ProductOp& op, const Site& site);
Room room_for_fast_product(const ProductOp& op, const Site& site);

}  // namespace tiny::detail::c
