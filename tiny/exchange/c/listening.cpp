// The C of a sound model: NAME_features for a whole window, and NAME_push for a stream of samples.
// The arithmetic is tiny/model/sound_routines.h, which the library runs too.
#include <algorithm>

#include "../../../kernels/base/format.h"
#include "../../graph/frozen_graph.h"
#include "../../model/sound_settings.h"
#include "../../model/sound_tables.h"
#include "parts.h"
#include "text.h"

namespace tiny::detail::c {
namespace {

using fmt::arg;

constexpr const char* sound_declarations = R"(
/* The model hears windows of {words}. */
#define {NAME}_SAMPLE_RATE {rate}
#define {NAME}_SAMPLES {samples}
#define {NAME}_STRIDE {stride}

/* Turns {NAME}_SAMPLES samples of one channel into the input of {name}_run. Fill a shorter sound up
 * with zeros. */
void {name}_features(const int16_t *samples, uint8_t *input);

/* Takes the next sample of a stream. It returns 1 when it has written a new answer to `output`:
 * after {NAME}_SAMPLES samples, and then after every {NAME}_STRIDE more. Otherwise it returns 0.
 * Each frame is computed only once. The call that answers runs the whole model, so do not call this
 * from an interrupt. */
int {name}_push(int16_t sample, uint8_t *output);

/* Forgets the samples that were pushed, for a new stream. */
void {name}_reset(void);
)";

constexpr const char* sound_definitions = R"(
enum {{ FRAMES = {frames}, FRAME_LENGTH = {length}, FRAME_STEP = {step}, MEL_BANDS = {bands} }};
{tables}static const struct sound_plan sound_settings = {{
    /* frame_length, fft_size, bins */ FRAME_LENGTH, {fft_size}, {bins},
    /* mel_bands, coefficients */ MEL_BANDS, {coefficients},
    /* removes_offset, loudness */ {removes_offset}, {loudness},
    /* log_of_one, log_of_floor */ {log_of_one}, {log_of_floor},
    /* swap_count */ {swap_count},
    fft_swaps, hann_window, fft_twiddles, band_bins, band_weights, {cosines}}};

static void hear_frame(const int16_t *samples, int16_t *logs) {{
  static struct complex_number z[{fft_size} / 2];
  static uint32_t magnitudes[{bins}];
  frame_logs(&sound_settings, samples, z, magnitudes, logs);
}}

/* `logs` is a ring of FRAMES rows, in which the window begins at the row `oldest`. */
static void fill_input(const int16_t *logs, int32_t oldest, uint8_t *input) {{
  const int32_t loudness = window_loudness(&sound_settings, logs, FRAMES);
  int16_t log_mel[MEL_BANDS];
  for (int32_t f = 0; f < FRAMES; ++f) {{
    const int16_t *row = logs + (oldest + f) % FRAMES * (MEL_BANDS + 1);
    subtract_loudness(&sound_settings, row, loudness, log_mel);
    for (int32_t v = 0; v < {values}; ++v) {{
      const int32_t feature = feature_of(&sound_settings, log_mel, v);
      const int32_t index = f * {frame_step} + v * {value_step};
      input[index] = {code};{keep_feature}
    }}
  }}
}}

void {name}_features(const int16_t *samples, uint8_t *input) {{
  static int16_t logs[{logs}];
  for (int32_t f = 0; f < FRAMES; ++f) {{
    hear_frame(samples + f * FRAME_STEP, logs + f * (MEL_BANDS + 1));
  }}
  fill_input(logs, 0, input);
}}

#if !defined(TINY_NO_STATIC_ARENA) || defined(TINY_SELF_TEST)
static struct {{
  int16_t frame[FRAME_LENGTH], logs[{logs}];
  int32_t in_frame; /* how many samples of the next frame have come */
  int32_t oldest;   /* the row of `logs` that the next frame replaces */
  int32_t heard;    /* the samples since the next answer's window began; negative before it begins */
  uint8_t input[{NAME}_INPUT_SIZE];
}} sound_stream;

void {name}_reset(void) {{ sound_stream.in_frame = sound_stream.oldest = sound_stream.heard = 0; }}

int {name}_push(int16_t sample, uint8_t *output) {{
  sound_stream.frame[sound_stream.in_frame++] = sample;
  if (sound_stream.in_frame == FRAME_LENGTH) {{
    hear_frame(sound_stream.frame, sound_stream.logs + sound_stream.oldest * (MEL_BANDS + 1));
    sound_stream.oldest = (sound_stream.oldest + 1) % FRAMES;
    /* The next frame begins with the end of this one. */
    sound_stream.in_frame = FRAME_LENGTH - FRAME_STEP;
    memmove(sound_stream.frame, sound_stream.frame + FRAME_STEP,
            (size_t)sound_stream.in_frame * sizeof sample);
  }}
  if (++sound_stream.heard < {NAME}_SAMPLES) return 0;
  sound_stream.heard -= {NAME}_STRIDE;
  fill_input(sound_stream.logs, sound_stream.oldest, sound_stream.input);
  {name}_run(sound_stream.input, output);
  return 1;
}}
#endif
)";

constexpr const char* sound_score_declaration = R"(
/* The anomaly score of the latest window of {0}_features or {0}_push. `output` is the model's
 * output for that window. */
int64_t {0}_last_score(const uint8_t *output);
)";

constexpr const char* sound_score_definition = R"(
static int32_t latest_features[{size}];

int64_t {name}_last_score(const uint8_t *output) {{
  return {name}_anomaly_score(latest_features, {unit}, output);
}}
)";

// For each code, the smallest integer feature that gets it or a higher code. The library itself
// rounds every possible feature, so the C cannot round differently.
std::vector<int32_t> least_features(const FrozenModel& model) {
  constexpr int reach = 1 << 18;  // more than any MFCC: 28 * 256 * sqrt(2 * 256)
  const Shape input = model.input_shape();
  Tensor features(batch_of(2 * reach / input.size() + 1, input));
  for (int64_t i = 0; i < features.size(); ++i) {
    features[i] = static_cast<float>(i - reach) / feature_unit;
  }
  const std::vector<uint8_t> codes = model.input_codes(features);
  std::vector<int32_t> least(256);
  for (int code = 0; code < 256; ++code) {
    least[code] = std::lower_bound(codes.begin(), codes.end(), code) - codes.begin() - reach;
  }
  return least;
}

// sound_routines.h reads these through plain pointers, so they must not be IN_FLASH. Only an AVR
// then keeps them in its RAM.
std::string sound_tables_in_c(const SoundTables& tables, Section& section) {
  std::vector<std::string> twiddles, bands;
  twiddles.reserve(tables.twiddles.size());
  bands.reserve(tables.bands.size());
  for (const auto [re, im] : tables.twiddles) twiddles.push_back(fmt::format("{{{}, {}}}", re, im));
  for (const auto [first, bins] : tables.bands)
    bands.push_back(fmt::format("{{{}, {}}}", first, bins));
  std::vector<uint16_t> weights = tables.weights;
  if (weights.empty()) weights = {0};  // C has no empty arrays
  section.constant_bytes += 64 + 8 * std::ssize(twiddles) + 4 * std::ssize(bands) +
                            2 * (std::ssize(tables.window) + std::ssize(tables.swaps) +
                                 std::ssize(weights) + std::ssize(tables.cosines));
  return number_array("const uint16_t fft_swaps", tables.swaps, Memory::ram) +
         number_array("const int16_t hann_window", tables.window, Memory::ram) +
         array("const struct complex_number fft_twiddles", twiddles, Memory::ram) +
         array("const struct mel_band band_bins", bands, Memory::ram) +
         number_array("const uint16_t band_weights", weights, Memory::ram) +
         (tables.cosines.empty()
              ? ""
              : number_array("const int16_t mfcc_cosines", tables.cosines, Memory::ram));
}

}  // namespace

Section sound_section(const FrozenModel& model, const std::string& name, bool interleaved,
                      bool has_anomaly_score, Routines& routines) {
  if (!model.info().recipe.sound) return {};
  const SoundFeatures& features = *model.info().recipe.sound;
  const SoundTables tables(features);
  const sound::sound_plan& plan = tables.plan;
  const Shape input = model.input_shape();
  FeatureSteps steps = feature_steps(features, input);
  if (interleaved && input.channels > 1 && input.pixels() > 1) {
    // The channels, which are the frames or else the values, now change fastest.
    steps = steps.value == 1 ? FeatureSteps{1, features.frames()}
                             : FeatureSteps{features.values_in_frame(), 1};
  }

  Section section{.code_bytes = 400, .stack_bytes = 256 + 2 * features.mel_bands};
  routines.use("sound_routines.h");
  std::string constants = sound_tables_in_c(tables, section);
  std::string code = fmt::format("{}_input_code(index, feature, {})", name, feature_unit);
  if (graph_of(model).outer_input.mean.size() <= 1) {  // all features share one grid
    routines.use("feature_code.c");
    constants += number_array("int32_t code_bounds", least_features(model));
    section.constant_bytes += 4 * 256;
    code = "feature_code(code_bounds, feature)";
  }
  const int logs = features.frames() * (features.mel_bands + 1);
  section.static_bytes =
      4 * (plan.fft_size + plan.bins) + 2 * (2 * logs + plan.frame_length) + input.size() + 24;
  section.declarations =
      fmt::format(sound_declarations, arg("name", name), arg("NAME", in_capitals(name)),
                  arg("words", features_in_words(features)), arg("rate", features.sample_rate),
                  arg("samples", features.samples), arg("stride", stride_of(features)));
  if (has_anomaly_score) {
    section.declarations += fmt::format(sound_score_declaration, name);
    section.definitions = fmt::format(sound_score_definition, arg("name", name),
                                      arg("size", input.size()), arg("unit", feature_unit));
    section.static_bytes += 4 * int64_t{input.size()};
  }
  section.definitions += fmt::format(
      sound_definitions, arg("name", name), arg("NAME", in_capitals(name)),
      arg("tables", constants), arg("frames", features.frames()), arg("length", plan.frame_length),
      arg("step", features.frame_step), arg("bands", plan.mel_bands), arg("logs", logs),
      arg("fft_size", plan.fft_size), arg("bins", plan.bins),
      arg("coefficients", plan.coefficients), arg("removes_offset", plan.removes_offset),
      arg("loudness", "BY_" + in_capitals(name_of(features.loudness, loudness_names))),
      arg("swap_count", plan.swap_count), arg("log_of_one", plan.log_of_one),
      arg("log_of_floor", plan.log_of_floor),
      arg("cosines", plan.coefficients > 0 ? "mfcc_cosines" : "0"),
      arg("values", features.values_in_frame()), arg("frame_step", steps.frame),
      arg("value_step", steps.value), arg("code", code),
      arg("keep_feature", has_anomaly_score ? "\n      latest_features[index] = feature;" : ""));
  return section;
}

}  // namespace tiny::detail::c
