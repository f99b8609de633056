# Below x86-64-v2, each way to evaluate gets a message that names what the CPU lacks.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

if [[ -z $TEST_QEMU ]]; then
  echo "Skipped: this needs qemu-x86_64, an x86-64 build and no sanitizer"
  exit 77
fi

if [[ $(readelf --notes "$with_jit") == *'ISA needed:'*x86-64-v2* ]]; then
  echo "Skipped: this toolchain marks programs as needing x86-64-v2, so the loader refuses them first"
  exit 77
fi
WEFT_RECORD=probe.weft "$with_jit"
deploy every_level probe.weft

too_old='weft needs a CPU of x86-64-v2 or later, and this one lacks'
for program in "$with_jit" ./every_level "$TEST_C_LIBRARY"; do
  expect 1 "$too_old SSSE3, SSE4.1, SSE4.2, POPCNT" "$TEST_QEMU" -cpu qemu64 "$program"
done
WEFT_BACKEND=interpreter expect 1 "$too_old" "$TEST_QEMU" -cpu qemu64 "$with_jit"
WEFT_TARGET=x86-64-v2 expect 1 "$too_old" "$TEST_QEMU" -cpu qemu64 ./every_level
expect 1 "$too_old SSE4.2, POPCNT\\." "$TEST_QEMU" -cpu Penryn ./every_level
