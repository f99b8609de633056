#pragma once

// The runtime's side of weft/detail/watch.hpp. A handle is a tensor, a view or an expression, known by its address.

#include <atomic>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/storage/node.hpp"

namespace weft::runtime {

/// Tells whether a handle that was alive has been destroyed or rebound since, on any thread.
class HandleWatch {
 public:
  explicit HandleWatch(const void* handle);
  HandleWatch(const HandleWatch&) = delete;
  HandleWatch& operator=(const HandleWatch&) = delete;
  ~HandleWatch();

  [[nodiscard]] bool has_ended() const { return has_ended_; }
  [[nodiscard]] bool was_rebound() const { return was_rebound_; }

  /// These tell every watch on a handle.
  static void end(const void* handle);
  static void rebind(const void* handle);

 private:
  const void* handle_;
  HandleWatch* next_ = nullptr;  ///< In its bucket.
  std::atomic<bool> has_ended_ = false;
  std::atomic<bool> was_rebound_ = false;
};

struct HandleUse {
  const void* handle;
  NodeRef node;
  std::shared_ptr<const HandleWatch> watch;
};

/// A call of `grad` or its kin.
struct GradientUse {
  NodeRef result;
  std::vector<NodeRef> inputs;
};

/// What some code has looked at.
struct Observed {
  std::vector<std::int64_t> extents;  ///< Each that `shape` or `size` gave it, in order.
  std::vector<HandleUse> handles;     ///< Those that it used as operands, and that are still alive.
  std::vector<NodeRef> reads;         ///< The nodes whose values it read at once, perhaps more than once each.
  std::vector<GradientUse> gradients;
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
  void add_read(const Node& node) noexcept;
  void add_gradient(GradientUse gradient) { observed_.gradients.push_back(std::move(gradient)); }

  /// Throws std::bad_alloc if there was no memory for some of it.
  [[nodiscard]] Observed observed() const;

 private:
  Observer* outer_;
  Observed observed_;
  std::unordered_map<const void*, HandleUse> uses_;
  bool is_complete_ = true;
};

[[gnu::cold]] void report_reads(const detail::Argument& source) noexcept;
[[gnu::cold]] void report_gradient(const NodeRef& result, const std::vector<NodeRef>& inputs);

/// For a source whose values are about to be read.
inline void note_reads(const detail::Argument& source) {
  if (detail::is_any_traced()) report_reads(source);
}

}  // namespace weft::runtime
