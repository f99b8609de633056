#pragma once

// The runtime's side of weft/detail/watch.hpp. A handle is a Tensor, a View or a Lazy, known by its address.

#include <atomic>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "core/storage/node.hpp"

namespace weft::runtime {

/// Tells whether a handle that was alive has been destroyed since, on any thread.
class HandleWatch {
 public:
  explicit HandleWatch(const void* handle);
  HandleWatch(const HandleWatch&) = delete;
  HandleWatch& operator=(const HandleWatch&) = delete;
  ~HandleWatch();

  [[nodiscard]] bool has_ended() const { return has_ended_; }

  /// Tells every watch on a handle.
  static void end(const void* handle);

 private:
  const void* handle_;
  HandleWatch* next_ = nullptr;  ///< In its bucket.
  std::atomic<bool> has_ended_ = false;
};

struct HandleUse {
  const void* handle;
  NodeRef node;
};

/// What some code has looked at.
struct Observed {
  std::vector<std::int64_t> extents;  ///< Each that `shape` or `size` gave it, in order.
  std::vector<HandleUse> handles;     ///< Those that it used as operands, and that are still alive.
};

/// Observes this thread for as long as it lives.
class Observer {
 public:
  Observer();
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;
  ~Observer();

  void add_extents(std::span<const std::int64_t> extents) noexcept;
  void add_use(const void* handle, const Node& node) noexcept;

  /// Throws std::bad_alloc if there was no memory for some of it.
  [[nodiscard]] Observed observed() const;

 private:
  struct Use {
    std::unique_ptr<HandleWatch> watch;
    NodeRef node;
  };

  Observer* outer_;
  std::vector<std::int64_t> extents_;
  std::unordered_map<const void*, Use> uses_;
  bool is_complete_ = true;
};

}  // namespace weft::runtime
