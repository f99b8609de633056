#pragma once

// The counted, immutable records that tensors and expressions point to. Counting is out of line, which keeps the code
// of an expression small and so quick to build.

#include <cstdint>

#include <weft/device.hpp>
#include <weft/dtype.hpp>
#include <weft/shape.hpp>

namespace weft::detail {

/// A shape with strides. Layouts are interned, so that dispatch compares one word for each operand.
struct Layout {
  Shape shape;
  Strides strides;
  std::int64_t size = 0;
  bool is_contiguous = true;  ///< Row-major, with no gaps.
  bool is_counted = false;    ///< Otherwise it lives for good.
  /// The layout of this shape with row-major strides, if that lives for good.
  const Layout* lasting_shape = nullptr;
};

/// Stored elements, or a formula over other nodes. The runtime's node types extend it.
struct Node {
  const Layout* layout;
  void* data;  ///< The first element, if the node is stored on the host and has been used. See data_of.
  DType dtype;
  bool reports_reads = false;  ///< The tape wants to know if the user's code reads one of its elements.
};

/// Allocates the elements of a node that has put that off. Any number of threads may call it at once. Throws
/// DeviceError for elements on a GPU.
[[gnu::cold]] void* allocate_at_first_use(const Node& node);

/// The first element of a stored node.
inline void* data_of(const Node& stored) {
  void* const data = __atomic_load_n(&stored.data, __ATOMIC_ACQUIRE);
  return data != nullptr ? data : allocate_at_first_use(stored);
}

Device device_of(const Node& node);

void retain(const Layout* layout) noexcept;
void release_counted(const Layout* layout) noexcept;
inline void release(const Layout* layout) noexcept {
  if (layout->is_counted) release_counted(layout);
}
void retain(const Node* node) noexcept;
void release(const Node* node) noexcept;

/// A counted pointer. It is null by default and once moved from.
template <class Record>
class Ref {
 public:
  Ref() = default;
  /// Takes over one count.
  explicit Ref(const Record* record) : record_(record) {}
  Ref(const Ref& other) noexcept : record_(other.record_) { retain(record_); }
  Ref(Ref&& other) noexcept : record_(other.record_) { other.record_ = nullptr; }
  Ref& operator=(Ref other) noexcept {
    const Record* const old = record_;
    record_ = other.record_;
    other.record_ = old;
    return *this;
  }
  ~Ref() {
    if (record_ != nullptr) release(record_);
  }

  /// Adds a count.
  static Ref share(const Record* record) {
    retain(record);
    return Ref(record);
  }
  /// Hands this pointer's count to the caller.
  const Record* leak() {
    const Record* const record = record_;
    record_ = nullptr;
    return record;
  }

  [[nodiscard]] const Record* get() const { return record_; }
  const Record* operator->() const { return record_; }
  const Record& operator*() const { return *record_; }

 private:
  const Record* record_ = nullptr;
};

using LayoutRef = Ref<Layout>;
using NodeRef = Ref<Node>;

/// The stored node of shape (0,), which default-constructed and moved-from tensors hold.
NodeRef empty_node(DType dtype) noexcept;

/// The extent of an axis, which may count from the end. Throws ShapeError if there is no such axis.
std::int64_t extent_of(const Layout& layout, std::int64_t axis);

}  // namespace weft::detail
