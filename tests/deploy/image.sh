# The image pipeline writes the JIT's picture without LLVM, at the recorded size and at another.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

write_picture recorded.ppm 24 16
write_picture other.ppm 37 45

WEFT_RECORD=image.weft "$with_jit" recorded.ppm inked.png
deploy image image.weft
check_same_file ./image recorded.ppm
check_same_file ./image other.ppm
