#!/usr/bin/env bash
# Builds a user's project, FOLDER/fetched, which gets tiny from a git URL. It first checks what such a
# project would compile by default, and then builds it with the options. CXX chooses the compiler.
# Usage: fetched.sh FOLDER [CMAKE_OPTION...]
# shellcheck source=tests/package/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# The working tree, committed or not.
git init -q --bare --initial-branch=main tiny.git
snapshot=(git -C "$checkout" --git-dir="$PWD/tiny.git" --work-tree=.)
"${snapshot[@]}" add --all
"${snapshot[@]}" -c user.name=test -c user.email=test@localhost commit -q -m snapshot

configure_consumer fetched -DFROM_URL="file://$PWD/tiny.git" -DTINY_WARNINGS_AS_ERRORS=ON
commands=$(grep '"command"' fetched/compile_commands.json)
! grep -E 'tiny-build/(tests|examples)|tiny-src/(tests|examples)|tiny_front' <<<"$commands" ||
  fail "more than the library would be built"
! grep 'CMakeFiles/tiny_.*\.dir' <<<"$commands" | grep -v -- ' -O3 ' ||
  fail "the library is not optimized where the parent has no build type"

configure_consumer fetched "${@:2}"
cmake --build fetched --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
train "$(find fetched -type f -name consumer)" fetched/_deps/tiny-src/data/sample
