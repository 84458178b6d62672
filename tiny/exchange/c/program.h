// The steps of a frozen model as C: their constants, and the statements that run them.
#pragma once

#include <concepts>
#include <map>

#include "../../../kernels/base/format.h"
#include "../../../kernels/ops/gather.h"
#include "exported.h"
#include "memory.h"
#include "routines.h"
#include "text.h"

namespace tiny::detail::c {

// A value as C source. A struct becomes its initializer, in braces.
inline std::string as_c(const std::string& text) { return text; }
std::string as_c(std::integral auto number) { return std::to_string(+number); }
std::string as_c(const View& view);
std::string as_c(Size size);
std::string as_c(const Window& window);
std::string as_c(const Quantization& grid);
std::string list_in_c(const auto&... values) { return joined(std::array{as_c(values)...}, ", "); }
std::string braced(const auto&... values) { return "{" + list_in_c(values...) + "}"; }

// Where a step reads and writes its codes. The strings are C expressions.
struct Site {
  std::string name;  // for its constants
  std::vector<View> input_views;
  View view;
  bool reads_caller = false;  // its first input is not in the arena
  std::vector<std::string> inputs = {};
  std::string output = {}, scratch = {};
  // For a band of rows, the views have only the band's rows, and these replace the layer's own.
  std::optional<Window> window = {};
  std::optional<Walk> walk = {};
};

// How often the layers with weights do each kind of work for one sample. instructions.cpp lists the
// kinds.
using Work = std::map<std::string_view, double>;

struct Program {
  bool is_plain = false;
  std::string constants = {}, statements = {};
  Routines routines = {};
  Work work = {};
  Instructions other_work = {};  // of the layers that have no weights
  int64_t constant_bytes = 0;    // on a 32-bit processor
  int calls = 0;
  // Facts about all fast products: the longest list of taps on the stack, the smallest shift, and
  // whether any output uses fewer than 256 codes.
  int most_taps = 0, least_shift = 62;
  bool has_narrow_grids = false;
  int more_stack = 0;                           // the bytes of the largest lists on the stack
  std::set<std::string> shared_constants = {};  // the names of tables that several layers read

  // While a layer's bands are added: the name of each array that has been stored, by its content.
  std::optional<std::map<std::string, std::string>> shared_arrays = {};

  // steps.cpp
  void add(const IntegerOp& op, std::string_view kind, const Site& site);
  void add_copy(const std::string& name, std::vector<CopyLoop> loops, const std::string& input,
                const std::string& output, const std::string& table = "0");

  // instructions.cpp
  void spend(Instructions price, double times);
  Instructions instructions() const;  // for one run

  // Each of these adds a constant. `bytes` is its size, or the size of one item of an array. The
  // last three return `name`, or the name of an equal array in `shared_arrays`.
  void store(const std::string& text, size_t bytes);
  // The member's name becomes a comment, because C++ has no designated initializers before C++20.
  struct Member {
    Member(const char* name, const auto& value)
        : line(fmt::format("  /* {} */ {},\n", name, as_c(value))) {}
    std::string line;
  };
  using Members = std::vector<Member>;
  void store_struct(const char* type, const std::string& name, const Members& members,
                    size_t bytes);
  std::string store_array(const std::string& type, const std::string& name,
                          const std::vector<std::string>& items, size_t bytes);
  std::string store_structs(const char* type, const std::string& name,
                            const std::vector<std::string>& items, size_t bytes);
  std::string store_numbers(const std::string& type, const std::string& name, const auto& numbers) {
    return store_array(type, name, texts_of(numbers), sizeof numbers[0]);
  }

  // Adds a routine such as "plain/convolve" to the program, and returns a call of its function.
  std::string call(const std::string& routine, const auto&... arguments) {
    routines.use(routine + ".c");
    return routine.substr(routine.find('/') + 1) + "(" + list_in_c(arguments...) + ")";
  }
  void state(const std::string& call);
};

// The loops that copy each code of one view to the same place in another.
std::vector<CopyLoop> same_places(const View& from, const View& to);

std::string shift_of(Rescale rescale);
std::string moved_by(const std::string& pointer, int offset);

// plain_products.cpp and fast_products.cpp
void add_plain_product(Program& program, const ProductOp& op, const Site& site);
std::vector<int8_t> signed_weights(const QuantizedTensor& codes);
void count_plain_convolution(Work& work, const Convolution& conv, int times);
void add_fast_product(Program& program, const ProductOp& op, const Site& site);
Room room_for_fast_product(const ProductOp& op, const Site& site);

// grouped_products.cpp
inline bool has_grouped_weights(const ProductOp& op) { return op.product->weights.groups.size > 0; }
void add_grouped_product(Program& program, const ProductOp& op, const Site& site);
// For any product: with groups, plain or fast.
Room room_for_product(const ProductOp& op, const Site& site, bool is_plain);

}  // namespace tiny::detail::c
