/* Sound features in integers. This file is valid C99 and valid C++. The library compiles it, and an
 * exported model holds a copy of it, so training sees the numbers that the device will see.
 * The lines above the first empty line are not exported. */
/* Flash: 1800 bytes. */
#pragma once
#include <stdint.h>

/* Each frame of sound goes through these steps:
 *   samples -> Hann window -> Fourier transform -> magnitudes -> mel bands -> logarithms
 * When all frames of a window are there, the window's loudness is subtracted from the logarithms.
 * For MFCC, a cosine transform follows. Logarithms and features are counted in units of 1/256. */

struct complex_number {
  int32_t re, im;
};

/* A band is a weighted sum of `bins` neighbouring magnitudes. */
struct mel_band {
  uint16_t first_bin, bins;
};

enum { BY_FULL_SCALE, BY_LARGEST_SAMPLE, BY_LOUDEST_BAND };

struct sound_plan {
  int32_t frame_length, fft_size;
  int32_t bins; /* how many magnitudes the bands read, at most fft_size / 2 */
  int32_t mel_bands, coefficients;
  int32_t removes_offset, loudness;
  int32_t log_of_one; /* the logarithm of a band's sum, if its strength is 1 in units of a sample */
  int32_t log_of_floor;
  const int16_t* window;                 /* times 2^14 */
  const struct complex_number* twiddles; /* exp(-2 pi i k / fft_size) times 2^31 */
  const struct mel_band* bands;
  const uint16_t* weights; /* of one band after another, times 2^15 */
  const int16_t* cosines;  /* coefficients x mel_bands, times 2^13 */
};

/* Multiplies the samples by the window. Two samples form one complex number, which halves the work
 * of the transform. Each result is under 2^16 * 2^14. */
static inline void window_frame(const struct sound_plan* plan, const int16_t* samples,
                                struct complex_number* z) {
  const int32_t length = plan->frame_length, pairs = plan->fft_size / 2;
  const int16_t* window = plan->window;
  int32_t mean = 0;
  if (plan->removes_offset) {
    for (int32_t i = 0; i < length; ++i) mean += samples[i];
    mean /= length;
  }
  for (int32_t i = 0; i < length / 2; ++i) {
    z[i].re = (samples[2 * i] - mean) * window[2 * i];
    z[i].im = (samples[2 * i + 1] - mean) * window[2 * i + 1];
  }
  for (int32_t i = length / 2; i < pairs; ++i) z[i].re = z[i].im = 0;
  if (length % 2 == 1) z[length / 2].re = (samples[length - 1] - mean) * window[length - 1];
}

/* Returns z * twiddle / 2. The twiddle is scaled by 2^31, so this is the upper half of 64 bits. */
static inline struct complex_number half_turned(struct complex_number z,
                                                struct complex_number twiddle) {
  struct complex_number result;
  result.re = (int32_t)(((int64_t)z.re * twiddle.re + (int64_t)-z.im * twiddle.im) >> 32);
  result.im = (int32_t)(((int64_t)z.re * twiddle.im + (int64_t)z.im * twiddle.re) >> 32);
  return result;
}

/* The fast Fourier transform of fft_size / 2 complex numbers, in place. Each stage joins pairs of
 * transforms into transforms of twice the size. It also halves the numbers, so none can grow. */
static inline void fourier_transform(const struct sound_plan* plan, struct complex_number* z) {
  const int32_t count = plan->fft_size / 2;
  /* The first stage needs each number at the index whose bits are those of its own in reverse. */
  for (int32_t i = 1, reversed = 0; i < count; ++i) {
    int32_t bit = count / 2;
    for (; reversed & bit; bit >>= 1) reversed ^= bit;
    reversed |= bit;
    if (i < reversed) {
      const struct complex_number kept = z[i];
      z[i] = z[reversed];
      z[reversed] = kept;
    }
  }
  for (int32_t size = 1; size < count; size *= 2) {
    for (int32_t k = 0; k < size; ++k) {
      const struct complex_number twiddle = plan->twiddles[k * (count / size)];
      for (int32_t i = k; i < count; i += 2 * size) {
        const struct complex_number even = z[i], odd = half_turned(z[i + size], twiddle);
        z[i].re = (even.re >> 1) + odd.re;
        z[i].im = (even.im >> 1) + odd.im;
        z[i + size].re = (even.re >> 1) - odd.re;
        z[i + size].im = (even.im >> 1) - odd.im;
      }
    }
  }
}

/* Returns sqrt(re^2 + im^2), to at least 10 bits. Newton's method improves a rough guess twice. */
static inline uint32_t magnitude_of(int32_t re, int32_t im) {
  uint32_t a = (uint32_t)(re < 0 ? -re : re), b = (uint32_t)(im < 0 ? -im : im);
  int shift = 0;
  for (; (a | b) >> 15; shift += 4) { /* so that the squares fit 32 bits */
    a >>= 4;
    b >>= 4;
  }
  const uint32_t square = a * a + b * b;
  if (square == 0) return 0;
  uint32_t root = a > b ? a + b / 2 : b + a / 2;
  root = (root + square / root) / 2;
  root = (root + square / root) / 2;
  return root << shift;
}

/* The transform of z mixes that of the even samples with that of the odd samples. This separates
 * them, and joins them in one more stage. A magnitude is the true one times 2^14 / fft_size. */
static inline void find_magnitudes(const struct sound_plan* plan, const struct complex_number* z,
                                   uint32_t* magnitudes) {
  const int32_t count = plan->fft_size / 2, bins = plan->bins;
  for (int32_t k = 0; k < bins; ++k) {
    const struct complex_number a = z[k], b = z[(count - k) & (count - 1)];
    struct complex_number odd;
    odd.re = (a.im >> 1) + (b.im >> 1);
    odd.im = (b.re >> 1) - (a.re >> 1);
    odd = half_turned(odd, plan->twiddles[k]);
    magnitudes[k] =
        magnitude_of((a.re >> 2) + (b.re >> 2) + odd.re, (a.im >> 2) - (b.im >> 2) + odd.im);
  }
}

/* The sum is under 2^11 bins * 2^30 * 2^15. */
static inline uint64_t band_sum(struct mel_band band, const uint16_t* weights,
                                const uint32_t* magnitudes) {
  uint64_t sum = 0;
  for (int32_t i = 0; i < band.bins; ++i) {
    sum += (uint64_t)magnitudes[band.first_bin + i] * weights[i];
  }
  return sum;
}

/* Returns 256 * ln(value). For 0, it returns a number that lies under every floor. */
static inline int16_t natural_log(uint64_t value) {
  if (value == 0) return -16384;
  /* First write the value as 2^exponent * x / 2^15, where x / 2^15 is between 1 and 2. */
  int32_t exponent = 15;
  for (; value >> 24; value >>= 8) exponent += 8;
  uint32_t x = (uint32_t)value;
  for (; x >> 16; x >>= 1) ++exponent;
  for (; x >> 15 == 0; x <<= 1) --exponent;
  /* Squaring a number doubles its logarithm, which gives one more bit of that logarithm. */
  for (int bit = 0; bit < 10; ++bit) {
    x = x * x >> 15;
    exponent = 2 * exponent + (int32_t)(x >> 16);
    x >>= x >> 16;
  }
  return (int16_t)((exponent * 22713 + 65536) >> 17); /* 22713 / 2^17 = ln(2) * 256 / 2^10 */
}

/* The logarithm of the frame's loudness. It is at least that of a sample of 1. */
static inline int32_t frame_loudness(const struct sound_plan* plan, const int16_t* samples,
                                     const int16_t* logs) {
  if (plan->loudness == BY_LOUDEST_BAND) {
    int32_t loudest = plan->log_of_one;
    for (int32_t b = 0; b < plan->mel_bands; ++b) loudest = logs[b] > loudest ? logs[b] : loudest;
    return loudest;
  }
  if (plan->loudness == BY_FULL_SCALE) return plan->log_of_one + natural_log(32768);
  int32_t largest = 1;
  for (int32_t i = 0; i < plan->frame_length; ++i) {
    largest = samples[i] > largest ? samples[i] : largest;
  }
  return plan->log_of_one + natural_log((uint64_t)largest);
}

/* Writes mel_bands + 1 numbers: the logarithm of each band, and then the frame's loudness.
 * `z` has room for fft_size / 2 numbers, and `magnitudes` for `bins`. */
static inline void frame_logs(const struct sound_plan* plan, const int16_t* samples,
                              struct complex_number* z, uint32_t* magnitudes, int16_t* logs) {
  window_frame(plan, samples, z);
  fourier_transform(plan, z);
  find_magnitudes(plan, z, magnitudes);
  const uint16_t* weights = plan->weights;
  for (int32_t b = 0; b < plan->mel_bands; ++b) {
    logs[b] = natural_log(band_sum(plan->bands[b], weights, magnitudes));
    weights += plan->bands[b].bins;
  }
  logs[plan->mel_bands] = (int16_t)frame_loudness(plan, samples, logs);
}

/* A window is as loud as its loudest frame. `logs` holds what frame_logs wrote for each frame. */
static inline int32_t window_loudness(const struct sound_plan* plan, const int16_t* logs,
                                      int32_t frames) {
  int32_t loudest = plan->log_of_one;
  for (int32_t f = 0; f < frames; ++f) {
    const int32_t loudness = logs[f * (plan->mel_bands + 1) + plan->mel_bands];
    if (loudness > loudest) loudest = loudness;
  }
  return loudest;
}

/* Divides a frame's bands by the loudness, which is a subtraction for logarithms. */
static inline void subtract_loudness(const struct sound_plan* plan, const int16_t* logs,
                                     int32_t loudness, int16_t* log_mel) {
  for (int32_t b = 0; b < plan->mel_bands; ++b) {
    const int32_t value = logs[b] - loudness;
    log_mel[b] = (int16_t)(value > plan->log_of_floor ? value : plan->log_of_floor);
  }
}

/* One of a frame's features: a log-mel band, or a coefficient of the bands' cosine transform.
 * With at most 256 bands, the sum is under 28 * 256 * 2^13 * sqrt(2 * 256), which fits 31 bits. */
static inline int32_t feature_of(const struct sound_plan* plan, const int16_t* log_mel,
                                 int32_t index) {
  if (plan->coefficients == 0) return log_mel[index];
  const int16_t* cosines = plan->cosines + index * plan->mel_bands;
  int32_t sum = 1 << 12;
  for (int32_t b = 0; b < plan->mel_bands; ++b) sum += (int32_t)log_mel[b] * cosines[b];
  return sum >> 13;
}
