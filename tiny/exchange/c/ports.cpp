#include <cmath>
#include <set>

#include "../../../kernels/base/format.h"
#include "../../graph/frozen_graph.h"
#include "../../model/inputs.h"
#include "../../model/offsets.h"
#include "ends.h"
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
    R"(/* These values do not share one scale, so there is no SCALE macro. Use
 * {function}, or compute value = ORIGINS[i] + STEPS[i] * code, where i is {part}. */
#define {side}_ORIGINS {{{origins}f}}
#define {side}_STEPS {{{steps}f}}
)";

constexpr const char* bent_text =
    R"(/* There is no SCALE macro, because some of these values have a bent
 * (piecewise-linear) map or an offset. Use {}. */
)";

constexpr const char* changes_text =
    R"(/* There is no SCALE macro, because a forecast works on the changes from the last step of its
 * window. Use {}. */
)";

constexpr const char* last_comment =
    R"(/* `last` is the reading of the same column at the last step of the window, with the same
 * per_unit. */
)";

constexpr const char* input_comment = R"(
/* Converts a reading to the code for input[index], without floats. The reading's real value is
 * reading / per_unit, in the units of the training data. For example, give 39.1 as (391, 10), and a
 * whole number n as (n, 1). */
)";

constexpr const char* target_comment = R"(
/* Converts a reading to the code for target[index] of {}_learn_target, without floats. The
 * reading's real value is reading / per_unit. */
)";

constexpr const char* output_comment = R"(
/* Converts the code in output[index] to its real value times per_unit, rounded, without floats. For
 * example, if per_unit is 10, the value 23.4 is returned as 234. */
)";

constexpr const char* missing_declaration =
    R"(/* Give this for a missing reading. The average of the training rows is then used. */
#define {}_MISSING (-2147483647 - 1)
)";

constexpr const char* code_definition = R"(
{constants}
{signature} {{
{first_lines}  return code_of_reading(&{rule},
                         {reading}, per_unit, {side}_MIN_CODE, {side}_MAX_CODE);
}}
)";

constexpr const char* value_definition = R"(
{constants}
{signature} {{
{first_lines}  return {offset}value_of_code(&{rule}, code, per_unit);
}}
)";

constexpr const char* out_of_reach_text = R"(
/* There is no {}: some values are too large or too fine for 32-bit integers.
 * Train on a table that has them in another unit, or use the macros above if there are any. */
)";

std::string own_grids(const End& end, const std::string& side, const std::string& function) {
  if (end.has_changes) return fmt::format(changes_text, function);
  std::vector<double> origins, steps;
  for (const ReadingMap& map : end.maps) {
    if (map.unit.is_bent() || !end.whole_offsets.empty()) return fmt::format(bent_text, function);
    origins.push_back(map.unit.origin(end.grid));
    steps.push_back(map.unit.step(end.grid));
  }
  return fmt::format(own_grids_text, arg("side", side), arg("function", function),
                     arg("part", end.part()), arg("origins", joined(origins, "f, ", "{:#.9g}")),
                     arg("steps", joined(steps, "f, ", "{:#.9g}")));
}

std::string end_macros(const End& end, const std::string& side, const std::string& function) {
  const Shape shape = end.shape;
  const Quantization& grid = end.grid;
  const std::string grids = end.has_own_grids
                                ? own_grids(end, side, function)
                                : fmt::format(one_grid_text, side, grid.scale, grid.zero_point);
  return fmt::format(shape_text, side, shape.size(), shape.channels, shape.height, shape.width) +
         grids +
         fmt::format("#define {0}_MIN_CODE {1}\n#define {0}_MAX_CODE {2}\n", side, grid.min_code,
                     grid.max_code);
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

const char* last_parameter(const End& end) { return end.has_changes ? "int64_t last, " : ""; }

std::string declaration_of(const End& end, const std::string& signature) {
  return (end.has_changes ? last_comment : "") + signature + ";\n";
}

// A C expression for the change that a forecast's map gets. The input's last step stays as it is.
std::string change_of_reading(const End& end, bool is_input) {
  if (!is_input) return "reading - last";
  return fmt::format("reading - (({} + 1) % {} == 0 ? 0 : last)", end.planar_index(),
                     end.shape.pixels());
}

// NAME_input_code or NAME_target_code. `missing` has the input's codes for missing values, if any.
void add_code_function(const End& end, const std::string& name, const std::string& role,
                       const std::vector<uint8_t>& missing, Ports& ports) {
  const std::string function = fmt::format("{}_{}_code", name, role), capitals = in_capitals(name);
  const std::optional<MapRules> rules = input_rules(end.maps, end.grid);
  if (!rules || !are_offsets_in_reach(end)) {
    ports.declarations += fmt::format(out_of_reach_text, function);
    return;
  }
  const bool is_input = role == "input";
  ports.has_input_code |= is_input;
  ports.routines.use("input_code.c");
  const std::string signature =
      fmt::format("uint8_t {}(int32_t index, {} reading, {}int32_t per_unit)", function,
                  end.reading_type(), last_parameter(end));
  ports.declarations += (is_input ? input_comment : fmt::format(target_comment, name)) +
                        declaration_of(end, signature);

  Constants constants(end, *rules, role, ports);
  std::string lines, reading = end.has_changes ? change_of_reading(end, is_input) : "reading";
  if (!missing.empty()) {
    ports.declarations += fmt::format(missing_declaration, capitals);
    constants.text += number_array("uint8_t missing_codes", missing);
    ports.constant_bytes += std::ssize(missing);
    lines = fmt::format("  if (reading == {}_MISSING) return BYTE_AT(&missing_codes[{}]);\n",
                        capitals, end.planar_index());
  }
  if (!constants.offset.empty()) {
    ports.routines.use("minus_offset.c");
    lines += fmt::format("  const int32_t rest = minus_offset({}, {}, per_unit);\n",
                         constants.offset, reading);
    reading = "rest";
  } else if (end.has_changes) {
    ports.routines.use("in_32_bits.c");
    lines += fmt::format("  const int32_t change = in_32_bits({});\n", reading);
    reading = "change";
  }
  if (rules->has_pieces()) {
    lines += fmt::format("  const int64_t key = {} * ((int64_t)1 << 31) / per_unit;\n", reading);
  }
  ports.definitions +=
      fmt::format(code_definition, arg("constants", constants.text), arg("signature", signature),
                  arg("first_lines", lines), arg("rule", constants.rule), arg("reading", reading),
                  arg("side", capitals + (is_input ? "_INPUT" : "_OUTPUT")));
}

void add_value_function(const End& end, const std::string& name, Ports& ports) {
  const std::optional<MapRules> rules = output_rules(end.maps, end.grid);
  if (!rules || !are_offsets_in_reach(end)) {
    ports.declarations += fmt::format(out_of_reach_text, name + "_output_value");
    return;
  }
  const std::string signature =
      fmt::format("{} {}_output_value(int32_t index, uint8_t code, {}int32_t per_unit)",
                  end.reading_type(), name, last_parameter(end));
  ports.declarations += output_comment + declaration_of(end, signature);
  ports.routines.use("output_value.c");
  const Constants constants(end, *rules, "output", ports);
  const bool has_offsets = !constants.offset.empty();
  ports.definitions += fmt::format(
      value_definition, arg("constants", constants.text), arg("signature", signature),
      arg("first_lines",
          has_offsets ? fmt::format("  FETCH(int64_t, offset, {});\n", constants.offset) : ""),
      arg("offset", has_offsets       ? "*offset * per_unit + "
                    : end.has_changes ? "last + "
                                      : ""),
      arg("rule", constants.rule));
}

}  // namespace

Ports write_ports(const FrozenModel& model, const std::string& prefix, bool interleaved,
                  bool learns) {
  const FrozenGraph& graph = graph_of(model);
  const Recipe& recipe = model.info().recipe;
  const End input(model.input_shape(), graph.grid(0), graph.outer_input,
                  offsets_of_input_maps(recipe), interleaved);
  const End output(model.output_shape(), graph.grid(graph.wiring.size() - 1), graph.outer_output,
                   offsets_of_output_maps(recipe, model.info().task), false);
  Ports ports{end_macros(input, in_capitals(prefix) + "_INPUT", prefix + "_input_code"),
              end_macros(output, in_capitals(prefix) + "_OUTPUT", prefix + "_output_value")};

  const InputKind kind = recipe.kind;
  const bool takes_pixels =
      kind == InputKind::pixels || (kind == InputKind::unknown && is_picture(input.shape));
  if (!takes_pixels || input.has_own_grids) {
    const bool has_fill = std::ssize(recipe.fill) == input.shape.size();
    add_code_function(input, prefix, "input",
                      has_fill ? model.input_codes({batch_of(1, input.shape), recipe.fill})
                               : std::vector<uint8_t>(),
                      ports);
    ports.declarations += place_macros(model, input, prefix);
  }
  if (model.info().task == Task::regress || !recipe.output.empty() || output.has_own_grids) {
    add_value_function(output, prefix, ports);
  }
  if (learns && model.info().task != Task::classify) {
    add_code_function(output, prefix, "target", {}, ports);
  }
  if (model.info().task == Task::reconstruct) {
    add_anomaly_score(model, prefix, interleaved, takes_pixels, ports);
  }
  add_stream(model, prefix, interleaved, ports);
  return ports;
}

}  // namespace tiny::detail::c
