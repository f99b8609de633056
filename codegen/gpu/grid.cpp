#include "codegen/gpu/grid.hpp"

#include <utility>

#include "codegen/ir/gpu_limits.hpp"
#include "codegen/ir/strides.hpp"

namespace weft::codegen::gpu {

Grid::Grid(Staging& staging, const std::vector<Index>& extents)
    : blocks_(pieces_of(staging.new_variable(), product_of(extents), usual_threads)),
      threads_(piece_of(make_loop(staging.new_variable(), blocks_.covered), blocks_.variable, usual_threads)),
      position_(extents.size()) {
  Index rest = Index::variable(blocks_.variable) * usual_threads + Index::variable(threads_.variable);
  for (std::size_t axis = extents.size(); axis-- > 0;) {
    position_[axis] = extents[axis] == 1 ? 0 : axis == 0 ? rest : rest % extents[axis];
    rest = rest / extents[axis];
  }
}

Nest Grid::nest_of(Sweep sweep, const Index& cost) const {
  sweep.loops.insert(sweep.loops.begin(), threads_);
  Nest nest;
  nest.tiles = {blocks_};
  nest.threads = usual_threads;
  nest.blocks = {{{}, {std::move(sweep)}}};
  nest.operations = nest.work = blocks_.covered * cost;
  return nest;
}

ArrayId add_temporary(Staging& staging, DType dtype, std::vector<Index> extents, std::string reason) {
  std::vector<Index> strides = dense_strides(extents);
  return staging.add(
      {.dtype = dtype, .extents = std::move(extents), .strides = std::move(strides), .reason = std::move(reason)});
}

ArrayId add_scratch(Staging& staging, DType dtype, std::vector<Index> extents, std::string reason) {
  const ArrayId array = add_temporary(staging, dtype, std::move(extents), std::move(reason));
  staging.arrays[array].home = Array::Home::Scratch;
  return array;
}

Index steps_to_reach(const Index& length, std::int64_t first, int bits) {
  constexpr std::int64_t longest = std::int64_t{1} << 48;
  Index steps;
  for (std::int64_t reached = first; reached < longest; reached <<= bits) steps += min((length - 1) / reached, 1);
  return steps;
}

}  // namespace weft::codegen::gpu
