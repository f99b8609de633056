#include "codegen/llvm/span_loads.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <vector>

#include <llvm/IR/IntrinsicsX86.h>

#include "codegen/ir/quotients.hpp"
#include "codegen/llvm/memory.hpp"

namespace weft::codegen {
namespace {

/// Nothing outside the span is read, so one whose length is no power of two takes two loads that overlap.
llvm::Value* load_span(FunctionContext& context, ArrayId array, const LaneSpan& span) {
  llvm::IRBuilder<>& builder = context.builder;
  const DType dtype = context.plan.arrays[array].dtype;
  const auto length = static_cast<int>(std::bit_floor(static_cast<unsigned>(span.length)));
  const auto load_from = [&](int start) {
    return builder.CreateAlignedLoad(
        llvm::FixedVectorType::get(context.stored_type_of(dtype), static_cast<unsigned>(length)),
        context.address_of({array, span.first + start}), llvm::Align(static_cast<std::uint64_t>(size_of(dtype))));
  };
  const int last_start = span.length - length;
  llvm::SmallVector<int, 16> mask;
  for (const int place : span.places) mask.push_back(place < length ? place : length + place - last_start);
  llvm::Value* const front = load_from(0);
  return builder.CreateShuffleVector(front, last_start > 0 ? load_from(last_start) : front, mask);
}

/// The index without its clamps, if they are all that bends it and it then counts up by ones.
std::optional<Index> without_clamps(const Index& index, Variable variable) {
  const auto moves = [&](const Index::Term& term) { return Index::of(term).depends_on(variable); };
  const auto term = std::ranges::find_if(index.terms(), moves);
  if (std::ranges::count_if(index.terms(), moves) != 1 || term->coefficient != 1 || term->factors.size() != 1)
    return std::nullopt;
  const Atom& atom = *term->factors[0];
  if (atom.kind == Atom::Kind::Variable) return index;
  if ((atom.kind != Atom::Kind::Min && atom.kind != Atom::Kind::Max) || atom.b.depends_on(variable))
    return std::nullopt;
  const std::optional<Index> inner = without_clamps(atom.a, variable);
  return inner ? std::optional(index - Index::of(*term) + *inner) : std::nullopt;
}

std::optional<llvm::Intrinsic::ID> permutation_for(const runtime::Target& target, int size, int lanes) {
  using Isa = runtime::Target::Isa;
  if (size * lanes != target.vector_bytes()) return std::nullopt;
  if (target.isa == Isa::X86V3 && size == 4) return llvm::Intrinsic::x86_avx2_permd;
  if (target.isa != Isa::X86V4 || size == 1) return std::nullopt;
  return size == 2   ? llvm::Intrinsic::x86_avx512_permvar_hi_512
         : size == 4 ? llvm::Intrinsic::x86_avx512_permvar_si_512
                     : llvm::Intrinsic::x86_avx512_permvar_di_512;
}

llvm::Value* load_clamped(FunctionContext& context, const Access& access, const Index& straight, const Vector& vector,
                          llvm::Intrinsic::ID permutation) {
  llvm::IRBuilder<>& builder = context.builder;
  const DType dtype = context.plan.arrays[access.array].dtype;
  const DType integers = detail::integer_dtype(size_of(dtype), true);
  llvm::Type* const type = context.type_of(integers, vector.lanes);
  enter_lane(context, vector, vector.lanes - 1);
  llvm::Value* const last = context.index(access.offset);
  enter_lane(context, vector, 0);
  llvm::Value* const reach = builder.CreateSub(last, context.index(access.offset));
  Vector span = vector;
  span.active = builder.CreateAdd(reach, context.integer(1));
  llvm::Value* const loaded = builder.CreateMaskedLoad(
      type, context.address_of(access), llvm::Align(static_cast<std::uint64_t>(size_of(dtype))),
      emit_mask(context, span, size_of(dtype)), llvm::Constant::getNullValue(type));
  const auto spread = [&](llvm::Value* value) {
    return builder.CreateVectorSplat(static_cast<unsigned>(vector.lanes),
                                     builder.CreateTrunc(value, type->getScalarType()));
  };
  llvm::Value* const waiting = spread(context.index(min(max(access.offset - straight, 0), vector.lanes)));
  llvm::Value* const steps = builder.CreateBinaryIntrinsic(
      llvm::Intrinsic::smax, builder.CreateSub(lane_numbers(type->getScalarType(), vector.lanes), waiting),
      llvm::Constant::getNullValue(type));
  llvm::Value* const places = builder.CreateBinaryIntrinsic(llvm::Intrinsic::smin, steps, spread(reach));
  return builder.CreateBitCast(builder.CreateIntrinsic(type, permutation, {loaded, places}),
                               context.type_of(dtype, vector.lanes));
}

}  // namespace

Values emit_clamped_loads(FunctionContext& context, const Access& access, llvm::ArrayRef<Vector> vectors) {
  const Vector& front = vectors.front();
  const DType dtype = context.plan.arrays[access.array].dtype;
  const std::optional<llvm::Intrinsic::ID> permutation = permutation_for(context.target, size_of(dtype), front.lanes);
  if (!permutation || access.offset.stride(front.variable) || access.offset.is_gathered()) return {};
  const std::optional<Index> straight = without_clamps(access.offset, front.variable);
  if (!straight) return {};
  const auto clamped = [&] {
    Values loaded;
    for (const Vector& vector : vectors)
      loaded.push_back(load_clamped(context, access, *straight, vector, *permutation));
    return loaded;
  };
  if (vectors.back().active != nullptr) return clamped();
  const auto is_straight = [&](const Vector& vector, int lane) {
    enter_lane(context, vector, lane);
    return context.builder.CreateIsNull(context.index(access.offset - *straight));
  };
  llvm::Value* const starts_straight = is_straight(front, 0);
  return context.branch(
      context.builder.CreateAnd(starts_straight, is_straight(vectors.back(), front.lanes - 1)),
      [&] { return emit_loads(context, {access.array, *straight}, vectors); }, clamped);
}

Values emit_span_loads(FunctionContext& context, const Access& access, llvm::ArrayRef<Vector> vectors) {
  if (access.offset.stride(vectors[0].variable)) return {};
  Values loaded;
  for (const Vector& vector : vectors) {
    const std::vector<Index> offsets = enter_period(context, access.offset, vector);
    const std::optional<std::vector<LaneSpan>> spans = offsets.empty() ? std::nullopt : spans_of(offsets);
    if (!spans) return {};
    llvm::Value* all = nullptr;
    for (const LaneSpan& span : *spans) {
      llvm::Value* const part = load_span(context, access.array, span);
      llvm::SmallVector<int, 16> blend;
      for (int lane = 0; lane < vector.lanes; ++lane)
        blend.push_back(span.places[lane] != absent ? vector.lanes + lane : lane);
      all = all != nullptr ? context.builder.CreateShuffleVector(all, part, blend) : part;
    }
    loaded.push_back(context.to_register(context.plan.arrays[access.array].dtype, all));
  }
  return loaded;
}

}  // namespace weft::codegen
