#include <algorithm>
#include <cstdlib>

#include "../command/flags/values.h"
#include "../command/terminal/json.h"
#include "../data/sound/wav.h"
#include "questions.h"

namespace tiny::lab {
namespace {

using namespace command;

class Peaks : public Command {
 public:
  void declare(CLI::App& app) override { app.add_option("FILE", path_, "A WAV file")->required(); }

  Status run(bool) override {
    const Sound sound = read_sound(path_);
    std::vector<int> peaks(20);
    const int64_t length = std::ssize(sound.samples);
    for (int64_t i = 0; i < length; ++i) {
      int& peak = peaks[i * std::ssize(peaks) / length];
      peak = std::max(peak, std::abs(sound.samples[i]));
    }
    print_json(peaks);
    return Status::done;
  }

 private:
  std::string path_;
};

}  // namespace

std::unique_ptr<Command> make_peaks() { return std::make_unique<Peaks>(); }

}  // namespace tiny::lab
