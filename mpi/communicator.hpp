#pragma once

// The messages of a group, and how an error reaches all of its processes.
//
// Every exchange is a *round*, which starts with the same small collective: an agreement on a fingerprint of all the
// statements since the last one, and on whether any process has failed or left. So whatever a process is doing when it
// fails, its own round meets the next one of the others, and nobody waits for a message that will not come.

#include <array>
#include <cstdint>
#include <exception>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include <weft/mpi.hpp>

#include "mpi/box.hpp"
#include "mpi/timer.hpp"

namespace weft::mpi {

/// Contiguous elements on the host, for another process or from one.
struct Message {
  int peer;
  NodeRef elements;
};

/// A process's place in a chain, along which a partial result is passed one chunk at a time.
struct Relay {
  int from = nobody, to = nobody;
  bool forwards = true;  ///< What it sends depends on what it receives.
  DType dtype = DType::Bool;
  std::vector<std::int64_t> sizes{};  ///< The elements of each chunk's message.
  /// `in` and `out` are vectors of at least that size. `prepare` runs before `in` has arrived, and `finish` after.
  std::function<void(std::size_t chunk, const NodeRef& out)> prepare{};
  std::function<void(std::size_t chunk, const NodeRef& in, const NodeRef& out)> finish{};
};

class Communicator {
 public:
  explicit Communicator(MPI_Comm original);

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] Traffic traffic() const { return traffic_; }
  [[nodiscard]] Timer& timer() { return timer_; }

  /// Runs one statement. What it throws is also thrown by the round that each other process is in, or reaches next.
  /// `describe` is called if the processes disagree.
  void collectively(detail::Site site, const std::function<std::string()>& describe, const std::function<void()>& work);
  /// Something on which all processes must agree.
  void note(std::uint64_t fact) { fingerprint_ = runtime::mix(fingerprint_, fact); }

  // Each of these is one round.
  /// Messages between two processes match in their order. `meanwhile` runs while they travel. The time since the timer
  /// was started counts as sending them.
  void exchange(std::span<const Message> sends, std::span<const Message> receives,
                const std::function<void()>& meanwhile = {});
  void agree() {
    timer_.start();
    exchange({}, {});
  }
  /// Completes an array of under 2 GB, of which each process has its own rows.
  void gather_in_place(const Node& whole, std::span<const Range> rows);
  /// Gives each process the count that each has for it.
  [[nodiscard]] std::vector<std::int64_t> swap_counts(const std::vector<std::int64_t>& counts);
  [[nodiscard]] std::string text_of_first(std::string text);
  /// A failure does not break the chain, and is thrown at the end. So a round must come before any result is used.
  void relay(const Relay& leg);

  /// At the end of the program: tells the others, and then whether they have heard.
  void start_leaving();
  [[nodiscard]] bool has_agreed();

 private:
  /// The greatest of each word over all processes.
  struct Agreement {
    std::uint64_t fingerprint, complement;
    std::uint64_t failed, left;  ///< The size less the lowest such rank, or 0.
  };

  /// `failure` may be null.
  void wait_for_others(const std::exception_ptr& failure) noexcept;
  void start_agreement(bool has_failed, bool is_leaving);
  [[nodiscard]] Agreement finish_agreement();
  void post(std::span<const Message> messages, bool is_send, std::vector<MPI_Request>& requests);
  void withdraw(std::span<const Message> sends, bool is_everyone_here);
  /// Throws what has gone wrong on any process. `own` may be null.
  [[noreturn]] void raise(const Agreement& agreed, const std::exception_ptr& own);
  [[nodiscard]] std::exception_ptr shared_failure(int first, const std::exception_ptr& own);
  [[nodiscard]] std::exception_ptr disagreement();
  [[nodiscard]] std::string broadcast(std::string text, int root);

  MPI_Comm comm_ = MPI_COMM_NULL;
  int rank_ = 0, size_ = 1;
  int highest_tag_ = 0;
  std::uint64_t fingerprint_ = 0;
  const std::function<std::string()>* describe_ = nullptr;
  Agreement own_{};
  std::vector<Agreement> agreements_;
  MPI_Request agreeing_ = MPI_REQUEST_NULL;
  std::vector<MPI_Request> sending_, receiving_;
  std::vector<int> sent_;  ///< By process: the messages of this round.
  Nodes undelivered_;      ///< For processes that have left. MPI may still read them.
  bool has_raised_ = false, has_warned_ = false;
  std::string end_;  ///< Why the group can no longer be used, if so.
  Traffic traffic_;
  Timer timer_;
};

}  // namespace weft::mpi
