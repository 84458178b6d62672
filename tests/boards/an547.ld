/* The memory of QEMU's mps3-an547, a board with a Cortex-M55, for examples/cortex_m/board.c. The
 * memory at address 0 has only 512 KB, so it holds only the vector table. */
MEMORY {
  start (rx) : ORIGIN = 0x00000000, LENGTH = 512K
  flash (rx) : ORIGIN = 0x60000000, LENGTH = 4M
  ram (rw) : ORIGIN = 0x21000000, LENGTH = 4M
}

ENTRY(reset)

SECTIONS {
  .vectors : { KEEP(*(.vectors)) } > start
  .text : { *(.text*) *(.rodata*) } > flash
  .ARM.exidx : { *(.ARM.exidx*) } > flash
  .data : ALIGN(4) { data_start = .; *(.data*) . = ALIGN(4); data_end = .; } > ram AT > flash
  data_in_flash = LOADADDR(.data);
  .bss : { *(.bss*) *(COMMON) . = ALIGN(4); bss_end = .; end = .; } > ram
  stack_top = ORIGIN(ram) + LENGTH(ram);
}
