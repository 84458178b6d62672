// Takes the place of ../wav.cpp in a build without libsndfile.
#include "../../../../kernels/base/fail.h"
#include "../wav.h"

namespace tiny {

detail::data::SoundHeader detail::data::read_sound_header(const std::string& path) {
  fail(
      "{}: this build of tiny reads no sound files; install libsndfile1-dev and build again, as "
      "./run build does",
      path);
}

Sound read_sound(const std::string& path) {
  return {detail::data::read_sound_header(path).sample_rate};
}

}  // namespace tiny
