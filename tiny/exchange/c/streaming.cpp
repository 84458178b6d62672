// The C of a model of recordings: firmware pushes each step's readings, and gets an answer at every
// stride. Each reading is converted to its code only once, unless the model is a forecast.
#include "../../graph/frozen_graph.h"
#include "../../model/inputs.h"
#include "parts.h"
#include "text.h"

namespace tiny::detail::c {
namespace {

using fmt::arg;

constexpr const char* push_declarations = R"(
/* The steps in a window, and the steps from one window to the next. */
#define {NAME}_WINDOW {window}
#define {NAME}_STRIDE {stride}
{facts}
/* Takes one step: a reading for each of the {NAME}_INPUT_CHANNELS channels, whose real value is
 * reading / per_unit. It returns 1 if it has run the model and written `output`. That happens
 * after {NAME}_WINDOW steps, and then after every {NAME}_STRIDE more. Otherwise it returns 0. */
int {name}_push(const int32_t *readings, int32_t per_unit, uint8_t *output);

/* Forgets all steps. Call it after a pause in the readings. */
void {name}_reset(void);
)";

constexpr const char* rate_text = R"(/* Push this many steps in a second, as in training. */
#define {}_SAMPLING_RATE {:#.6g}f
)";

constexpr const char* horizon_text =
    R"(/* The output is the forecast for this many steps after the latest one. All steps of a window
 * must have the same per_unit. */
#define {}_HORIZON {}
)";

constexpr const char* last_score_declaration = R"(
/* The anomaly score of the latest window for which {0}_push returned 1. All steps of a window must
 * have the same per_unit. */
int64_t {0}_last_score(void);
)";

constexpr const char* reading_to_code =
    "    step_stream.codes[index] = {0}_input_code(index, readings[channel], per_unit);\n";

// A forecast's codes are changes from the last step, so they are new for each window.
constexpr const char* window_to_codes =
    R"(  for (int32_t index = 0; index < {NAME}_INPUT_SIZE; ++index) {{
    const int32_t last = step_stream.readings[{last}];
    step_stream.codes[index] = {name}_input_code(index, step_stream.readings[index], last, per_unit);
  }}
)";

// A shift of the whole window moves each channel's oldest steps to the end of the channel before
// it. New steps overwrite them there before the model runs again.
constexpr const char* push_definitions = R"(
#if !defined(TINY_NO_STATIC_ARENA) || defined(TINY_SELF_TEST)
static struct {{
{score_member}{readings_member}  int32_t steps; /* in the window. It is negative while steps between two windows are skipped. */
  uint8_t codes[{NAME}_INPUT_SIZE];
}} step_stream;

void {name}_reset(void) {{ step_stream.steps = 0; }}

int {name}_push(const int32_t *readings, int32_t per_unit, uint8_t *output) {{
  const int32_t step = step_stream.steps++;
  if (step < 0) return 0;
  for (int32_t channel = 0; channel < {NAME}_INPUT_CHANNELS; ++channel) {{
    const int32_t index = {index};
{keep_code}{keep_reading}  }}
  if (step_stream.steps < {NAME}_WINDOW) return 0;
{make_codes}  {name}_run(step_stream.codes, output);
{score}{shift}  step_stream.steps -= {NAME}_STRIDE;
  return 1;
}}
{last_score}#endif
)";

}  // namespace

void add_stream(const FrozenModel& model, const std::string& name, bool interleaved, Ports& ports) {
  const Recipe& recipe = model.info().recipe;
  const int stride = recipe.windows.stride, horizon = recipe.windows.horizon;
  const double rate = recipe.windows.sampling_rate;
  const Shape shape = model.input_shape();
  const bool has_changes = !recipe.input.changes_from.empty();
  // A code can move to another step only if all steps of its channel have the same map.
  const bool has_map_per_channel = std::ssize(graph_of(model).outer_input.mean) <= shape.channels;
  if (stride == 0 || !ports.has_input_code || !(has_map_per_channel || has_changes)) return;

  const std::string capitals = in_capitals(name);
  const bool scores = ports.has_anomaly_score, keeps_readings = scores || has_changes;
  std::string facts, shift;
  if (rate > 0 && has_time_in_seconds(recipe.table))
    facts += fmt::format(rate_text, capitals, rate);
  if (horizon > 0) facts += fmt::format(horizon_text, capitals, horizon);
  const auto add_shift = [&](const char* member, int bytes) {
    const int dropped = stride * (interleaved ? shape.channels : 1);
    shift += fmt::format("  memmove(step_stream.{0}, step_stream.{0} + {1}, {2});\n", member,
                         dropped, bytes * (shape.size() - dropped));
  };
  if (stride < shape.pixels() && !has_changes) add_shift("codes", 1);
  if (stride < shape.pixels() && keeps_readings) add_shift("readings", 4);
  const auto text_if = [&](bool is_wanted, const char* text) {
    return is_wanted ? fmt::format(fmt::runtime(text), name, capitals) : "";
  };
  const std::string last_step =
      interleaved ? fmt::format("{} + index % {}", shape.size() - shape.channels, shape.channels)
                  : fmt::format("index / {0} * {0} + {1}", shape.pixels(), shape.pixels() - 1);
  const std::string make_codes = fmt::format(window_to_codes, arg("name", name),
                                             arg("NAME", capitals), arg("last", last_step));
  ports.declarations +=
      fmt::format(push_declarations, arg("name", name), arg("NAME", capitals),
                  arg("window", shape.pixels()), arg("stride", stride), arg("facts", facts)) +
      text_if(scores, last_score_declaration);
  ports.definitions += fmt::format(
      push_definitions, arg("name", name), arg("NAME", capitals), arg("shift", shift),
      arg("index", interleaved ? fmt::format("step * {}_INPUT_CHANNELS + channel", capitals)
                               : fmt::format("channel * {}_WINDOW + step", capitals)),
      arg("score_member", text_if(scores, "  int64_t score;\n")),
      arg("readings_member", text_if(keeps_readings, "  int32_t readings[{1}_INPUT_SIZE];\n")),
      arg("keep_code", text_if(!has_changes, reading_to_code)),
      arg("make_codes", has_changes ? make_codes : ""),
      arg("keep_reading",
          text_if(keeps_readings, "    step_stream.readings[index] = readings[channel];\n")),
      arg("score", text_if(scores,
                           "  step_stream.score = {0}_anomaly_score(step_stream.readings, "
                           "per_unit, output);\n")),
      arg("last_score",
          text_if(scores, "\nint64_t {0}_last_score(void) {{ return step_stream.score; }}\n")));
  ports.routines.bytes += has_changes ? 280 : 200;
  ports.static_bytes += 16 + (keeps_readings ? 5 : 1) * int64_t{shape.size()};
}

}  // namespace tiny::detail::c
