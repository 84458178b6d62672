#!/usr/bin/env bash
# `tiny step` in a real terminal. It needs build/bin/tiny.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
# shellcheck source=tests/terminal/tmux.sh
source tests/terminal/tmux.sh

step="build/bin/tiny step $folder/m.tiny data/pictures/7.png --layer conv2 --at 1,3,4"
terminal new-session -d -x 80 -y 24 sh
build/bin/tiny train lenet --limit 256 --epochs 1 --out "$folder/m.tiny" &>/dev/null
printed=$($step)

expect "conv2 + relu2: the output at 1,3,4   term 1 of 150" "stty -g >$folder/before; $step" Enter
expect "▀"
expect "channel 0 (0 to 5)"
expect "term 13 of 150" -N 12 Space
expect "$(awk '$1 == 13 { printf "=%8s%10s", $(NF-1), $NF }' <<<"$printed")"
expect "term 12 of 150" b
expect "at 1,4,5   term 12" Right Down
expect "at 2,4,5   term 12" "]"
expect "maxpool1: the output at 0,6,6" p
expect "conv1 + relu1: the output at 0,1" p
expect "conv2 + relu2: the output at 2,4,5   term 12" r r
expect "$(grep ^result <<<"$printed")" "[" Up Left e
expect "This is the edge." "[" "["
expect "the gradient of the input" g
expect "left table turned 180°"
expect "in codes" g e
terminal resize-window -x 60 -y 15
expect "Needs 80 x 20"
terminal resize-window -x 100 -y 40
expect "q quit"

# Both ways out leave the terminal as it was.
restored="clear; stty -g | cmp - $folder/before && echo as | sed 's/$/ before/'"
expect "as before" q "$restored" Enter
expect "term 1 of 150" "NO_COLOR=1 $step" Enter
expect "@"
expect "multiplier" C-c
expect "as before" "$restored" Enter

# A pool's gradient lists its window, and a step that is too wide goes on in the next line.
terminal resize-window -x 80 -y 24
expect "wins    product" "clear; ${step/conv2/maxpool1} --pass input-grad" Enter
expect $'the others get\n            0\n' e
expect "as before" q "$restored" Enter

printf 'to be, or not to be\n%.0s' {1..9} >"$folder/text.txt"
build/bin/tiny train gpt --data "$folder/text.txt" --input 1x1x8 --steps 1 --out "$folder/t.tiny" &>/dev/null
expect 'the output for "e" at 3,0,4   row 1 of 42' \
  "clear; build/bin/tiny step $folder/t.tiny --prompt 'to be' --at 3,0,4 --key 1" Enter
expect "times the key of step 2" ">"
expect "Table 2 of 3: From scores to weights" Tab
expect '>   4 "e"' m
expect "block1_keys: the output for \"t\"" m p
expect "the tuned kernel gave the same result" r e
echo "The stepper works in tmux."
