// A forecast of a series that leaves the range of its training data, in the library and in C.
#include <sstream>

#include "../forecast.h"
#include "compile.h"

namespace {

constexpr const char* forecasting_program = R"(#include <stdio.h>
#include "m.h"
static const int32_t steps[][2] = {{{}}};
int main(void) {{
  uint8_t output[M_OUTPUT_SIZE];
  for (unsigned i = 0; i < sizeof steps / sizeof steps[0]; ++i) {{
    if (!m_push(steps[i], 1, output)) continue;
    printf("%d %.1f\n", output[0], (double)m_output_value(0, output[0], 10LL * steps[i][1], 10) / 10);
  }}
}}
)";

}  // namespace

TEST_CASE("a frozen forecast follows a trend far outside its training range") {
  test::Forecast forecast;
  const tiny::FrozenModel model = freeze(forecast.network);
  const tiny::Dataset& later = forecast.later;
  const tiny::Evaluation score = evaluate(model, later);
  CHECK(score.mse < score.baseline_mse.value_or(0) / 100);
  CHECK(evaluate(forecast.network, later).mse < score.baseline_mse.value_or(0) / 100);

  const tiny::Tensor& windows = later.inputs();
  const std::vector<uint8_t> codes = model.run_codes(model.input_codes(windows));
  CHECK(model.output_values(codes, windows) == model.run(windows));
  CHECK(model.output_codes(model.run(windows), windows) == codes);
  test::check_refused([&] { model.output_values(codes); }, {"change", "give the input"});

  tiny::ModelDescription damaged = model.describe();
  damaged.recipe.output.changes_from = {100};
  test::check_refused([&] { tiny::FrozenModel{damaged}; }, {"changes_from"});
}

TEST_CASE("the gradient of a forecast's input includes the paths through the last step") {
  test::Forecast forecast;
  tiny::Network& net = forecast.network;
  net.set_arithmetic(tiny::Arithmetic::float32);
  tiny::Tensor window = forecast.data.train.first(1).inputs(), gradient;
  net.forward(window, tiny::Mode::train);
  net.backward(tiny::Tensor({1, 1}, {1}), gradient);
  for (int i = 0; i < window.size(); ++i) {
    tiny::Tensor lower = window, higher = window;
    lower[i] -= 0.5F;
    higher[i] += 0.5F;
    CHECK(gradient[i] ==
          doctest::Approx(net.forward(higher)[0] - net.forward(lower)[0]).epsilon(0.01));
  }
}

TEST_CASE("firmware pushes readings, and gets the library's forecasts") {
  for (const int start : {0, 2'000'000'000}) {  // the second series has an offset
    const test::Forecast forecast(start);
    const tiny::FrozenModel model = freeze(forecast.network);
    const double offset = model.info().recipe.table[1].offset;
    CHECK((offset != 0) == (start != 0));
    const tiny::Tensor& windows = forecast.later.inputs();
    const tiny::Tensor expected = model.run(windows);
    const std::vector<uint8_t> codes = model.run_codes(model.input_codes(windows));

    const test::Folder folder;
    std::string steps;
    for (int i = 1000; i < 1020; ++i) steps += "{" + test::Forecast::row(i, start) + "}, ";
    test::put_file(folder / "main.c", fmt::format(forecasting_program, steps));
    export_c(model, folder / "m.c", "", {.interleaved = start != 0});
    std::istringstream printed(test::compile_and_run(folder, {"main.c", "m.c"}).out);
    for (int n = 0; n < windows.dims().n; ++n) {
      double code = -1, value = 0;
      printed >> code >> value;
      CHECK(code == codes[n]);
      CHECK(std::abs(value - offset - expected[n]) < 0.1);
    }
  }
}
