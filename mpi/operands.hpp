#pragma once

// What one process needs of the group's arrays to compute its part of some nodes: its own elements, and those that it
// fetches.

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "mpi/job.hpp"
#include "mpi/routes.hpp"

namespace weft::mpi {

class Operands {
 public:
  /// Each root has a division, which says who will compute what.
  Operands(const Job& job, Nodes roots, std::span<const Division> divisions);

  [[nodiscard]] const NodeList& expression() const { return expression_; }
  [[nodiscard]] const Routes& routes() const { return *routes_; }

  /// The bytes that a process holds of the largest array that is read.
  [[nodiscard]] std::int64_t largest_share() const;
  /// Throws DeviceError if some process would receive far more than a share, which may be that of a target.
  void require_no_gathering(std::int64_t share = 0) const;

  /// From now on, parts and messages take copies of these arrays' elements, which may then be overwritten.
  void keep_apart_from(std::vector<const Array*> targets) { targets_ = std::move(targets); }

  /// A round, if any process needs one.
  void fetch(const std::function<void()>& meanwhile = {});

  /// Formulas on the host, for boxes within this process's divisions. Those that read what is fetched can be built
  /// before that, and evaluated after.
  [[nodiscard]] std::vector<Part> parts(std::span<const Wanted> wanted);
  [[nodiscard]] NodeRef part(const NodeRef& root, const Box& box);

 private:
  struct OfArray {
    int array;
    Part part;
  };

  [[nodiscard]] bool is_target(const Array& array) const { return std::ranges::count(targets_, &array) > 0; }
  /// Row-major elements with at least that box.
  [[nodiscard]] Part elements(int array, const Box& box);
  /// For a box that is to be received: its place in an assembly, if that is in one piece.
  [[nodiscard]] NodeRef room_for(int array, const Box& box) const;
  void copy_overlap(const Part& from, const Part& to) const;
  void complete_assemblies();

  const Job& job_;
  NodeList expression_;
  std::shared_ptr<const Routes> routes_;
  std::vector<const Array*> targets_;
  std::vector<OfArray> received_;    ///< For each route, and then for each array that is gathered.
  std::vector<OfArray> assemblies_;  ///< They still lack what is received.
  bool has_fetched_ = false;
};

/// The operands of a barrier, once they have arrived. Every root has that division, where its shape broadcasts to it.
[[nodiscard]] Operands fetched(const Job& job, const Nodes& roots, const Division& division);

}  // namespace weft::mpi
