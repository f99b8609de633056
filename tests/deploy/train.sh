# Training gives the JIT's weights without LLVM, on the recorded rows and steps and on others.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

python=${TEST_PYTHON:-python3}
if ! "$python" -c 'import numpy, sklearn' 2>/dev/null; then
  echo "Skipped: no Python with NumPy and scikit-learn"
  exit 77
fi
"$python" -B "$here/../../examples/train/write_digits.py" digits.npz
"$python" -c 'import numpy as np; np.savez("fewer.npz", **{k: v[:333] for k, v in np.load("digits.npz").items()})'

# check_weights DATA STEPS
check_weights() {
  "$with_jit" "$1" expected.safetensors "$2" >/dev/null
  rm -f weights.safetensors
  WEFT_FALLBACK=error expect 0 "the same held-out accuracy" ./train "$1" weights.safetensors "$2"
  cmp expected.safetensors weights.safetensors || fail "the weights from $1 differ from the JIT's"
}

# One step holds every expression of any number of them.
WEFT_RECORD=train.weft "$with_jit" digits.npz weights.safetensors 1 >/dev/null
# Each level of CPU takes seconds to compile, and other tests cover the choice between them.
options=()
! grep -qw avx2 /proc/cpuinfo || options=(--target x86-64-v3)
deploy train train.weft "${options[@]}"
check_weights digits.npz 300
check_weights fewer.npz 20
