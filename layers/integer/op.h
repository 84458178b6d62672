// A frozen model is a list of integer operations, one for each layer. Each file of this folder has
// all that the library knows of one operation: how it runs, which values it reads, its rule in
// words, and its derivative. An operation does not change as it runs, so threads may share it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "../../kernels/base/buffer.h"
#include "../../kernels/base/fail.h"
#include "../../kernels/base/function_ref.h"
#include "../../kernels/base/walk.h"
#include "../../kernels/quantize/tflite_rounding.h"

namespace tiny::detail {

// The grids of a layer's inputs and of its output, in a frozen model.
struct Grids {
  std::vector<Quantization> inputs;
  Quantization output;
  Requantizing requantizing = Requantizing::once;
};

// The shapes and the grids of an operation's inputs and of its output.
struct OpEnds {
  std::vector<Shape> inputs;
  Shape output;
  Grids grids;
};

// One run on a batch. Codes have their channels innermost.
struct OpCall {
  int batch;
  std::span<const uint8_t* const> inputs;
  uint8_t* output;
  Scratch &scratch, &spare;
  const JoinedPass* after = nullptr;  // only for a linear layer
};

// An operation in words, with the layer's numbers filled in. A line break separates two steps.
struct OpRule {
  std::string forward, backward;
  bool reads_other_input = false;  // in the backward pass
  Shape varies_over = {};          // the axes along which the forward text or the rescale changes
  // If the operation adds up codes minus their zero points: the multiplier for each input's terms.
  std::vector<int32_t> multipliers = {};
};

// A code that one output has read, and the number of the input that it came from.
struct CodeRead {
  int input, code;
};

// The integer that an operation computes from its codes, and the rescale that turns it into a code.
struct RuleSum {
  const char* name;  // what the rule's text calls this integer
  int64_t value;
  Rescale rescale;
  std::optional<int> zero_point = {};  // added after rescaling; by default, the output's
};

// How learning in integers passes a gradient back to one input. Each output's gradient is first
// multiplied by a slope, and then follows the route to the values that the output has read. The
// library (tiny/learning/step.cpp) and the exported C both work from this description.
struct Derivative {
  enum class Route {
    to_each,            // every value that was read gets the gradient
    to_largest,         // only the first largest one does
    times_other_input,  // as to_each, times the other input's code minus its zero point
  };
  // How many codes the output moves when the input moves by one code. `slopes` and `run` are read
  // as in the struct Slopes. An operation that only copies codes has no slopes.
  std::vector<double> slopes = {};
  int run = 1;
  Route route = Route::to_each;
  int64_t products = 0;  // how many products of codes one value's gradient adds up
};

// The numbers that another implementation needs to give the same codes, as test vectors list them.
struct OpConstants {
  std::vector<Rescale> rescales = {};
  std::vector<std::vector<int>> tables = {};  // of 256 entries each
};

// Whether the output may share memory with the first input, for one sample in C, H, W order.
enum class Overlap {
  none,
  in_place,    // the output may overwrite an input that no later layer needs
  same_bytes,  // the output is the input, unchanged
};

// Whether an operation can work on a run of values, before the rest of its input has been written.
enum class Parts {
  none,
  of_all_inputs,  // it reads the same run in every input
  of_each_input,  // a run of one input is enough for some outputs
};

class IntegerOp : public OpEnds {
 public:
  explicit IntegerOp(OpEnds ends) : OpEnds(std::move(ends)) {}
  IntegerOp(const IntegerOp&) = delete;
  virtual ~IntegerOp() = default;

  virtual void run(const OpCall& call) const = 0;
  virtual OpRule rule(Index at) const = 0;  // for the output at this place

  // Which values of an input each output reads. By default, only the value at the same place.
  virtual Reach reach(int /*input*/) const { return {Walk::over(output)}; }
  // The plain form of `run` for one output. It gets the codes that `reach` names, without the
  // padding. An operation that rescales nothing returns nothing.
  virtual std::optional<RuleSum> sum(std::span<const CodeRead>, Index /*at*/) const { return {}; }
  // If this returns nothing, a frozen model cannot learn through the operation.
  virtual std::optional<Derivative> derivative(int /*input*/) const { return {}; }
  virtual OpConstants constants() const { return {}; }
  virtual Overlap overlap() const { return Overlap::none; }

  // The work for `count` values of one input, from value `first` of the batch on. They are whole
  // pixels, or lie within one pixel. It runs on the calling thread.
  virtual Parts parts() const { return Parts::none; }
  virtual void run_part(const OpCall&, int /*input*/, int64_t /*first*/, int /*count*/) const {}

  // Null unless the operation is of this class.
  template <class Op>
  const Op* as() const {
    return dynamic_cast<const Op*>(this);
  }

 protected:
  // The input's scale divided by the output's scale.
  double ratio(int input) const { return double{grids.inputs[input].scale} / grids.output.scale; }
  int minus_zero_point(CodeRead read) const {
    return read.code - grids.inputs[read.input].zero_point;
  }
};

[[noreturn]] inline void refuse_export(std::string_view kind, std::string_view format) {
  fail("tiny cannot write {} \"{}\" layer as {}", kind.find_first_of("aeiou") == 0 ? "an" : "a",
       kind, format);
}

// Calls write(op), with the op cast to its own class. An exporter lists the classes that it
// supports as `Ops`. Any other operation is refused, so a new one needs no change in an exporter.
template <class... Ops, class Write>
void export_op(const IntegerOp& op, std::string_view kind, std::string_view format, Write&& write) {
  const auto is_written = [&](const auto* own) {
    if (own) write(*own);
    return own != nullptr;
  };
  if (!(is_written(op.as<Ops>()) || ...)) refuse_export(kind, format);
}

// Pieces of a rule's text: "value × multiplier", and the step from that product to the code.
inline std::string times_in_words(std::string_view value, Rescale rescale) {
  if (rescale.multiplier == 1 && !rescale.rounds_twice) return std::string(value);
  return fmt::format("{} × {}{}", value, rescale.multiplier, rescale.rounds_twice ? " ± 2^30" : "");
}

inline std::string rounding_in_words(std::string_view value, Rescale rescale,
                                     const Quantization& grid) {
  return fmt::format(
      "code = {} + (({} + 2^{}) >> {}), kept within {} to {}{}", grid.zero_point,
      times_in_words(value, rescale), rescale.shift - 1, rescale.shift, grid.min_code,
      grid.max_code,
      rescale.rounds_twice ? "\n± is the sign of the product: TensorFlow Lite rounds twice" : "");
}

}  // namespace tiny::detail
