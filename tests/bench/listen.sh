#!/usr/bin/env bash
# Counts the instructions of a sound model's C on an emulated Cortex-M4. It fails if the chip computes
# other codes than this computer, or if MLPerf Tiny's features need 2.5 million instructions or more.
# It needs what examples/cortex_m/run.sh does.
#
# Usage: listen.sh [FROZEN_SOUND_MODEL]   (default: a model that has MLPerf Tiny's features)
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
tiny=$root/build/bin/tiny board=$root/examples/cortex_m
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT

if (($# > 0)); then
  "$tiny" convert "$1" "$out/net.c" >/dev/null
else # this model only passes its input on
  echo '{"frozen": true, "input": [1, 49, 10], "scale": 0.585, "zero_point": 211,
         "layers": [{"kind": "flatten", "scale": 0.585, "zero_point": 211}]}' >"$out/net.json"
  "$tiny" convert "$out/net.json" "$out/net.c" --features "$root/examples/mlperf_keywords.json" >/dev/null
fi

sources=(-std=c99 -O2 -Wall -Wextra -Werror -I "$out" "$out/net.c" "$root/tests/bench/listen.c")
cc "${sources[@]}" -o "$out/host"
arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb "${sources[@]}" -nostartfiles --specs={nano,nosys}.specs \
  -Wl,--defsym=flash_size=4M,--defsym=ram_size=4M,-T,"$board/board.ld" "$board/board.c" -o "$out/chip"

read -r on_host _ < <("$out/host")
read -r on_chip features run stride < <(timeout 60 qemu-system-arm -machine mps2-an386 -icount shift=0 \
  -display none -serial none -monitor none -semihosting -kernel "$out/chip" 2>&1)
echo "Instructions: $features for a window's features, $run for the layers, $stride for a stride of the stream"
[[ $on_chip == "$on_host" ]] || { echo "The chip's codes differ from this computer's." && exit 1; }
(($# > 0 || features < 2500000))
