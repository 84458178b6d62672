// The anomaly score and the stream of readings in the exported C.
#include <sstream>

#include "../../../tiny/data/load.h"
#include "../../../tiny/training/anomaly.h"
#include "../../../tiny/training/fitting.h"
#include "../../../tiny/training/train.h"
#include "compile.h"

namespace {

constexpr const char* pushing_program = R"(#include <stdio.h>
#include "m.h"
static const int32_t steps[][2] = {{{}}};
int main(void) {{
  uint8_t output[M_OUTPUT_SIZE];
  m_push(steps[5], 100, output);
  m_reset();
  for (unsigned i = 0; i < sizeof steps / sizeof steps[0]; ++i) {{
    if (!m_push(steps[i], 100, output)) continue;
    printf("%u %.9g %d", i, (double)m_last_score() / M_SCORE_ONE, m_last_score() > M_ANOMALY_THRESHOLD);
    for (int k = 0; k < M_OUTPUT_SIZE; ++k) printf(" %d", output[k]);
    printf("\n");
  }}
}}
)";

}  // namespace

TEST_CASE("firmware pushes readings, and gets the library's outputs and anomaly scores") {
  const test::Folder folder;
  // In hundredths. The second channel has a long tail, so its map is bent.
  std::string normal = "a,b\n", later = normal, steps;
  for (int i = 0; i < 260; ++i) {
    const int a = i * 37 % 101 + (i == 250 ? 90'000 : 0), b = 1 << (i * 5 % 17);
    (i < 200 ? normal : later) += fmt::format("{:.2f},{:.2f}\n", a / 100.0, b / 100.0);
    if (i >= 200) steps += fmt::format("{{{}, {}}}, ", a, b);
  }
  test::put_file(folder / "normal.csv", normal);
  test::put_file(folder / "later.csv", later);
  test::put_file(folder / "main.c", fmt::format(pushing_program, steps));
  for (const int stride : {2, 7}) {
    const tiny::Data data = tiny::load_data(
        folder / "normal.csv",
        {.model = {.task = tiny::Task::reconstruct}, .window = 5, .stride = stride});
    tiny::Network net(tiny::preset("mlp", data, tiny::Task::reconstruct));
    train(net, data, {.epochs = 3});
    const tiny::FrozenModel model = freeze(net);
    const tiny::Tensor windows =
        load_samples(folder / "later.csv", model.input_shape(), model.info()).inputs();
    const std::vector<float> scores = anomaly_scores(model.info(), windows, model.run(windows));
    const std::vector<uint8_t> codes = model.run_codes(model.input_codes(windows));

    export_c(model, folder / "m.c", "", {.interleaved = stride == 2});
    std::istringstream printed(test::compile_and_run(folder, {"main.c", "m.c"}).out);
    int anomalies = 0;
    for (int n = 0; n < windows.dims().n; ++n) {
      double step = 0, score = 0;
      int is_anomaly = 0;
      printed >> step >> score >> is_anomaly;
      CHECK(step == 4 + n * stride);
      CHECK(score == doctest::Approx(scores[n]).epsilon(1e-3));
      CHECK(is_anomaly == (scores[n] > model.info().recipe.anomaly_threshold));
      anomalies += is_anomaly;
      for (int k = 0, code = 0; k < 10; ++k) CHECK((printed >> code && code == codes[n * 10 + k]));
    }
    CHECK(anomalies > 0);
  }
}
