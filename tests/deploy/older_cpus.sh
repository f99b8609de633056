# weft picks kernels that the CPU can run, or says that it has none. QEMU raises SIGILL for an instruction that its model
# lacks.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

if [[ -z $TEST_QEMU ]]; then
  echo "Skipped: this needs qemu-x86_64, an x86-64 build and no sanitizer"
  exit 77
fi

all_precompiled='right: [1-9][0-9]* precompiled, 0 interpreted'
WEFT_RECORD=probe.weft "$with_jit"

deploy every_level probe.weft
for cpu in Nehalem SandyBridge Haswell; do
  for rows in 8 1 3001; do
    WEFT_FALLBACK=error expect 0 "$all_precompiled" "$TEST_QEMU" -cpu $cpu ./every_level $rows
  done
done

deploy only_v3 probe.weft --target x86-64-v3
WEFT_FALLBACK=error expect 0 "$all_precompiled" "$TEST_QEMU" -cpu Haswell ./only_v3
expect 0 'right: 0 precompiled' "$TEST_QEMU" -cpu Nehalem ./only_v3

deploy only_v4 probe.weft --target x86-64-v4
for cpu in Nehalem Haswell; do
  expect 0 'right: 0 precompiled' "$TEST_QEMU" -cpu $cpu ./only_v4
  WEFT_FALLBACK=error expect 1 'error: .*x86-64-v' "$TEST_QEMU" -cpu $cpu ./only_v4
done

# The level follows from the features, whoever made the CPU.
for cpu in Dhyana Haswell,vendor=CentaurHauls; do
  WEFT_FALLBACK=error expect 0 "$all_precompiled" "$TEST_QEMU" -cpu $cpu ./only_v3
done
WEFT_TARGET=x86-64-v3 expect 0 'right: 0 precompiled, 0 interpreted' "$TEST_QEMU" -cpu Dhyana "$with_jit"
expect 0 'right: 0 precompiled, 0 interpreted' "$TEST_QEMU" -cpu Dhyana "$with_jit"
for feature in xsave avx avx2 fma f16c movbe bmi2 abm; do
  WEFT_TARGET=x86-64-v3 expect 1 'cannot run x86-64-v3; it is x86-64-v2' "$TEST_QEMU" -cpu Haswell,-$feature ./every_level
done
