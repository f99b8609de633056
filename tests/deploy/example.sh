# An example that takes no arguments and checks its own results runs without LLVM, and without the interpreter.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

WEFT_RECORD=app.weft "$with_jit" >jit.txt
deploy app app.weft
WEFT_FALLBACK=error ./app >deployed.txt 2>warnings.txt || fail "$(cat deployed.txt warnings.txt)"
[[ ! -s warnings.txt ]] || fail "$(cat warnings.txt)"

# Times and listings differ, so only the numbered headings are compared.
headings() { sed -nE '/^[0-9]+\. /p' "$1"; }
diff <(headings jit.txt) <(headings deployed.txt)
