# The cavity flow has the JIT's bits without LLVM, on the recorded grid and on another.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

WEFT_RECORD=cavity.weft "$with_jit" 17 2 flow.npy
deploy cavity cavity.weft
check_same_file ./cavity 17 20
check_same_file ./cavity 40 5
