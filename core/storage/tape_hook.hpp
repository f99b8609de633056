#pragma once

// What storage and assignment tell the tape, which frontend/tape/ implements. A program that has no tape only ever asks
// `is_in_use`.

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>

#include "core/storage/node.hpp"

namespace weft::tape {

/// Made before anything is written, and committed after. All that it needs is allocated as it is made, so that a target
/// never changes without the tape.
class Change {
 public:
  virtual ~Change() = default;
  virtual void commit() = 0;
  /// What to write for a source, of which the tape may have computed a part already.
  [[nodiscard]] virtual const detail::Argument& instead_of(const detail::Argument& source) const { return source; }
};

/// Null stands for a write that leaves the tape as it is.
inline void commit(const std::unique_ptr<Change>& change) {
  if (change != nullptr) change->commit();
}

class Hook {
 public:
  /// Copies what the sources read. Throws Error for a target that the tape cannot follow.
  [[nodiscard]] virtual std::unique_ptr<Change> before_writing(std::span<const runtime::Store> stores,
                                                               detail::Site site) const = 0;
  /// Called besides for an assignment in place to a whole tensor, which may take it off the tape.
  [[nodiscard]] virtual std::unique_ptr<Change> before_overwriting(detail::NodeRef& tensor,
                                                                   const detail::Argument& source) const = 0;
  /// These two are for values that go where no gradient can follow. The first returns whether to be told again.
  [[nodiscard]] virtual bool before_reading_element(const detail::Node& stored) const = 0;
  virtual void after_item(const detail::Argument& source, const void* value) const = 0;
  virtual void before_freeing(const runtime::NodeRecord& owner) const noexcept = 0;

 protected:
  ~Hook() = default;
};

/// How many blocks of storage have a history. The tape installs its hook before it counts the first.
extern constinit std::atomic<std::int64_t> history_count;
extern constinit std::atomic<const Hook*> installed_hook;

inline bool is_in_use() { return history_count.load(std::memory_order_acquire) != 0; }
inline const Hook& hook() { return *installed_hook.load(); }

}  // namespace weft::tape
