#pragma once

// What the other operations ask of the tape, once `is_in_use` says that there is one.

#include <memory>
#include <span>
#include <string_view>

#include "core/storage/tape_hook.hpp"

namespace weft::tape {

/// Whether a NoGrad lives on this thread.
[[nodiscard]] bool is_paused();

/// The Hook's two kinds of change.
[[nodiscard]] std::unique_ptr<Change> record_writes(std::span<const runtime::Store> stores, detail::Site site);
[[nodiscard]] std::unique_ptr<Change> cut_off(detail::NodeRef& tensor, const detail::Argument& source);

/// Whether a gradient of the expression would reach storage that has a history.
[[nodiscard]] bool depends_on_tape(const detail::NodeRef& expression);

/// Throws Error if the result is a formula of a tensor that has since been cut off from the tape.
void require_not_cut(std::string_view caller, const detail::NodeRef& result);

/// For new tensors that `caller` computed from the operands in a way that has no gradient. `backward` throws if it
/// needs one.
void note_opaque(const char* caller, std::span<const detail::NodeRef> operands,
                 std::span<const detail::NodeRef> results);

/// For `grad`, which takes stored values for constants. Throws Error if the tape shows that one which the result reads
/// was computed from an input.
void require_direct_use(std::string_view caller, const detail::NodeRef& result,
                        std::span<const detail::NodeRef> inputs);

/// Throws Error if changing the tensor's size or storage would lose a gradient.
void before_resizing(std::string_view caller, const detail::Node& tensor);

/// Drops the history of an owner's elements.
void forget(const runtime::NodeRecord& owner) noexcept;

}  // namespace weft::tape
