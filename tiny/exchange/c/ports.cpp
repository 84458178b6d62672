#include <cmath>
#include <set>

#include "../../../kernels/base/format.h"
#include "../../graph/frozen_graph.h"
#include "../../model/inputs.h"
#include "../../model/scaling.h"
#include "parts.h"
#include "text.h"

namespace tiny::detail::c {
namespace {

using fmt::arg;

constexpr const char* shape_text = R"(#define {0}_SIZE {1}
#define {0}_CHANNELS {2}
#define {0}_HEIGHT {3}
#define {0}_WIDTH {4}
)";

constexpr const char* one_grid_text = R"(#define {0}_SCALE {1:#.9g}f
#define {0}_ZERO_POINT {2}
)";

constexpr const char* own_grids_text =
    R"(/* No one scale serves these values, so there is none. Use {function}, or
 * value = ORIGINS[i] + STEPS[i] * code, where i is {part}. */
#define {side}_ORIGINS {{{origins}f}}
#define {side}_STEPS {{{steps}f}}
)";

constexpr const char* input_declaration = R"(
/* The code for input[index], from a reading that stands for reading / per_unit in the units of the
 * training data: 39.1 may be given as (391, 10), and a whole number as (n, 1). It uses no float. */
uint8_t {name}_input_code(int32_t index, int32_t reading, int32_t per_unit);
)";

constexpr const char* missing_declaration =
    R"(/* As a reading, this gives the code of the training rows' average. */
#define {NAME}_MISSING (-2147483647 - 1)
)";

constexpr const char* input_definition = R"(
{rules}{missing_codes}
uint8_t {name}_input_code(int32_t index, int32_t reading, int32_t per_unit) {{
{if_missing}  return code_of_reading(&input_rules[{part}], reading, per_unit,
                         {NAME}_INPUT_MIN_CODE, {NAME}_INPUT_MAX_CODE);
}}
)";

constexpr const char* output_declaration = R"(
/* What the code in output[index] stands for, times per_unit and rounded: 23.4 comes as 234 for a
 * per_unit of 10. It uses no float. */
int32_t {name}_output_value(int32_t index, uint8_t code, int32_t per_unit);
)";

constexpr const char* output_definition = R"(
{rules}
int32_t {name}_output_value(int32_t index, uint8_t code, int32_t per_unit) {{
  return value_of_code(&output_rules[{part}], code, per_unit);
}}
)";

constexpr const char* target_declaration = R"(
/* The code for target[index] of {name}_learn_target, from a reading that stands for
 * reading / per_unit. It uses no float. */
uint8_t {name}_target_code(int32_t index, int32_t reading, int32_t per_unit);
)";

constexpr const char* target_definition = R"(
{rules}
uint8_t {name}_target_code(int32_t index, int32_t reading, int32_t per_unit) {{
  return code_of_reading(&target_rules[{part}], reading, per_unit,
                         {NAME}_OUTPUT_MIN_CODE, {NAME}_OUTPUT_MAX_CODE);
}}
)";

constexpr const char* out_of_reach_text = R"(
/* There is no {}: some values are too large or too fine for 32-bit integers.
 * Use the macros above, or train on a table that has them in another unit. */
)";

// The input or the output. Each run of values has one origin and one step.
struct End {
  End(Shape its_shape, const Quantization& its_grid, const Scaling& scaling, bool interleaved)
      : shape(its_shape),
        is_reordered(interleaved && shape.channels > 1 && shape.pixels() > 1),
        grid(its_grid),
        has_own_grids(!scaling.empty()),
        run(shape.size() / std::max<int>(1, scaling.mean.size())) {
    for (int at = 0; at < shape.size(); at += run) {
      origins.push_back(unit_of(scaling, shape, at).origin(grid));
      steps.push_back(unit_of(scaling, shape, at).step(grid));
    }
  }

  std::string macros(const std::string& side, const std::string& function) const {
    const std::string grids =
        has_own_grids
            ? fmt::format(own_grids_text, arg("side", side), arg("function", function),
                          arg("part", part()), arg("origins", joined(origins, "f, ", "{:#.9g}")),
                          arg("steps", joined(steps, "f, ", "{:#.9g}")))
            : fmt::format(one_grid_text, side, grid.scale, grid.zero_point);
    return fmt::format(shape_text, side, shape.size(), shape.channels, shape.height, shape.width) +
           grids +
           fmt::format("#define {0}_MIN_CODE {1}\n#define {0}_MAX_CODE {2}\n", side, grid.min_code,
                       grid.max_code);
  }

  // C expressions of `index`: its place in C, H, W order, and the run that it belongs to.
  std::string planar_index() const {
    if (!is_reordered) return "index";
    return fmt::format("(index % {0} * {1} + index / {0})", shape.channels, shape.pixels());
  }
  std::string part() const { return planar_index() + (run > 1 ? fmt::format(" / {}", run) : ""); }

  double largest(size_t i) const {
    return std::max(std::abs(origins[i]), std::abs(origins[i] + 255 * steps[i]));
  }

  Shape shape;
  bool is_reordered;
  Quantization grid;
  bool has_own_grids;
  int run;
  std::vector<double> origins, steps;
};

// The shift that brings a number to just under 2^30.
int shift_for(double number) { return 29 - std::ilogb(number); }

// A reading times a multiplier stays under 2^61, and so does each half of an offset.
std::vector<std::string> input_rules(const End& end) {
  std::vector<std::string> rules;
  for (size_t i = 0; i < end.steps.size(); ++i) {
    const int shift = std::min(shift_for(1 / end.steps[i]), 52);
    if (shift < 4 || end.largest(i) >= 0x1p31) return {};
    const double multiplier = std::round(std::ldexp(1 / end.steps[i], shift));
    const int64_t offset = std::llround(std::ldexp(0.5, shift) - end.origins[i] * multiplier);
    rules.push_back(fmt::format("{{{}LL, {:.0f}, {}}}", offset, multiplier, shift));
  }
  return rules;
}

std::vector<std::string> output_rules(const End& end) {
  std::vector<std::string> rules;
  for (size_t i = 0; i < end.steps.size(); ++i) {
    const int shift = std::min(shift_for(end.largest(i)), 62);
    if (shift < 0) return {};
    rules.push_back(fmt::format("{{{}, {}, {}}}", std::llround(std::ldexp(end.origins[i], shift)),
                                std::llround(std::ldexp(end.steps[i], shift)), shift));
  }
  return rules;
}

// NAME_AT_MASS and the like: where each column, category or channel begins in the input.
std::string place_macros(const FrozenModel& model, const End& end, const std::string& prefix) {
  const ModelInfo& info = model.info();
  const auto names = value_names(info);
  if (names.empty()) return "";
  const int64_t run = model.input_shape().size() / std::ssize(names);
  std::string text = run > 1 ? "\n/* The index of each channel's first step. */\n"
                             : "\n/* The index of each column. A category's reading is 1 if the "
                               "sample has it, and else 0. */\n";
  std::set<std::string> taken;
  for (int64_t i = 0; i < std::ssize(names); ++i) {
    std::string macro = in_capitals(identifier(prefix + "_AT_" + names[i].substr(0, 60)));
    while (!taken.insert(macro).second) macro += fmt::format("_{}", i);
    const int64_t at = i * run, pixels = end.shape.pixels();
    text += fmt::format("#define {} {}\n", macro,
                        end.is_reordered ? at % pixels * end.shape.channels + at / pixels : at);
  }
  return text;
}

void add_input_function(const FrozenModel& model, const End& end, const std::string& name,
                        Ports& ports) {
  const std::vector<std::string> rules = input_rules(end);
  if (rules.empty()) {
    ports.declarations += fmt::format(out_of_reach_text, name + "_input_code");
    return;
  }
  ports.declarations += fmt::format(input_declaration, arg("name", name));
  std::string missing_codes, if_missing;
  if (const auto& fill = model.info().recipe.fill; std::ssize(fill) == end.shape.size()) {
    ports.declarations += fmt::format(missing_declaration, arg("NAME", in_capitals(name)));
    missing_codes =
        number_array("uint8_t missing_codes", model.input_codes({batch_of(1, end.shape), fill}));
    if_missing = fmt::format("  if (reading == {}_MISSING) return BYTE_AT(&missing_codes[{}]);\n",
                             in_capitals(name), end.planar_index());
    ports.constant_bytes += end.shape.size();
  }
  ports.definitions += fmt::format(
      input_definition, arg("name", name), arg("NAME", in_capitals(name)), arg("part", end.part()),
      arg("rules", array("struct input_rule input_rules", rules)),
      arg("missing_codes", missing_codes), arg("if_missing", if_missing));
  ports.constant_bytes += 16 * std::ssize(rules);
  ports.routines.use("input_code.c");
}

void add_output_function(const End& end, const std::string& name, Ports& ports) {
  const std::vector<std::string> rules = output_rules(end);
  if (rules.empty()) {
    ports.declarations += fmt::format(out_of_reach_text, name + "_output_value");
    return;
  }
  ports.declarations += fmt::format(output_declaration, arg("name", name));
  ports.definitions += fmt::format(output_definition, arg("name", name), arg("part", end.part()),
                                   arg("rules", array("struct output_rule output_rules", rules)));
  ports.constant_bytes += 12 * std::ssize(rules);
  ports.routines.use("output_value.c");
}

void add_target_function(const End& end, const std::string& name, Ports& ports) {
  const std::vector<std::string> rules = input_rules(end);
  if (rules.empty()) {
    ports.declarations += fmt::format(out_of_reach_text, name + "_target_code");
    return;
  }
  ports.declarations += fmt::format(target_declaration, arg("name", name));
  ports.definitions += fmt::format(target_definition, arg("name", name),
                                   arg("NAME", in_capitals(name)), arg("part", end.part()),
                                   arg("rules", array("struct input_rule target_rules", rules)));
  ports.constant_bytes += 16 * std::ssize(rules);
  ports.routines.use("input_code.c");
}

}  // namespace

Ports write_ports(const FrozenModel& model, const std::string& prefix, bool interleaved,
                  bool learns) {
  const FrozenGraph& graph = graph_of(model);
  const End input(model.input_shape(), graph.grid(0), graph.outer_input, interleaved);
  const End output(model.output_shape(), graph.grid(graph.wiring.size() - 1), graph.outer_output,
                   false);
  Ports ports{input.macros(in_capitals(prefix) + "_INPUT", prefix + "_input_code"),
              output.macros(in_capitals(prefix) + "_OUTPUT", prefix + "_output_value")};

  const InputKind kind = model.info().recipe.kind;
  const bool takes_pixels =
      kind == InputKind::pixels || (kind == InputKind::unknown && is_picture(input.shape));
  if (!takes_pixels || input.has_own_grids) {
    add_input_function(model, input, prefix, ports);
    ports.declarations += place_macros(model, input, prefix);
  }
  if (model.info().task == Task::regress || !model.info().recipe.output.empty()) {
    add_output_function(output, prefix, ports);
  }
  if (learns && model.info().task != Task::classify) add_target_function(output, prefix, ports);
  return ports;
}

}  // namespace tiny::detail::c
