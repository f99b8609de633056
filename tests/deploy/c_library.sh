# The C example checks its own results.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

check_has_no_llvm "$1"
"$1"
