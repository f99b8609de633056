#!/usr/bin/env bash
# Usage: check.sh BUILD SCRATCH
# Installs the build in BUILD, moves the prefix, and uses weft in each way that an outside project can.
# SCRATCH is emptied first. FetchContent takes the last commit, not the working tree.
set -euo pipefail

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
root=$(realpath "$here/../..")
build=$(realpath "$1")
scratch=$(realpath -m "$2")
prefix=$scratch/moved
unset LD_LIBRARY_PATH WEFT_BACKEND

fail() {
  echo "package: $*" >&2
  exit 1
}

# expect OUTPUT COMMAND...
expect() {
  local output
  output=$("${@:2}") || fail "$2 failed: $output"
  [[ $output == "$1" ]] || fail "$2 should have said '$1', but said '$output'"
  echo "package: ${2#"$scratch/"}: $output"
}

check_programs() {
  expect compiled "$1/with_jit"
  expect interpreted "$1/runtime_only"
  [[ $(ldd "$1/runtime_only") != *LLVM* ]] || fail "$1/runtime_only loads LLVM"
}

# check_cmake_project NAME OPTION...
check_cmake_project() {
  local folder=$scratch/$1
  cmake -S "$here" -B "$folder" -G Ninja --log-level=WARNING "${@:2}" >/dev/null
  cmake --build "$folder"
  check_programs "$folder"
  expect compiled "$folder/plugin_host" "$folder/libplugin.so"
}

# build_with_pkg_config PROGRAM PACKAGE
build_with_pkg_config() {
  local flags
  read -a flags < <(PKG_CONFIG_PATH=$libdir/pkgconfig pkg-config --cflags --libs "$2")
  mkdir -p "$scratch/pkg-config"
  "${CXX:-c++}" -std=c++20 -Wl,--as-needed "$here/main.cpp" "$here/use_weft.cpp" "${flags[@]}" \
    -o "$scratch/pkg-config/$1"
}

rm -rf "$scratch"
cmake --install "$build" --prefix "$scratch/installed" >/dev/null
mv "$scratch/installed" "$prefix"
libdir=$(dirname "$(find "$prefix" -name libweft.so)")

! grep -rIlF -e "$root/" -e "$build" -e "$scratch" "$prefix" || fail "these files name a folder of the build"
for library in libweft.so libweft-runtime.so; do
  [[ $(ldd "$libdir/$library") != *"not found"* ]] || fail "$library cannot find a library that it needs"
  foreign=$(nm -D --defined-only --format=just-symbols "$libdir/$library" | sed -E '/^_Z[A-Z]+4weft/d')
  [[ -z $foreign ]] || fail "$library exports symbols from outside namespace weft: $foreign"
done

check_cmake_project find_package -DCMAKE_PREFIX_PATH="$prefix"

build_with_pkg_config with_jit weft
build_with_pkg_config runtime_only weft-runtime
check_programs "$scratch/pkg-config"

check_cmake_project fetch_content -DWEFT_GIT_URL="file://$root" -DWEFT_GIT_TAG="$(git -C "$root" rev-parse HEAD)"

cmake -S "$root" -B "$scratch/no_llvm" -G Ninja -DWEFT_RUNTIME_ONLY=ON >/dev/null
! grep -i '^llvm' "$scratch/no_llvm/CMakeCache.txt" || fail "WEFT_RUNTIME_ONLY looked for LLVM"

echo "package: passed"
