#pragma once

#include <map>
#include <string>
#include <vector>

#include "codegen/fusion/group.hpp"
#include "core/process/target.hpp"

namespace weft::codegen {

/// The results that these groups would write while an overlapping operand is still to be read, each with the reason.
///
///   for i: a[i] = 2 * a[i]      // safe
///   for i: a[i] = a[n - 1 - i]  // a hazard: the second half reads what the first has written
///
/// A read is safe in an earlier nest. In the target's own nest it is safe if target and operand are the same elements,
/// and it reads only what its own iteration, or a later stage of its own tile, will write.
[[nodiscard]] std::map<int, std::string> find_hazards(const graph::Graph& graph, const Staging& staging,
                                                      const std::vector<Group>& groups, const runtime::Target& target,
                                                      Chooser& chooser);

}  // namespace weft::codegen
