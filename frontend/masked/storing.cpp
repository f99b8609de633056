// Evaluation of masked operands, and writes to stored ones. Values and mask are always computed together, so that each
// sees the other's old elements and shared work is done once.

#include <optional>
#include <utility>

#include <weft/error.hpp>
#include <weft/masked.hpp>

#include "core/storage/layout.hpp"
#include "runtime/dispatch/evaluate.hpp"
#include "runtime/dispatch/transfer.hpp"

namespace weft::detail {
namespace {

void store(const MaskedNodes& target, const Argument& values, const Argument& mask, Site site) {
  const Assignment assignments[] = {{&values, target.values->dtype, target.values.get(), nullptr},
                                    {&mask, DType::Bool, target.mask.get(), nullptr}};
  evaluate(assignments, std::size(assignments), site);
}

}  // namespace

MaskedNodes evaluate_masked(const MaskedNodes& operand, Site site) {
  std::vector<NodeRef> results = evaluate_all({operand.values, operand.mask}, site);
  return {std::move(results[0]), std::move(results[1])};
}

void throw_masked_item() { throw Error("item: the element is masked; use filled or mask_of"); }

NodeRef unmasked_item(const MaskedNodes& operand, Site site) {
  MaskedNodes element = operand.values->layout->size == 1 ? evaluate_masked(operand, site) : operand;
  if (item(Lazy<bool>(element.mask), site)) throw_masked_item();
  return std::move(element.values);
}

void update_masked(const MaskedNodes& target, const MaskedWrite& source) {
  check_fits(*source.values->layout, *target.values->layout, source.site);
  const NodeRef mask = source.mask.get() != nullptr ? compose(Op::LogicalOr, {target.mask, source.mask}) : target.mask;
  store(target, compose(Op::Where, {mask, target.values, source.values}), mask, source.site);
}

void write_masked(const MaskedNodes& target, const MaskedWrite& source) {
  if (source.values.get() == nullptr) return evaluate_into(*target.mask, Source<bool>(true), source.site);
  if (target.is_hard) return update_masked(target, source);
  store(target, source.values, attach_masks(source.values, {source.mask}).mask, source.site);
}

void assign_masked(MaskedNodes& owner, const MaskedWrite& source) {
  if (source.is_scalar || runtime::same_shape(*source.values->layout, *owner.values->layout)) {
    return write_masked(owner, source);
  }
  // As a Tensor does, it stays on its device when it takes another shape.
  const std::optional home = runtime::common_home(runtime::home_of(*owner.values), runtime::home_of(*source.values));
  const NodeRef values = runtime::bound_to(home.value_or(Device::cpu()), source.values);
  MaskedNodes stored = evaluate_masked(attach_masks(values, {source.mask}), source.site);
  replace_storage(owner.values, std::move(stored.values));
  replace_storage(owner.mask, std::move(stored.mask));
}

}  // namespace weft::detail
