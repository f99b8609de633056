#!/usr/bin/env bash
# Records the GPU checks and the workloads, precompiles them, and packs them with the libraries that they load.
# usage: bundle.sh FOLDER --checks PROGRAM... --check-objects FILE... --peer-objects FILE... --libraries FILE...
# bundle.cmake sets CXX, PYTHON, AOT, PEERS and SIMULATOR.
set -euo pipefail

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
bundle=$(realpath -m "$1")
for argument in "${@:2}"; do
  if [[ $argument == --* ]]; then
    declare -n list=$(tr - _ <<<"${argument#--}")
  else
    list+=("$argument")
  fi
done

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export WEFT_CACHE_DIR=off PYTHONDONTWRITEBYTECODE=1
unset WEFT_RECORD WEFT_FALLBACK WEFT_PROFILE WEFT_BACKEND WEFT_TARGET WEFT_TEST_SEED
source <(grep '^export WEFT_TEST_PROGRAMS=' "$here/run")

echo "Recording the checks on the simulator, and the workloads on the CPU..."
for check in "${checks[@]}"; do
  # Only as a child does a test keep the recording that it is given.
  WEFT_TEST_IS_CHILD=1 WEFT_RECORD=checks.weft LD_LIBRARY_PATH=$SIMULATOR "$check" --minimal
done
"$PYTHON" "$here/../peers/on_gpu.py" "$PEERS" --record "$scratch/peers.weft"

# The driver compiles the oldest PTX for any later GPU, and the schedule is the same for all.
"$AOT" checks.weft --target sm_75 -o checks.o
"$AOT" peers.weft --target sm_75 -o peers.o
mkdir -p packed/{bin,lib,peers}
link() { "$CXX" -s "${@:2}" "${libraries[@]}" -Wl,--disable-new-dtags,-rpath,'$ORIGIN/../lib' -o "packed/bin/$1"; }
link checks checks.o "${check_objects[@]}"
link weft-peers peers.o "${peer_objects[@]}"
# All but the C library, which must be the host's.
LD_LIBRARY_PATH=$(dirname "${libraries[0]}") ldd packed/bin/* | awk '$2 == "=>" && $1 !~ /^lib[cm]\.so/ { print $1, $3 }' |
  sort -u | while read -r name path; do cp -L "$path" "packed/lib/$name"; done
cp "$here"/../peers/*.py packed/peers
cp "$here/run" packed

echo "Running the packed checks on the simulator..."
LD_LIBRARY_PATH=$SIMULATOR packed/run --checks
megabytes=$(du -s --block-size=MB packed | grep -o '^[0-9]*')
((megabytes < 50)) || { echo "the bundle has $megabytes MB, and should have under 50" >&2 && exit 1; }
rm -rf "$bundle"
mv packed "$bundle"
echo "Wrote $bundle: $megabytes MB"
