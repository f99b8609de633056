# A recording made on the CPU gives kernels for a GPU, which run without LLVM, here on the simulator.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

WEFT_RECORD=app.weft "$with_jit" cpu 50 >/dev/null
"$TEST_AOT" app.weft --target sm_90 --emit ptx -o kernels.ptx
grep -q '^\.target sm_90' kernels.ptx || fail "the PTX is not for sm_90"
[[ -z $TEST_PTXAS ]] || "$TEST_PTXAS" -arch=sm_90 kernels.ptx

deploy on_gpu app.weft --target sm_80 --emit obj
for rows in 50 77; do
  [[ $(WEFT_FALLBACK=error ./on_gpu cuda $rows) == $("$with_jit" cpu $rows) ]] || fail "$rows rows differ from the CPU's"
done
SIMULATOR_CAPABILITY=75 expect 1 'no GPU kernel: none of the kernels .* is for sm_75' ./on_gpu cuda 50
expect 1 'no GPU kernel' ./on_gpu cuda 50 sort

WEFT_RECORD=sorts.weft "$with_jit" cpu 50 sort >/dev/null
deploy on_both sorts.weft --target "$(uname -m | tr _ -),sm_90"
[[ $(WEFT_FALLBACK=error ./on_both cpu 50 sort) == $("$with_jit" cpu 50 sort) ]] || fail "the CPU's kernels differ"
[[ $(./on_both cuda 50 sort) == $("$with_jit" cpu 50 sort) ]] || fail "the GPU's kernels differ"

expect 2 'takes one GPU' "$TEST_AOT" app.weft --emit ptx
expect 1 'takes one target' "$TEST_AOT" app.weft --target sm_80,sm_90 --emit asm
