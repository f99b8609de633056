# The sparse product has the JIT's bits without LLVM, for the recorded matrix and for another.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# write_problem FILE DATA INDICES INDPTR X: a .safetensors file. Each vector is a list of bytes.
write_problem() {
  local file=$1 name header='' bytes=() vector
  for name in data indices indptr x; do
    shift
    read -ra vector <<<"$1"
    printf -v header '%s,"%s":{"dtype":"U8","shape":[%d],"data_offsets":[%d,%d]}' \
      "$header" $name ${#vector[@]} ${#bytes[@]} $((${#bytes[@]} + ${#vector[@]}))
    bytes+=("${vector[@]}")
  done
  {
    printf '\x00\x02\0\0\0\0\0\0%-512s' "{${header#,}}"
    print_bytes "${bytes[@]}"
  } >"$file"
}

write_problem recorded.safetensors '5 8 3 6' '0 1 2 1' '0 2 2 4' '1 2 3 4 5'
write_problem other.safetensors '1 2 3 4 5 6 7' '1 0 1 0 1 0 1' '0 1 3 3 5 7' '10 20'

WEFT_RECORD=spmv.weft "$with_jit" recorded.safetensors y.npy
deploy spmv spmv.weft
check_same_file ./spmv recorded.safetensors
check_same_file ./spmv other.safetensors
