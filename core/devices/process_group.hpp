#pragma once

// A group of processes as a device. mpi/ implements it, and this is all that the runtime knows of that library.

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <weft/detail/argument.hpp>

namespace weft::runtime {

struct Store;

/// What `explain` is told of a statement on a group, in the order in which it would happen.
struct GroupOutline {
  std::function<void(std::span<const Store>)> add_local_work;
  std::function<void(const std::string& text, std::int64_t messages, std::int64_t bytes)> add_exchange;
};

/// Its tensors have addresses that no memory lies behind, so that views, overlap and gradients work as on any device.
/// Every process must call `evaluate`, `copy`, `fill`, `save` and `load` in the same order.
class ProcessGroup {
 public:
  /// A row-major tensor. With no split, it takes the one that suits the first statement that writes all of it.
  [[nodiscard]] virtual std::uint64_t allocate(DType dtype, const Shape& shape, std::optional<SplitAxis> split) = 0;
  /// If its tensor has taken other storage, a write to a view of this process's part must throw from now on.
  virtual void free(std::uint64_t address, bool is_abandoned) noexcept = 0;
  /// Sets all of a new tensor to an element of the host's, or to zero if that is null.
  virtual void fill(const detail::Node& tensor, const detail::Node* element) = 0;

  /// As `dispatch`. Operands and targets on the host must be small.
  virtual void evaluate(std::span<const Store> stores, detail::Site site) = 0;
  /// Between the group and the host, at any size. The target is a new tensor of the source's shape and dtype.
  virtual void copy(const detail::Node& source, const detail::Node& target, detail::Site site) = 0;
  virtual void explain(std::span<const Store> stores, const GroupOutline& outline) = 0;

  /// Of two stored nodes of one shape and dtype. Every process must call this too.
  [[nodiscard]] virtual bool have_same_bits(const detail::Node& a, const detail::Node& b) = 0;

  [[nodiscard]] virtual SplitAxis split_of(const detail::Node& source) = 0;
  /// Throws DeviceError if the node is too large for every process to get all of it unasked.
  virtual void require_small(const detail::Node& source) = 0;

  virtual void save(std::string_view path, const detail::NodeRef& array, detail::Site site) = 0;
  [[nodiscard]] virtual detail::NodeRef load(std::string_view path, const DType* dtype, detail::Site site) = 0;

 protected:
  ~ProcessGroup() = default;
};

/// The group must never be destroyed. Throws DeviceError past the limit on their number.
[[nodiscard]] Device add_group(ProcessGroup& group);
[[nodiscard]] ProcessGroup& group_of(Device device);

/// Throws DeviceError, which names `caller`, if the device is a group.
void refuse_group(Device device, std::string_view caller);

}  // namespace weft::runtime
