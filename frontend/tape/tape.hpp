#pragma once

// What the rest of the runtime tells the tape. A program that has no tape only ever asks `is_in_use`.

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "runtime/plan/signature.hpp"

namespace weft::tape {

/// How many blocks of storage have a history.
extern constinit std::atomic<std::int64_t> history_count;

inline bool is_in_use() { return history_count.load(std::memory_order_relaxed) != 0; }

/// One evaluation. Make it before anything is written, and commit it after. All that it needs is allocated as it is
/// made, so that a target never changes without the tape.
class Evaluation {
 public:
  /// Copies what the sources read. Throws Error for a target that the tape cannot follow.
  Evaluation(std::span<const runtime::Store> stores, detail::Site site);
  Evaluation(const Evaluation&) = delete;
  Evaluation& operator=(const Evaluation&) = delete;
  ~Evaluation();

  void commit();

 private:
  class Changes;
  std::unique_ptr<Changes> changes_;  ///< Null if the tape stays as it is.
};

/// An assignment in place to a whole tensor, which may take it off the tape. Make it before, and commit it after.
class Cut {
 public:
  Cut(detail::NodeRef& tensor, const detail::Argument& source);
  void commit() noexcept;

 private:
  detail::NodeRef* tensor_;
  detail::NodeRef successor_;  ///< Null unless earlier formulas of the tensor would lose their gradients.
};

/// Throws Error if the result is such a formula.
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
