// Lesson 19 of the course shows numbers from inside the Fourier transform and the mel bands. Its
// program cannot print them, because they are not part of the public API.
#include "../../../tiny/model/sound_settings.h"
#include "../../../tiny/model/sound_tables.h"
#include "../../support.h"

TEST_CASE("the lesson on sound has the numbers of the C routines") {
  using namespace tiny::detail;
  const tiny::SoundFeatures features = completed({.sample_rate = 8000,
                                                  .samples = 8,
                                                  .frame_length = 8,
                                                  .mel_bands = 2,
                                                  .lowest_hz = 500,
                                                  .highest_hz = 4000});
  const SoundTables tables(features);
  const auto transformed = [&](const std::vector<int>& numbers) {
    std::vector<sound::complex_number> z;
    z.reserve(numbers.size());
    for (const int number : numbers) z.push_back({number * (1 << 14), 0});
    sound::fourier_transform(&tables.plan, z.data());
    std::vector<long> results;
    for (const sound::complex_number one : z) {
      CHECK(std::abs(one.im) <= 1);
      results.push_back(std::lround(one.re / 0x1p14));
    }
    return results;
  };
  // If one pair of the first stage is 0, the second stage only halves the other pair's results.
  CHECK(transformed({0, 0, 1000, 0}) == std::vector<long>{250, -250, 250, -250});
  CHECK(transformed({0, -500, 0, -500}) == std::vector<long>{-250, 0, 250, 0});
  CHECK(transformed({0, -500, 1000, -500}) == std::vector<long>{0, -250, 500, -250});

  CHECK(std::lround(peak_of_band(features, 1)) == 2282);
  CHECK(tables.bands[1].first_bin == 2);
  const std::vector<uint16_t> upper(tables.weights.end() - tables.bands[1].bins,
                                    tables.weights.end());
  CHECK(std::lround(1000 * upper[0] / 0x1p15) == 782);
  CHECK(std::lround(1000 * upper[1] / 0x1p15) == 526);
  CHECK(upper.size() == 2);
}
