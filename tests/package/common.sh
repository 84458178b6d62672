# What the scripts here share. Each takes an empty folder outside the checkout to work in.
# shellcheck shell=bash
set -euo pipefail
checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
cd -P "${1:?give an empty folder to work in}"

fail() {
  echo "$0: $*" >&2
  exit 1
}

# The user's project. Whichever of our headers it has no use for is a trap there.
cp -r "$checkout/tests/package/consumer" .
for header in "$checkout"/{layers,kernels}/*.h csv.h; do
  trap_file=consumer/${header#"$checkout"/}
  [[ -e $trap_file ]] || echo "#error tiny included its user's header" >"$trap_file"
done

# configure_consumer FOLDER OPTION...
configure_consumer() {
  cmake -S consumer -B "$@" --log-level=WARNING -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
}

# train PROGRAM SAMPLE [ARGUMENT]: checks that it learns, from the sample in the expected place.
train() {
  "$1" "$1.tiny" "${@:3}" | tee "$1.log"
  grep -qxF "sample: $PWD/$2" "$1.log" || fail "$1 did not use $2"
}
