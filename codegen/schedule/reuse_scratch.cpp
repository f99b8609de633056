#include "codegen/schedule/reuse_scratch.hpp"

#include <algorithm>
#include <span>

namespace weft::codegen {
namespace {

/// `stages` starts with the one that writes.
bool can_overwrite(ArrayId old, const Access& written, std::span<const Stage> stages,
                   const std::vector<Array>& arrays) {
  const auto form_of = [&](ArrayId id) {
    return std::tie(arrays[id].home, arrays[id].dtype, arrays[id].extents, arrays[id].strides);
  };
  const auto is_elsewhere = [&](const Value& value) {
    return value.access.array == old && value.access.offset != written.offset;
  };
  return form_of(old) == form_of(written.array) && std::ranges::none_of(stages[0].body, is_elsewhere) &&
         output_to(stages[0].outputs, old) == nullptr && output_to(stages[0].kept, old) == nullptr &&
         std::ranges::none_of(stages.subspan(1), [old](const Stage& later) { return loads(later, old); });
}

}  // namespace

void reuse_scratch(std::vector<Stage>& stages, const std::vector<Array>& arrays) {
  for (std::span<Stage> rest = stages; !rest.empty(); rest = rest.subspan(1)) {
    for (Output& output : rest[0].reduced ? rest[0].kept : rest[0].outputs) {
      const ArrayId replaced = output.access.array;
      if (arrays[replaced].home != Array::Home::Scratch) continue;
      const auto found = std::ranges::find_if(rest[0].body, [&](const Value& value) {
        return value.kind == Value::Kind::Load && can_overwrite(value.access.array, output.access, rest, arrays);
      });
      if (found == rest[0].body.end()) continue;
      const ArrayId reused = output.access.array = found->access.array;
      for (Stage& later : rest.subspan(1))
        change_accesses(later,
                        [&](Access& access) { access.array = access.array == replaced ? reused : access.array; });
    }
  }
}

}  // namespace weft::codegen
