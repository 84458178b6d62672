#!/usr/bin/env bash
# The bar, Ctrl-C and the stepper of tiny.exe, in Wine's console.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
# shellcheck source=tests/terminal/tmux.sh
source tests/terminal/tmux.sh

# Wine's console passes escape codes on, but counts them as text. So it must be very wide.
terminal new-session -d -x 1200 -y 30 sh
tiny=tests/windows/tiny.sh model=$folder/модель.tiny
expect "█░" "$tiny train lenet --epochs 100000 --out $model; echo status \$?" Enter
expect "epoch      2/100000"
expect "Stopped, and saved $model" C-c
expect "status 130"

step="clear; $tiny step $model data/pictures/7.png --layer conv2 --at 1,3,4; echo status \$?"
expect "the output at 1,3,4   term 1 of 150" "$step" Enter
expect "▀"
expect "term 3 of 150" Space Enter
expect "term 2 of 150" BSpace
expect "at 1,4,5   term 2" Right Down
expect "at 2,3,4   term 2" "]" Up Left
expect "status 0" q
expect "term 1 of 150" "$step" Enter
expect "status 0" C-c
echo "The bar, Ctrl-C and the stepper work in Wine's console."
