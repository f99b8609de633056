# An example that takes no arguments and checks its own results runs without LLVM, and without the interpreter.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

WEFT_RECORD=app.weft "$with_jit" >jit.txt
if [[ -n $TEST_IS_SANITIZED ]]; then deploy_for_one_level app app.weft; else deploy app app.weft; fi
WEFT_FALLBACK=error ./app >deployed.txt 2>warnings.txt || fail "$(cat deployed.txt warnings.txt)"
[[ ! -s warnings.txt ]] || fail "$(cat warnings.txt)"

# The part of the output that does not depend on the compiler.
comparable() {
  case ${with_jit##*/} in
    # Times and listings differ, which leaves the numbered headings.
    demo | profiling) sed -nE '/^[0-9]+\. /p' ;;
    # It ends with an explanation, which needs the compiler, and with a count of what was compiled.
    guide) sed -E '/^[0-9]+ (kernels?|compiled),/,$d' ;;
    *) cat ;;
  esac
}

comparable <jit.txt >expected.txt
[[ -s expected.txt ]] || fail "there is nothing to compare in: $(cat jit.txt)"
diff expected.txt <(comparable <deployed.txt) || fail "the precompiled program prints something else"
