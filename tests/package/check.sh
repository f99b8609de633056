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
unset LD_LIBRARY_PATH WEFT_BACKEND WEFT_RECORD WEFT_FALLBACK
export WEFT_CACHE_DIR=off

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
  WEFT_FALLBACK=error expect precompiled "$1/precompiled"
  expect "precompiled, beside the compiler" "$1/precompiled_with_jit"
  local program
  for program in runtime_only precompiled; do
    [[ $(ldd "$1/$program") != *LLVM* ]] || fail "$1/$program loads LLVM"
  done
  ! ldd "$1/with_jit" | grep -E 'blas|lapack|fftw|mpi' || fail "$1/with_jit loads libraries that it does not use"
}

# check_cmake_project NAME OPTION...
check_cmake_project() {
  local folder=$scratch/$1
  cmake -S "$here" -B "$folder" -G Ninja --log-level=WARNING "${@:2}" >/dev/null
  cmake --build "$folder"
  expect compiled "$folder/plugin_host" "$folder/libplugin.so"

  # The first recording is empty, so the checks pass only if the kernels follow a change to it.
  local recording="$folder/a recording.weft"
  printf 'weft recording 1\nend of recording\n' >"$recording"
  cmake -S "$here" -B "$folder" --log-level=WARNING -DRECORDING="$recording" >/dev/null
  cmake --build "$folder"
  WEFT_RECORD=$recording expect compiled "$folder/with_jit"
  cmake --build "$folder"
  check_programs "$folder"
  expect precompiled "$folder/plugin_host" "$folder/libprecompiled_plugin.so"
}

check_smallest() {
  local folder=$scratch/smallest
  cmake -S "$here/smallest" -B "$folder" -G Ninja -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
  cmake --build "$folder"
  WEFT_RECORD=$folder/app.weft expect "[14. 77.]" "$folder/app"
  cmake "$folder" -DRECORDING="$folder/app.weft" >/dev/null
  cmake --build "$folder"
  WEFT_FALLBACK=error expect "[14. 77.]" "$folder/shipped"
}

check_is_static() {
  local program
  for program in with_jit runtime_only precompiled precompiled_with_jit; do
    [[ $(ldd "$1/$program") != *libweft* ]] || fail "$1/$program loads a shared weft"
  done
}

pkg_config() { PKG_CONFIG_PATH=$libdir/pkgconfig pkg-config "$@"; }

# link_with_pkg_config PROGRAM PACKAGE [OBJECT]
link_with_pkg_config() {
  local flags
  read -a flags < <(pkg_config --libs "$2")
  "${CXX:-c++}" -Wl,--as-needed "$scratch/main.o" "$scratch/use_weft.o" "${@:3}" "${flags[@]}" -o "$1"
}

# check_pkg_config SUFFIX
check_pkg_config() {
  local folder=$scratch/pkg-config$1 flags source
  mkdir -p "$folder"
  read -a flags < <(pkg_config --cflags "weft$1")
  for source in main use_weft; do "${CXX:-c++}" -std=c++20 "${flags[@]}" -c "$here/$source.cpp" -o "$scratch/$source.o"; done
  link_with_pkg_config "$folder/with_jit" "weft$1"
  link_with_pkg_config "$folder/runtime_only" "weft-runtime$1"
  WEFT_RECORD=$folder/app.weft expect compiled "$folder/with_jit"
  "$prefix/bin/weft-aot" "$folder/app.weft" -o "$folder/kernels.o"
  link_with_pkg_config "$folder/precompiled" "weft-runtime$1" "$folder/kernels.o"
  link_with_pkg_config "$folder/precompiled_with_jit" "weft$1" "$folder/kernels.o"
  check_programs "$folder"
}

check_science_with_pkg_config() {
  local object=$scratch/science.o flags
  read -a flags < <(pkg_config --cflags weft-linalg weft-fft weft)
  "${CXX:-c++}" -std=c++20 "${flags[@]}" -c "$here/science.cpp" -o "$object"
  read -a flags < <(pkg_config --libs weft-linalg weft-fft weft)
  "${CXX:-c++}" -Wl,--as-needed "$object" "${flags[@]}" -o "$scratch/science"
  expect compiled "$scratch/science"
  read -a flags < <(pkg_config --libs weft-linalg weft-fft)
  "${CXX:-c++}" -Wl,--as-needed "$object" "${flags[@]}" -o "$scratch/science"
  expect interpreted "$scratch/science"
}

check_cluster_with_pkg_config() {
  local flags
  read -a flags < <(pkg_config --cflags --libs weft-mpi weft)
  mpicxx -std=c++20 "$here/cluster.cpp" "${flags[@]}" -o "$scratch/cluster"
  expect compiled "$scratch/cluster"
}

# The C compiler links no C++ library by itself.
check_c_program() {
  local folder=$scratch/c example=$root/examples/c_library flags
  mkdir -p "$folder"
  read -a flags < <(pkg_config --cflags --libs weft)
  "${CXX:-c++}" -std=c++20 "$example/generate.cpp" "${flags[@]}" -o "$folder/generate"
  "$folder/generate" "$folder/kernels"
  read -a flags < <(pkg_config --libs weft-runtime-static)
  "${CC:-cc}" -I"$folder" "$example/main.c" "$folder/kernels.a" "${flags[@]}" -o "$folder/main"
  "$folder/main"
}

rm -rf "$scratch"
cmake --install "$build" --prefix "$scratch/installed" >/dev/null
mv "$scratch/installed" "$prefix"
libdir=$(dirname "$(find "$prefix" -name libweft.so)")

! grep -rIlF -e "$root/" -e "$build" -e "$scratch" "$prefix" || fail "these files name a folder of the build"
for library in libweft{,-runtime,-linalg,-fft,-mpi}.so; do
  [[ $(ldd "$libdir/$library") != *"not found"* ]] || fail "$library cannot find a library that it needs"
  foreign=$(nm -D --defined-only --format=just-symbols "$libdir/$library" | sed -E '/^(_Z[A-Z]+4weft|weft_)/d')
  [[ -z $foreign ]] || fail "$library exports symbols that are not weft's: $foreign"
done

check_smallest
check_cmake_project find_package -DCMAKE_PREFIX_PATH="$prefix" -DUSES_MPI=ON
expect compiled "$scratch/find_package/science"
expect compiled "$scratch/find_package/cluster"
check_cluster_with_pkg_config

[[ $(ldd "$prefix/bin/weft-aot") == *"libweft.so"*" => $prefix/"* ]] || fail "weft-aot does not use its own prefix"
check_pkg_config ""
check_science_with_pkg_config

check_pkg_config -static
check_is_static "$scratch/pkg-config-static"
check_c_program
static=$scratch/static
check_cmake_project static -DCMAKE_PREFIX_PATH="$prefix" -DIS_STATIC=ON
check_is_static "$static"
# Each of these has a weft of its own, and must see only its own counts.
cp "$static/libplugin.so" "$static/libsecond.so"
expect $'compiled\nprecompiled\ncompiled\ncompiled' "$static/plugin_host" \
  "$static"/lib{plugin,precompiled_plugin,second}.so "$scratch/find_package/libplugin.so"
[[ $(cmake "$static" -DMIXES_LINKAGES=ON 2>&1) == *WEFT_LINKAGE* ]] || fail "a program may link both forms of weft"

# This build compiles each file alone, as a user's does, which finds the missing includes that a group hides.
check_cmake_project fetch_content -DWEFT_GIT_URL="file://$root" -DWEFT_GIT_TAG="$(git -C "$root" rev-parse HEAD)"
expect compiled "$scratch/fetch_content/science"

configured=$(cmake -S "$root" -B "$scratch/no_llvm" -G Ninja -DWEFT_RUNTIME_ONLY=ON -DCMAKE_DISABLE_FIND_PACKAGE_LAPACK=ON)
[[ $configured == *"leaving out weft::linalg"* ]] || fail "a build without LAPACK does not say what it leaves out"
! grep -iE '^(llvm|cli11)' "$scratch/no_llvm/CMakeCache.txt" || fail "WEFT_RUNTIME_ONLY looked for LLVM or CLI11"

echo "package: passed"
