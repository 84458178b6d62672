// The tuned form of sound::frame_logs. It gives the same bits.
#pragma once

#include <cstdint>

#include "sound_tables.h"

namespace tiny::detail {

// Writes the logarithms of `count` frames, which begin `step` samples apart, one row after another.
void logs_of_frames(const sound::sound_plan& plan, const int16_t* samples, int64_t step,
                    int64_t count, int16_t* logs);

}  // namespace tiny::detail
