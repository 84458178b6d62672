// An Arduino library is a folder with library.properties, src/ and examples/.
#include <fmt/format.h>

#include "../../files/disk.h"
#include "../../files/output_files.h"
#include "cmake_lists.h"
#include "exported.h"
#include "text.h"
#include "text_export.h"

namespace tiny {
namespace detail::c {
namespace {

using fmt::arg;

constexpr const char* properties_text = R"(name={name}
version=1.0.0
author=tiny convert
maintainer=tiny convert
sentence=A neural network in 8-bit integers.
paragraph=It needs about {flash} bytes of flash and {ram} of RAM, and no float or heap.
category=Data Processing
url=
architectures=*
includes={name}.h
)";

constexpr const char* sketch_text =
    R"(// Runs the model on samples from the serial monitor, at 9600 baud. A sample is {size} codes from 0
// to 255, with anything else between them. {name}.h says what the codes stand for.
#include <{name}.h>

static uint8_t input[{NAME}_INPUT_SIZE], output[{NAME}_OUTPUT_SIZE];

// Put your sensor or camera here.
static void read_sample() {{
  for (size_t i = 0; i < sizeof input; ++i) {{
    while (!isDigit(Serial.peek())) {{
      if (Serial.available()) Serial.read();
    }}
    const long code = Serial.parseInt();
    input[i] = constrain(code, {NAME}_INPUT_MIN_CODE, {NAME}_INPUT_MAX_CODE);
  }}
}}

static void answer() {{
  const unsigned long start = micros();
  {name}_run(input, output);
  Serial.print(micros() - start);
  Serial.print(F(" microseconds; codes"));
  for (uint8_t code : output) {{
    Serial.print(' ');
    Serial.print(code);
  }}
{verdict}  Serial.println();
}}

void setup() {{
  Serial.begin(9600);
  while (!Serial) {{
  }}
  Serial.println(F("With every input code at its lowest:"));
  memset(input, {NAME}_INPUT_MIN_CODE, sizeof input);
  answer();
}}

void loop() {{
  read_sample();
  answer();
}}
)";

constexpr const char* class_text = R"(  size_t best = 0;  // a larger code is a larger score
  for (size_t i = 1; i < sizeof output; ++i) {
    if (output[i] > output[best]) best = i;
  }
  Serial.print(F("; class "));
)";

// The lines that print the class: by its name, by its number, or not at all.
std::string verdict_text(const std::string& printed) {
  return printed.empty() ? "" : class_text + fmt::format("  Serial.print({});\n", printed);
}

std::string printed_class(const FrozenModel& model, const std::string& name) {
  if (model.info().task != Task::classify || model.output_shape().size() < 2) return "";
  return model.info().classes.empty() ? "best" : name + "_classes[best]";
}

std::string sketch_for(const std::string& name, int size, const std::string& printed) {
  return fmt::format(sketch_text, arg("name", name), arg("NAME", in_capitals(name)),
                     arg("size", size), arg("verdict", verdict_text(printed)));
}

// Whether it is a sketch that tiny wrote for some model of this name, and that nobody has changed.
bool is_plain_sketch(const std::string& text, const std::string& name) {
  if (text == text_sketch(name)) return true;
  // Only the first line holds the size of the input.
  const auto body = [](const std::string& all) { return all.substr(all.find('\n') + 1); };
  for (const std::string& printed : {std::string(), std::string("best"), name + "_classes[best]"}) {
    if (body(text) == body(sketch_for(name, 0, printed))) return true;
  }
  return false;
}

}  // namespace

Exported write_arduino_library(const FrozenModel& model, const std::string& folder,
                               const std::string& prefix, const COptions& options) {
  namespace fs = std::filesystem;
  const fs::path root = (fs::path(folder) / "").parent_path();
  const std::string name =
      prefix.empty() ? identifier((root / "").lexically_normal().parent_path().filename().string())
                     : prefix;
  Exported result = about(folder, [&] { return exported(model, name, name + ".h", options); });
  const fs::path source = root / "src" / (name + ".c"), header = root / "src" / (name + ".h");
  const fs::path properties = root / "library.properties";
  std::vector<OutputFile> files = {
      {source, result.source, is_exported(present_text(source))},
      {header, result.header, is_exported(present_text(header))},
      {properties,
       fmt::format(properties_text, arg("name", name), arg("flash", result.needs.flash()),
                   arg("ram", result.needs.ram() + result.needs.buffers)),
       present_text(properties).find("\nauthor=tiny convert") != std::string::npos}};
  // The sketch invites the user to add a sensor, so one that was changed is kept.
  const fs::path sketch = root / "examples" / (name + "_serial") / (name + "_serial.ino");
  if (const std::string text = present_text(sketch); text.empty() || is_plain_sketch(text, name)) {
    files.push_back({sketch,
                     result.context > 0
                         ? text_sketch(name)
                         : sketch_for(name, model.input_shape().size(), printed_class(model, name)),
                     !text.empty()});
  }
  if (options.cmake) files.push_back(cmake_lists_for(source));
  write_with_folders(files);
  return result;
}

}  // namespace detail::c

Footprint export_arduino(const FrozenModel& model, const std::string& folder,
                         const std::string& prefix, const COptions& options) {
  return detail::c::write_arduino_library(model, folder, prefix, options).needs;
}

}  // namespace tiny
