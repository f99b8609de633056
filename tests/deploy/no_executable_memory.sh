# Where memory cannot be made executable, the JIT says so, and each way out that it names works.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

refused='^error: the JIT needs executable memory.*PR_SET_MDWE.*Precompile.*weft-aot'
WEFT_CACHE_DIR=$scratch/cache WEFT_RECORD=probe.weft "$with_jit"
deploy precompiled probe.weft

means=(seccomp)
if "$TEST_FORBID_CODE" mdwe true; then means+=(mdwe); else echo "This kernel lacks PR_SET_MDWE"; fi
for way in "${means[@]}"; do
  forbidding=("$TEST_FORBID_CODE" "$way")
  expect 1 "$refused" "${forbidding[@]}" "$with_jit"
  WEFT_CACHE_DIR=$scratch/cache expect 1 "$refused" "${forbidding[@]}" "$with_jit"
  WEFT_BACKEND=interpreter expect 0 '^right: 0 precompiled' "${forbidding[@]}" "$with_jit"
  WEFT_FALLBACK=error expect 0 '^right: [1-9][0-9]* precompiled' "${forbidding[@]}" ./precompiled 3001
  expect 0 '' "${forbidding[@]}" "$TEST_C_LIBRARY"
  expect 0 '' "${forbidding[@]}" "$TEST_AOT" probe.weft --target "$(uname -m | sed s/x86_64/x86-64-v2/)" -o again.o
done
