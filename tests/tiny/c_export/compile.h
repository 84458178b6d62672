// Exported C, compiled and run.
#pragma once

#include <fmt/format.h>

#include "../../../tiny/exchange/c/c_export.h"
#include "../../process.h"
#include "../every_layer.h"

namespace test {

// Compiles these files as strict C99, and runs the program.
inline Outcome compile_and_run(const Folder& folder, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {TINY_C_COMPILER, "-std=c99", "-pedantic", "-Wall", "-Wextra",
                                       "-Wconversion", "-Wshadow", "-Werror", "-o", "program"});
  const Outcome compiled = Process(arguments, folder.path()).wait();
  INFO(compiled.err);
  REQUIRE(compiled.status == 0);
  return Process({folder / "program"}, folder.path()).wait();
}

// Links all the models into one program, and holds its output against the library's.
inline void check_same_codes(const std::map<std::string, tiny::FrozenModel>& models,
                             const tiny::COptions& options) {
  const Folder folder;
  std::string includes = "#include <stdio.h>\n", calls, inputs, expected;
  std::vector<std::string> files = {"main.c"};
  for (const auto& [name, model] : models) {
    export_c(model, folder / (name + ".c"), "", options);
    files.push_back(name + ".c");
    includes += fmt::format("#include \"{}.h\"\n", name);
    const tiny::Quantization grid = model.input_quantization();
    const int size = model.input_shape().size();
    std::vector<uint8_t> codes;
    for (const float value : noise_for(model.input_shape(), 3, 7)) {
      codes.push_back(grid.code(value));
    }
    codes.insert(codes.end(), size, grid.min_code);
    codes.insert(codes.end(), size, grid.max_code);
    const int channels = options.interleaved ? model.input_shape().channels : 1;
    for (int i = 0; i < 5 * size; ++i) {
      inputs += static_cast<char>(
          codes[i / size * size + i % channels * (size / channels) + i % size / channels]);
    }
    for (const uint8_t code : model.run_codes(codes)) expected += static_cast<char>(code);
    calls += fmt::format(
        "for (int n = 0; n < 5 && fread(in, {1}, 1, file); ++n) {{\n"
        "  {0}_run(in, out);\n  fwrite(out, {2}, 1, stdout);\n}}\n",
        name, size, model.output_shape().size());
  }
  put_file(folder / "inputs", inputs);
  put_file(folder / "main.c", includes +
                                  "static uint8_t in[99999], out[99999];\n"
                                  "int main(void) {\nFILE *file = fopen(\"inputs\", \"rb\");\n" +
                                  calls + "}\n");
  const bool same = compile_and_run(folder, files).out == expected;
  CHECK(same);
}

inline void check_same_codes(const std::map<std::string, tiny::FrozenModel>& models) {
  for (const bool plain : {false, true}) check_same_codes(models, {.plain = plain});
}

}  // namespace test
