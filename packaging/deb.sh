#!/usr/bin/env bash
# Usage: deb.sh BUILD OUTPUT
# Packs the release build in BUILD as Debian packages in OUTPUT, in place of any earlier ones. The targets weft,
# weft-linalg, weft-fft, weft-mpi, weft-aot, weft-static and weft-runtime-static must have been built.
# Needs the Debian packages cmake, dpkg-dev and file.
set -euo pipefail

fail() {
  echo "deb: $*" >&2
  exit 1
}

(($# == 2)) || fail "usage: deb.sh BUILD OUTPUT"
build=$(realpath "$1")
output=$(realpath -m "$2")
[[ -f $build/CPackConfig.cmake ]] || fail "$build is not a build folder of weft"
for tool in cpack dpkg-shlibdeps file; do
  command -v $tool >/dev/null || fail "there is no $tool; install the Debian packages cmake, dpkg-dev and file"
done

# The packages' folders get their modes from the umask.
umask 022
staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT
cpack --config "$build/CPackConfig.cmake" -B "$staging" >&2

mkdir -p "$output"
rm -f "$output"/libweft*.deb
mv "$staging"/*.deb "$output"
ls "$output"/libweft*.deb
