#!/usr/bin/env bash
# Tests tiny.exe under Wine. Takes an empty folder. It needs the zip, the test programs in
# build-windows/bin, and Linux's command and its tests in build/bin.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

# A new Windows, with nothing installed. Wine must not offer to download .NET or a browser.
export WINEPREFIX=$1/wine WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe=' WINEDEBUG=-all
export LC_ALL=C.UTF-8
unset DISPLAY TMPDIR
mkdir "$WINEPREFIX"
wineserver --persistent # or else Windows would start anew for each command
trap 'wineserver --kill' EXIT
wine wineboot --init &>/dev/null

wine build-windows/bin/test_kernels.exe
wine build-windows/bin/test_files.exe

# From here on, the command is the one in the zip, and all files are in this folder.
folder="$1/мои файлы 文件"
mkdir "$folder"
unzip -q build-windows/tiny-*-windows.zip -d "$folder"
unpacked=$(echo "$folder"/tiny-*-windows)
export TINY_EXE=$unpacked/tiny.exe TINY_TEST_COMMAND=$PWD/tests/windows/tiny.sh

tests/windows/unpacked.sh "$unpacked"
tests/windows/same_files.sh "$PWD/build/bin/tiny" "$folder"
suites=$(printf '*/%s_test.cpp\n' boards convert lost_files released signals text train use | paste -sd,)
TMPDIR=$folder TINY_TEST_DATA='' build/bin/test_command --source-file="$suites" \
  --test-case-exclude="$(grep -v '^#' tests/windows/left_out.txt | paste -sd,)"
tests/windows/terminal.sh
