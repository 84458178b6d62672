// Exported files whose columns have maps of their own.
#include "../forecast.h"
#include "../scaled.h"

TEST_CASE("a file with bent maps comes back with them, and offsets are refused") {
  for (const int steps : {1, 4}) {
    tiny::Network net = test::with_bent_maps(steps);
    const tiny::FrozenModel model = freeze(net);
    const test::Folder folder;
    export_tflite(model, folder / "a.tflite");
    const tiny::FrozenModel back(tiny::import_tflite(folder / "a.tflite"));
    CHECK(back.info().recipe.output == model.info().recipe.output);
    const tiny::Tensor inputs = test::awkward_readings(20, steps).inputs();
    const std::vector<uint8_t> codes = model.input_codes(inputs);
    CHECK(back.input_codes(inputs) == codes);
    const std::vector<uint8_t> ours = model.run_codes(codes), theirs = back.run_codes(codes);
    for (size_t i = 0; i < ours.size(); ++i) CHECK(std::abs(ours[i] - theirs[i]) <= 1);

    test::add_offsets(net);
    test::check_refused([&] { export_tflite(freeze(net), folder / "a.tflite"); },
                        {"\"c\"", "subtract 433920000.25"});
  }
}

TEST_CASE("a forecast comes back with its changes") {
  const test::Forecast forecast;
  const tiny::FrozenModel model = freeze(forecast.network);
  const test::Folder folder;
  export_tflite(model, folder / "a.tflite");
  const tiny::FrozenModel back(tiny::import_tflite(folder / "a.tflite"));
  CHECK(back.info().recipe.input == model.info().recipe.input);
  CHECK(back.info().recipe.output == model.info().recipe.output);
  const tiny::Evaluation score = evaluate(back, forecast.later);
  CHECK(score.mse < score.baseline_mse.value_or(0) / 100);
}
