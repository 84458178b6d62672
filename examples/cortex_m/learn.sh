#!/usr/bin/env bash
# LeNet learns rotated digits on two emulated chips. On a Cortex-M4 with 256 KB of RAM, all layers
# learn. On the micro:bit's Cortex-M0 with 16 KB, only the last layer learns. The script then turns
# what each chip has learned into a model file.
#
# Usage: learn.sh [MNIST_FOLDER]
# It needs the same tools as run.sh. Without MNIST_FOLDER, LeNet is first trained on the bundled
# sample, and is less accurate.
set -euo pipefail
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=$here/../..
tiny=$root/build/bin/tiny
out=$root/build/cortex_m/learn
mkdir -p "$out"

model=$out/lenet-frozen.tiny
"$tiny" train lenet --data "${1:-$root/data/sample}" --out "$out/lenet.tiny"
"$tiny" quantize "$out/lenet.tiny" --out "$model"

# adapt LAYERS MACHINE RAM LEAST_SCORE COMPILER_FLAG...
adapt() {
  mkdir -p "$out/$2" && cd "$out/$2"
  local split before after
  for split in train test; do
    gzip -dc "$root/data/sample/$split-images-idx3-ubyte.gz" >"$split-images"
    gzip -dc "$root/data/sample/$split-labels-idx1-ubyte.gz" >"$split-labels"
  done
  "$tiny" convert "$model" lenet.c --learn "$1" | grep RAM
  # With no float registers, any float would call the compiler's library. nm checks for that.
  arm-none-eabi-gcc -mthumb "${@:5}" -mgeneral-regs-only -std=c99 -O2 -Wall -Wextra -Werror -I . \
    -nostartfiles --specs=nano.specs -Wl,--defsym=flash_size=256K,--defsym=ram_size="$3" \
    -Wl,-T,"$here/board.ld" -o learn.elf "$here/board.c" "$here/learn.c" lenet.c
  if arm-none-eabi-nm learn.elf | grep -E '__aeabi_([fd]|u?[il]2[fd])'; then return 1; fi
  timeout 600 qemu-system-arm -machine "$2" -display none -serial none -monitor none \
    -semihosting -kernel learn.elf 2>scores
  { read -r before && read -r after; } <scores
  echo "With --learn $1 in $3 of RAM ($2): from $((10#$before))% to $((10#$after))%"
  "$tiny" convert "$model" learned.tiny --state state
  ((10#$before < 65 && 10#$after > $4))
}

adapt fc3 microbit 16K 65 -mcpu=cortex-m0 &
adapt all mps2-an386 256K $(($# > 0 ? 82 : 65)) -mcpu=cortex-m4 -mfloat-abi=hard
wait $!
