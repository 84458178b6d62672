// Sounds for the tests, and WAV files of them.
#pragma once

#include <tiny/tiny.h>

#include <bit>
#include <cmath>
#include <numbers>

#include "../../process.h"

namespace test {

// A tone whose frequency moves from `from_hz` to `to_hz`.
inline tiny::Sound sweep(int rate, int length, double from_hz, double to_hz, double peak = 16000) {
  tiny::Sound sound{rate};
  for (int i = 0; i < length; ++i) {
    const double turns = (from_hz + (to_hz - from_hz) * i / (2 * length)) * i / rate;
    sound.samples.push_back(std::lround(peak * std::sin(2 * std::numbers::pi * turns)));
  }
  return sound;
}

inline tiny::Sound hiss(int rate, int length, int peak, uint64_t seed = 1) {
  tiny::Random random(seed);
  tiny::Sound sound{rate};
  for (int i = 0; i < length; ++i) sound.samples.push_back(random.below(2 * peak + 1) - peak);
  return sound;
}

// Adds `part` to the sound, from the sample `start` on.
inline tiny::Sound mixed(tiny::Sound sound, const tiny::Sound& part, int start = 0) {
  for (size_t i = 0; i < part.samples.size(); ++i) sound.samples.at(start + i) += part.samples[i];
  return sound;
}

inline std::string little_endian(int64_t value, int bytes) {
  std::string text;
  for (int i = 0; i < bytes; ++i) text += static_cast<char>(value >> 8 * i);
  return text;
}

struct WavFormat {
  int bits = 16, channels = 1;
  bool is_float = false;
};

// The header has 44 bytes. Every channel gets the same samples.
inline std::string wav_of(const tiny::Sound& sound, WavFormat format = {}) {
  std::string data;
  const int bytes = format.bits / 8;
  for (const int64_t sample : sound.samples) {
    const int64_t stored = format.is_float ? std::bit_cast<int32_t>(sample / 32768.0F)
                           : bytes == 1    ? (sample >> 8) + 128
                                           : sample << (format.bits - 16);
    for (int c = 0; c < format.channels; ++c) data += little_endian(stored, bytes);
  }
  const int block = bytes * format.channels;
  return "RIFF" + little_endian(36 + std::ssize(data), 4) + "WAVEfmt " + little_endian(16, 4) +
         little_endian(format.is_float ? 3 : 1, 2) + little_endian(format.channels, 2) +
         little_endian(sound.sample_rate, 4) + little_endian(sound.sample_rate * block, 4) +
         little_endian(block, 2) + little_endian(format.bits, 2) + "data" +
         little_endian(std::ssize(data), 4) + data;
}

}  // namespace test
