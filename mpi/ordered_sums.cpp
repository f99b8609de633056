#include "mpi/ordered_sums.hpp"

#include <algorithm>
#include <utility>

#include <weft/manipulation.hpp>

#include "core/process/float_mode.hpp"
#include "frontend/expression/along_axis.hpp"
#include "frontend/expression/primitives.hpp"
#include "graph/reduction_order.hpp"
#include "mpi/barriers.hpp"
#include "mpi/operands.hpp"
#include "mpi/thresholds.hpp"
#include "mpi/write.hpp"

namespace weft::mpi {
namespace {

using detail::elements_in;
using runtime::Reducer;

std::int64_t rounded_up(std::int64_t position, std::int64_t unit) { return (position + unit - 1) / unit * unit; }

/// How the blocks lie on one process's range.
struct Pieces {
  Range head;    ///< The part of a block that starts before it.
  Range blocks;  ///< Those that lie within it.
  Range tail;    ///< The start of one that goes on after it.
};

/// Lane `k % count` takes term `k`. Each lane and each term is a row of `width` results.
template <class T>
struct Lanes {
  void add(std::span<const T> terms, std::int64_t first) const {
    for (std::int64_t k = 0; k < std::ssize(terms) / width; ++k)
      combine(lanes + (first + k) % count * width, &terms[k * width]);
  }
  void fold() const {
    for (std::int64_t half = count / 2; half > 0; half /= 2) {
      for (std::int64_t i = 0; i < half; ++i) combine(lanes + i * width, lanes + (i + half) * width);
    }
  }
  void combine(T* lane, const T* term) const {
    if (is_product) {
      for (std::int64_t j = 0; j < width; ++j) lane[j] *= term[j];
    } else {
      for (std::int64_t j = 0; j < width; ++j) lane[j] += term[j];
    }
  }

  T* lanes;
  std::int64_t count, width;
  bool is_product;
};

template <class T>
class OrderedReduction {
 public:
  OrderedReduction(const Job& job, Reducer reducer, const Nodes& inputs, Division work)
      : job_(job),
        reducer_(reducer),
        inputs_(inputs),
        axis_(work.axis),
        extent_(work.shape[axis_]),
        term_length_(reducer == Reducer::Dot ? graph::dot_chain_length : 1),
        block_length_(reducer == Reducer::Dot ? graph::dot_block_length : graph::block_length(dtype_of<T>)),
        whole_(Box::whole(work.shape)),
        work_(in_whole_terms(std::move(work))),
        operands_(fetched(job, inputs, work_)),
        blocks_(job.new_array(dtype_of<T>, division_of_blocks())) {}

  NodeRef run() {
    reduce_own_blocks();
    reduce_shared_blocks();
    return totals();
  }

 private:
  /// A chain of multiply-adds cannot be passed on, so its process fetches the rest of it.
  [[nodiscard]] Division in_whole_terms(Division work) const {
    for (auto& [first, end] : work.ranges) {
      first = std::min(rounded_up(first, term_length_), extent_);
      end = std::min(rounded_up(end, term_length_), extent_);
    }
    return work;
  }

  /// How many blocks end at or before a position.
  [[nodiscard]] std::int64_t blocks_before(std::int64_t position) const {
    return (position == extent_ ? rounded_up(position, block_length_) : position) / block_length_;
  }

  [[nodiscard]] Division division_of_blocks() const {
    Division division{whole_.without(axis_).with_new(0, {0, blocks_before(extent_)}).shape, 0, {}};
    for (const Range range : work_.ranges)
      division.ranges.push_back({blocks_before(range.first), blocks_before(range.end)});
    return division;
  }

  [[nodiscard]] Pieces pieces_of(Range range) const {
    if (range.is_empty()) return {};
    const std::int64_t first = std::min(rounded_up(range.first, block_length_), range.end);
    const std::int64_t end =
        range.end == extent_ ? extent_ : std::max(range.end / block_length_ * block_length_, first);
    return {{range.first, first}, {first, end}, {end, range.end}};
  }

  /// This process's memory for some results of some blocks.
  [[nodiscard]] NodeRef results_of(Range blocks, const Box& results) const {
    return (*array_of(*blocks_).own)[results.with_new(0, blocks)];
  }

  [[nodiscard]] NodeRef reduced(const Box& box) {
    const NodeRef first = operands_.part(inputs_[0], box);
    return reducer_ == Reducer::Dot ? detail::make_dot(first, operands_.part(inputs_[1], box), axis_)
                                    : detail::reduce_axis(reducer_, first, axis_);
  }

  /// They are whole, or it is one.
  void reduce_blocks(Range range) {
    if (range.is_empty()) return;
    const Range blocks{range.first / block_length_, blocks_before(range.end)};
    const NodeRef target = results_of(blocks, whole_.without(axis_));
    if (blocks.size() == 1) return job_.run(reduced(whole_.with(axis_, range)), target);
    const NodeRef rows = detail::regrouped(operands_.part(inputs_[0], whole_.with(axis_, range)), axis_, 1,
                                           {blocks.size(), block_length_});
    job_.run(detail::move_axes(detail::reduce_axis(reducer_, rows, axis_ + 1), axis_, 0), target);
  }

  void reduce_own_blocks() {
    const auto [first, end] = pieces_of(work_.ranges[job_.rank()]).blocks;
    if (reducer_ == Reducer::Dot) {  // One at a time, so that each is a plain matrix product.
      const std::int64_t last = job_.only_explains() ? std::min(end, first + block_length_) : end;
      for (std::int64_t start = first; start < last; start += block_length_)
        reduce_blocks({start, std::min(start + block_length_, end)});
      return;
    }
    // Blocks that read a halo go apart, since their operands are copied.
    const std::int64_t whole_end = first + (end - first) / block_length_ * block_length_;
    const std::int64_t border =
        operands_.routes().receives.empty() || whole_end - first <= 2 * block_length_ ? 0 : block_length_;
    reduce_blocks({first, first + border});
    reduce_blocks({first + border, whole_end - border});
    reduce_blocks({whole_end - border, whole_end});
    reduce_blocks({whole_end, end});
  }

  /// A row for each term in the range.
  [[nodiscard]] NodeRef terms_of(Range range, const Box& results) {
    if (reducer_ != Reducer::Dot) {
      const NodeRef terms = operands_.part(inputs_[0], results.with_new(axis_, range));
      return job_.computed(axis_ == 0 ? terms : detail::move_axes(terms, axis_, 0));
    }
    const Box all = results.with_new(0, {0, rounded_up(range.size(), term_length_) / term_length_});
    const Part chains{detail::allocate(dtype_of<T>, all.shape), all};
    for (std::int64_t k = 0; k < (job_.only_explains() ? 1 : all.shape[0]); ++k) {
      const std::int64_t first = range.first + k * term_length_;
      job_.run(reduced(results.with_new(axis_, {first, std::min(first + term_length_, range.end)})),
               chains[all.with(0, {k, k + 1})]);
    }
    return chains.node;
  }

  [[nodiscard]] std::int64_t most_lanes() const {
    return reducer_ == Reducer::Dot ? 1 : graph::logical_lanes(dtype_of<T>);
  }

  [[nodiscard]] Lanes<T> lanes_in(const NodeRef& memory, Range piece, const Box& results) const {
    const bool is_short = extent_ - piece.first / block_length_ * block_length_ <= graph::longest_sequence;
    return {elements_in<T>(memory).data(), is_short ? 1 : most_lanes(), results.size(), reducer_ == Reducer::Prod};
  }

  void reduce_shared_blocks() {
    std::int64_t most_terms = 0;
    for (const Range range : work_.ranges)
      most_terms = std::max({most_terms, pieces_of(range).head.size(), pieces_of(range).tail.size()});
    if (most_terms == 0) return;
    const std::int64_t rows = std::max(most_terms / term_length_, most_lanes());
    const std::vector<Box> chunks =
        chunks_of(whole_.without(axis_).shape,
                  std::max<std::int64_t>(thresholds.chunk_bytes / rows / std::int64_t{sizeof(T)}, 2));
    const Pieces own = pieces_of(work_.ranges[job_.rank()]);
    const Range head = own.head, tail = own.tail;
    const bool ends_block = blocks_before(head.end) > blocks_before(head.first);
    Relay leg{.forwards = tail.is_empty(), .dtype = dtype_of<T>};
    if (!head.is_empty()) leg.from = work_.holder_of(head.first - 1);
    if (!tail.is_empty() || (!head.is_empty() && !ends_block)) leg.to = work_.holder_of(work_.ranges[job_.rank()].end);
    for (const Box& chunk : chunks) leg.sizes.push_back(most_lanes() * chunk.size());
    NodeRef head_terms;
    leg.prepare = [&](std::size_t chunk, const NodeRef& out) {
      if (!head.is_empty()) head_terms = terms_of(head, chunks[chunk]);
      if (tail.is_empty()) return;
      std::ranges::fill(elements_in<T>(out), graph::identity_of<T>(reducer_));
      lanes_in(out, tail, chunks[chunk]).add(elements_in<const T>(terms_of(tail, chunks[chunk])), 0);
    };
    leg.finish = [&](std::size_t chunk, const NodeRef& in, const NodeRef& out) {
      if (head.is_empty()) return;
      const Lanes<T> lanes = lanes_in(in, head, chunks[chunk]);
      lanes.add(elements_in<const T>(head_terms), head.first / term_length_);
      if (!ends_block) return copy_elements(*in, *out);
      lanes.fold();
      const NodeRef target = results_of({blocks_before(head.first), blocks_before(head.end)}, chunks[chunk]);
      copy_elements(*viewed_as(in, target->layout->shape), *target);
    };
    job_.relay(reducer_ == Reducer::Prod ? "partial products" : "partial sums", leg);
  }

  void join(std::span<const T> blocks, std::span<T> totals) const {
    if (reducer_ == Reducer::Prod) {
      std::ranges::fill(totals, T{1});
      return Lanes<T>{totals.data(), 1, std::ssize(totals), true}.add(blocks, 0);
    }
    std::vector<graph::CompensatedSum> sums(totals.size());
    for (std::size_t first = 0; first < blocks.size(); first += sums.size()) {
      for (std::size_t j = 0; j < sums.size(); ++j) sums[j].add(blocks[first + j]);
    }
    std::ranges::transform(sums, totals.begin(),
                           [](const graph::CompensatedSum& sum) { return static_cast<T>(sum.value()); });
  }

  NodeRef totals() {
    const Division division = division_for_totals(job_, *blocks_);
    const Division of_blocks{blocks_->layout->shape, division.axis == no_axis ? no_axis : division.axis + 1,
                             division.ranges};
    Operands operands(job_, {blocks_}, {&of_blocks, 1});
    operands.fetch();
    const NodeRef result = job_.new_array(dtype_of<T>, division);
    if (const std::optional<Box> own = of_blocks.of(job_.rank()); own && !job_.only_explains())
      join(elements_in<const T>(job_.computed(operands.part(blocks_, *own))), elements_in<T>(own_elements(result)));
    return replicated_if_small(job_, result);
  }

  const runtime::StandardFloatMode mode_;
  const Job& job_;
  Reducer reducer_;
  const Nodes& inputs_;
  int axis_;
  std::int64_t extent_;
  std::int64_t term_length_;  ///< A dot's terms are its chains, which one lane takes.
  std::int64_t block_length_;
  Box whole_;
  Division work_;
  Operands operands_;
  NodeRef blocks_;  ///< A row of results for each block.
};

}  // namespace

NodeRef reduce_in_order(const Job& job, Reducer reducer, const Nodes& inputs, Division work) {
  if (inputs[0]->dtype == DType::Float32) return OrderedReduction<float>(job, reducer, inputs, std::move(work)).run();
  return OrderedReduction<double>(job, reducer, inputs, std::move(work)).run();
}

}  // namespace weft::mpi
