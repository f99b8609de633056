# The principal components have the JIT's bits without LLVM, for the recorded table and for another.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# write_table FILE ROWS COLUMNS: with no header, so that the columns are named by number.
write_table() {
  local row column cells
  RANDOM=1
  for ((row = 0; row < $2; ++row)); do
    cells=$RANDOM
    for ((column = 1; column < $3; ++column)); do cells+=,$((RANDOM % 100 + row * column)); done
    echo "$cells"
  done >"$1"
}

write_table recorded.csv 40 6
write_table other.csv 150 11
WEFT_RECORD=components.weft "$with_jit" recorded.csv 1 scores.csv
deploy_for_one_level components components.weft
check_same_file ./components recorded.csv 1
check_same_file ./components --count 5 other.csv 2
