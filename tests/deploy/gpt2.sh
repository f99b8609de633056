# GPT-2 gives the JIT's tokens and logits without LLVM, for the recorded prompt and for longer and shorter ones.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

python=${TEST_PYTHON:-python3}
if ! "$python" -c 'import numpy, safetensors' 2>/dev/null; then
  echo "Skipped: no Python with NumPy and safetensors"
  exit 77
fi
"$python" -B "$here/../../examples/gpt2/tiny_model.py" model

# check_text PROMPT TOKENS
check_text() {
  "$with_jit" --model model --tokens "$2" --save expected.npz "$1" >/dev/null
  rm -f run.npz
  WEFT_FALLBACK=error ./gpt2 --model model --tokens "$2" --save run.npz "$1" >/dev/null
  cmp expected.npz run.npz || fail "the run after '$1' differs from the JIT's"
}

WEFT_RECORD=gpt2.weft "$with_jit" --model model --tokens 4 --save run.npz "the recorded prompt" >/dev/null
# Each level of CPU takes seconds to compile, and other tests cover the choice between them.
options=()
! grep -qw avx2 /proc/cpuinfo || options=(--target x86-64-v3)
deploy gpt2 gpt2.weft "${options[@]}"
check_text "a prompt that is a good deal longer than the one that was recorded" 60
check_text "a" 3
