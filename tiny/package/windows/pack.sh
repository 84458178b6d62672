#!/usr/bin/env bash
# Packs build-windows/bin/tiny.exe into build-windows/tiny-VERSION-windows.zip.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../../.."

name=tiny-$(sed -n 's/^set(PROJECT_VERSION \(.*\))$/\1/p' CMakeLists.txt)-windows
folder=build-windows/$name
rm -rf build-windows/tiny-*-windows{,.zip}
mkdir -p "$folder"/{licences,sources}

for_users=(README.md CHANGELOG.md LICENSE data/{README.md,cells.csv,pictures,sample} docs examples)
tar -c --exclude=__pycache__ "${for_users[@]}" | tar -x -C "$folder"
cp build-windows/bin/tiny.exe "$folder"

# Everything that is compiled into tiny.exe. Debian's files refer to the texts in common-licenses.
cp tiny/package/windows/licences.txt "$folder/licences/README.txt"
for library in zlib libzip libcsv libexif libsndfile; do
  cp build-windows/sources/"$library"-*/debian/copyright "$folder/licences/$library.txt"
done
for package in lib{fmt,cereal,cli11,stb,protozero,flatbuffers}-dev nlohmann-json3-dev \
  mingw-w64-common gcc-mingw-w64-base; do
  cp "/usr/share/doc/$package/copyright" "$folder/licences/${package%-dev}.txt"
done
for licence in Apache-2.0 GPL-3 LGPL-2.1; do
  cp "/usr/share/common-licenses/$licence" "$folder/licences/$licence.txt"
done

# The LGPL asks that a user can change these three libraries, and link tiny.exe to them again.
cp build-windows/sources/lib{csv,exif,sndfile}_* "$folder/sources"
tar -czf "$folder/sources/tiny.tar.gz" --exclude={__pycache__,node_modules} --transform='s,^,tiny/,S' \
  "${for_users[@]}" CMakeLists.txt CMakePresets.json run kernels layers tiny tests

(cd build-windows && zip -qr "$name.zip" "$name")
rm -r "$folder"
