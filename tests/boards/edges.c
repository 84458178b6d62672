/* Checks that a model stays inside its buffers on a Cortex-M55, where no sanitizer runs. The input,
 * the output and the arena each lie once at the start and once at the end of a memory of QEMU's
 * mps3-an547. Reading or writing a byte outside that memory is a fault, which ends the program.
 * The macro MODEL is the name of a C file that was exported with the prefix "net". */
#define main self_test
#include MODEL
#undef main

int main(void) {
  static uint8_t input[NET_INPUT_SIZE], output[NET_OUTPUT_SIZE], arena[NET_ARENA_SIZE + 1];
  const uintptr_t start = 0x20000000, end = 0x20080000;
  const size_t sizes[] = {NET_INPUT_SIZE, NET_OUTPUT_SIZE, NET_ARENA_SIZE};
  for (int trial = 0; trial < 6; ++trial) {
    uint8_t* buffers[] = {input, output, arena};
    buffers[trial / 2] = (uint8_t*)(trial % 2 ? end - sizes[trial / 2] : start);
    memcpy(buffers[0], test_input, NET_INPUT_SIZE);
    net_run_in(buffers[0], buffers[1], buffers[2]);
  }
  return self_test();
}
