#!/usr/bin/env bash
# Packs programs with weft, its headers and the libraries that it loads, LLVM among them.
# usage: bundle.sh FOLDER PROGRAM...
# bundle.cmake sets BOOST and SIMULATOR.
set -euo pipefail

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
bundle=$(realpath -m "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$bundle" "$scratch"/{weft,system}/{bin,lib,include}

# All but the C library, which must be the host's.
ldd "${@:2}" | awk '$2 == "=>" && $1 !~ /^lib[cm]\.so/ { print $1, $3 }' | sort -u | while read -r name path; do
  [[ $name == libweft* ]] && part=weft || part=system
  cp -L "$path" "$scratch/$part/lib/$name"
done
cp "${@:2}" "$scratch/weft/bin"
strip "$scratch"/weft/{bin,lib}/*
cp -r "$here/../../include/weft" "$scratch/weft/include"
mkdir "$scratch/system/include/boost"
cp -r "$BOOST"/boost/hana{,.hpp} "$scratch/system/include/boost"

tar -C "$scratch/weft" -c . | xz -1 -T0 >"$bundle/weft.tar.xz"
# Compressing LLVM takes a minute or two, so it is kept while it stays the same.
contents=$(cd "$scratch/system" && cksum lib/*)
if [[ ! -f $bundle/system.txt || $(<"$bundle/system.txt") != "$contents" ]]; then
  echo "Compressing LLVM and the other libraries..."
  rm -f "$bundle/system.txt"
  tar -C "$scratch/system" -c . | xz --x86 --lzma2=preset=5 -T0 >"$bundle/system.tar.xz"
  echo "$contents" >"$bundle/system.txt"
fi
rm -rf "$bundle"/{peers,results}
mkdir "$bundle/peers"
cp "$here"/../*.py "$bundle/peers"
cp "$here/run" "$bundle"

megabytes=$(du -s --block-size=MB "$bundle" | grep -o '^[0-9]*')
((megabytes < 60)) || { echo "the bundle has $megabytes MB, and should have under 60" >&2 && exit 1; }
LD_LIBRARY_PATH=$SIMULATOR "$bundle/run" exec devices cuda >/dev/null
echo "Wrote $bundle: $megabytes MB"
