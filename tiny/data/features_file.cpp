#include "../files/disk.h"
#include "../files/model_file.h"
#include "../model/sound_settings.h"
#include "sound/wav.h"

namespace tiny {

SoundFeatures load_features(const std::string& path) {
  const std::string text = detail::read_file(path, 1 << 16);
  return detail::about(path, [&] {
    const Options settings = detail::options_from_json(text);
    OptionReader reader(settings);
    const SoundFeatures features = detail::read_features(reader, "");
    reader.finish();
    return features;
  });
}

}  // namespace tiny
