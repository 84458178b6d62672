/* The BBC micro:bit's memory. run.sh says how much of it a program may have. */
MEMORY {
  flash (rx) : ORIGIN = 0x00000000, LENGTH = flash_size
  ram (rw) : ORIGIN = 0x20000000, LENGTH = ram_size
}

ENTRY(reset)

SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > flash
  .ARM.exidx : { *(.ARM.exidx*) } > flash
  .data : ALIGN(4) { data_start = .; *(.data*) . = ALIGN(4); data_end = .; } > ram AT > flash
  data_in_flash = LOADADDR(.data);
  .bss : { *(.bss*) *(COMMON) . = ALIGN(4); bss_end = .; end = .; } > ram
  .stack (NOLOAD) : { . += 512; } > ram /* so that the link fails if the stack has no room */
  stack_top = ORIGIN(ram) + LENGTH(ram);
}
