#include "mpi/communicator.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <weft/creation.hpp>
#include <weft/error.hpp>

#include "core/process/warn.hpp"
#include "mpi/errors.hpp"
#include "mpi/thresholds.hpp"

namespace weft::mpi {

constinit Thresholds thresholds;

namespace {

using Activity = Timer::Activity;

constexpr int relay_tag = 0;

std::size_t count_pieces(std::span<const Message> messages) {
  std::int64_t count = 0;
  for (const Message& message : messages) count += bytes_of(*message.elements) / thresholds.message_bytes + 1;
  return static_cast<std::size_t>(count);
}

std::int64_t bytes_in(std::span<const Message> messages) {
  std::int64_t bytes = 0;
  for (const Message& message : messages) bytes += bytes_of(*message.elements);
  return bytes;
}

void wait_for(std::vector<MPI_Request>& requests) {
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  requests.clear();
}

/// Runs work until some of it throws, and keeps that for later.
class Attempts {
 public:
  void run(const auto& work) noexcept {
    try {
      if (failure_ == nullptr) work();
    } catch (...) {
      failure_ = std::current_exception();
    }
  }
  void rethrow() const {
    if (failure_ != nullptr) std::rethrow_exception(failure_);
  }

 private:
  std::exception_ptr failure_;
};

}  // namespace

Communicator::Communicator(MPI_Comm original) {
  MPI_Comm_dup(original, &comm_);
  MPI_Comm_set_errhandler(comm_, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_rank(comm_, &rank_);
  MPI_Comm_size(comm_, &size_);
  int* highest = nullptr;
  int is_set = 0;
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, static_cast<void*>(&highest), &is_set);
  highest_tag_ = *highest;
  agreements_.resize(size_);
  sent_.resize(size_);
}

void Communicator::collectively(detail::Site site, const std::function<std::string()>& describe,
                                const std::function<void()>& work) {
  if (!end_.empty()) throw DeviceError(end_);
  describe_ = &describe;
  has_raised_ = false;
  try {
    timer_.start_statement(site);
    work();
  } catch (...) {
    if (has_raised_ || size_ == 1) throw;
    start_agreement(true, false);
    wait_for_others(std::current_exception());
    const Agreement agreed = finish_agreement();
    withdraw({}, agreed.left == 0);
    raise(agreed, std::current_exception());
  }
}

/// The others may be waiting for this process in the program's own calls to MPI, which would hang with no message.
void Communicator::wait_for_others(const std::exception_ptr& failure) noexcept try {
  const double patience_seconds = failure != nullptr ? 10 : 30;
  for (const double start = MPI_Wtime(); !has_warned_ && !has_agreed();) {
    if (MPI_Wtime() - start < patience_seconds) continue;
    has_warned_ = true;
    runtime::warn(fmt::format("process {} has waited {} s at {} for the others, which must run that too{}", rank_,
                              patience_seconds, (*describe_)(),
                              failure != nullptr ? ", to throw this on all: " + encode_error(failure).substr(1) : ""));
  }
} catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): messages are under way, and must be finished.
}

void Communicator::start_agreement(bool has_failed, bool is_leaving) {
  const auto priority = static_cast<std::uint64_t>(size_ - rank_);
  own_ = {fingerprint_, ~fingerprint_, has_failed ? priority : 0, is_leaving ? priority : 0};
  constexpr int words = sizeof own_ / sizeof(std::uint64_t);
  std::ranges::fill(agreements_, Agreement{});
  std::ranges::fill(sent_, 0);
  ++traffic_.rounds;
  if (size_ <= thresholds.most_direct_processes) {
    MPI_Iallgather(&own_, words, MPI_UINT64_T, agreements_.data(), words, MPI_UINT64_T, comm_, &agreeing_);
  } else {
    MPI_Iallreduce(&own_, agreements_.data(), words, MPI_UINT64_T, MPI_MAX, comm_, &agreeing_);
  }
}

Communicator::Agreement Communicator::finish_agreement() {
  MPI_Wait(&agreeing_, MPI_STATUS_IGNORE);
  Agreement all{};
  for (const auto& [fingerprint, complement, failed, left] : agreements_) {
    all = {std::max(all.fingerprint, fingerprint), std::max(all.complement, complement), std::max(all.failed, failed),
           std::max(all.left, left)};
  }
  return all;
}

// The tag keeps a message of another statement, which may be longer, from matching.
void Communicator::post(std::span<const Message> messages, bool is_send, std::vector<MPI_Request>& requests) {
  const int tag = 1 + static_cast<int>(fingerprint_ % static_cast<std::uint64_t>(highest_tag_));
  for (const auto& [peer, elements] : messages) {
    auto* const data = static_cast<std::byte*>(data_of(*elements));
    for (std::int64_t done = 0; done < bytes_of(*elements); done += thresholds.message_bytes) {
      const auto count = static_cast<int>(std::min(thresholds.message_bytes, bytes_of(*elements) - done));
      if (is_send) {
        MPI_Isend(data + done, count, MPI_BYTE, peer, tag, comm_, &requests.emplace_back());
        ++sent_[peer];
      } else {
        MPI_Irecv(data + done, count, MPI_BYTE, peer, tag, comm_, &requests.emplace_back());
      }
    }
  }
}

void Communicator::exchange(std::span<const Message> sends, std::span<const Message> receives,
                            const std::function<void()>& meanwhile) {
  sending_.reserve(count_pieces(sends));  // Nothing may throw while messages are under way.
  receiving_.reserve(count_pieces(receives));
  start_agreement(false, false);
  post(receives, false, receiving_);
  post(sends, true, sending_);
  const std::int64_t sent_bytes = bytes_in(sends);
  traffic_.messages += std::ssize(sending_);
  traffic_.bytes += sent_bytes;
  if (!sends.empty()) timer_.stop(Activity::Sending, sent_bytes);

  Attempts attempts;
  if (meanwhile) attempts.run(meanwhile);
  timer_.start();
  wait_for_others(nullptr);
  const Agreement agreed = finish_agreement();
  timer_.stop(Activity::Waiting, 0);
  if (agreed.failed != 0 || agreed.left != 0 || agreed.fingerprint != ~agreed.complement) {
    withdraw(sends, agreed.left == 0);
    raise(agreed, nullptr);
  }
  wait_for(receiving_);
  wait_for(sending_);
  if (!receives.empty()) timer_.stop(Activity::Receiving, bytes_in(receives));
  attempts.rethrow();
}

/// Ends the messages of a round that has failed. A send cannot be cancelled, so its receiver takes it and drops it.
void Communicator::withdraw(std::span<const Message> sends, bool is_everyone_here) {
  std::vector<int> due(size_);
  for (MPI_Request& request : receiving_) {
    MPI_Cancel(&request);
    MPI_Status status;
    MPI_Wait(&request, &status);
    int is_cancelled = 0;
    MPI_Test_cancelled(&status, &is_cancelled);
    if (is_cancelled == 0) --due[status.MPI_SOURCE];
  }
  receiving_.clear();
  if (!is_everyone_here) {
    for (MPI_Request& request : std::exchange(sending_, {})) MPI_Request_free(&request);
    for (const Message& message : sends) undelivered_.push_back(message.elements);
    return;
  }
  MPI_Alltoall(MPI_IN_PLACE, 1, MPI_INT, sent_.data(), 1, MPI_INT, comm_);
  for (int peer = 0; peer < size_; ++peer) {
    for (int left = due[peer] + sent_[peer]; left > 0; --left) {
      MPI_Status status;
      MPI_Probe(peer, MPI_ANY_TAG, comm_, &status);
      int count = 0;
      MPI_Get_count(&status, MPI_BYTE, &count);
      std::vector<std::byte> dropped(count);
      MPI_Recv(dropped.data(), count, MPI_BYTE, peer, status.MPI_TAG, comm_, MPI_STATUS_IGNORE);
    }
  }
  wait_for(sending_);
}

void Communicator::raise(const Agreement& agreed, const std::exception_ptr& own) {
  has_raised_ = true;
  if (agreed.left != 0) {
    end_ =
        fmt::format("process {} of the group has ended, and the others cannot go on without it", size_ - agreed.left);
    std::rethrow_exception(
        own != nullptr ? own
                       : std::make_exception_ptr(DeviceError(fmt::format(
                             "{}. Every process must run {}, even where only one prints it", end_, (*describe_)()))));
  }
  const std::exception_ptr error =
      agreed.failed != 0 ? shared_failure(size_ - static_cast<int>(agreed.failed), own) : disagreement();
  fingerprint_ = 0;
  std::rethrow_exception(error);
}

std::exception_ptr Communicator::shared_failure(int first, const std::exception_ptr& own) {
  const std::string own_text = own != nullptr ? encode_error(own) : "";
  const std::string text = broadcast(own_text, first);
  return text == own_text ? own : decode_error(text, first);
}

std::exception_ptr Communicator::disagreement() {
  std::vector<std::uint64_t> all(size_);
  MPI_Allgather(&fingerprint_, 1, MPI_UINT64_T, all.data(), 1, MPI_UINT64_T, comm_);
  const auto other = static_cast<int>(std::ranges::adjacent_find(all, std::not_equal_to()) - all.begin()) + 1;
  const std::string own = (*describe_)();
  const std::string of_first = broadcast(own, 0);
  const std::string of_other = broadcast(own, other);
  const std::string where = of_other == of_first
                                ? fmt::format(
                                      "processes 0 and {} have met at {}, but an op, a shape, a scalar, a seed or a "
                                      "tensor of the host differs, there or in a statement since their last exchange",
                                      other, of_first)
                                : fmt::format("process 0 is at {}, and process {} at {}", of_first, other, of_other);
  return std::make_exception_ptr(
      DeviceError(fmt::format("the processes disagree: {}. Each must run the same statements on the same values; to "
                              "give each its own, write to mpi::local(x)",
                              where)));
}

std::string Communicator::broadcast(std::string text, int root) {
  auto length = static_cast<int>(text.size());
  MPI_Bcast(&length, 1, MPI_INT, root, comm_);
  text.resize(length);
  MPI_Bcast(text.data(), length, MPI_CHAR, root, comm_);
  return text;
}

std::string Communicator::text_of_first(std::string text) {
  agree();
  return broadcast(std::move(text), 0);
}

void Communicator::gather_in_place(const Node& whole, std::span<const Range> rows) {
  const std::int64_t row_bytes = bytes_of(whole) / whole.layout->shape[0];
  std::vector<int> counts, starts;
  for (const Range range : rows) {
    counts.push_back(static_cast<int>(range.size() * row_bytes));
    starts.push_back(static_cast<int>(range.is_empty() ? 0 : range.first * row_bytes));
  }
  agree();
  MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, data_of(whole), counts.data(), starts.data(), MPI_BYTE, comm_);
  timer_.stop(Activity::Receiving, bytes_of(whole) - counts[rank_]);
  traffic_.messages += counts[rank_] > 0 ? 1 : 0;
  traffic_.bytes += counts[rank_];
}

std::vector<std::int64_t> Communicator::swap_counts(const std::vector<std::int64_t>& counts) {
  std::vector<std::int64_t> swapped(counts.size());
  agree();
  MPI_Alltoall(counts.data(), 1, MPI_INT64_T, swapped.data(), 1, MPI_INT64_T, comm_);
  timer_.stop(Activity::Receiving, 0);
  return swapped;
}

void Communicator::relay(const Relay& leg) {
  const NodeRef in = detail::allocate(leg.dtype, std::ranges::max(leg.sizes));
  const NodeRef out = detail::allocate_zeros(leg.dtype, in->layout->shape);
  const auto for_each_piece = [&](std::int64_t bytes, const auto& use) {
    for (std::int64_t done = 0; done < bytes; done += thresholds.message_bytes)
      use(done, static_cast<int>(std::min(thresholds.message_bytes, bytes - done)));
  };
  sending_.reserve(bytes_of(*out) / thresholds.message_bytes + 1);
  agree();
  Attempts attempts;
  for (std::size_t chunk = 0; chunk < leg.sizes.size(); ++chunk) {
    const std::int64_t bytes = leg.sizes[chunk] * size_of(leg.dtype);
    const auto send = [&] {
      if (leg.to == nobody) return;
      timer_.start();
      for_each_piece(bytes, [&](std::int64_t first, int count) {
        MPI_Isend(static_cast<std::byte*>(out->data) + first, count, MPI_BYTE, leg.to, relay_tag, comm_,
                  &sending_.emplace_back());
      });
      traffic_.messages += std::ssize(sending_);
      traffic_.bytes += bytes;
      timer_.stop(Activity::Sending, bytes);
    };
    attempts.run([&] { leg.prepare(chunk, out); });
    if (!leg.forwards) send();
    if (leg.from != nobody) {
      timer_.start();
      for_each_piece(bytes, [&](std::int64_t first, int count) {
        MPI_Recv(static_cast<std::byte*>(in->data) + first, count, MPI_BYTE, leg.from, relay_tag, comm_,
                 MPI_STATUS_IGNORE);
      });
      timer_.stop(Activity::Waiting, 0);
    }
    attempts.run([&] { leg.finish(chunk, in, out); });
    if (leg.forwards) send();
    wait_for(sending_);
  }
  attempts.rethrow();
}

void Communicator::start_leaving() {
  if (end_.empty() && size_ > 1) start_agreement(false, true);
  end_ = "MPI has ended, so the tensors of a group can no longer be used";
}

bool Communicator::has_agreed() {
  int is_done = 0;
  MPI_Test(&agreeing_, &is_done, MPI_STATUS_IGNORE);
  return is_done != 0;
}

}  // namespace weft::mpi
