#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "frontend/gradient/algebra.hpp"

namespace weft::autodiff {

/// Whether the result reads each input at all, even where no gradient can pass, as through `floor` or `detach`.
[[nodiscard]] std::vector<bool> find_uses(const NodeRef& result, std::span<const NodeRef> inputs);

/// Throws Error if an input is a formula that the result spells in two places with equal scalars. Whether both are uses
/// would depend on numbers that may only happen to agree.
void require_one_spelling(std::string_view caller, const NodeRef& result, std::span<const NodeRef> inputs);

/// Throws Error if a gradient would stop at stored values that were computed from an input. It passes through `copies`.
void require_no_stored_use(std::string_view caller, const NodeRef& result, std::span<const NodeRef> inputs,
                           std::span<const NodeRef> copies);

/// The same values, which count as using all that `result` uses. A gradient may read none of it: that of `sum(x)` is a
/// constant, and differentiating it again should give zeros and no error.
[[nodiscard]] NodeRef as_gradient_of(const NodeRef& result, const NodeRef& gradient);

}  // namespace weft::autodiff
