// The C for a classifier's answer. It gives the classes and the probabilities of answers_of, in
// tiny/explain/answers.cpp, but in integers.
#include <algorithm>
#include <cmath>

#include "../../../kernels/base/exact_math.h"
#include "../../../kernels/base/format.h"
#include "../../explain/answers.h"
#include "../../graph/frozen_graph.h"
#include "../../training/check.h"
#include "../../training/segmenting.h"
#include "parts.h"
#include "text.h"

namespace tiny::detail::c {
namespace {

using fmt::arg;

constexpr const char* answer_declarations = R"(
/* Returns the class that the output of {name}_run predicts, from 0 to {NAME}_CLASS_COUNT - 1. */
int {name}_best_class(const uint8_t *output);

/* Returns the probability of a class times per_unit, rounded. For example, if per_unit is 100, the
 * result is in percent. It returns 0 if there is no such class. */
int32_t {name}_probability(const uint8_t *output, int index, int32_t per_unit);
)";

constexpr const char* answer_definitions = R"(
int {name}_best_class(const uint8_t *output) {{
  return class_of_scores(output);
}}

int32_t {name}_probability(const uint8_t *output, int index, int32_t per_unit) {{
  const int64_t one = (int64_t)1 << 30;
  if (index < 0 || index >= {NAME}_CLASS_COUNT) return 0;
{probability}  return (int32_t)((probability * per_unit + one / 2) / one);
}}
)";

constexpr const char* mask_declaration = R"(
/* Writes the class of each pixel, row by row, for the output of {name}_run. The mask has
 * {NAME}_MASK_SIZE bytes. It may be the same buffer as the output. */
#define {NAME}_MASK_SIZE {pixels}
void {name}_mask(const uint8_t *output, uint8_t *mask);
)";

constexpr const char* mask_definition = R"(
void {name}_mask(const uint8_t *output, uint8_t *mask) {{
  for (int32_t i = 0; i < {NAME}_MASK_SIZE; ++i) {{
    mask[i] = (uint8_t)class_of_scores(output + i);
  }}
}}
)";

constexpr const char* largest_score_text = R"(
static int class_of_scores(const uint8_t *scores) {{
  int32_t best = 0;
  for (int32_t c = 1; c < {0}; ++c) {{
    if (scores[c{1}] > scores[best{1}]) best = c;
  }}
  return (int)best;
}}
)";

constexpr const char* single_score_text = R"(
static int class_of_scores(const uint8_t *scores) {{
  const int code = scores[0];
  return code >= {}; /* the first code at which class 1 is the likelier */
}}
)";

constexpr const char* given_probability_text =
    R"(  int64_t probability = (int64_t)(output[{index}] - {zero_point}) * {step};
  probability = probability < 0 ? 0 : probability > one ? one : probability;
)";

constexpr const char* softmax_probability_text =
    R"(  static const uint32_t factors[8] IN_FLASH = {{
      {factors}}};
  const int64_t probability = share_of(factors, output{first}, {count}, {places}, index{channel});
)";

// The C function that chooses a class from the scores of a sample or of a pixel, which lie `stride`
// apart. If one score decides between two classes, it follows the rule of masks_of.
std::string class_function(int scores, int classes, int stride, Gives gives,
                           const Quantization& grid) {
  if (scores == classes) {
    return fmt::format(largest_score_text, classes, stride > 1 ? fmt::format(" * {}", stride) : "");
  }
  Tensor values({1, 1, 1, 256});
  for (int code = 0; code < 256; ++code) values[code] = grid.real(code);
  const Tensor chosen = masks_of(values, gives);
  return fmt::format(single_score_text, std::count(chosen.begin(), chosen.end(), 0.0F));
}

// The lines that compute `probability`, in units of 2^-30.
std::string probability_lines(const FrozenModel& model, const Quantization& grid,
                              Routines& routines) {
  const Gives gives = output_of(model);
  if (gives == Gives::distribution || gives == Gives::probability) {
    const bool is_single = gives_one_probability(model);
    return fmt::format(given_probability_text, arg("index", is_single ? "0" : "index"),
                       arg("zero_point", grid.zero_point),
                       arg("step", std::llround(0x1p30 * std::min(grid.scale, 1.0F)))) +
           (is_single ? "  if (index == 0) probability = one - probability;\n" : "");
  }
  routines.use("share_of.c");
  std::array<int64_t, 8> factors{};
  for (int bit = 0; bit < 8; ++bit) {
    factors[bit] = std::llround(0x1p30 * exact::exp(-double{grid.scale} * (1 << bit)));
  }
  // As in tiny::softmax, each pixel has a softmax of its own, unless there is only one channel.
  const Shape shape = model.output_shape();
  const int places = shape.channels > 1 ? shape.pixels() : 1;
  return fmt::format(softmax_probability_text, arg("factors", joined(factors, ", ")),
                     arg("first", places > 1 ? fmt::format(" + index % {}", places) : ""),
                     arg("count", shape.size() / places), arg("places", places),
                     arg("channel", places > 1 ? fmt::format(" / {}", places) : ""));
}

// The C for masks_of, in tiny/training/segmenting.cpp.
void add_mask_function(const FrozenModel& model, const Quantization& grid, const std::string& name,
                       Section& section) {
  const Shape shape = model.output_shape();
  if (shape.channels > 256) return;  // a class would not fit in a byte
  const std::string capitals = in_capitals(name);
  section.declarations += fmt::format(mask_declaration, arg("name", name), arg("NAME", capitals),
                                      arg("pixels", shape.pixels()));
  section.definitions += class_function(shape.channels, answer_shape(model).channels,
                                        shape.pixels(), output_of(model), grid) +
                         fmt::format(mask_definition, arg("name", name), arg("NAME", capitals));
  section.code_bytes = 100;
}

void add_class_names(const ModelInfo& info, int count, const std::string& name, Section& section) {
  const std::string table = fmt::format("const char *const {}_classes[{}]", name, count);
  section.declarations += "extern " + table + ";\n";
  section.definitions += "\n" + table + " = {\n";
  for (int i = 0; i < count; ++i) {
    section.definitions += "  " + literal(class_name(info, i)) + ",\n";
    section.constant_bytes += 4 + std::ssize(class_name(info, i)) + 1;
  }
  section.definitions += "};\n";
}

}  // namespace

Section classes_section(const FrozenModel& model, const std::string& name, Routines& routines) {
  const ModelInfo& info = model.info();
  const bool segments = info.task == Task::segment;
  if (info.task != Task::classify && !segments && info.classes.empty()) return {};
  const int count = info.task == Task::generate ? static_cast<int>(info.classes.size())
                    : segments                  ? answer_shape(model).channels
                                                : answer_shape(model).size();
  const std::string capitals = in_capitals(name);
  Section section{.declarations = fmt::format("\n#define {}_CLASS_COUNT {}\n", capitals, count)};
  if (!info.classes.empty()) add_class_names(info, count, name, section);
  if (info.task != Task::classify && !segments) return section;

  const FrozenGraph& graph = graph_of(model);
  const Quantization& grid = graph.grid(graph.wiring.size() - 1);
  if (segments) {
    add_mask_function(model, grid, name, section);
    return section;
  }
  section.declarations +=
      fmt::format(answer_declarations, arg("name", name), arg("NAME", capitals));
  section.definitions +=
      class_function(model.output_shape().size(), count, 1, output_of(model), grid);
  section.definitions += fmt::format(answer_definitions, arg("name", name), arg("NAME", capitals),
                                     arg("probability", probability_lines(model, grid, routines)));
  section.code_bytes = 160;
  return section;
}

}  // namespace tiny::detail::c
