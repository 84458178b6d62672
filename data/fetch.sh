#!/usr/bin/env bash
# Downloads a data set and checks it against checksums.txt.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)

usage() {
  cat <<END
usage: fetch.sh mnist|fashion-mnist|cifar-10|shakespeare|spoken-digits [--mirror URL] [--into FOLDER]

  --mirror URL    download from this folder on a server, and from nowhere else
  --into FOLDER   put the files here (default: $here/NAME)
END
}

fail() {
  echo "fetch.sh: $1" >&2
  exit "${2:-1}"
}

name='' mirror='' folder=''
while (($#)); do
  case $1 in
    -h | --help) usage && exit ;;
    --mirror=* | --into=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" ;;
    --mirror | --into)
      [[ -n ${2:-} ]] || fail "$1 needs a value; see --help" 2
      if [[ $1 == --mirror ]]; then mirror=$2; else folder=$2; fi
      shift 2
      ;;
    *)
      [[ -z $name && $1 != -* ]] || fail "unexpected argument \"$1\"; see --help" 2
      name=$1
      shift
      ;;
  esac
done

files=({train,t10k}-{images-idx3,labels-idx1}-ubyte.gz)
case $name in
  mnist)
    sources=(https://ossci-datasets.s3.amazonaws.com/mnist
      https://storage.googleapis.com/cvdf-datasets/mnist)
    ;;
  fashion-mnist) sources=(http://fashion-mnist.s3-website.eu-central-1.amazonaws.com) ;;
  cifar-10 | cifar10)
    name=cifar-10
    sources=(https://www.cs.toronto.edu/~kriz)
    files=(cifar-10-binary.tar.gz)
    ;;
  shakespeare)
    sources=(https://raw.githubusercontent.com/karpathy/char-rnn/master/data/tinyshakespeare)
    files=(input.txt)
    ;;
  spoken-digits)
    sources=(https://github.com/Jakobovski/free-spoken-digit-dataset/archive)
    files=(26eb9aaf76e81b692f806f9140c2d2777410d7a1.tar.gz)
    ;;
  *) fail "expected mnist, fashion-mnist, cifar-10, shakespeare or spoken-digits, got \"$name\"; see --help" 2 ;;
esac
[[ -z $mirror ]] || sources=("${mirror%/}")
folder=${folder:-$here/$name}
command -v curl >/dev/null || fail "curl is missing; install it"

sha256() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi
}

# GitHub packs an archive anew for a download, so the names and the bytes of the sounds count.
# They stay unpacked in $waiting/recordings.
sum_of_recordings() (
  rm -rf "$waiting/recordings"
  tar -xzf - -C "$waiting" --strip-components 1 <"$1" 2>/dev/null && cd "$waiting/recordings" || exit 1
  LC_ALL=C
  { printf '%s\n' *.wav && cat ./*.wav; } | sha256 | cut -c-64
)

# is_intact FOLDER FILE. Sources pack the IDX files differently, so their unpacked bytes count.
is_intact() {
  local sum
  [[ -f $1/$2 ]] || return 1
  if [[ $name == spoken-digits ]]; then
    grep -qxF "$(sum_of_recordings "$1/$2")  $name/recordings" "$here/checksums.txt"
  elif [[ $2 == *.tar.gz ]]; then
    grep -qxF "$(sha256 <"$1/$2" | cut -c-64)  $name/$2" "$here/checksums.txt"
  else
    sum=$(gzip -dcf <"$1/$2" 2>/dev/null | sha256 | cut -c-64) || return 1
    grep -qxF "$sum  $name/${2%.gz}" "$here/checksums.txt"
  fi
}

# Files wait here until all are checked, so that a failed run leaves no half of a data set behind.
waiting=$(mktemp -d)
trap 'rm -rf "$waiting"' EXIT

download() {
  local source problem
  for source in "${sources[@]}"; do
    echo "downloading $source/$1" >&2
    if problem=$(curl --fail --location --silent --show-error --connect-timeout 20 \
      --speed-limit 1 --speed-time 60 --output "$waiting/$1" --url "$source/$1" 2>&1); then
      is_intact "$waiting" "$1" && return
      problem="its checksum is wrong"
    fi
  done
  fail "$source/$1: ${problem%%$'\n'*}; try again, or give another source with --mirror URL"
}

for file in "${files[@]}"; do
  is_intact "$folder" "$file" || download "$file"
done

mkdir -p -- "$folder"
for file in "${files[@]}"; do
  [[ ! -f $waiting/$file ]] || mv -- "$waiting/$file" "$folder/$file"
  if [[ $name == spoken-digits ]]; then # its authors test on the takes 0 to 4
    mkdir -p -- "$folder"/{train,test}
    mv -- "$waiting"/recordings/*_[0-4].wav "$folder/test"
    mv -- "$waiting"/recordings/*.wav "$folder/train"
  elif [[ $file == *.tar.gz ]]; then
    tar -xzf - -C "$folder" --strip-components 1 <"$folder/$file"
  fi
done
command="tiny train lenet --data $folder"
[[ $name != shakespeare ]] || command="tiny train gpt --data $folder/input.txt"
[[ $name != spoken-digits ]] || command="tiny train keywords --data $folder"
echo "$name is in $folder. Train on it with: $command --out $name.tiny"
