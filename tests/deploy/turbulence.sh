# The turbulent flow has the JIT's picture without LLVM, on the recorded grid and on another.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

WEFT_RECORD=turbulence.weft "$with_jit" --points 32 --steps 2 flow.png
deploy_for_one_level turbulence turbulence.weft
check_same_file ./turbulence --points 32 --steps 20
check_same_file ./turbulence --points 50 --steps 5
