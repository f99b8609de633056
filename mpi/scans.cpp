// Running sums and products along the split axis.

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "frontend/expression/compose.hpp"
#include "frontend/expression/primitives.hpp"
#include "graph/reduction_order.hpp"
#include "mpi/barriers.hpp"
#include "mpi/operands.hpp"
#include "mpi/thresholds.hpp"
#include "mpi/write.hpp"

namespace weft::mpi {
namespace {

using runtime::Reducer;

class ScanRun {
 public:
  ScanRun(const Barrier& scan, NodeRef x)
      : job_(scan.job),
        reducer_(runtime::attributes_of<kind::Scan>(scan.node).reducer),
        x_(std::move(x)),
        work_(scan.spreads.of(*scan.input(0)).division(x_->layout->shape, job_.size())),
        axis_(work_.axis),
        own_(work_.ranges[job_.rank()]),
        operands_(fetched(job_, {x_}, work_)),
        result_(job_.new_array(x_->dtype, work_)) {}

  NodeRef run() {
    const DType running = graph::running_dtype(reducer_, x_->dtype);
    const std::int64_t longest = std::ranges::max(work_.ranges, {}, &Range::size).size();
    constexpr std::int64_t least_width = 16;
    const std::vector<Box> chunks =
        chunks_of(Box::whole(work_.shape).with(axis_, {0, 1}).shape,
                  std::max(thresholds.chunk_bytes / longest / size_of(running), least_width));
    Relay leg{.dtype = running};
    if (!own_.is_empty())
      leg = {.from = work_.holder_of(own_.first - 1), .to = work_.holder_of(own_.end), .dtype = running};
    for (const Box& chunk : chunks) leg.sizes.push_back(chunk.size());
    const bool is_exact = !is_float(x_->dtype);
    leg.prepare = [&](std::size_t chunk, const NodeRef& /*out*/) {
      if (!own_.is_empty()) is_exact ? scan_alone(chunks[chunk]) : store_terms(chunks[chunk], running);
    };
    leg.finish = [&](std::size_t chunk, const NodeRef& in, const NodeRef& out) {
      if (own_.is_empty()) return;
      const NodeRef carried = own_.first > 0 ? viewed_as(in, chunks[chunk].shape) : NodeRef();
      const NodeRef last = viewed_as(out, chunks[chunk].shape);
      is_exact ? pass_total(chunks[chunk], carried, last) : scan_from(chunks[chunk], carried, last);
    };
    job_.relay(fmt::format("a running {}", name_of(reducer_)), leg);
    if (before_.node.get() != nullptr) job_.run(combined(before_.node, own_elements(result_)), own_elements(result_));
    job_.agree();
    return result_;
  }

 private:
  [[nodiscard]] NodeRef target(const Box& chunk, Range rows) const {
    return (*array_of(*result_).own)[chunk.with(axis_, rows)];
  }
  [[nodiscard]] Range last_row() const { return {own_.end - 1, own_.end}; }
  [[nodiscard]] NodeRef combined(const NodeRef& a, const NodeRef& b) const {
    return detail::compose(reducer_ == Reducer::Sum ? detail::Op::Add : detail::Op::Multiply, {a, b});
  }

  // Integers: all processes scan at once, and only their totals wait for each other.

  void scan_alone(const Box& chunk) {
    job_.run(detail::make_scan(reducer_, operands_.part(x_, chunk.with(axis_, own_)), axis_), target(chunk, own_));
  }

  void pass_total(const Box& chunk, const NodeRef& carried, const NodeRef& last) {
    if (carried.get() == nullptr) return job_.run(target(chunk, last_row()), last);
    if (before_.node.get() == nullptr) {
      const Box row = Box::whole(work_.shape).with(axis_, {0, 1});
      before_ = {detail::allocate(x_->dtype, row.shape), row};
    }
    job_.run(carried, before_[chunk]);
    job_.run(combined(carried, target(chunk, last_row())), last);
  }

  // Floats: the terms are computed at once, but each process's additions follow those of the one before.

  void store_terms(const Box& chunk, DType running) {
    const Box box = chunk.with(axis_, {std::max<std::int64_t>(own_.first - 1, 0), own_.end});
    terms_ = {detail::allocate(running, box.shape), box};
    job_.run(operands_.part(x_, chunk.with(axis_, own_)), terms_[chunk.with(axis_, own_)]);
  }

  void scan_from(const Box& chunk, const NodeRef& carried, const NodeRef& last) {
    if (carried.get() != nullptr) job_.run(carried, terms_[chunk.with(axis_, {own_.first - 1, own_.first})]);
    job_.run(detail::make_scan(reducer_, terms_.node, axis_), terms_.node);
    job_.run(terms_[chunk.with(axis_, last_row())], last);
    job_.run(terms_[chunk.with(axis_, own_)], target(chunk, own_));
  }

  const Job& job_;
  Reducer reducer_;
  NodeRef x_;
  Division work_;
  int axis_;
  Range own_;
  Operands operands_;
  NodeRef result_;
  Part before_;  ///< The total of the earlier processes' integers.
  Part terms_;   ///< A chunk of floats in the running dtype, after a row for that total.
};

}  // namespace

NodeRef scan_across(const Barrier& scan) {
  if (!is_complex(scan.node.dtype)) return ScanRun(scan, scan.input(0)).run();
  const auto sums_of = [&](detail::Op part) { return ScanRun(scan, detail::compose(part, {scan.input(0)})).run(); };
  const NodeRef real = sums_of(detail::Op::Real);
  return detail::compose(detail::Op::Complex, {real, sums_of(detail::Op::Imag)});
}

}  // namespace weft::mpi
