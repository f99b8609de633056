#!/usr/bin/env bash
# Usage: cached_compile.sh COMPILER ARGUMENT...
# Compiles through ccache, so that a clone in another folder finds this one's objects. ./dev makes it CMake's launcher.
set -euo pipefail

root=${BASH_SOURCE[0]%/scripts/*}

# CMake learns the compiler's own include folders from this, and would not know them by ccache's relative paths.
[[ " $* " != *" -v "* ]] || exec "$@"

# A precompiled header holds absolute paths, so each build makes its own. ccache knows it by the file beside it, which
# has a hash of its text without those paths.
if [[ " $* " == *" -x c++-header "* ]]; then
  "$@"
  preprocess=()
  while (($#)); do
    case $1 in
      -o) output=$2 && shift ;;
      -MF | -MT) shift ;;
      -c | -MD) ;;
      -Xclang) [[ $2 == -emit-pch ]] || preprocess+=("$1" "$2") && shift ;;
      *) preprocess+=("$1") ;;
    esac
    shift
  done
  "${preprocess[@]}" -E -dD | sed "s|$root||g" | sha256sum >"$output.sum"
  exit
fi

export CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1 CCACHE_PCH_EXTSUM=1 CCACHE_SLOPPINESS=pch_defines,time_macros
# Every test is told where the sources are, and few use it. Looking at the preprocessed text alone tells them apart.
export CCACHE_NODIRECT=1 CCACHE_IGNOREOPTIONS='-DWEFT_SOURCE_DIR=*'
# ccache makes paths relative, but overlooks the one that follows -Xclang -include.
exec ccache "${@#"$PWD/"}"
