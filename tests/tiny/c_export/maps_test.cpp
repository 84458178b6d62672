// Bent maps and offsets in the exported C.
#include "../../../tiny/graph/frozen_graph.h"
#include "../../../tiny/model/scaling.h"
#include "../scaled.h"
#include "compile.h"

TEST_CASE("firmware follows bent maps, and subtracts offsets") {
  for (const bool has_offsets : {false, true}) {
    tiny::Network net = test::with_bent_maps();
    if (has_offsets) test::add_offsets(net);
    const tiny::FrozenModel model = freeze(net);
    const test::Folder folder;
    export_c(model, folder / "m.c", "", {.learn = {"fc1"}});
    const auto hundredths = [&](double value, double offset) {
      return std::llround(100 * (value + (has_offsets ? offset : 0)));
    };

    std::string calls, expected;
    const tiny::Dataset data = test::awkward_readings(100);
    std::vector<float> inputs(data.inputs().begin(), data.inputs().end());
    for (const float far : {-2e7F, -5000.0F, 0.0F, 2e7F}) inputs.insert(inputs.end(), 3, far);
    const auto codes = model.input_codes({{static_cast<int>(inputs.size() / 3), 3}, inputs});
    for (size_t i = 0; i < inputs.size(); ++i) {
      calls += fmt::format("say(m_input_code({}, {}, 100));\n", i % 3,
                           hundredths(inputs[i], i % 3 == 2 ? test::input_offset : 0));
      expected += fmt::format("{}\n", codes[i]);
    }
    const tiny::detail::FrozenGraph& graph = tiny::detail::graph_of(model);
    const tiny::Quantization& grid = graph.grid(graph.wiring.size() - 1);
    for (int code = 0; code < 256; ++code) {
      for (const int target : {0, 1}) {
        const double value =
            tiny::detail::unit_of(graph.outer_output, target).to_user(grid.real(code));
        const double offset = target == 1 && has_offsets ? test::target_offset : 0;
        const int per_unit = target == 1 ? 100'000 : 100;
        const int64_t reading = std::llround(per_unit * (value + offset));
        calls += fmt::format(
            "say(llabs(m_output_value({0}, {1}, {2}) - {3}) <= {4});\n"
            "say(m_target_code({0}, {3}, {2}));\n",
            target, code, per_unit, reading, 1 + std::llround(per_unit * std::abs(value) * 1e-6));
        expected += fmt::format("1\n{}\n", code);
      }
    }
    test::put_file(folder / "main.c", R"(#include <stdio.h>
#include <stdlib.h>
#include "m.h"
static void say(int number) { printf("%d\n", number); }
int main(void) {
)" + calls + "}\n");
    CHECK(test::compile_and_run(folder, {"main.c", "m.c"}).out == expected);
  }
}
