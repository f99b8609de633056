#include "codegen/llvm/gpu/slabs.hpp"

#include <fmt/format.h>

#include "codegen/ir/gpu_limits.hpp"

namespace weft::codegen::gpu {
namespace {

constexpr int chunk_bytes = widest_load_bytes;
constexpr int exchanged_rows = 8;

int extent_of(const KernelContext& context, const SlabbedFactor& factor, std::size_t axis) {
  return static_cast<int>(context.plan.arrays[factor.slabs].extents[axis].estimate());
}

}  // namespace

Slabs::Slabs(KernelContext& context, const Body& body, const SlabbedFactor& factor, const Loop& lines,
             const Loop& depth)
    : context_(context),
      body_(body),
      factor_(factor),
      outer_(factor.is_along_depth ? lines : depth),
      inner_(factor.is_along_depth ? depth : lines),
      dtype_(body[factor.value].dtype),
      count_(extent_of(context, factor, 0)),
      rows_(extent_of(context, factor, 1)),
      row_bytes_(extent_of(context, factor, 2) * size_of(dtype_)),
      chunk_length_(chunk_bytes / size_of(dtype_)),
      runs_(context, body, {factor.value}, {}, inner_, chunk_length_) {}

llvm::Value* Slabs::address(Int slab, Int row, Int byte, int row_step, int byte_step) const {
  // What depends on the thread alone is computed apart, so that it can stay out of the loop.
  constexpr int exchanged_bytes = exchanged_rows * chunk_bytes;
  const Int own =
      row * row_bytes_ + ((byte + byte_step % exchanged_bytes) ^ ((row & (exchanged_rows - 1)) * chunk_bytes));
  const int step = row_step * row_bytes_ + byte_step / exchanged_bytes * exchanged_bytes;
  llvm::Value* const first = context_.moved(context_.address_of({factor_.slabs}), own + slab * (rows_ * row_bytes_));
  return context_.moved(first, context_.of(step));
}

llvm::Value* Slabs::is_within(const Copy& copy, Int outer, Int inner) const {
  llvm::Value* all = copy.is_needed;
  if (copy.passes_outer) all = context_.both(all, outer < context_.of(outer_.extent));
  if (copy.passes_inner) all = context_.both(all, inner < context_.of(inner_.extent));
  return all;
}

Values Slabs::computed_chunk(Int outer, Int inner, llvm::Value* exists) const {
  Values values;
  context_.bind(outer_.variable, where(exists, outer, 0));
  runs_.for_each(Iteration(context_, body_), where(exists, inner, 0), [&](int /*place*/, Iteration& iteration) {
    values.push_back(context_.builder.CreateSelect(exists, iteration[factor_.value], context_.constant(dtype_, 0)));
  });
  return values;
}

void Slabs::fill_by_elements(const Copy& copy) const {
  constexpr int loads_at_once = 8;
  const int row_length = row_bytes_ / size_of(dtype_);
  const int threads = context_.threads();
  const int steps = std::min(loads_at_once, rows_ * row_length / threads);
  context_.strided_loop(context_.of(0), rows_ * row_length, std::int64_t{threads} * steps, [&](llvm::Value* done) {
    std::vector<std::pair<llvm::Value*, llvm::Value*>> stores;
    for (int step = 0; step < steps; ++step) {
      const Int number = (context_.of(done) + context_.thread()).narrow() + step * threads;
      const Int row = number / row_length;
      const Int column = number % row_length;
      llvm::Value* const exists = is_within(copy, copy.outer + row, copy.inner + column);
      context_.bind(outer_.variable, where(exists, copy.outer + row, 0));
      context_.bind(inner_.variable, where(exists, copy.inner + column, 0));
      llvm::Value* const value = Iteration(context_, body_)[factor_.value];
      stores.emplace_back(address(copy.slab, row, column * size_of(dtype_)),
                          context_.builder.CreateSelect(exists, value, context_.constant(dtype_, 0)));
    }
    for (const auto& [to, value] : stores) context_.store_run(to, dtype_, {value});
  });
}

void Slabs::fill(const Copy& copy, int part, int parts) const {
  if (!copy.is_aligned) return part == 0 ? fill_by_elements(copy) : void();
  const int chunks = row_bytes_ / chunk_bytes;
  const int rows_at_once = context_.threads() / chunks;
  const int steps = rows_ / rows_at_once;
  const Int row = context_.thread().narrow() / chunks;
  const Int chunk = context_.thread().narrow() % chunks;
  const Int inner = copy.inner + chunk * chunk_length_;

  const Value& value = body_[factor_.value];
  const std::optional<Index> pitch = value.access.offset.stride(outer_.variable);
  const bool is_plain = value.kind == Value::Kind::Load && pitch && !value.access.offset.is_gathered() &&
                        value.access.offset.stride(inner_.variable) == Index(1) &&
                        context_.plan.arrays[value.access.array].home != Array::Home::Scratch;
  std::vector<std::pair<llvm::Value*, Values>> computed;
  for (int step = steps * part / parts; step < steps * (part + 1) / parts; ++step) {
    const int rows_on = step * rows_at_once;
    llvm::Value* const to = address(copy.slab, row + rows_on % exchanged_rows, chunk * chunk_bytes,
                                    rows_on / exchanged_rows * exchanged_rows);
    llvm::Value* const exists = is_within(copy, copy.outer + row + rows_on, inner);
    if (!is_plain) {
      computed.emplace_back(to, computed_chunk(copy.outer + row + rows_on, inner, exists));
      continue;
    }
    context_.bind(outer_.variable, copy.outer + row);
    context_.bind(inner_.variable, inner);
    llvm::Value* const from = context_.moved(context_.address_of(value.access), context_.of(*pitch * rows_on), dtype_);
    context_.instruction("cp.async.cg.shared.global [$0], [$1], 16, $2;", {},
                         {context_.shared_offset(to), from, context_.builder.CreateNot(exists)}, true);
  }
  for (const auto& [to, values] : computed) context_.store_run(to, dtype_, values);
}

void commit_copies(KernelContext& context) { context.instruction("cp.async.commit_group;", {}, {}, true); }

void wait_for_copies(KernelContext& context, int left) {
  context.instruction(fmt::format("cp.async.wait_group {};", left), {}, {}, true);
}

}  // namespace weft::codegen::gpu
