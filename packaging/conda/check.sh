#!/usr/bin/env bash
# Usage: check.sh SCRATCH [compile|test|recipe] [CTEST_ARGUMENT...]
#   compile  builds the libraries and weft-aot unoptimised with conda-forge's toolchain, and runs an example
#   test     builds everything with it and runs the tests; with CMAKE_BUILD_TYPE=Debug, unoptimised
#   recipe   builds and tests the package of recipe.yaml, into SCRATCH/packages
# Needs micromamba, and no Debian package. Some tests skip without qemu-user, gdb or linux-perf.
# Environments and builds are kept in SCRATCH. Delete it to take conda-forge's newest packages.
set -euo pipefail

fail() {
  echo "conda: $*" >&2
  exit 1
}

(($# > 0)) || fail "usage: check.sh SCRATCH [compile|test|recipe]"
here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
root=$(realpath "$here/../..")
scratch=$(realpath -m "$1")
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
unset CC CXX CFLAGS CXXFLAGS LDFLAGS LD_LIBRARY_PATH WEFT_BACKEND WEFT_RECORD WEFT_FALLBACK
export WEFT_CACHE_DIR=off

# need_environment NAME: makes SCRATCH/NAME from NAME.yml, unless it was made from the same file.
need_environment() {
  command -v micromamba >/dev/null || fail "this needs micromamba, which is not in PATH; see docs/install.md"
  ! cmp -s "$here/$1.yml" "$scratch/$1/made-from.yml" || return 0
  echo "conda: installing $1.yml into $scratch/$1" >&2
  rm -rf "${scratch:?}/$1"
  micromamba create --quiet --yes --prefix "$scratch/$1" --override-channels --channel conda-forge \
    --file "$here/$1.yml" >&2
  cp "$here/$1.yml" "$scratch/$1/made-from.yml"
}

in_environment() { micromamba run --prefix "$scratch/environment" "$@"; }

# configure BUILD_TYPE OPTION...: sets `build` to the folder.
configure() {
  local prefix=$scratch/environment
  build=$scratch/${1,,}
  need_environment environment
  micromamba list --prefix "$prefix" | awk '$1 ~ /^(gxx|fmt|libboost-devel|tbb|sleef|llvmdev)$/ { print "conda:", $1, $2 }'
  # CMake must not fall back on the system's libraries, or this would prove nothing.
  in_environment cmake -S "$root" -B "$build" -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE="$1" \
    -DCMAKE_CXX_FLAGS_DEBUG=-O0 -DWEFT_WERROR=ON -DWEFT_UNITY=ON -DWEFT_UNITY_FILES=48 -DWEFT_MPI=OFF \
    -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_FIND_ROOT_PATH="$prefix" \
    -DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY,PACKAGE}=ONLY "${@:2}" >&2
}

check_compile() {
  configure Debug -DBUILD_TESTING=OFF
  in_environment cmake --build "$build" --parallel "$jobs" --target weft-aot weft-linalg weft-fft demo -- -k 0 >&2
  local strangers
  strangers=$(ldd "$build/examples/demo" | grep -E 'lib(LLVM|fmt|sleef|stdc\+\+|tbb)' | grep -vF "=> $scratch/" || true)
  [[ -z $strangers ]] || fail "the example loads libraries that are not conda-forge's: $strangers"
  "$build/examples/demo" >/dev/null
}

check_test() {
  need_environment references
  configure "${CMAKE_BUILD_TYPE:-Release}" -DBUILD_TESTING=ON -DWEFT_PYTHON="$scratch/references/bin/python"
  in_environment cmake --build "$build" --parallel "$jobs" -- -k 0 >&2
  in_environment ctest --test-dir "$build" --parallel "$jobs" --timeout 1800 --output-on-failure --no-tests=error "$@"
}

check_recipe() {
  need_environment builder
  CPU_COUNT=$jobs "$scratch/builder/bin/rattler-build" build --recipe "$here/recipe.yaml" --channel conda-forge \
    --output-dir "$scratch/packages" >&2
  ls "$scratch"/packages/*/weft-*.conda
}

form=${2:-compile}
declare -F "check_$form" >/dev/null || fail "'$form' is not one of compile, test, recipe"
"check_$form" "${@:3}"
echo "conda: $form passed"
