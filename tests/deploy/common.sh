# Sourced by each script, whose arguments are a program that has the JIT, then the objects and flags that link it again.
# tests.cmake sets the TEST_ variables. The script runs in a folder of its own.
set -euo pipefail

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
with_jit=$1
link_arguments=("${@:2}")
export WEFT_CACHE_DIR=off
unset WEFT_RECORD WEFT_FALLBACK WEFT_BACKEND WEFT_TARGET

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# expect STATUS PATTERN COMMAND...: the command ends with STATUS, and what it prints matches the extended regex.
expect() {
  local output status=0
  output=$("${@:3}" 2>&1) || status=$?
  [[ $status == "$1" ]] || fail "'${*:3}' ended with $status, not $1: $output"
  [[ $output =~ $2 ]] || fail "'${*:3}' did not say '$2', but: $output"
}

check_has_no_llvm() {
  local libraries
  libraries=$(ldd "$1")
  [[ $libraries == *libweft-runtime* && $libraries != *LLVM* && $libraries != *libweft.so* ]] ||
    fail "$1 should load weft's runtime alone: $libraries"
}

# deploy PROGRAM RECORDING [OPTION...]: precompiles, and links against the runtime alone.
deploy() {
  "$TEST_AOT" "${@:2}" -o "$1.o"
  "$TEST_CXX" -Wl,--fatal-warnings "$1.o" "${link_arguments[@]}" "$TEST_RUNTIME" \
    -Wl,-rpath,"$(dirname "$TEST_RUNTIME")" -o "$1"
  check_has_no_llvm "$1"
}

# check_same_file PROGRAM ARGUMENT...: given one more argument, a file to write, it writes what the JIT does.
check_same_file() {
  "$with_jit" "${@:2}" expected.out
  rm -f deployed.out
  WEFT_FALLBACK=error "$@" deployed.out
  cmp expected.out deployed.out || fail "'$*' differs from the JIT"
}

# print_bytes NUMBER...
print_bytes() { printf "$(printf '\\x%02x' "$@")"; }

# write_picture FILE WIDTH HEIGHT: a PPM file of noisy ramps, which is the format that a shell can write.
write_picture() {
  local i values=()
  RANDOM=1
  for ((i = 0; i < $2 * $3 * 3; ++i)); do values+=($((i % 200 + RANDOM % 20))); done
  {
    printf 'P6\n%d %d\n255\n' "$2" "$3"
    print_bytes "${values[@]}"
  } >"$1"
}

# write_tiny_model EXAMPLE: into the folder `model`.
write_tiny_model() {
  local python=${TEST_PYTHON:-python3}
  if ! "$python" -c 'import numpy, safetensors' 2>/dev/null; then
    echo "Skipped: no Python with NumPy and safetensors"
    exit 77
  fi
  "$python" -B "$here/../../examples/$1/tiny_model.py" model
}

# deploy_for_one_level PROGRAM RECORDING: each level of CPU takes seconds, and other tests cover the choice among them.
deploy_for_one_level() {
  local options=()
  ! grep -qw avx2 /proc/cpuinfo || options=(--target x86-64-v3)
  deploy "$@" "${options[@]}"
}

# check_same_run PROGRAM ARGUMENT...: with the tiny model, it saves what the JIT does.
check_same_run() {
  "$with_jit" --model model --save expected.npz "${@:2}" >/dev/null
  rm -f run.npz
  WEFT_FALLBACK=error "$1" --model model --save run.npz "${@:2}" >/dev/null
  cmp expected.npz run.npz || fail "'$*' differs from the JIT"
}
