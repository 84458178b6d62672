#include <fmt/format.h>

#include "../../../kernels/base/random.h"
#include "../../../kernels/runtime/layout.h"
#include "../../files/checksum.h"
#include "../../learning/learner.h"
#include "../../training/check.h"
#include "learned_state.h"
#include "parts.h"
#include "routines.h"
#include "text.h"

namespace tiny::detail::c {
namespace {

constexpr const char* checks = R"(
static int has_run; /* learning changes the codes */

static void check_band(int layer, const uint8_t *codes, int32_t first, int32_t count, int32_t size,
                       int32_t innermost) {{
  if (!has_run) compare_codes(layer, &expectations[layer - 1], codes, first, count, size, innermost);
}}

static void check_layer(int layer, const uint8_t *codes, int32_t size, int32_t innermost) {{
  check_band(layer, codes, 0, size, size, innermost);
}}
{2}
int main(void) {{
  static uint8_t input[sizeof test_input], output[{0}];
  for (size_t i = 0; i < sizeof input; ++i) input[i] = BYTE_AT(&test_input[i]);
  {1}_run(input, output);
  has_run = 1;
{3}  puts(failures > 0 ? "self-test FAILED" : "self-test passed");
  return failures > 0;
}}
)";

constexpr const char* checksum_text = R"(
static uint32_t checksum; /* the last four bytes of a state */

static void take_byte(uint32_t at, uint8_t byte) {
  (void)at;
  checksum = checksum >> 8 | (uint32_t)byte << 24;
}
)";

constexpr const char* learning_check = R"(  {0}_save_state(take_byte);
  if (checksum != {1:#x}u) {{
    puts("the weights that it learned are not the library's");
    ++failures;
  }}
)";

// Returns C code that learns four steps with different targets, and compares the result with the
// library's.
std::string check_learning(const FrozenModel& model, const std::string& name,
                           std::span<const uint8_t> input, const std::vector<int>& links) {
  Learner learner(model);
  std::string text;
  for (int step = 0; step < 4; ++step) {
    if (model.info().task == Task::classify) {
      const int label = step % answer_shape(model).size();
      text += fmt::format("  if ({}_learn(input, {}) != {}) ++failures;\n", name, label,
                          learner.learn(input, label));
    } else {
      const int code = 60 * step + 40;
      learner.learn(input, std::vector<uint8_t>(model.output_shape().size(), code));
      text += fmt::format(
          "  memset(output, {}, sizeof output);\n  {}_learn_target(input, output);\n", code, name);
    }
  }
  const std::string state = state_of(graph_of(learner.model()), links);
  return text + fmt::format(learning_check, name, crc32_of(state.substr(0, state.size() - 4)));
}

}  // namespace

std::string expected_codes(
    const FrozenModel& model,
    const std::function<std::vector<uint8_t>(const std::string&)>& codes_of) {
  Routines routines;
  routines.use("self_test.c");
  std::string text = routines.text + "\n";
  std::vector<std::string> expectations;
  for (const LayerSummary& layer : model.layers()) {
    const std::string codes = fmt::format("expected{}", expectations.size() + 1);
    text += number_array("uint8_t " + codes, codes_of(layer.name));
    expectations.push_back(fmt::format("{{\"{}\", {}}}", comment(layer.name), codes));
  }
  return text + array("struct expectation expectations", expectations);
}

std::string self_test(const FrozenModel& model, const std::string& name, bool interleaved,
                      const std::vector<int>& learning) {
  // The input is noise, so every weight affects the result. A picture's empty border would hide
  // some.
  const Quantization grid = graph_of(model).grid(0);
  Random random;
  std::vector<uint8_t> input(model.input_shape().size()), output(model.output_shape().size());
  for (uint8_t& code : input) {
    code = grid.min_code + random.below(grid.max_code - grid.min_code + 1);
  }
  Workspace workspace;
  model.run_codes(input, output, workspace);
  const std::string steps = learning.empty() ? "" : check_learning(model, name, input, learning);

  if (interleaved) {
    to_interleaved(std::vector(input).data(), batch_of(1, model.input_shape()), input.data());
  }

  const auto codes_of = [&](const std::string& layer) {
    return model.codes(layer, workspace).bytes;
  };
  const std::string text =
      expected_codes(model, codes_of) + number_array("uint8_t test_input", input);
  return text + fmt::format(checks, output.size(), name, steps.empty() ? "" : checksum_text, steps);
}

}  // namespace tiny::detail::c
