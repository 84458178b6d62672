// libsndfile decodes the file. This file adds the limits, and refuses a file that is cut off.
#include "wav.h"

#include <sndfile.h>

#include <algorithm>
#include <fstream>
#include <memory>
#include <mutex>

#include "../../files/disk.h"
#include "../formats/limits.h"
#include "../formats/source.h"

namespace tiny {
namespace detail::data {
namespace {

// libsndfile reads many other formats, which do not get the checks of this file.
void check_wav_start(const std::string& path) {
  if (!std::filesystem::is_regular_file(path)) fail("there is no such file; check the path");
  std::ifstream file(path, std::ios::binary);
  if (!file) fail("cannot read it; check its permissions");
  std::string start(512, '\0');
  start.resize(file.read(start.data(), std::ssize(start)).gcount());
  const bool is_riff =
      start.starts_with("RIFF") || start.starts_with("RIFX") || start.starts_with("RF64");
  if (is_riff && start.size() >= 12 && start.substr(8, 4) == "WAVE") return;
  fail("expected a WAV file, found {}; save the sound as WAV", recognize(start, "something else"));
}

class WavFile {
 public:
  explicit WavFile(const std::string& path) : file_(nullptr, sf_close) {
    check_wav_start(path);
    const auto bytes = static_cast<int64_t>(std::filesystem::file_size(path));
    if (bytes > max_sound_bytes) {
      fail("it has {} bytes, and the limit for a sound file is {}; cut it into parts", bytes,
           max_sound_bytes);
    }
    open(path);
    check_sample_rate(info_.samplerate);
    check_complete(bytes);
    if (info_.frames < 1) fail("the sound has no samples; record it again, or remove it");
    if (info_.frames > int64_t{max_sound_seconds} * info_.samplerate ||
        info_.frames > max_sound_samples / info_.channels) {
      fail("its {} s of sound are over the limit of {} s or {} samples; cut it into parts",
           info_.frames / info_.samplerate, max_sound_seconds, max_sound_samples);
    }
  }

  SoundHeader header() const { return {info_.samplerate, info_.frames}; }

  Sound read() {
    const int encoding = info_.format & SF_FORMAT_SUBMASK;
    if (encoding == SF_FORMAT_PCM_16 && info_.channels == 1) return read_unchanged();
    // Floats may lie beyond -1 to 1, and clipping them would change the sound.
    double largest = 1;
    if (encoding == SF_FORMAT_FLOAT || encoding == SF_FORMAT_DOUBLE) {
      sf_command(file_.get(), SFC_CALC_SIGNAL_MAX, &largest, sizeof largest);
    }
    Sound sound{info_.samplerate};
    sound.samples.reserve(info_.frames);
    const int64_t block = std::min<int64_t>(info_.frames, (1 << 16) / info_.channels);
    std::vector<float> samples(block * info_.channels);
    for (int64_t left = info_.frames; left > 0;) {
      const int64_t count = sf_readf_float(file_.get(), samples.data(), std::min(left, block));
      if (count < 1) fail("the WAV file is damaged after {} samples", info_.frames - left);
      append_mixed(std::span(samples).first(count * info_.channels), info_.channels,
                   1 / std::max(1.0, largest), sound);
      left -= count;
    }
    return sound;
  }

 private:
  Sound read_unchanged() {
    Sound sound{info_.samplerate, std::vector<int16_t>(info_.frames)};
    const int64_t count = sf_readf_short(file_.get(), sound.samples.data(), info_.frames);
    if (count < info_.frames) fail("the WAV file is damaged after {} samples", count);
    return sound;
  }

  void open(const std::string& path) {
    // libsndfile keeps the reason for a failed opening in a global variable.
    static std::mutex one_at_a_time;
    const std::lock_guard lock(one_at_a_time);
    // libsndfile would take the name "-" for the standard input.
    file_.reset(sf_open(path == "-" ? "./-" : path.c_str(), SFM_READ, &info_));
    if (!file_)
      fail("the WAV file is damaged, or has an unknown encoding: {}", sf_strerror(nullptr));
  }

  // libsndfile would read as much as there is, and say nothing. A program that writes to a pipe
  // cannot know the length, and states one near 2^31 or 2^32.
  void check_complete(int64_t file_bytes) {
    SF_CHUNK_INFO chunk{.id = "data", .id_size = 4, .datalen = 0, .data = nullptr};
    const SF_CHUNK_ITERATOR* found = sf_get_chunk_iterator(file_.get(), &chunk);
    if (!found || sf_get_chunk_size(found, &chunk) != SF_ERR_NO_ERROR) return;
    const int64_t stated = chunk.datalen, width = bytes_of_a_sample() * info_.channels;
    const int64_t present = width > 0 ? info_.frames * width : file_bytes;
    if (stated >= 0x7F000000 || stated < present + std::max<int64_t>(width, 1)) return;
    fail(
        "the WAV file is cut off: its header promises {} bytes of sound, but it has {}; copy it "
        "again",
        stated, present);
  }

  // It is 0 for a compressed encoding.
  int bytes_of_a_sample() const {
    switch (info_.format & SF_FORMAT_SUBMASK) {
      case SF_FORMAT_PCM_U8:
      case SF_FORMAT_ULAW:
      case SF_FORMAT_ALAW:
        return 1;
      case SF_FORMAT_PCM_16:
        return 2;
      case SF_FORMAT_PCM_24:
        return 3;
      case SF_FORMAT_PCM_32:
      case SF_FORMAT_FLOAT:
        return 4;
      case SF_FORMAT_DOUBLE:
        return 8;
      default:
        return 0;
    }
  }

  SF_INFO info_ = {};
  std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> file_;
};

}  // namespace

SoundHeader read_sound_header(const std::string& path) {
  return about(path, [&] { return WavFile(path).header(); });
}

}  // namespace detail::data

Sound read_sound(const std::string& path) {
  return detail::about(path, [&] { return detail::data::WavFile(path).read(); });
}

}  // namespace tiny
