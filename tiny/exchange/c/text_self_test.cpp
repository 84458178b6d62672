#include <fmt/format.h>

#include "../../../kernels/base/random.h"
#include "../../graph/generate.h"
#include "parts.h"
#include "text.h"

namespace tiny::detail::c {
namespace {

using fmt::arg;

constexpr const char* text_checks = R"(
static int checks_layers;

static void check_layer(int layer, const uint8_t *codes, int32_t size, int32_t innermost) {{
  if (checks_layers) compare_codes(layer, &expectations[layer - 1], codes, 0, size, size, innermost);
}}

static int stored_token(const int32_t *place) {{
  FETCH(int32_t, token, place);
  return (int)*token;
}}

int main(void) {{
  for (int i = 0; i < {prompt_length}; ++i) {{
    checks_layers = i == {prompt_length} - 1;
    {name}_next(stored_token(&test_prompt[i]));
  }}
  checks_layers = 0;
  {name}_reset();
  for (int i = 0, token = {NAME}_FIRST_TOKEN; i < {length} && failures == 0; ++i) {{
    token = {name}_next(token);
    if (token == stored_token(&expected_tokens[i])) continue;
    printf("token %d is %d, expected %d\n", i + 1, token, stored_token(&expected_tokens[i]));
    ++failures;
  }}
  puts(failures > 0 ? "self-test FAILED" : "self-test passed");
  return failures > 0;
}}
)";

}  // namespace

std::string text_self_test(const FrozenModel& model, const std::string& name, int context) {
  // No step reads a later step, so the rest of the row may hold any tokens.
  const int steps = model.input_shape().width;
  std::vector<int> prompt(std::min(context, 7));
  Tensor row({1, 1, 1, steps}), logits;
  Random random;
  for (int i = 0; i < std::ssize(prompt); ++i) {
    prompt[i] = random.below(model.output_shape().channels);
    row[i] = static_cast<float>(prompt[i]);
  }
  Workspace workspace;
  model.run(row, logits, workspace);
  const auto last_step_of = [&](const std::string& layer) {
    const std::vector<uint8_t> all = model.codes(layer, workspace).bytes;
    std::vector<uint8_t> codes;
    for (size_t at = prompt.size() - 1; at < all.size(); at += steps) codes.push_back(all[at]);
    return codes;
  };

  // The text goes past the context, unless that would make the test slow.
  const int length = std::min(context, 128) + 2;
  const GeneratedText text =
      generate(model, {.length = length, .temperature = 0, .context = context});
  return expected_codes(model, last_step_of) + number_array("int32_t test_prompt", prompt) +
         number_array("int32_t expected_tokens", text.tokens) +
         fmt::format(text_checks, arg("name", name), arg("NAME", in_capitals(name)),
                     arg("prompt_length", prompt.size()), arg("length", length));
}

}  // namespace tiny::detail::c
