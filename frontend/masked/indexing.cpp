#include <weft/masked_indexing.hpp>

namespace weft::detail {

MaskedNodes read_masked_picks(const MaskedNodes& source, const Mesh& indices) {
  const Ref<Picks> picks = resolve_picks(*source.values->layout, indices, Site());
  return {read_picks(source.values, *picks), read_picks(source.mask, *picks)};
}

// Changed copies of both parts are assigned together, since the indices and the source may read either.
void write_masked_picks(Change change, const MaskedNodes& target, const Mesh& indices, const MaskedWrite& source) {
  const auto changed = [&](const NodeRef& part, const NodeRef& values) {
    return changed_copy(change, part, indices, values, source.site);
  };
  if (source.values.get() == nullptr) {
    return evaluate_into(*target.mask, changed(target.mask, node_of(Lazy<bool>(true))), source.site);
  }
  const MaskedWrite whole{changed(target.values, source.values),
                          changed(target.mask, attach_masks(source.values, {source.mask}).mask), false, source.site};
  if (change == Change::Add) return update_masked(target, whole);
  write_masked(target, whole);
}

}  // namespace weft::detail
