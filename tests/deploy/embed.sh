# The encoder gives the JIT's vectors without LLVM, for lines that are longer and shorter than the recorded ones.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

write_tiny_model embed
printf 'a weaver\na cafe\n' >recorded.txt
printf 'a\na line that is a good deal longer\nand a third\n' >other.txt

WEFT_RECORD=embed.weft "$with_jit" --model model --save run.npz recorded.txt "the query" >/dev/null
deploy_for_one_level embed embed.weft

check_same_run ./embed other.txt ""
