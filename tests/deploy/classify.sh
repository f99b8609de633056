# The classifier gives the JIT's logits without LLVM, for pictures of other sizes than the recorded one.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

write_tiny_model classify
write_picture recorded.ppm 56 40
write_picture tall.ppm 70 101
write_picture small.ppm 9 9

WEFT_RECORD=classify.weft "$with_jit" --model model --save run.npz recorded.ppm >/dev/null
deploy_for_one_level classify classify.weft

check_same_run ./classify tall.ppm
check_same_run ./classify small.ppm
