#include "codegen/llvm/lanes.hpp"

#include <algorithm>

#include "codegen/ir/quotients.hpp"

namespace weft::codegen {

llvm::Constant* lane_numbers(llvm::Type* element, int lanes) {
  llvm::SmallVector<llvm::Constant*, 16> numbers;
  for (int lane = 0; lane < lanes; ++lane)
    numbers.push_back(llvm::ConstantInt::get(element, static_cast<std::uint64_t>(lane)));
  return llvm::ConstantVector::get(numbers);
}

Index shifted(const Index& index, const Vector& vector) {
  return vector.shift == 0 ? index : index.substitute(vector.variable, Index::variable(vector.variable) + vector.shift);
}

std::vector<Index> enter_period(FunctionContext& context, const Index& index, const Vector& vector) {
  const auto* const counter = llvm::dyn_cast<llvm::ConstantInt>(vector.counter);
  const auto* const active = llvm::dyn_cast_or_null<llvm::ConstantInt>(vector.active);
  if (index.is_gathered() || (vector.active != nullptr && active == nullptr) ||
      (counter == nullptr && (vector.period == 1 || quickest_quotient(index, vector.variable) == nullptr)))
    return {};
  std::vector<Index> indices =
      lane_indices(index, vector.variable, counter != nullptr ? 0 : vector.period,
                   vector.shift + (counter != nullptr ? counter->getSExtValue() : 0),
                   active != nullptr ? static_cast<int>(active->getSExtValue()) : vector.lanes);
  indices.resize(static_cast<std::size_t>(vector.lanes), Index(indices.back()));
  context.bind(vector.variable, context.builder.CreateUDiv(vector.counter, context.integer(vector.period)));
  return indices;
}

llvm::Value* distance_of(FunctionContext& context, const Vector& vector, int lane) {
  if (vector.active == nullptr || lane == 0) return context.integer(lane);
  return context.min(context.integer(lane), context.builder.CreateSub(vector.active, context.integer(1)));
}

void enter_lane(FunctionContext& context, const Vector& vector, int lane) {
  llvm::IRBuilder<>& builder = context.builder;
  llvm::Value* const distance = builder.CreateAdd(distance_of(context, vector, lane), context.integer(vector.shift));
  context.bind(vector.variable, builder.CreateAdd(vector.counter, distance));
  context.choose_lane(vector.number, lane);
}

// An index grows evenly if no quotient in it changes, and no minimum or maximum changes sides. Their operands then grow
// evenly too, so it is enough to look at the first lane and the last.
llvm::Value* emit_is_even(FunctionContext& context, const Index& index, const Vector& vector) {
  llvm::IRBuilder<>& builder = context.builder;
  llvm::Value* is_even = builder.getTrue();
  index.for_each_atom([&](const std::shared_ptr<const Atom>& atom) {
    const Index whole = Index::of({1, {atom}});
    if (atom->kind == Atom::Kind::Variable || !whole.depends_on(vector.variable)) return;
    const auto state_in = [&](int lane) {
      enter_lane(context, vector, lane);
      if (atom->kind == Atom::Kind::Divide) return context.index(whole);
      return builder.CreateICmp(atom->kind == Atom::Kind::Min ? llvm::CmpInst::ICMP_SLE : llvm::CmpInst::ICMP_SGE,
                                context.index(atom->a), context.index(atom->b));
    };
    llvm::Value* const first = state_in(0);
    is_even = builder.CreateAnd(builder.CreateICmpEQ(first, state_in(vector.lanes - 1)), is_even);
  });
  return is_even;
}

llvm::Value* emit_is_negative(FunctionContext& context, const Index& index, const Vector& vector) {
  llvm::IRBuilder<>& builder = context.builder;
  if (index.stride(vector.variable) != Index(1))
    return builder.CreateIsNeg(emit_positions(context, index, DType::Int64, vector));
  // The negative lanes come first, so this is a mask by their count. That is small, and can be compared in lanes as
  // narrow as the values that the mask will choose among.
  enter_lane(context, vector, 0);
  Vector leading = vector;
  leading.active = context.index(min(max(index * -1, 0), vector.lanes));
  return emit_mask(context, leading, std::clamp(context.target.vector_bytes() / vector.lanes, 1, 8));
}

llvm::Value* emit_positions(FunctionContext& context, const Index& index, DType dtype, const Vector& vector) {
  llvm::IRBuilder<>& builder = context.builder;
  llvm::Type* const type = context.type_of(dtype);
  const auto narrowed = [&](const Index& of) { return builder.CreateTrunc(context.index(of), type); };
  if (const std::optional<Index> stride = index.stride(vector.variable)) {
    context.bind(vector.variable, vector.counter);
    const auto lanes = static_cast<unsigned>(vector.lanes);
    llvm::Value* const steps =
        builder.CreateMul(builder.CreateVectorSplat(lanes, narrowed(*stride)), lane_numbers(type, vector.lanes));
    return builder.CreateAdd(builder.CreateVectorSplat(lanes, narrowed(shifted(index, vector))), steps);
  }
  if (const std::vector<Index> indices = enter_period(context, index, vector); !indices.empty()) {
    llvm::SmallVector<llvm::Constant*, 16> leads;
    for (const Index& in_lane : indices) {
      if (const std::optional<std::int64_t> lead = (in_lane - indices[0]).constant())
        leads.push_back(context.constant(dtype, static_cast<std::uint64_t>(*lead)));
    }
    if (leads.size() == indices.size()) {
      return builder.CreateAdd(builder.CreateVectorSplat(static_cast<unsigned>(vector.lanes), narrowed(indices[0])),
                               llvm::ConstantVector::get(leads));
    }
  }
  llvm::Value* positions = llvm::PoisonValue::get(context.type_of(dtype, vector.lanes));
  for (int lane = 0; lane < vector.lanes; ++lane) {
    enter_lane(context, vector, lane);
    positions = builder.CreateInsertElement(positions, narrowed(index), static_cast<std::uint64_t>(lane));
  }
  return positions;
}

llvm::Value* emit_mask(FunctionContext& context, const Vector& vector, int size) {
  llvm::IRBuilder<>& builder = context.builder;
  llvm::Type* const type = builder.getIntNTy(8 * static_cast<unsigned>(size));
  return builder.CreateICmpSLT(
      lane_numbers(type, vector.lanes),
      builder.CreateVectorSplat(static_cast<unsigned>(vector.lanes), builder.CreateTrunc(vector.active, type)));
}

}  // namespace weft::codegen
