#!/usr/bin/env bash
# Checks a convolution in Verilog against tiny's numbers for a layer, by default LeNet's conv2.
#
# Usage: run.sh [MODEL [LAYER]]
# The layer must be square, with no groups and with int8 weights. Needs build/bin/tiny, and Debian's
# iverilog and jq.
set -euo pipefail
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=$here/../..
tiny=$root/build/bin/tiny
out=$root/build/verilog
mkdir -p "$out"

model=${1:-$out/lenet.tiny}
layer=${2:-conv2}
(($# > 0)) || "$tiny" train lenet --epochs 1 --out "$model"
"$tiny" vectors "$model" "$root/data/pictures/7.png" --out "$out"

cd "$out"
mapfile -t parameters < <(jq -r --arg layer "$layer" '
  .layers[] | select(.name == $layer) | .inputs[0] as $in | .output as $out | {
    LAYER: (.name | tojson), CHANNELS: $in.shape[0], HEIGHT: $in.shape[1], WIDTH: $in.shape[2],
    FILTERS: $out.shape[0], ROWS: $out.shape[1], COLUMNS: $out.shape[2],
    KERNEL: .options.kernel[0], STRIDE: .options.stride[0], PADDING: .options.padding[0],
    IN_ZERO_POINT: $in.grid.zero_point, ZERO_POINT: $out.grid.zero_point,
    MIN_CODE: $out.grid.min_code, MAX_CODE: $out.grid.max_code
  } | to_entries[] | "-Pconv_test.\(.key)=\(.value)"' vectors.json)
if ((${#parameters[@]} == 0)); then
  echo "$model has no layer $layer" >&2
  exit 1
fi
iverilog -g2012 "${parameters[@]}" -o conv_test "$here/conv_test.v"
vvp conv_test
