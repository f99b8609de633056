#include "codegen/finish/skip_masked_exps.hpp"

#include <algorithm>
#include <vector>

namespace weft::codegen {
namespace {

void collect_sweeps(Block& block, std::vector<Sweep*>& sweeps) {
  for (Statement& statement : block.statements) {
    if (auto* const sweep = std::get_if<Sweep>(&statement)) sweeps.push_back(sweep);
    if (auto* const inner = std::get_if<Block>(&statement)) collect_sweeps(*inner, sweeps);
  }
}

}  // namespace

void skip_masked_exps(LoopPlan& plan) {
  const auto is_guarded = [](const Sweep* sweep) { return sweep->fold && sweep->fold->guard != absent; };
  for (Nest& nest : plan.nests) {
    std::vector<Sweep*> sweeps;
    for (Block& block : nest.blocks) collect_sweeps(block, sweeps);
    if (std::ranges::none_of(sweeps, is_guarded)) continue;
    for (Sweep* const sweep : sweeps) sweep->body.has_masked_exps = true;
  }
}

}  // namespace weft::codegen
