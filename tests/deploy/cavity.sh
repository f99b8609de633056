# The cavity flow has the JIT's bits without LLVM, on the recorded grid and on another.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

WEFT_RECORD=cavity.weft "$with_jit" 17 2 flow.npy
if [[ -n $TEST_IS_SANITIZED ]]; then deploy_for_one_level cavity cavity.weft; else deploy cavity cavity.weft; fi
check_same_file ./cavity 17 20
check_same_file ./cavity 40 5
