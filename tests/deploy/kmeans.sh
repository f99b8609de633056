# k-means gives the JIT's labels without LLVM, on the recorded extents and on others, and is small.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# write_points FILE ROWS COLUMNS: a .npy of bytes in six clusters.
write_points() {
  local row column byte
  RANDOM=1
  {
    printf '\x93NUMPY\x01\x00\x76\x00%-117s\n' "{'descr': '|u1', 'fortran_order': False, 'shape': ($2, $3), }"
    for ((row = 0; row < $2; ++row)); do
      for ((column = 0; column < $3; ++column)); do
        printf -v byte '\\x%02x' $(((row % 6 + 1) * (column + 1) * 37 % 180 + RANDOM % 70))
        printf "$byte"
      done
    done
  } >"$1"
}

# check_labels FILE K [EMULATOR...]
check_labels() {
  "$with_jit" "$1" "$2" expected.npy >/dev/null
  rm -f labels.npy
  WEFT_FALLBACK=error expect 0 "converged after" "${@:3}" ./kmeans "$1" "$2" labels.npy
  cmp expected.npy labels.npy || fail "the labels of $1 differ from the JIT's"
}

write_points recorded.npy 500 8
write_points wider.npy 1777 21
write_points narrower.npy 90 3

WEFT_RECORD=kmeans.weft "$with_jit" recorded.npy 6 labels.npy >/dev/null
deploy kmeans kmeans.weft
check_labels recorded.npy 6
check_labels wider.npy 9
check_labels narrower.npy 2

if [[ -n $TEST_QEMU ]]; then
  WEFT_TARGET=x86-64-v2 check_labels narrower.npy 4 env -u WEFT_TARGET "$TEST_QEMU" -cpu Nehalem
fi

if [[ -z $TEST_IS_SANITIZED && $TEST_IS_RELEASE == 1 ]]; then
  strip kmeans
  strip "$TEST_RUNTIME" -o runtime.so
  bytes=$(cat kmeans runtime.so | wc -c)
  echo "stripped: kmeans and its kernels $(wc -c <kmeans) bytes, the runtime $(wc -c <runtime.so), together $bytes"
  ((bytes < 3000000)) || fail "that is not under 3 MB"
fi
