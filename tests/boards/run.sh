#!/usr/bin/env bash
# The exported C of random networks passes its self-test on each kind of processor, and as C++. Then
# an Arduino library is built for an Uno, and runs. stage_boards in .ci/run names what this needs.
#
# Usage: run.sh EMPTY_FOLDER [FIRST_SEED COUNT]
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cd "$1"
export root
export warnings="-pedantic -Wall -Wextra -Wshadow -Werror"
export m55="-mcpu=cortex-m55 -mfloat-abi=hard"

# Builds a C file's self-test for each machine, and runs it there.
# shellcheck disable=SC2086,SC2317 # the lists of flags are split, and the machines called, by name
check() {
  local file=$1 program=${1%.c}.elf board=$root/examples/cortex_m
  local test="$warnings -DTINY_SELF_TEST -o $program"
  host() {
    g++ -x c++ -std=c++11 -fsanitize=address,undefined -fno-sanitize-recover $test "$file" && "./$program"
  }
  emulate() {
    timeout 60 qemu-system-arm -machine "$1" -display none -serial none -monitor none \
      -semihosting -kernel "$program"
  }
  arm() {
    arm-none-eabi-gcc -std=c99 -mthumb "$@" $test -nostartfiles --specs={nano,nosys}.specs \
      -Wl,--defsym=flash_size=4M,--defsym=ram_size=4M,-T,"$board/board.ld" "$board/board.c" "$file" &&
      emulate mps2-an386
  }
  helium() { # the arguments are a compiler and its flags
    local source=("$file")
    if [[ $file == wide* ]]; then source=(-I. -DMODEL="\"$file\"" "$root/tests/boards/edges.c"); fi
    "$@" -std=c99 $m55 $warnings -DTINY_SELF_TEST -c -o "$program.o" "${source[@]}" &&
      arm-none-eabi-gcc $m55 -nostartfiles --specs={nano,nosys}.specs -o "$program" \
        -T "$root/tests/boards/an547.ld" board_m55.o "$program.o" &&
      emulate mps3-an547
  }
  riscv() { riscv64-linux-gnu-gcc -std=c99 -O1 -static $test "$file" && qemu-riscv64 "$program"; }
  avr() {
    avr-g++ -x c++ -std=c++11 -mmcu=atmega1284p $warnings -fsyntax-only "$file" &&
      avr-gcc -std=c99 -Os -mmcu=atmega1284p $test "$root/tests/boards/avr_console.c" "$file" &&
      timeout 60 simavr -m atmega1284p -f 16000000 "$program"
  }
  local machine said machines
  local gcc_m55="helium arm-none-eabi-gcc -O2"
  local clang_m55="helium clang --target=arm-none-eabi --sysroot=/usr/lib/arm-none-eabi -Os"
  machines=(host "arm -mcpu=cortex-m4 -O2 -Iold_gcc" "arm -mcpu=cortex-m0 -Os" riscv avr)
  # To save time, each compiler for the Cortex-M55 takes only some of the files.
  case $file in
  wide*[13].c) machines=("$gcc_m55") ;;
  wide*) machines=("$clang_m55") ;;
  net_tflite.c) machines+=("$gcc_m55" "$clang_m55") ;;
  net*[14].c) machines+=("$gcc_m55") ;;
  net*[27].c) machines+=("$clang_m55") ;;
  esac
  for machine in "${machines[@]}"; do
    said=$($machine 2>&1) || true
    if [[ $said != *"self-test passed"* ]]; then
      printf '%s on %s:\n%s\n' "$file" "$machine" "$said"
      return 1
    fi
  done
}
export -f check

# Before GCC 10, arm_acle.h had no functions for the Cortex-M4's instructions.
mkdir old_gcc
touch old_gcc/arm_acle.h
# shellcheck disable=SC2086 # the list of flags is split
arm-none-eabi-gcc $m55 -c "$root/examples/cortex_m/board.c" -o board_m55.o

tiny=$root/build/bin/tiny
"$root/build/bin/write_random_c" "${2:-100}" "${3:-16}"
"$tiny" convert "$root/tests/tiny/tflite/fixtures/picture-int8.tflite" net_tflite.c &>/dev/null
# shellcheck disable=SC2016 # that is the inner shell's $1
printf '%s\n' net*.c wide*.c | xargs -P "$(nproc)" -n 1 bash -c 'check "$1"' -
echo "All self-tests pass."

"$tiny" train mlp --data "$root/data/cells.csv" --epochs 3 --out cells.tiny &>/dev/null
"$tiny" quantize cells.tiny --out frozen.tiny >/dev/null
"$tiny" convert frozen.tiny libraries/Cells --arduino &>/dev/null
mkdir uno
# Debian's Arduino core lacks DECIMAL_DIG with its own compiler.
arduino-builder -hardware=/usr/share/arduino{/hardware,-builder} -tools /usr/bin -libraries libraries \
  -fqbn arduino:avr:uno -prefs compiler.cpp.extra_flags=-DDECIMAL_DIG=9 -build-path "$PWD/uno" \
  libraries/Cells/examples/*/*.ino
# The sketch never ends, so the simulator is stopped when the answer has come.
exec 3< <(exec timeout 60 simavr -m atmega328p -f 16000000 uno/*.elf 2>&1)
simulator=$!
grep -m 1 -E 'codes [0-9]+ [0-9]+; class (benign|malignant)' <&3
kill "$simulator"
