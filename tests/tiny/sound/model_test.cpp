#include "../c_export/compile.h"
#include "clips.h"

using namespace tiny;
using namespace test;

namespace {

constexpr const char* listening_program = R"(#include <stdio.h>
#include "ear.h"
static int16_t samples[3000];
static uint8_t input[EAR_INPUT_SIZE], output[EAR_OUTPUT_SIZE];
int main(void) {
  if (!fread(samples, sizeof samples, 1, fopen("samples", "rb"))) return 1;
  for (int i = 0; i < 555; ++i) ear_push(30000, output);
  ear_reset();
  for (int i = 0; i < 3000; ++i) {
    if (!ear_push(samples[i], output)) continue;
    fwrite(output, sizeof output, 1, stdout);
    ear_features(samples + i + 1 - EAR_SAMPLES, input);
    ear_run(input, output);
    fwrite(output, sizeof output, 1, stdout);
  }
  return 0;
}
)";

// Its outputs are its input's codes, so a wrong code cannot hide.
FrozenModel echo_model(Shape input, const SoundFeatures& features, const Scaling& scaling) {
  Network network(input);
  network.add(Flatten());
  network.set_range("input", {-30, 10});
  ModelDescription model = with_features(network.describe(), features);
  model.recipe.input = scaling;
  return freeze(Network(model));
}

}  // namespace

TEST_CASE("the exported C gives the library's codes, from a whole window and from a stream") {
  const Sound sound = mixed(hiss(8000, 3000, 40), sweep(8000, 1500, 200, 3000), 700);
  const SoundFeatures log_mel = {
      .sample_rate = 8000, .samples = 1000, .stride = 320, .mel_bands = 8};
  SoundFeatures mfcc = log_mel;
  mfcc.coefficients = 3;
  mfcc.stride = 1120;
  mfcc.loudness = Loudness::largest_sample;
  const std::vector<std::pair<FrozenModel, COptions>> cases = {
      {echo_model({1, 5, 8}, log_mel, {{-3}, {0.25F}}), {}},
      {echo_model({8, 1, 5}, log_mel, {}), {.interleaved = true}},
      {echo_model({3, 1, 5}, mfcc, {{1, 2, 3}, {1, 0.7F, 0.3F}}), {.plain = true}}};
  for (const auto& [model, options] : cases) {
    const Folder folder;
    export_c(model, folder / "ear.c", "", options);
    put_file(folder / "main.c", listening_program);
    put_file(folder / "samples", wav_of(sound).substr(44));
    const Data data = load_sounds({&sound, 1}, {},
                                  {.test_only = true,
                                   .input = model.input_shape(),
                                   .model = model.info(),
                                   .needs_answers = false});
    std::string expected;
    for (const Batch& batch : data.test.batches(1)) {
      const std::vector<uint8_t> codes = model.run_codes(model.input_codes(batch.images));
      for (int copy = 0; copy < 2; ++copy) expected.append(codes.begin(), codes.end());
    }
    CHECK(data.test.size() > 1);
    CHECK((compile_and_run(folder, {"main.c", "ear.c"}).out == expected));
  }
}

TEST_CASE("the exported C gives the library's anomaly score for a sound") {
  const Sound sound = mixed(hiss(8000, 1000, 40), sweep(8000, 500, 200, 3000), 300);
  Network network({1, 5, 8});
  network.add(Flatten());
  network.set_range("input", {-3, -1});  // most features are clipped, which makes the error
  ModelDescription description =
      with_features(network.describe(), {.sample_rate = 8000, .samples = 1000, .mel_bands = 8});
  description.options["task"] = "reconstruct";
  const FrozenModel model = freeze(Network(description));
  const Folder folder;
  export_c(model, folder / "ear.c");
  put_file(folder / "samples", wav_of(sound).substr(44));
  put_file(folder / "main.c", R"(#include <stdio.h>
#include "ear.h"
static int16_t samples[EAR_SAMPLES];
static uint8_t output[EAR_OUTPUT_SIZE];
int main(void) {
  if (!fread(samples, sizeof samples, 1, fopen("samples", "rb"))) return 1;
  for (int i = 0; i < EAR_SAMPLES; ++i) ear_push(samples[i], output);
  printf("%f", (double)ear_last_score(output) / EAR_SCORE_ONE);
  return 0;
}
)");
  const Tensor features = sound_features(sound, *model.info().recipe.sound);
  const float expected = anomaly_scores(model.info(), features, model.run(features))[0];
  CHECK(expected > 1);
  CHECK(std::stod(compile_and_run(folder, {"main.c", "ear.c"}).out) ==
        doctest::Approx(expected).epsilon(1e-3));
}

TEST_CASE("keywords learns clean sounds, and knows them later, quieter and in noise") {
  const auto word = [](int kind, int take, double peak) {
    const double low = 400 + 10 * take, high = 1300 + 10 * take;
    return sweep(4000, 500, kind == 0 ? low : high, kind == 0 ? high : low, peak);
  };
  std::vector<Sound> clean, hard;
  std::vector<std::string> labels;
  for (int i = 0; i < 20; ++i) {
    clean.push_back(word(i % 2, i / 2, 20000));
    hard.push_back(mixed(hiss(4000, 1400, 20, i), word(i % 2, i / 2, 300), 45 * i));
    labels.emplace_back(i % 2 == 0 ? "up" : "down");
  }
  const Data data =
      load_sounds(clean, labels, {.features = SoundFeatures{.samples = 1400, .mel_bands = 8}});
  Network network(preset("keywords", data));
  train(network, data, {.epochs = 40, .batch_size = 9});
  const Folder folder;
  save(freeze(network), folder / "model.tiny");
  const FrozenModel model = load_frozen(folder / "model.tiny");
  CHECK(model.info().recipe.sound == data.recipe.sound);
  const Data later = load_sounds(
      hard, labels, {.test_only = true, .input = model.input_shape(), .model = model.info()});
  CHECK(evaluate(model, later.test).accuracy == 1);
}

TEST_CASE("no window of a long sound overlaps a window that is held out") {
  const std::vector<Sound> sounds = {hiss(4000, 12000, 500), sweep(4000, 12000, 100, 1500)};
  const std::vector<std::string> labels = {"hiss", "tone"};
  const Data data =
      load_sounds(sounds, labels, {.features = SoundFeatures{.samples = 800, .stride = 160}});
  REQUIRE(data.test.size() > 2);
  int64_t nearest = INT64_MAX;
  for (const int64_t held_out : data.test.keys().starts) {
    for (const int64_t kept : data.train.keys().starts)
      nearest = std::min(nearest, std::abs(kept - held_out));
  }
  CHECK(nearest == 800);
}
