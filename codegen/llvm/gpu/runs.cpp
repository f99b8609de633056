#include "codegen/llvm/gpu/runs.hpp"

#include <algorithm>
#include <utility>

#include "codegen/ir/gpu_limits.hpp"

namespace weft::codegen::gpu {
namespace {

bool is_scratch(const KernelContext& context, const Access& access) {
  return context.plan.arrays[access.array].home == Array::Home::Scratch;
}

/// Whether a run of a load that takes every second or third element lies within about a sector, which the cache serves.
bool stays_near(const KernelContext& context, const Access& access, Variable along, int length) {
  const Array& array = context.plan.arrays[access.array];
  const std::int64_t stride = access.offset.stride(along).value_or(0).constant().value_or(0);
  return array.home == Array::Home::Operand && stride > 1 &&
         stride * length * size_of(array.dtype) <= widest_load_bytes;
}

/// The accesses that change with the variable, leaving out those to shared memory that are not contiguous.
std::vector<Access> walked_by(const KernelContext& context, const Body& body, std::vector<ValueId> roots,
                              const std::vector<Store>& stores, Variable along) {
  std::vector<Access> walked;
  for (const Store& store : stores) {
    walked.push_back(store.access);
    roots.push_back(store.value);
    for (const ValueId subscript : body.subscripts_in(store.access.offset)) roots.push_back(subscript);
  }
  const std::vector<bool> is_needed = body.needed_by(roots);
  for (ValueId id = 0; id < body.size(); ++id) {
    if (is_needed[id] && body[id].kind == Value::Kind::Load) walked.push_back(body[id].access);
  }
  std::erase_if(walked, [&](const Access& access) {
    const std::optional<Index> stride = access.offset.usual_stride(along);
    return is_scratch(context, access) ? stride != Index(1) : stride == Index(0);
  });
  return walked;
}

}  // namespace

Runs::Runs(KernelContext& context, const Body& body, std::vector<ValueId> roots, const std::vector<Store>& stores,
           const Loop& along, int length)
    : context_(context),
      body_(body),
      along_(along.variable),
      length_(length),
      condition_(context.is_multiple(along.extent, length)) {
  // Other threads' elements lie between those of an access that takes no run, which wastes sectors or banks.
  int tolerated = 2;
  for (const Access& access : walked_by(context, body, std::move(roots), stores, along_)) {
    llvm::Value* const is_aligned = context.is_aligned(access, along_, length);
    if (is_aligned != context.builder.getFalse()) {
      wide_.push_back(access);
    } else if (is_scratch(context, access) ? tolerated-- > 0 : stays_near(context, access, along_, length)) {
      continue;
    }
    condition_ = context.both(condition_, is_aligned);
  }
}

int Runs::natural_length(const KernelContext& context, const Body& body, const std::vector<Store>& stores,
                         Variable along) {
  int widest = 0;
  for (const Access& access : walked_by(context, body, {}, stores, along))
    widest = std::max(widest, size_of(context.plan.arrays[access.array].dtype));
  return widest > 0 ? widest_load_bytes / widest : 1;
}

void Runs::for_each(const Iteration& known, Int first, llvm::function_ref<void(int, Iteration&)> visit) const {
  std::vector<Iteration> iterations(static_cast<std::size_t>(length_), known);
  context_.bind(along_, first.wide());
  for (ValueId id = 0; id < body_.size(); ++id) {
    const Value& value = body_[id];
    if (value.kind != Value::Kind::Load || std::ranges::count(wide_, value.access) == 0) continue;
    iterations[0].prepare(value.access);
    const Values loaded = context_.load_run(value.access, length_);
    for (int i = 0; i < length_; ++i) iterations[i].set(id, loaded[i]);
  }
  for (int i = 0; i < length_; ++i) {
    context_.bind(along_, first.wide() + i);
    visit(i, iterations[i]);
  }
}

void Runs::store(const std::vector<PendingStore>& stores) const {
  const Access& access = stores[0].store->access;
  if (std::ranges::count(wide_, access) == 0) {
    for (const PendingStore& store : stores) store.emit(context_);
    return;
  }
  Values values;
  for (const PendingStore& store : stores) values.push_back(store.value);
  context_.when(stores[0].condition,
                [&] { context_.store_run(stores[0].address, context_.plan.arrays[access.array].dtype, values); });
}

}  // namespace weft::codegen::gpu
