#pragma once

#include <vector>

#include "codegen/fusion/group.hpp"

namespace weft::codegen {

/// Gives each group its own copy of a stage that is in several, with its own arrays. Scheduling changes a
/// stage, and moves those to the scratch of one nest.
///
///   group 1: t = exp(x), y = f(t)   ->   group 1: u = exp(x), y = f(u)
///   group 2: t = exp(x), z = g(t)        group 2: t = exp(x), z = g(t)
void separate_stages(Staging& staging, std::vector<Group>& groups);

}  // namespace weft::codegen
