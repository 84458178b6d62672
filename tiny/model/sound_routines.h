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
  int32_t swap_count;
  const uint16_t* swaps; /* pairs of indices, of which each is the other with its bits reversed */
  const int16_t* window; /* times 2^14 */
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

/* Joins two numbers into their sum and their difference, and halves both. `odd` is halved already.
 */
static inline void butterfly(struct complex_number even, struct complex_number odd,
                             struct complex_number* sum, struct complex_number* difference) {
  sum->re = (even.re >> 1) + odd.re;
  sum->im = (even.im >> 1) + odd.im;
  difference->re = (even.re >> 1) - odd.re;
  difference->im = (even.im >> 1) - odd.im;
}

/* The first two stages, for four numbers. Their twiddles are 1 and -i, which need no product. */
static inline void transform_four(struct complex_number* z) {
  const struct complex_number half_1 = {z[1].re >> 1, z[1].im >> 1};
  const struct complex_number half_3 = {z[3].re >> 1, z[3].im >> 1};
  struct complex_number a, b, c, d;
  butterfly(z[0], half_1, &a, &b);
  butterfly(z[2], half_3, &c, &d);
  const struct complex_number half_c = {c.re >> 1, c.im >> 1};
  const struct complex_number turned_d = {d.im >> 1, -(d.re >> 1)};
  butterfly(a, half_c, &z[0], &z[2]);
  butterfly(b, turned_d, &z[1], &z[3]);
}

/* The fast Fourier transform of fft_size / 2 complex numbers, in place. Each stage joins pairs of
 * transforms into transforms of twice the size. It also halves the numbers, so none can grow. */
static inline void fourier_transform(const struct sound_plan* plan, struct complex_number* z) {
  const int32_t count = plan->fft_size / 2;
  /* The first stage needs each number at the index whose bits are those of its own in reverse. */
  for (int32_t s = 0; s < plan->swap_count; ++s) {
    struct complex_number *one = z + plan->swaps[2 * s], *other = z + plan->swaps[2 * s + 1];
    const struct complex_number kept = *one;
    *one = *other;
    *other = kept;
  }
  for (int32_t i = 0; i < count; i += 4) transform_four(z + i);
  for (int32_t size = 4; size < count; size *= 2) {
    const int32_t step = count / size;
    for (struct complex_number* group = z; group < z + count; group += 2 * size) {
      const struct complex_number* twiddles = plan->twiddles;
      struct complex_number *even = group, *odd = group + size;
      for (int32_t k = 0; k < count; k += step, ++even, ++odd) {
        butterfly(*even, half_turned(*odd, twiddles[k]), even, odd);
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
 * them at one frequency, and joins them in one more stage. `a` and `b` lie equally far from the
 * two ends of z. */
static inline struct complex_number separated(struct complex_number a, struct complex_number b,
                                              struct complex_number twiddle) {
  struct complex_number odd, result;
  odd.re = (a.im >> 1) + (b.im >> 1);
  odd.im = (b.re >> 1) - (a.re >> 1);
  odd = half_turned(odd, twiddle);
  result.re = (a.re >> 2) + (b.re >> 2) + odd.re;
  result.im = (a.im >> 2) - (b.im >> 2) + odd.im;
  return result;
}

/* A magnitude is the true one times 2^14 / fft_size. */
static inline void find_magnitudes(const struct sound_plan* plan, const struct complex_number* z,
                                   uint32_t* magnitudes) {
  const int32_t count = plan->fft_size / 2, bins = plan->bins;
  for (int32_t k = 0; k < bins; ++k) {
    const struct complex_number x =
        separated(z[k], z[(count - k) & (count - 1)], plan->twiddles[k]);
    magnitudes[k] = magnitude_of(x.re, x.im);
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
  /* 2^14 * ln(1 + i / 16) */
  static const int16_t table[17] = {0,    993,  1930, 2816, 3656, 4455,  5218,  5946, 6643,
                                    7312, 7955, 8573, 9169, 9744, 10299, 10836, 11357};
  if (value == 0) return -16384;
  /* First write the value as 2^exponent * x / 2^15, where x / 2^15 is between 1 and 2. */
  int32_t exponent = 15;
  for (; value >> 24; value >>= 8) exponent += 8;
  uint32_t x = (uint32_t)value;
  for (; x >> 16; x >>= 1) ++exponent;
  for (; x >> 15 == 0; x <<= 1) --exponent;
  /* Then follow a straight line between two points of the table. */
  const int32_t point = (int32_t)(x >> 11) - 16, rest = (int32_t)(x & 2047);
  const int32_t fraction = table[point] + ((table[point + 1] - table[point]) * rest >> 11);
  return (int16_t)((exponent * 11357 + fraction + 32) >> 6); /* 11357 is 2^14 * ln(2) */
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

/* Writes mel_bands + 1 numbers: the logarithm of each band, and then the frame's loudness. */
static inline void band_logs(const struct sound_plan* plan, const int16_t* samples,
                             const uint32_t* magnitudes, int16_t* logs) {
  const uint16_t* weights = plan->weights;
  for (int32_t b = 0; b < plan->mel_bands; ++b) {
    logs[b] = natural_log(band_sum(plan->bands[b], weights, magnitudes));
    weights += plan->bands[b].bins;
  }
  logs[plan->mel_bands] = (int16_t)frame_loudness(plan, samples, logs);
}

/* All steps for one frame. `z` has room for fft_size / 2 numbers, and `magnitudes` for `bins`. */
static inline void frame_logs(const struct sound_plan* plan, const int16_t* samples,
                              struct complex_number* z, uint32_t* magnitudes, int16_t* logs) {
  window_frame(plan, samples, z);
  fourier_transform(plan, z);
  find_magnitudes(plan, z, magnitudes);
  band_logs(plan, samples, magnitudes, logs);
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
