#!/usr/bin/env bash
# The pretty-printers, in gdb. It needs build/bin/gdb_subject.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

shown=$(gdb -nx -batch -x tiny/explain/gdb/printers.py -ex run -ex 'frame function main' \
  -ex 'info locals' build/bin/gdb_subject 2>&1)

while read -r expected; do
  grep -qF -- "$expected" <<<"$shown" && continue
  printf 'gdb did not show: %s\n%s\n' "$expected" "$shown" >&2
  exit 1
done <<'END'
[1,0,0] = 2.54  1
grid = scale 0.01, zero point 100, codes 0 (-1) to 255 (1.55)
codes = 2x1x1x2 uint8, scale 0.01, zero point 100
[0,0,0] = 227 (1.27)  50 (-0.5)
weights = 2x1x1x2 int8, 2 scales along axis 0
[0,0,0] = 127 (1.27)  -50 (-0.5)
[1,0,0] = 127 (2.54)  50 (1)
rescale = 41 / 2^13 = 0.00500488
[0,1,0] = 50 (-0.5)  200 (1)
factor = 100 - 100 at [0,0,-1,0] (padding)
END
echo "The printers work in gdb."
