#pragma once

// Items whose destinations depend on values: each goes to the process that holds what it is about.

#include <cstdint>
#include <span>
#include <vector>

#include "mpi/job.hpp"

namespace weft::mpi {

class Post {
 public:
  /// A round. There is a process for each of this one's items. The time since the timer was started counts as sending.
  Post(const Job& job, std::span<const int> destinations);

  /// A round. It takes a row-major array on the host with an element for each item, and gives a vector of those that
  /// came here, by their senders' ranks and then in their order.
  [[nodiscard]] NodeRef deliver(const NodeRef& items) const;
  /// A round, the other way. It writes each answer where its item was.
  void reply(const NodeRef& answers, const Node& items) const;

 private:
  [[nodiscard]] NodeRef swap(const NodeRef& sorted, std::span<const std::int64_t> sent,
                             std::span<const std::int64_t> received) const;

  const Job& job_;
  std::vector<std::int64_t> sent_, received_;  ///< Counts, by process.
  std::vector<std::int64_t> places_;           ///< Of each item, once they are sorted by destination.
};

/// Where elements of an array are.
struct Addresses {
  /// `offsets` are int64 on the host, and count in the whole array in row-major order.
  Addresses(const Job& job, const Division& division, const NodeRef& offsets);

  std::vector<int> holders;
  NodeRef offsets_there;
};

}  // namespace weft::mpi
