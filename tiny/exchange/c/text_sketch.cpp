#include "text_export.h"

namespace tiny::detail::c {
namespace {

constexpr const char* text_sketch_text =
    R"(// Lets the model write to the serial monitor, at 9600 baud.
#include <{name}.h>

// With a higher temperature, unlikely tokens are drawn more often.
const float temperature = 0.8;

static int token = {NAME}_FIRST_TOKEN;

// A token's probability is its weight divided by the sum of all weights.
static float weight_of(int candidate, int likeliest) {{
  const uint8_t *codes = {name}_logits();
  return exp((codes[candidate] - codes[likeliest]) * {NAME}_LOGIT_SCALE / temperature);
}}

static int draw_token(int likeliest) {{
  float total = 0;
  for (int i = 0; i < {NAME}_TOKEN_COUNT; ++i) total += weight_of(i, likeliest);
  float point = total * random(1000000) / 1000000;
  for (int i = 0; i < {NAME}_TOKEN_COUNT; ++i) {{
    point -= weight_of(i, likeliest);
    if (point < 0) return i;
  }}
  return likeliest;
}}

void setup() {{
  Serial.begin(9600);
  while (!Serial) {{
  }}
  {name}_reset();
}}

void loop() {{
  const int previous = token;
  token = draw_token({name}_next(previous));
  Serial.print({name}_text(previous, token));
}}
)";

}  // namespace

std::string text_sketch(const std::string& name) {
  return fmt::format(text_sketch_text, fmt::arg("name", name), fmt::arg("NAME", in_capitals(name)));
}

}  // namespace tiny::detail::c
