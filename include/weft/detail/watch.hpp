#pragma once

// How `compile` learns what a function looks at while it is traced, and that a tensor which it refers to has died or
// been rebound.
// Each hook costs one load and one branch where there is nothing to tell.

#include <cstddef>
#include <cstdint>

#include <weft/detail/node.hpp>

#ifdef __has_feature
#define WEFT_HAS_FEATURE(feature) __has_feature(feature)
#else
#define WEFT_HAS_FEATURE(feature) 0
#endif

namespace weft::detail {

/// How many functions are being traced, on any thread.
extern int trace_count;

/// How many tensors, views and Lazy values are watched, by a hash of their addresses.
inline constexpr std::size_t watch_bucket_count = 1024;
extern int watch_counts[watch_bucket_count];

inline int& watch_count_of(const void* handle) {
  return watch_counts[reinterpret_cast<std::uintptr_t>(handle) / sizeof(void*) % watch_bucket_count];
}

[[gnu::cold]] void report_extents(const std::int64_t* extents, std::size_t count) noexcept;
[[gnu::cold]] void report_use(const void* handle, const Node& node) noexcept;
[[gnu::cold]] void report_use_of_formula(const void* expression) noexcept;
[[gnu::cold]] void report_read(const Node& node) noexcept;
[[gnu::cold]] void report_rebinding(const void* handle) noexcept;
[[gnu::cold]] void report_end(const void* handle) noexcept;

inline bool is_any_traced() { return __atomic_load_n(&trace_count, __ATOMIC_RELAXED) != 0; }

/// The shape and the size, on their way to the user's code.
inline const Shape& told_shape(const Layout& layout) {
  if (is_any_traced()) report_extents(layout.shape.data(), layout.shape.size());
  return layout.shape;
}
inline std::int64_t told_size(const Layout& layout) {
  if (is_any_traced()) report_extents(&layout.size, 1);
  return layout.size;
}

/// A handle's node, on its way into an expression.
inline const NodeRef& used(const void* handle, const NodeRef& node) {
  if (is_any_traced()) report_use(handle, *node);
  return node;
}

/// The same for the type of `a + b`, which has no node.
inline void note_use_of_formula(const void* expression) {
  if (is_any_traced()) report_use_of_formula(expression);
}

/// A handle's node, whose elements the user's code is about to reach.
inline const Node& opened(const void* handle, const Node& node) {
  if (is_any_traced()) {
    report_use(handle, node);
    report_read(node);
  }
  return node;
}

/// `data_of(opened(handle, node))` for one element, or null where that throws. Calling it again changes nothing, so it
/// is declared pure.
[[gnu::cold, gnu::pure]] void* try_to_open(const void* handle, const Node& node) noexcept;
[[noreturn]] void throw_unreachable(const Node& node);

/// The same for a node with elements, in a form that lets the compiler move its loads out of the user's loop. An
/// atomic load would prevent that. A stale null only takes the slow path, and a thread sees its own traces.
[[gnu::always_inline]] inline void* first_element(const void* handle, const Node& node) {
#if defined(__SANITIZE_THREAD__) || WEFT_HAS_FEATURE(thread_sanitizer)
  void* data = nullptr;
#else
  void* data = (trace_count | static_cast<int>(node.reports_reads)) != 0 ? nullptr : node.data;
#endif
  if (data == nullptr) [[unlikely]] {
    data = try_to_open(handle, node);
    if (data == nullptr) throw_unreachable(node);
  }
  return data;
}

inline void note_rebinding(const void* handle) {
  if (__atomic_load_n(&watch_count_of(handle), __ATOMIC_RELAXED) != 0) report_rebinding(handle);
}

inline void note_end(const void* handle) {
  if (__atomic_load_n(&watch_count_of(handle), __ATOMIC_RELAXED) != 0) report_end(handle);
}

}  // namespace weft::detail
