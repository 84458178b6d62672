// A WAV file, through libsndfile and our checks, and then through the resampling and the features.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "../../kernels/base/error.h"
#include "../../tiny/data/sound/wav.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  static const int file = memfd_create("sound", 0);  // a file that lies in memory
  static const std::string path = "/proc/self/fd/" + std::to_string(file);
  if (ftruncate(file, 0) != 0 || pwrite(file, bytes, size, 0) < 0) std::abort();
  try {
    const tiny::Sound sound = tiny::read_sound(path);
    if (sound.samples.empty()) std::abort();
    if (sound.samples.size() > 2000) return 0;  // a longer sound would only take more time
    tiny::sound_features(sound, {.sample_rate = 4000, .samples = 400, .coefficients = 4});
  } catch (const tiny::Error& error) {
    if (!std::string(error.what()).starts_with(path) || std::strchr(error.what(), '\n'))
      std::abort();
  }
  return 0;
}
