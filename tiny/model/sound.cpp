#include "sound.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "../../kernels/base/fail.h"
#include "../../kernels/quantize/fast_rounding.h"
#include "../../kernels/runtime/parallel.h"
#include "../../kernels/runtime/vectorized.h"
#include "scaling.h"
#include "sound_frames.h"
#include "sound_settings.h"
#include "sound_tables.h"

namespace tiny {
namespace detail {
namespace {

constexpr int64_t most_features_of_a_sound = 1 << 28;

int64_t loudest_window(std::span<const int16_t> samples, const SoundFeatures& features) {
  std::vector<int64_t> energy_before = {0};
  for (const int64_t sample : samples)
    energy_before.push_back(energy_before.back() + sample * sample);
  const auto energy = [&](int64_t start) {
    return energy_before[start + features.samples] - energy_before[start];
  };
  // A word between two silences fits many windows. The middle one cuts off nothing.
  int64_t first = 0, last = 0;
  for (int64_t start = 1; start + features.samples <= std::ssize(samples); ++start) {
    if (energy(start) > energy(first)) first = start;
    if (energy(start) == energy(first)) last = start;
  }
  return energy((first + last) / 2) == energy(first) ? (first + last) / 2 : first;
}

// Making the tables takes longer than using them on a short sound, so each thread keeps its last
// tables.
const sound::sound_plan& plan_for(const SoundFeatures& features) {
  thread_local SoundFeatures last;
  thread_local std::optional<SoundTables> tables;
  if (!tables || features != last) tables.emplace(last = features);
  return tables->plan;
}

// Keeps the logarithms of one window's frames. When the window moves by whole frames, it computes
// only the new frames.
class MovingWindow {
 public:
  MovingWindow(std::span<const int16_t> samples, const SoundFeatures& features)
      : samples_(samples),
        features_(features),
        plan_(&plan_for(features)),
        row_(features.mel_bands + 1),
        logs_(static_cast<size_t>(features.frames()) * row_),
        log_mel_(features.mel_bands) {}

  void move_to(int64_t start) {
    const int64_t step = features_.frame_step, frames = features_.frames();
    const bool shares_frames = start_ >= 0 && start > start_ && (start - start_) % step == 0;
    const int64_t kept = shares_frames ? std::max<int64_t>(frames - (start - start_) / step, 0) : 0;
    std::copy(logs_.end() - kept * row_, logs_.end(), logs_.begin());
    logs_of_frames(*plan_, &samples_[start + kept * step], step, frames - kept,
                   &logs_[kept * row_]);
    start_ = start;
  }

  void write(FeatureSteps steps, float* input) {
    const int frames = features_.frames(), values = features_.values_in_frame();
    const int32_t loudness = sound::window_loudness(plan_, logs_.data(), frames);
    for (int f = 0; f < frames; ++f) {
      sound::subtract_loudness(plan_, &logs_[f * row_], loudness, log_mel_.data());
      for (int v = 0; v < values; ++v) {
        input[f * steps.frame + v * steps.value] =
            static_cast<float>(sound::feature_of(plan_, log_mel_.data(), v)) / feature_unit;
      }
    }
  }

 private:
  std::span<const int16_t> samples_;
  const SoundFeatures& features_;
  const sound::sound_plan* plan_;
  int row_;
  int64_t start_ = -1;  // before the first move
  std::vector<int16_t> logs_, log_mel_;
};

// Adds up the channels of each moment, and rounds that sum times the factor.
void mix_channels(const float* __restrict samples, int64_t count, int channels, double factor,
                  int16_t* __restrict mixed) {
  for (int64_t i = 0; i < count; ++i) {
    double sum = 0;
    for (int c = 0; c < channels; ++c) sum += samples[i * channels + c];
    mixed[i] = static_cast<int16_t>(saturate(std::nearbyint(sum * factor), -32768.0, 32767.0));
  }
}

}  // namespace

void check_sample_rate(int64_t sample_rate) {
  if (sample_rate >= least_sample_rate && sample_rate <= most_sample_rate) return;
  fail("a sound's sample rate must be from {} to {} Hz, got {}", least_sample_rate,
       most_sample_rate, sample_rate);
}

void append_mixed(std::span<const float> samples, int channels, double gain, Sound& sound) {
  if (!all_finite(samples)) fail("the sound has a sample that is NaN or infinite");
  const int64_t before = std::ssize(sound.samples), count = std::ssize(samples) / channels;
  sound.samples.resize(before + count);
  vectorized<mix_channels>(samples.data(), count, channels, 32768 * gain / channels,
                           sound.samples.data() + before);
}

std::vector<int64_t> window_starts(std::span<const int16_t> samples,
                                   const SoundFeatures& features) {
  const int64_t spare = std::ssize(samples) - features.samples;
  if (spare <= 0) return {0};
  if (features.stride == 0 && spare <= features.samples) return {loudest_window(samples, features)};
  const int64_t stride = features.stride > 0 ? features.stride : stride_of(features);
  const int64_t count = spare / stride + 1;
  if (count * features.frames() * features.values_in_frame() > most_features_of_a_sound) {
    fail({fmt::format("its {} windows are over the limit of {} values", count,
                      most_features_of_a_sound),
          "; use a longer stride, or a part of the sound"});
  }
  std::vector<int64_t> starts(count);
  for (int64_t i = 0; i < count; ++i) starts[i] = i * stride;
  return starts;
}

Tensor features_of_windows(std::span<const int16_t> samples, std::span<const int64_t> starts,
                           const SoundFeatures& features, Shape input) {
  std::vector<int16_t> filled;
  if (std::ssize(samples) < features.samples) {
    filled.assign(samples.begin(), samples.end());
    filled.resize(features.samples);
    samples = filled;
  }
  const FeatureSteps steps = feature_steps(features, input);
  Tensor result(batch_of(static_cast<int>(starts.size()), input));
  // The threads share a long recording, in runs of windows.
  constexpr int run = 64;
  const int count = result.dims().n;
  const Workers workers(divide_up(count, run));
  std::vector<MovingWindow> windows(workers.count(), MovingWindow(samples, features));
  workers.run([&](int task, int worker) {
    for (int n = task * run; n < std::min(count, (task + 1) * run); ++n) {
      windows[worker].move_to(starts[n]);
      windows[worker].write(steps, &result(n, 0));
    }
  });
  return result;
}

}  // namespace detail

Sound to_sound(std::span<const float> samples, int sample_rate, int channels) {
  detail::check_sample_rate(sample_rate);
  if (channels < 1 || samples.size() % channels != 0) {
    detail::fail("{} samples cannot be shared among {} channels", samples.size(), channels);
  }
  float largest = 1;
  for (const float sample : samples) largest = std::max(largest, std::abs(sample));
  Sound sound{sample_rate};
  detail::append_mixed(samples, channels, 1.0 / largest, sound);
  return sound;
}

SoundFeatures usual_features(int sample_rate, SoundFeatures given) {
  if (given.sample_rate == 0) given.sample_rate = sample_rate;
  return detail::completed(given);
}

Tensor sound_features(const Sound& sound, const SoundFeatures& features) {
  const SoundFeatures all = usual_features(sound.sample_rate, features);
  const std::vector<int16_t> samples = resample(sound, all.sample_rate).samples;
  return detail::features_of_windows(samples, detail::window_starts(samples, all), all,
                                     {1, all.frames(), all.values_in_frame()});
}

ModelDescription with_features(ModelDescription model, const SoundFeatures& features) {
  Recipe& recipe = model.recipe;
  if (recipe.kind == InputKind::text || !recipe.table.empty()) {
    detail::fail("the model reads a text or a table, so it cannot take sound features");
  }
  recipe.sound = detail::completed(features);
  detail::feature_steps(*recipe.sound, model.input);
  recipe.kind = InputKind::measurements;
  model.options.erase("pixels");
  model.options["prepare"] = std::string("resize");
  return model;
}

FrameSteps trace_frame(std::span<const int16_t> frame, const SoundFeatures& features) {
  using namespace detail::sound;
  const detail::SoundTables tables(detail::completed(features));
  sound_plan plan = tables.plan;
  if (std::ssize(frame) != plan.frame_length) {
    detail::fail("a frame has {} samples, got {}", plan.frame_length, frame.size());
  }
  plan.bins = plan.fft_size / 2;
  FrameSteps steps;
  steps.window = tables.window;
  std::vector<complex_number> z(plan.bins);
  window_frame(&plan, frame.data(), z.data());
  for (const complex_number pair : z)
    steps.windowed.insert(steps.windowed.end(), {pair.re, pair.im});

  steps.magnitudes.resize(plan.bins);
  steps.logs.resize(plan.mel_bands + 1);
  frame_logs(&plan, frame.data(), z.data(), steps.magnitudes.data(), steps.logs.data());
  steps.loudness = steps.logs.back();
  steps.logs.pop_back();
  const uint16_t* weights = plan.weights;
  for (const mel_band band : tables.bands) {
    steps.band_sums.push_back(band_sum(band, weights, steps.magnitudes.data()));
    weights += band.bins;
  }
  return steps;
}

}  // namespace tiny
