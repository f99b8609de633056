#include "mpi/stores.hpp"

#include <algorithm>

#include "mpi/reading.hpp"
#include "runtime/calls/calls.hpp"

namespace weft::mpi {
namespace {

using runtime::NodeKind;
using runtime::record_of;

/// Who reads a node: a barrier, by its number, or one of these.
constexpr int no_reader = -1, several_readers = -2, next_pass = -3, last_pass = -4;

void add_reader(int& known, int reader) { known = known == no_reader || known == reader ? reader : several_readers; }

}  // namespace

const Node* stored_for(const Node& barrier, const Spreads& spreads) {
  const runtime::NodeRecord& record = record_of(barrier);
  if (record.kind == NodeKind::Call)
    return spreads.crosses_split(barrier) || is_call_of(barrier, {&calls::check_index}) ? nullptr : &barrier;
  // The sums of rows are few. Stored, they are computed in one pass, with their halos and beside other such sums.
  if (record.kind != NodeKind::Reduce || record.input_count > 1 || runtime::is_stored(*record.inputs()[0]))
    return nullptr;
  const Node* const operand = record.inputs()[0];
  return bytes_of(*operand) <= spreads.of(*operand).weight / 8 ? operand : nullptr;
}

std::vector<const Node*> shared_work(const NodeList& expression, const Spreads& spreads) {
  std::vector<int> readers(expression.size(), no_reader);
  std::vector<bool> is_due(readers.size());  // A first barrier reads it, through no shared node.
  for (const NodeRef& root : expression.roots())
    add_reader(readers[expression.id_of(*root)], spreads.has_barrier(*root) ? last_pass : next_pass);
  std::vector<const Node*> shared;
  for (int id = expression.size(); id-- > 0;) {
    const Node& node = *expression[id].node;
    const bool is_first = std::ranges::count(spreads.first_barriers(), &node) > 0;
    const bool is_shared = readers[id] == several_readers && !spreads.has_barrier(node);
    if (is_shared && is_due[id]) spreads.add_worth_storing(node, shared);
    const int reader = is_first && stored_for(node, spreads) != nullptr ? next_pass
                       : spreads.is_barrier(node)                       ? id
                                                                        : readers[id];
    for (const int input : expression[id].inputs) {
      add_reader(readers[input], reader);
      if (is_first || (is_due[id] && !is_shared)) is_due[input] = true;
    }
  }
  return shared;
}

}  // namespace weft::mpi
