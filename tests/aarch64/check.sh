#!/usr/bin/env bash
# Usage: check.sh BUILD SCRATCH COUNT
# Builds weft for AArch64, and runs COUNT random programs under QEMU. Interpreted, compiled there, and precompiled here,
# they must give the bits that BUILD gives on this machine. SCRATCH/root holds the arm64 packages.
set -euo pipefail

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
build=$(realpath "$1")
cd "$2"
count=$3
precompiled_count=$((count / 5))
unset WEFT_BACKEND WEFT_RECORD WEFT_FALLBACK WEFT_TARGET WEFT_PROFILE
export WEFT_CACHE_DIR=off WEFT_NUM_THREADS=3

# x86-64-v2 has no FMA, and so has other bits.
WEFT_TARGET=x86-64-v3 "$build/tests/digests" 0 "$count" specialised >expected.txt
rm -f programs.weft
WEFT_RECORD=programs.weft WEFT_BACKEND=interpreter "$build/tests/digests" 0 "$precompiled_count" specialised >/dev/null

cmake -S "$here" -B build -G Ninja --log-level=WARNING -DWEFT_MPI=OFF --toolchain "$here/toolchain.cmake" -DCMAKE_SYSROOT="$PWD/root" \
  -DCMAKE_C_COMPILER=clang-19 -DCMAKE_CXX_COMPILER=clang++-19 -DWEFT_WERROR=ON -DWEFT_UNITY=ON -DWEFT_UNITY_FILES=48 \
  -DWEFT_AOT_EXECUTABLE="$build/weft-aot" -DRECORDING="$PWD/programs.weft" >/dev/null
cmake --build build

# compare NAME PROGRAM COUNT SPECIALIZATION
compare() {
  qemu-aarch64 -cpu neoverse-n1 -L root "build/$2" 0 "$3" "$4" >"$1.txt"
  diff <(head -n "$3" expected.txt) "$1.txt"
  echo "aarch64: $3 programs, $1, have the same bits"
}

compare specialised with_jit "$count" specialised &
specialised=$!
compare generic with_jit "$count" generic
wait "$specialised"
WEFT_BACKEND=interpreter compare interpreted with_jit "$count" specialised &
interpreted=$!
WEFT_FALLBACK=error compare precompiled precompiled "$precompiled_count" specialised
wait "$interpreted"
