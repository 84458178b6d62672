#!/usr/bin/env bash
# Trains LeNet, exports it as C, and runs it on an emulated Cortex-M0 within 70 KB of flash and 8 KB
# of RAM. It fails if the chip's answers differ from the library's.
#
# Usage: run.sh [FROZEN_LENET]
# Needs build/bin/tiny, and Debian's gcc-arm-none-eabi, libnewlib-arm-none-eabi and qemu-system-arm.
set -euo pipefail
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=$here/../..
tiny=$root/build/bin/tiny
out=$root/build/cortex_m
mkdir -p "$out"

model=${1:-$out/lenet-frozen.tiny}
if (($# == 0)); then
  "$tiny" train lenet --epochs 2 --out "$out/lenet.tiny"
  "$tiny" quantize "$out/lenet.tiny" --out "$model"
fi
"$tiny" convert "$model" "$out/lenet.c"

# The first three test digits, after the 16 bytes of the IDX header.
gzip -dc "$root/data/sample/test-images-idx3-ubyte.gz" >"$out/images"
od -An -v -tu1 -j16 -N$((3 * 784)) "$out/images" | sed -E 's/[0-9]+/&,/g' >"$out/pictures.inc"

# build PROGRAM FLASH RAM ARGUMENT...
build() {
  arm-none-eabi-gcc -mcpu=cortex-m0 -mthumb -std=c99 -Os -Wall -Wextra -Werror -I "$out" \
    -ffunction-sections -Wl,--gc-sections -nostartfiles --specs=nano.specs \
    -Wl,--defsym=flash_size="$2",--defsym=ram_size="$3" -Wl,-T,"$here/board.ld" \
    -o "$out/$1" "$here/board.c" "$out/lenet.c" "${@:4}"
}

emulate() {
  timeout 60 qemu-system-arm -machine microbit -display none -serial none -monitor none \
    -semihosting -kernel "$out/$1" 2>&1
}

echo "Every layer's codes, against the library's:"
build self_test.elf 256K 16K -DTINY_SELF_TEST --specs=nosys.specs
emulate self_test.elf

build digits.elf 70K 8K "$here/main.c"
(cd "$out" && arm-none-eabi-size digits.elf)
on_chip=$(emulate digits.elf | paste -sd,)
in_library=$("$tiny" eval "$model" --json | sed -E 's/.*"predictions":\[(.,.,.).*/\1/')
echo "The Cortex-M0 reads $on_chip, and the library $in_library."
[[ $on_chip == "$in_library" ]]
