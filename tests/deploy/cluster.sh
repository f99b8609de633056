# The processes of a job share a recording, and then run without LLVM and without the interpreter.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

WEFT_RECORD=app.weft "$WEFT_MPIEXEC" -n 3 "$with_jit" >jit.txt
deploy_for_one_level app app.weft
WEFT_FALLBACK=error "$WEFT_MPIEXEC" -n 3 ./app >deployed.txt
[[ -s jit.txt ]] || fail "it printed nothing"
diff jit.txt deployed.txt || fail "the precompiled program prints something else"
"$WEFT_MPIEXEC" -n 4 ./app | diff jit.txt - || fail "another number of processes prints something else"
