// Sound and its features. _sound.py wraps these functions.
#include "binding.h"

namespace tiny::python {
namespace {

// A sound crosses as its samples and its sample rate.
using GivenSound = std::pair<InArray<int16_t>, int>;

Sound sound_of(const GivenSound& given) { return {given.second, values_in(given.first)}; }

auto returned_sound(Sound sound) {
  const size_t size = sound.samples.size();
  return std::pair(array_of(std::move(sound.samples), {size}), sound.sample_rate);
}

}  // namespace

void bind_sound(nb::module_& module) {
  module.def("read_sound", [](const Path& path) {
    return returned_sound(without_gil([&] { return read_sound(path); }));
  });
  module.def("to_sound", [](const InArray<float>& samples, int sample_rate, int channels) {
    return returned_sound(to_sound({samples.data(), samples.size()}, sample_rate, channels));
  });
  module.def("resample", [](const GivenSound& given, int sample_rate) {
    const Sound sound = sound_of(given);
    return returned_sound(without_gil([&] { return resample(sound, sample_rate); }));
  });
  module.def("sound_features", [](const GivenSound& given, const SoundFeatures& features) {
    const Sound sound = sound_of(given);
    return without_gil([&] { return sound_features(sound, features); });
  });
  module.def("usual_features", usual_features);
  module.def("load_features", [](const Path& path) { return load_features(path); });
  module.def("with_features", with_features);
  module.def("load_sounds", [](const std::vector<GivenSound>& given,
                               const std::vector<std::string>& labels, const LoadOptions& options) {
    std::vector<Sound> sounds;
    sounds.reserve(given.size());
    for (const GivenSound& sound : given) sounds.push_back(sound_of(sound));
    return without_gil([&] {
      LongWork watcher;
      return load_sounds(sounds, labels, options);
    });
  });
}

}  // namespace tiny::python
