# The image pipeline writes the JIT's picture without LLVM, at the recorded size and at another.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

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

write_picture recorded.ppm 24 16
write_picture other.ppm 37 45

WEFT_RECORD=image.weft "$with_jit" recorded.ppm inked.png
deploy image image.weft
check_same_file ./image recorded.ppm
check_same_file ./image other.ppm
