#include "mpi/post.hpp"

#include <algorithm>
#include <complex>
#include <numeric>

#include <weft/detail/runtime.hpp>

#include "frontend/expression/along_axis.hpp"

namespace weft::mpi {
namespace {

/// Copies element `i` to `places[i]`, or back.
void permute(const Node& from, const Node& to, std::span<const std::int64_t> places, bool is_back) {
  visit_any_dtype(to.dtype, [&]<class T>(T) {
    const auto* const source = static_cast<const T*>(data_of(from));
    auto* const target = static_cast<T*>(data_of(to));
    for (std::int64_t i = 0; i < std::ssize(places); ++i)
      target[is_back ? i : places[i]] = source[is_back ? places[i] : i];
  });
}

}  // namespace

Post::Post(const Job& job, std::span<const int> destinations) : job_(job), sent_(job.size()) {
  for (const int process : destinations) ++sent_[process];
  std::vector<std::int64_t> next(sent_.size());
  std::exclusive_scan(sent_.begin(), sent_.end(), next.begin(), std::int64_t{0});
  places_.reserve(destinations.size());
  for (const int process : destinations) places_.push_back(next[process]++);
  job.communicator().timer().stop(Timer::Activity::Sending, 0);
  received_ = job.communicator().swap_counts(sent_);
}

NodeRef Post::swap(const NodeRef& sorted, std::span<const std::int64_t> sent,
                   std::span<const std::int64_t> received) const {
  NodeRef arrived = detail::allocate(sorted->dtype, std::reduce(received.begin(), received.end()));
  std::vector<Message> sends, receives;
  std::int64_t from = 0, to = 0;
  for (int peer = 0; peer < job_.size(); from += sent[peer], to += received[peer++]) {
    if (peer == job_.rank()) {
      copy_elements(*detail::slice_axis(sorted, 0, from, sent[peer]), *detail::slice_axis(arrived, 0, to, sent[peer]));
      continue;
    }
    if (sent[peer] > 0) sends.push_back({peer, detail::slice_axis(sorted, 0, from, sent[peer])});
    if (received[peer] > 0) receives.push_back({peer, detail::slice_axis(arrived, 0, to, received[peer])});
  }
  job_.communicator().exchange(sends, receives);
  return arrived;
}

NodeRef Post::deliver(const NodeRef& items) const {
  job_.communicator().timer().start();
  const NodeRef sorted = detail::allocate(items->dtype, std::ssize(places_));
  permute(*items, *sorted, places_, false);
  return swap(sorted, sent_, received_);
}

void Post::reply(const NodeRef& answers, const Node& items) const {
  job_.communicator().timer().start();
  permute(*swap(answers, received_, sent_), items, places_, true);
  job_.communicator().timer().stop(Timer::Activity::Receiving, 0);
}

Addresses::Addresses(const Job& job, const Division& division, const NodeRef& offsets)
    : offsets_there(detail::allocate(DType::Int64, offsets->layout->size)) {
  job.communicator().timer().start();
  const std::vector<int> in_order = division.holders_in_order();
  const std::int64_t row_size = Box::whole(std::span(division.shape).subspan(division.axis + 1)).size();
  const std::int64_t slab_size = division.shape[division.axis] * row_size;
  std::vector<std::int64_t> cuts = {0};
  for (const int holder : in_order) cuts.push_back(division.ranges[holder].end * row_size);
  const std::span given = detail::integers_in(offsets);
  const std::span there = detail::elements_in<std::int64_t>(offsets_there);
  holders.resize(given.size());
  for (std::size_t i = 0; i < given.size(); ++i) {
    const std::int64_t slab = division.axis == 0 ? 0 : given[i] / slab_size;
    const std::int64_t offset = given[i] - slab * slab_size;
    std::size_t place = 0;  // By halving, with no branch for random indices to defeat.
    for (std::size_t left = in_order.size(); left > 1; left -= left / 2)
      place += cuts[place + left / 2] <= offset ? left / 2 : 0;
    holders[i] = in_order[place];
    there[i] = slab * (cuts[place + 1] - cuts[place]) + offset - cuts[place];
  }
}

}  // namespace weft::mpi
