#!/usr/bin/env bash
# Compiles the libraries that tiny needs for another system, from Debian's sources, into FOLDER/root.
# The lab and tiny.exe link to them. If that folder exists, nothing is done.
#
#   CC=COMPILER AR=ARCHIVER cross_libraries.sh FOLDER TOOLCHAIN.cmake
set -euo pipefail
toolchain=$(realpath "$2")
mkdir -p "$1" && cd "$1"
[[ ! -d root ]] || exit 0

# This leaves the system's own lists of packages alone.
rm -rf sources && mkdir -p sources/{lists/partial,root/{bin,include/libexif,lib}} && cd sources
release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
# shellcheck disable=SC2016 # apt fills these in
apt-get indextargets --format 'deb-src $(REPO_URI) $(CODENAME) $(COMPONENT)' "Codename: $release" |
  sort -u >sources.list
apt=(apt-get -qq -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=-
  -o Dir::Cache="$PWD" -o Dir::State::Lists="$PWD/lists" -o APT::Sandbox::User="$(id -un)")
"${apt[@]}" update
"${apt[@]}" source zlib libcsv libexif libzip libsndfile >/dev/null

ln -s /usr/include/{CLI,cereal,doctest,flatbuffers,fmt,nlohmann,protozero,stb} root/include
ln -s /usr/bin/flatc root/bin
cp zlib-*/{zlib,zconf}.h libcsv-*/csv.h root/include
cp libexif-*/libexif/*.h root/include/libexif
echo '#include <stdint.h>' >root/include/libexif/_stdint.h
echo '#define GETTEXT_PACKAGE "libexif"' >config.h

# For a library that needs no configuring. Takes its name and its C files.
compile() {
  mkdir "objects-$1"
  (cd "objects-$1" && "$CC" -O2 -w -c -I.. -I../root/include -I"$(echo ../libexif-*/)" \
    -DZ_HAVE_UNISTD_H "${@:2}")
  "$AR" rc "root/lib/lib$1.a" "objects-$1"/*.o
}

# For a library that has a CMakeLists.txt. Takes its folder and its options. CMake's many test programs
# must not get the -O1, or Emscripten would compile its C library again for them.
install() {
  cmake -S "$1" -B "$1/build" -G Ninja -Wno-dev -Wno-deprecated --log-level=ERROR --toolchain "$toolchain" \
    -DCMAKE_{INSTALL_PREFIX,FIND_ROOT_PATH}="$PWD/root" -DCMAKE_INSTALL_LIBDIR=lib \
    -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_FLAGS_RELEASE=-O1 -DCMAKE_C_FLAGS=-w \
    -DBUILD_{SHARED_LIBS,EXAMPLES}=OFF "${@:2}"
  cmake --build "$1/build" --target install >/dev/null
}

compile z "$PWD"/zlib-*/*.c
compile csv "$PWD"/libcsv-*/libcsv.c
compile exif "$PWD"/libexif-*/libexif/{.,*}/*.c
install libzip-*/ -DBUILD_{TOOLS,REGRESS,DOC}=OFF -DZLIB_ROOT=/ \
  -DENABLE_{COMMONCRYPTO,GNUTLS,MBEDTLS,OPENSSL,WINDOWS_CRYPTO,BZIP2,LZMA}=OFF
install libsndfile-*/ -DBUILD_{PROGRAMS,TESTING}=OFF -DENABLE_{EXTERNAL_LIBS,MPEG,CPACK}=OFF \
  -DINSTALL_MANPAGES=OFF
mv root ..
