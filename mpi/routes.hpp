#pragma once

// Which boxes of its arrays a process must send and receive, so that each can compute its part of some nodes.

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "mpi/footprints.hpp"

namespace weft::mpi {

struct Routes {
  struct Route {
    int array, peer;
    Box box;
  };

  std::vector<Route> sends, receives;
  std::vector<int> gathered;  ///< Arrays that every process needs whole, and that have no routes.
  /// These two are over all processes. With no message anywhere, there is no round.
  bool has_messages = false;
  std::int64_t most_received_bytes = 0;
  /// By root: positions on its division's axis that this process can compute from what it holds.
  std::vector<Range> interiors;
};

/// What a process wants, given a division for each root.
[[nodiscard]] std::vector<Wanted> wanted_by(int process, const NodeList& expression,
                                            std::span<const Division> divisions);

/// Finding routes takes the footprints of every process, so those of recent statements are kept.
class RouteCache {
 public:
  RouteCache(int rank, int size) : rank_(rank), size_(size) {}

  [[nodiscard]] std::shared_ptr<const Routes> find(const NodeList& expression, std::span<const Division> divisions);

 private:
  int rank_, size_;
  std::map<std::vector<std::int64_t>, std::shared_ptr<const Routes>> known_;
  std::size_t words_ = 0;
};

}  // namespace weft::mpi
