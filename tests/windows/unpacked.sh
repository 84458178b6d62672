#!/usr/bin/env bash
# The zip must be complete, and need nothing but Windows. Takes the folder that it was unpacked to.
set -euo pipefail
tiny=$(realpath "$(dirname "${BASH_SOURCE[0]}")")/tiny.sh
cd "$1"
trap 'echo "$0: failed: $BASH_COMMAND" >&2' ERR

libraries=$(x86_64-w64-mingw32-objdump -p tiny.exe | sed -n 's/.*DLL Name: //p' | sort | xargs)
[[ $libraries == "ADVAPI32.dll KERNEL32.dll msvcrt.dll" ]]
for file in LICENSE data/README.md sources/tiny.tar.gz licences/{README,LGPL-2.1}.txt \
  licences/{zlib,lib{zip,csv,exif,sndfile,fmt,cereal,cli11,stb,protozero,flatbuffers},nlohmann-json3}.txt; do
  [[ -s $file ]]
done

# The manual's first two commands.
"$tiny" train lenet --epochs 1 --out lenet.tiny &>/dev/null
[[ $("$tiny" predict lenet.tiny 'data\pictures\*.png' --show) == *"data/pictures/7.png: 7 "* ]]

# Wine also sees the checkout. If the zip's digits are the ones in use, their loss is noticed.
mv data/sample/train-labels-idx1-ubyte.gz .
[[ $("$tiny" train lenet --epochs 1 2>&1 || true) == "tiny: "*"-windows/data/sample"* ]]
mv train-labels-idx1-ubyte.gz data/sample
echo "The zip is complete."
