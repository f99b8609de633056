#include "frontend/expression/indexing/ranks.hpp"

#include <weft/eval.hpp>
#include <weft/sorting.hpp>

#include "frontend/expression/along_axis.hpp"
#include "frontend/expression/compose.hpp"
#include "frontend/expression/creating/sequence.hpp"
#include "frontend/expression/primitives.hpp"

namespace weft::detail {

Ranks::Ranks(const NodeRef& flags, Site site)
    : ranks_(evaluate_as(DType::Int64, make_scan(runtime::Reducer::Sum, convert(flags, DType::Int64), 0), site)),
      total_(item(Lazy<std::int64_t>(slice_axis(ranks_, 0, flags->layout->size - 1, 1)), site)) {}

NodeRef Ranks::positions(std::int64_t count) const {
  return make_search(ranks_, make_iota(count), Side::right, nullptr);
}

}  // namespace weft::detail
