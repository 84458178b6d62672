// The C for the score of tiny::anomaly_scores, in integers.
#include <algorithm>
#include <cmath>

#include "../../graph/frozen_graph.h"
#include "ends.h"

namespace tiny::detail::c {
namespace {

using fmt::arg;

constexpr const char* score_declaration = R"(
/* Returns the anomaly score times {NAME}_SCORE_ONE. The score is the mean squared difference between
 * a sample and the output of {name}_run for it, after both are scaled as in training.
 * readings[i] / per_unit is the real value of input[i]{example}. The input's codes cannot
 * be used here, because they clip the unusual values that the score must find. */
#define {NAME}_SCORE_ONE 4294967296LL
{signature};
)";

constexpr const char* threshold_declaration =
    R"(/* A sample is an anomaly if its score is higher than this. */
#define {}_ANOMALY_THRESHOLD {}LL
)";

constexpr const char* score_definition = R"(
{constants}
{signature} {{
  int64_t score = 0;
  for (int32_t index = 0; index < {NAME}_INPUT_SIZE; ++index) {{
{lines}    score += squared_error(&{rule}, reading, per_unit,
                           &score_outputs[{part}], output[{place}]) / {NAME}_INPUT_SIZE;
  }}
  return score;
}}
)";

constexpr const char* no_score_text = R"(
/* There is no {}_anomaly_score: some values are too large or too fine for 32-bit integers. */
)";

// The scaled value of the codes at this offset in the output, as a C initializer. Freezing may
// have folded the scaling into the layers, so the way leads through the user's units.
std::string rule_for_codes(const FrozenModel& model, int offset) {
  const FrozenGraph& graph = graph_of(model);
  const Quantization& grid = graph.grid(graph.wiring.size() - 1);
  const Unit scaled = unit_of(model.info().recipe.output, model.output_shape(), offset);
  const Unit given = unit_of(graph.outer_output, model.output_shape(), offset);
  const auto value = [&](int code) {
    return std::clamp(scaled.to_layers(given.to_user(grid.real(code))), -0x1p20, 0x1p20) * 0x1p32;
  };
  return fmt::format("{{{}LL, {}LL}}", std::llround(value(0)),
                     std::llround((value(255) - value(0)) / 255));
}

}  // namespace

void add_anomaly_score(const FrozenModel& model, const std::string& name, bool interleaved,
                       bool takes_pixels, Ports& ports) {
  const Recipe& recipe = model.info().recipe;
  const Shape shape = model.input_shape();
  if (model.output_shape().size() != shape.size()) return;
  // On a grid whose step is 1, the rules give the scaled values themselves.
  const End end(shape, {.scale = 1, .zero_point = 0}, recipe.output, input_offsets(recipe),
                interleaved);
  const std::optional<MapRules> rules = input_rules(end.maps, end.grid);
  if (!rules || !are_offsets_in_reach(end)) {
    ports.declarations += fmt::format(no_score_text, name);
    return;
  }
  const std::string capitals = in_capitals(name);
  const bool has_bytes = takes_pixels && model.info().pixels.empty();
  const std::string signature = fmt::format(
      "int64_t {}_anomaly_score(const {} *readings, int32_t per_unit, const uint8_t *output)", name,
      has_bytes ? "uint8_t" : end.reading_type());
  ports.declarations += fmt::format(
      score_declaration, arg("name", name), arg("NAME", capitals), arg("signature", signature),
      arg("example",
          has_bytes ? fmt::format(", so give the pixels and {}", model.info().pixel_divisor) : ""));
  if (recipe.anomaly_threshold) {
    const double threshold = std::min<double>(*recipe.anomaly_threshold, 0x1p30);
    ports.declarations +=
        fmt::format(threshold_declaration, capitals, std::llround(threshold * 0x1p32));
  }

  ports.routines.use("squared_error.c");
  Constants constants(end, *rules, "score", ports);
  std::vector<std::string> outputs;
  for (int at = 0; at < shape.size(); at += end.run) outputs.push_back(rule_for_codes(model, at));
  constants.text += array("struct code_rule score_outputs", outputs);
  ports.constant_bytes += 16 * std::ssize(outputs);

  std::string lines = "    int32_t reading = readings[index];\n";
  if (!constants.offset.empty()) {
    ports.routines.use("minus_offset.c");
    lines = fmt::format("    int32_t reading = minus_offset({}, readings[index], per_unit);\n",
                        constants.offset);
  }
  if (ports.has_input_code && !has_bytes && std::ssize(recipe.fill) == shape.size()) {
    std::vector<int64_t> fill;  // times 2^16
    fill.reserve(recipe.fill.size());
    for (const float value : recipe.fill)
      fill.push_back(std::llround(std::clamp(value * 0x1p16, -0x1p47, 0x1p47)));
    constants.text += number_array("int64_t score_fill", fill);
    ports.constant_bytes += 8 * std::ssize(fill);
    lines += fmt::format(
        "    if (readings[index] == {}_MISSING) {{\n"
        "      FETCH(int64_t, fill, &score_fill[{}]);\n"
        "      reading = (int32_t)(*fill / 65536 * per_unit + *fill % 65536 * per_unit / 65536);\n"
        "    }}\n",
        capitals, end.planar_index());
  }
  if (rules->has_pieces())
    lines += "    const int64_t key = reading * ((int64_t)1 << 31) / per_unit;\n";
  ports.definitions +=
      fmt::format(score_definition, arg("constants", constants.text), arg("signature", signature),
                  arg("NAME", capitals), arg("lines", lines), arg("rule", constants.rule),
                  arg("part", end.part()), arg("place", end.planar_index()));
  ports.routines.bytes += 240;
  ports.has_anomaly_score = true;
}

}  // namespace tiny::detail::c
