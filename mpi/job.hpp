#pragma once

// One statement on one process. Everything that computes or sends goes through here, so that `explain` can take the
// same path and run none of it.

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/devices/process_group.hpp"
#include "mpi/arrays.hpp"
#include "mpi/communicator.hpp"

namespace weft::mpi {

class RouteCache;

/// A source, and the stored node to which it is broadcast and converted.
struct Task {
  NodeRef source, target;
};

[[nodiscard]] Nodes sources_of(std::span<const Task> tasks);

class Job {
 public:
  /// With an outline, it only explains.
  Job(Device device, Communicator& communicator, RouteCache& routes, detail::Site site,
      const runtime::GroupOutline* outline = nullptr)
      : device_(device), communicator_(communicator), routes_(routes), site_(site), outline_(outline) {}

  [[nodiscard]] int rank() const { return communicator_.rank(); }
  [[nodiscard]] int size() const { return communicator_.size(); }
  [[nodiscard]] detail::Site site() const { return site_; }
  [[nodiscard]] bool only_explains() const { return outline_ != nullptr; }
  [[nodiscard]] Communicator& communicator() const { return communicator_; }
  [[nodiscard]] RouteCache& routes() const { return routes_; }

  [[nodiscard]] Division division_for(const Shape& shape, SplitAxis split) const;
  /// A tensor on the group, which the first statement that writes it will place.
  [[nodiscard]] NodeRef new_array(DType dtype, const Shape& shape) const;
  [[nodiscard]] NodeRef new_array(DType dtype, Division division) const;

  /// One evaluation on the host.
  void run(std::span<const Task> tasks) const;
  void run(const NodeRef& source, const NodeRef& target) const;
  /// Row-major elements on the host, for reading only.
  [[nodiscard]] NodeRef computed(const NodeRef& source) const;

  /// As Communicator's, but the elements may have any strides. `what` is for `explain`.
  void exchange(std::string_view what, std::vector<Message> sends, const std::vector<Message>& receives,
                const std::function<void()>& meanwhile = {}) const;
  void gather_in_place(const Node& whole, std::span<const Range> rows) const;
  void relay(std::string_view what, const Relay& leg) const;
  void agree() const;
  /// Adds a line to the explanation, if this is one.
  void explain(const std::string& line, std::int64_t messages = 0, std::int64_t bytes = 0) const;

 private:
  Device device_;
  Communicator& communicator_;
  RouteCache& routes_;
  detail::Site site_;
  const runtime::GroupOutline* outline_;
};

/// A row-major copy of stored elements on the host.
[[nodiscard]] NodeRef packed(const Node& elements);

/// The first elements of a vector on the host, in a shape.
[[nodiscard]] NodeRef viewed_as(const NodeRef& vector, const Shape& shape);

/// As "float64 (3, 4)".
[[nodiscard]] std::string text_of(DType dtype, const Shape& shape);

}  // namespace weft::mpi
