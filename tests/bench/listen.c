/* Prints the instructions that a sound model's C needs, and a checksum of what it computes.
 * listen.sh runs it. On its board, SysTick counts down once in 40 instructions. */
#include <stdio.h>

#include "meters.h"
#include "net.h"

static unsigned long instructions_since(uint32_t before) { return 40UL * ticks_since(before); }

int main(void) {
  static int16_t samples[NET_SAMPLES];
  static uint8_t input[NET_INPUT_SIZE], output[NET_OUTPUT_SIZE];
  /* Loud noise fills every band with large numbers, so it takes the longest. */
  uint32_t random = 1, checksum = 0;
  for (int32_t i = 0; i < NET_SAMPLES; ++i) {
    random = random * 1664525 + 1013904223;
    samples[i] = (int16_t)((int32_t)(random >> 16) - 32768);
  }
  start_clock();

  uint32_t before = tick[2];
  net_features(samples, input);
  const unsigned long for_features = instructions_since(before);
  for (int32_t i = 0; i < NET_INPUT_SIZE; ++i) checksum = 31 * checksum + input[i];

  before = tick[2];
  net_run(input, output);
  const unsigned long for_run = instructions_since(before);

  for (int32_t i = 0; i < NET_SAMPLES; ++i) net_push(samples[i], output);
  before = tick[2];
  for (int32_t i = 0; i < NET_STRIDE; ++i) net_push(samples[i % NET_SAMPLES], output);
  const unsigned long for_stride = instructions_since(before);
  for (int32_t i = 0; i < NET_OUTPUT_SIZE; ++i) checksum = 31 * checksum + output[i];

  printf("%lu %lu %lu %lu\n", (unsigned long)checksum, for_features, for_run, for_stride);
  return 0;
}
