#pragma once

// A group as the runtime sees it. Each entry is one statement, which all the processes run together.

#include <functional>
#include <mutex>
#include <string>

#include "core/devices/process_group.hpp"
#include "mpi/fingerprint.hpp"
#include "mpi/job.hpp"
#include "mpi/routes.hpp"
#include "runtime/profile/snapshot.hpp"

namespace weft::mpi {

/// Held for every call into MPI, which weft does not ask to take calls from several threads at once.
[[nodiscard]] std::unique_lock<std::recursive_mutex> lock_mpi();

/// Whether some thread is within a statement on a group.
[[nodiscard]] bool is_in_statement();

class Group final : public runtime::ProcessGroup {
 public:
  explicit Group(MPI_Comm communicator);
  /// The device must be a group.
  [[nodiscard]] static Group& of(Device device) { return static_cast<Group&>(runtime::group_of(device)); }

  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] Communicator& communicator() { return communicator_; }

  [[nodiscard]] std::uint64_t allocate(DType dtype, const Shape& shape, std::optional<SplitAxis> split) override;
  void free(std::uint64_t address, bool is_abandoned) noexcept override { remove_array(address, is_abandoned); }
  void fill(const Node& tensor, const Node* element) override;
  void evaluate(std::span<const runtime::Store> stores, detail::Site site) override;
  void copy(const Node& source, const Node& target, detail::Site site) override;
  void explain(std::span<const runtime::Store> stores, const runtime::GroupOutline& outline) override;
  [[nodiscard]] bool have_same_bits(const Node& a, const Node& b) override;
  [[nodiscard]] SplitAxis split_of(const Node& source) override;
  void require_small(const Node& source) override;
  void save(std::string_view path, const NodeRef& array, detail::Site site) override;
  [[nodiscard]] NodeRef load(std::string_view path, const DType* dtype, detail::Site site) override;

  /// This process's part of a stored node, which is not empty. The others need not ask.
  [[nodiscard]] Division division_of_stored(const Node& stored);
  /// One trace, with the events of all processes.
  void write_trace(profile::Snapshot& own, std::string_view path);

 private:
  [[nodiscard]] Job job_at(detail::Site site, const runtime::GroupOutline* outline = nullptr);
  /// `what` says what this process is doing, for when they disagree.
  void run(detail::Site site, const std::function<std::string()>& what, const std::function<void(const Job&)>& work);
  void run_tasks(std::vector<Task> tasks, HostRole role, detail::Site site);

  Communicator communicator_;
  RouteCache routes_;
  Device device_;
  int process_id_;
};

}  // namespace weft::mpi
