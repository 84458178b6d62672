#!/usr/bin/env bash
# tiny.exe must write the same files as Linux's command. Takes that command, and an empty folder.
set -euo pipefail
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
linux=$1 windows=$root/tests/windows/tiny.sh
mkdir "$2/linux" && cd "$2/linux"
python3 "$root/tests/windows/write_data.py"
cp "$root/data/cells.csv" "表 格.csv"
cp "$root/docs/glossary.md" "текст.txt"
cp -r "$root/data/pictures" "цифры"
cp "$root/tests/tiny/data/fixtures/keras.npz" "массивы.npz"
cp "$root"/tests/tiny/{onnx/fixtures/dynamo-free.onnx*,tflite/fixtures/gelu-int8.tflite} .
cp -r . ../windows

# Runs both commands. Their messages are shown only after a failure.
both() {
  local system
  for system in linux windows; do
    (cd "../$system" && "${!system}" "$@" 2>../messages) || { cat ../messages >&2 && return 1; }
  done >/dev/null
}

# The same, but what the commands print is compared too.
both_print() {
  "$linux" "$@" >>printed 2>&1
  (cd ../windows && "$windows" "$@" >>printed 2>&1)
}

brief=(--epochs 1 --limit 48 --batch 16)
both train lenet "${brief[@]}" --out "модель 1.tiny" # with the bundled sample
both train lenet "${brief[@]}" --arithmetic float --out float.json
both train lenet "${brief[@]}" --arithmetic integer --batch 1 --out integer.tiny
both train resnet "${brief[@]}" --out resnet.tiny
both train vit "${brief[@]}" --out vit.tiny
both train mlp --data "表 格.csv" --epochs 3 --out table.tiny
both train mlp --data "массивы.npz" --epochs 1 --out arrays.tiny
both train mlp --data "фото" --epochs 1 --label-pattern '^([^/]+)/' --test-pattern '/проба 0' --out photos.tiny
both train unet --data "клетки" --epochs 1 --out unet.tiny
both train keywords --data "звуки" --epochs 1 --out sound.tiny
both train conv1d --data "записи" --window 16 --epochs 1 --out logs.tiny
both train gpt --data "текст.txt" --steps 2 --batch 2 --out gpt.tiny

both quantize "модель 1.tiny" --out "целая.tiny"
both quantize sound.tiny --out sound-frozen.tiny
for format in onnx tflite c json; do both convert "целая.tiny" "целая.$format"; done
both convert sound-frozen.tiny sound.c
both convert dynamo-free.onnx from-onnx.tiny
both convert gelu-int8.tflite from-tflite.tiny
both vectors "целая.tiny" "цифры/7.png" --out "числа"
both explore "модель 1.tiny" "цифры/7.png" --out "страница.html"
both predict "целая.tflite" "цифры" --out "ответы.csv"
both predict unet.tiny "клетки/images" --out "маски"
both_print predict sound-frozen.tiny "звуки"
both_print eval table.tiny --data "表 格.csv" --json
both_print generate gpt.tiny --length 40
both_print step "целая.onnx" "цифры/4-photo.jpg"

# On Windows, the command itself expands wildcards, and takes either kind of slash.
"$linux" predict photos.tiny фото/*/*5.pgm --out wildcards.csv >/dev/null
(cd ../windows && "$windows" predict photos.tiny 'фото\*\ПРОБА?5.*' --out wildcards.csv >/dev/null)

diff -r . ../windows
echo "tiny.exe wrote the same files"
