# GPT-2 gives the JIT's tokens and logits without LLVM, for the recorded prompt and for longer and shorter ones.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

write_tiny_model gpt2

WEFT_RECORD=gpt2.weft "$with_jit" --model model --tokens 4 --save run.npz "the recorded prompt" >/dev/null
deploy_for_one_level gpt2 gpt2.weft

check_same_run ./gpt2 --tokens 60 "a prompt that is a good deal longer than the one that was recorded"
check_same_run ./gpt2 --tokens 3 "a"
