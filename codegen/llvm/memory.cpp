#include "codegen/llvm/memory.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include <llvm/Analysis/VectorUtils.h>

#include "codegen/llvm/arithmetic.hpp"
#include "codegen/llvm/span_loads.hpp"
#include "core/storage/memory.hpp"

namespace weft::codegen {
namespace {

llvm::Value* to_memory(FunctionContext& context, DType dtype, llvm::Value* value) {
  return dtype == DType::Bool ? context.builder.CreateZExt(value, value->getType()->getWithNewBitWidth(8)) : value;
}

/// What a scatter stores.
llvm::Value* updated(FunctionContext& context, graph::Update update, DType dtype, llvm::Value* value, int lanes,
                     llvm::function_ref<llvm::Value*()> load_old) {
  if (update == graph::Update::Set) return value;
  return emit_op(context, {Op::Add, dtype, dtype}, {Values{load_old()}, Values{value}}, lanes)[0];
}

/// One access by one vector, in the form that its stride allows.
class VectorAccess {
 public:
  VectorAccess(FunctionContext& context, const Access& access, const Vector& vector)
      : context_(context),
        builder_(context.builder),
        access_(access),
        vector_(vector),
        dtype_(context.plan.arrays[access.array].dtype),
        alignment_(static_cast<std::uint64_t>(size_of(dtype_))),
        type_(context.stored_type_of(dtype_, vector.lanes)),
        stride_(access.offset.stride(vector.variable)),
        step_(stride_ ? stride_->constant().value_or(0) : 0),
        active_(vector.lanes) {
    if (const auto* const count = llvm::dyn_cast_or_null<llvm::ConstantInt>(vector.active))
      active_ = static_cast<int>(count->getSExtValue());
    context.bind(vector.variable, vector.counter);
    if (stride_) first_ = context.address_of({access.array, shifted(access.offset, vector)});
  }

  llvm::Value* load() {
    const bool is_whole = vector_.active == nullptr;
    llvm::Value* loaded = nullptr;
    if (step_ == 1) {
      loaded = is_whole ? load_at(0) : load_partial();
    } else if (step_ == -1 && is_whole) {
      loaded = builder_.CreateVectorReverse(load_at(1 - vector_.lanes));
    } else if (step_ > 1 && step_ <= widest_shuffled_stride && is_whole) {
      loaded = load_interleaved();
    } else if (step_ > 1 && step_ <= widest_shuffled_stride && has_masked_moves()) {
      loaded = load_interleaved_partly();
    } else if (!stride_ && is_whole && is_usually_contiguous(access_.offset, vector_.variable)) {
      loaded = load_checked();
    } else if (!stride_ && !is_whole && !access_.offset.is_gathered()) {
      builder_.CreateAlignedStore(llvm::Constant::getNullValue(type_), context_.vector_buffer(), alignment_);
      loaded = load_lanes_in_a_loop();
    } else {
      loaded = load_lanes();
    }
    return context_.to_register(dtype_, loaded);
  }

  void store(llvm::Value* value) {
    value = to_memory(context_, dtype_, value);
    const bool is_whole = vector_.active == nullptr;
    if (step_ == 1 && is_whole) {
      builder_.CreateAlignedStore(value, first_, alignment_);
    } else if (step_ == 1) {
      store_partial(value);
    } else if (step_ == -1 && is_whole) {
      builder_.CreateAlignedStore(builder_.CreateVectorReverse(value), element(context_.integer(1 - vector_.lanes)),
                                  alignment_);
    } else {
      // Backwards, so that the last active lane overwrites the idle ones that stand in for it.
      for (int lane = active_; lane-- > 0;) {
        builder_.CreateStore(builder_.CreateExtractElement(value, static_cast<std::uint64_t>(lane)),
                             lane_address(lane));
      }
    }
  }

  void store_interleaved(Values parts) {
    for (llvm::Value*& part : parts) part = to_memory(context_, dtype_, part);
    const auto mask =
        llvm::createInterleaveMask(static_cast<unsigned>(vector_.lanes), static_cast<unsigned>(parts.size()));
    builder_.CreateAlignedStore(builder_.CreateShuffleVector(llvm::concatenateVectors(builder_, parts), mask), first_,
                                alignment_);
  }

  void update(graph::Update how, llvm::Value* value) {
    if (step_ != 0) return store(updated(context_, how, dtype_, value, vector_.lanes, [this] { return load(); }));
    const bool is_count_known = vector_.active == nullptr || llvm::isa<llvm::ConstantInt>(vector_.active);
    for (int lane = 0; lane < active_; ++lane) {
      llvm::Value* const is_active =
          is_count_known ? builder_.getTrue() : builder_.CreateICmpSLT(context_.integer(lane), vector_.active);
      context_.when(is_active, [&] {
        enter_lane(context_, vector_, lane);
        emit_update(context_, access_, how, builder_.CreateExtractElement(value, static_cast<std::uint64_t>(lane)));
      });
    }
  }

  void stream(llvm::Value* value) {
    llvm::StoreInst* const store =
        builder_.CreateAlignedStore(to_memory(context_, dtype_, value), first_,
                                    llvm::Align(alignment_.value() * static_cast<std::uint64_t>(vector_.lanes)));
    store->setMetadata(llvm::LLVMContext::MD_nontemporal,
                       llvm::MDNode::get(builder_.getContext(), llvm::ConstantAsMetadata::get(builder_.getInt32(1))));
  }

 private:
  llvm::Value* element(llvm::Value* offset) { return builder_.CreateGEP(type_->getScalarType(), first_, offset); }

  llvm::Value* load_at(std::int64_t offset) {
    return builder_.CreateAlignedLoad(type_, element(context_.integer(offset)), alignment_);
  }

  llvm::Value* lane_address(int lane) {
    if (stride_) return element(builder_.CreateMul(context_.index(*stride_), distance_of(context_, vector_, lane)));
    enter_lane(context_, vector_, lane);
    return context_.address_of(access_);
  }

  llvm::Value* load_lane(int lane) { return builder_.CreateLoad(type_->getScalarType(), lane_address(lane)); }

  llvm::Value* load_lanes() {
    llvm::Value* loaded = llvm::Constant::getNullValue(type_);
    for (int lane = 0; lane < active_; ++lane)
      loaded = builder_.CreateInsertElement(loaded, load_lane(lane), static_cast<std::uint64_t>(lane));
    return loaded;
  }

  /// A loop, since it is seldom run and its code should be short.
  llvm::Value* load_lanes_in_a_loop() {
    llvm::Value* const buffer = context_.vector_buffer();
    llvm::Value* const first = builder_.CreateAdd(vector_.counter, context_.integer(vector_.shift));
    llvm::Type* const scalar = type_->getScalarType();
    llvm::Value* const count = vector_.active != nullptr ? vector_.active : context_.integer(vector_.lanes);
    context_.loop(context_.integer(0), count, 1, {}, [&](llvm::Value* lane, const Values&) {
      context_.bind(vector_.variable, builder_.CreateAdd(first, lane));
      builder_.CreateStore(builder_.CreateLoad(scalar, context_.address_of(access_)),
                           builder_.CreateGEP(scalar, buffer, lane));
      return Values();
    });
    return builder_.CreateAlignedLoad(type_, buffer, alignment_);
  }

  /// For an index with a clamp or a quotient. Most of its vectors are one run of memory or one element repeated, so it
  /// tests for those at run time.
  llvm::Value* load_checked() {
    llvm::Value* const is_even = emit_is_even(context_, access_.offset, vector_);
    llvm::Value* const last = lane_address(vector_.lanes - 1);
    first_ = lane_address(0);
    const auto spans = [&](int distance) {
      return builder_.CreateAnd(is_even, builder_.CreateICmpEQ(element(context_.integer(distance)), last));
    };
    const auto repeated = [&] {
      return Values{builder_.CreateVectorSplat(static_cast<unsigned>(vector_.lanes),
                                               builder_.CreateLoad(type_->getScalarType(), first_))};
    };
    const auto otherwise = [&] {
      return context_.branch(
          builder_.CreateNot(spans(0)), [&] { return Values{load_lanes_in_a_loop()}; }, repeated, true);
    };
    return context_.branch(spans(vector_.lanes - 1), [&] { return Values{load_at(0)}; }, otherwise)[0];
  }

  /// Loads the whole span and shuffles. The last load is moved back, so that it ends on the last element.
  llvm::Value* load_interleaved() {
    const std::int64_t lanes = vector_.lanes;
    const std::int64_t last_start = (lanes - 1) * step_ + 1 - lanes;
    Values pieces;
    for (std::int64_t start = 0; start < last_start; start += lanes) pieces.push_back(load_at(start));
    const std::int64_t last_piece = std::ssize(pieces) * lanes;
    pieces.push_back(load_at(last_start));
    llvm::SmallVector<int, 16> mask;
    for (std::int64_t at = 0; at < lanes * step_; at += step_)
      mask.push_back(static_cast<int>(at < last_piece ? at : last_piece + at - last_start));
    return builder_.CreateShuffleVector(llvm::concatenateVectors(builder_, pieces), mask);
  }

  llvm::Value* load_interleaved_partly() {
    llvm::Value* const length = builder_.CreateMul(vector_.active, context_.integer(step_));
    Values pieces;
    for (std::int64_t start = 0; start < vector_.lanes * step_; start += vector_.lanes) {
      Vector piece = vector_;
      piece.active = context_.min(builder_.CreateSub(length, context_.integer(start + step_ - 1)),
                                  context_.integer(vector_.lanes));
      piece.active = builder_.CreateBinaryIntrinsic(llvm::Intrinsic::smax, piece.active, context_.integer(0));
      pieces.push_back(builder_.CreateMaskedLoad(type_, element(context_.integer(start)), alignment_,
                                                 emit_mask(context_, piece, size_of(dtype_)),
                                                 llvm::Constant::getNullValue(type_)));
    }
    return builder_.CreateShuffleVector(
        llvm::concatenateVectors(builder_, pieces),
        llvm::createStrideMask(0, static_cast<unsigned>(step_), static_cast<unsigned>(vector_.lanes)));
  }

  [[nodiscard]] bool has_mask_registers() const { return context_.target.isa == runtime::Target::Isa::X86V4; }

  [[nodiscard]] bool has_masked_moves() const {
    return has_mask_registers() || (context_.target.isa == runtime::Target::Isa::X86V3 && size_of(dtype_) >= 4);
  }

  llvm::Value* active_bytes() { return builder_.CreateMul(vector_.active, context_.integer(size_of(dtype_))); }

  llvm::Value* load_partial() {
    llvm::Constant* const zeros = llvm::Constant::getNullValue(type_);
    if (active_ < vector_.lanes && !has_mask_registers()) {
      llvm::Type* const narrow = llvm::FixedVectorType::get(type_->getScalarType(), static_cast<unsigned>(active_));
      llvm::SmallVector<int, 16> mask;
      for (int lane = 0; lane < vector_.lanes; ++lane) mask.push_back(std::min(lane, active_));
      return builder_.CreateShuffleVector(builder_.CreateAlignedLoad(narrow, first_, alignment_),
                                          llvm::Constant::getNullValue(narrow), mask);
    }
    if (has_masked_moves())
      return builder_.CreateMaskedLoad(type_, first_, alignment_, emit_mask(context_, vector_, size_of(dtype_)), zeros);
    llvm::Value* const buffer = context_.vector_buffer();
    builder_.CreateAlignedStore(zeros, buffer, alignment_);
    builder_.CreateMemCpy(buffer, alignment_, first_, alignment_, active_bytes());
    return builder_.CreateAlignedLoad(type_, buffer, alignment_);
  }

  void store_partial(llvm::Value* value) {
    // LLVM 22 turns a masked store of one narrowed lane into a store of the wide element, past the end.
    if (active_ < vector_.lanes && (active_ == 1 || !has_mask_registers())) {
      builder_.CreateAlignedStore(
          builder_.CreateShuffleVector(value, llvm::createSequentialMask(0, static_cast<unsigned>(active_), 0)), first_,
          alignment_);
    } else if (has_masked_moves()) {
      builder_.CreateMaskedStore(value, first_, alignment_, emit_mask(context_, vector_, size_of(dtype_)));
    } else {
      builder_.CreateAlignedStore(value, context_.vector_buffer(), alignment_);
      builder_.CreateMemCpy(first_, alignment_, context_.vector_buffer(), alignment_, active_bytes());
    }
  }

  FunctionContext& context_;
  llvm::IRBuilder<>& builder_;
  const Access& access_;
  const Vector& vector_;
  DType dtype_;
  llvm::Align alignment_;
  llvm::Type* type_;
  std::optional<Index> stride_;
  std::int64_t step_;  ///< The stride if it is a constant, and otherwise 0.
  int active_;         ///< The active lanes if their number is a constant, and otherwise all.
  llvm::Value* first_ = nullptr;
};

}  // namespace

llvm::Value* emit_load(FunctionContext& context, const Access& access) {
  return context.load(context.address_of(access), context.plan.arrays[access.array].dtype);
}

void emit_store(FunctionContext& context, const Access& access, llvm::Value* value) {
  llvm::Value* const address = context.address_of(access);
  context.builder.CreateStore(to_memory(context, context.plan.arrays[access.array].dtype, value), address);
}

Values emit_loads(FunctionContext& context, const Access& access, llvm::ArrayRef<Vector> vectors) {
  Values loaded = emit_span_loads(context, access, vectors);
  if (loaded.empty()) loaded = emit_clamped_loads(context, access, vectors);
  if (!loaded.empty()) return loaded;
  Vector all = vectors[0];
  if (vectors.back().active != nullptr || access.offset.stride(all.variable) ||
      !is_usually_contiguous(access.offset, all.variable)) {
    for (const Vector& vector : vectors) loaded.push_back(VectorAccess(context, access, vector).load());
    return loaded;
  }
  // Loaded as one long vector, they need only one test for being contiguous.
  all.lanes *= static_cast<int>(vectors.size());
  llvm::Value* const whole = VectorAccess(context, access, all).load();
  const auto lanes = static_cast<unsigned>(vectors[0].lanes);
  for (unsigned first = 0; std::cmp_less(first, all.lanes); first += lanes)
    loaded.push_back(context.builder.CreateShuffleVector(whole, llvm::createSequentialMask(first, lanes, 0)));
  return loaded;
}

void emit_store(FunctionContext& context, const Access& access, const Vector& vector, llvm::Value* value) {
  VectorAccess(context, access, vector).store(value);
}

void emit_streaming_store(FunctionContext& context, const Access& access, const Vector& vector, llvm::Value* value) {
  VectorAccess(context, access, vector).stream(value);
}

void emit_interleaved_store(FunctionContext& context, const Access& access, const Vector& vector, const Values& parts) {
  VectorAccess(context, access, vector).store_interleaved(parts);
}

void emit_update(FunctionContext& context, const Access& access, graph::Update update, llvm::Value* value) {
  const DType dtype = context.plan.arrays[access.array].dtype;
  emit_store(context, access, updated(context, update, dtype, value, 1, [&] { return emit_load(context, access); }));
}

void emit_update(FunctionContext& context, const Access& access, graph::Update update, const Vector& vector,
                 llvm::Value* value) {
  VectorAccess(context, access, vector).update(update, value);
}

void emit_prefetch(FunctionContext& context, const Access& first, int lines, Cache cache) {
  llvm::IRBuilder<>& builder = context.builder;
  for (int line = 0; line < lines; ++line) {
    llvm::Value* const address =
        builder.CreateConstGEP1_64(builder.getInt8Ty(), context.address_of(first), line * runtime::cache_line);
    // For reading, and of data.
    builder.CreateIntrinsic(
        builder.getVoidTy(), llvm::Intrinsic::prefetch,
        {address, builder.getInt32(0), builder.getInt32(static_cast<unsigned>(cache)), builder.getInt32(1)});
  }
}

void emit_prefetch(FunctionContext& context, const Access& access, llvm::ArrayRef<Vector> vectors) {
  if (vectors.empty()) return;
  context.bind(vectors[0].variable, vectors[0].counter);
  const std::size_t bytes =
      vectors.size() * static_cast<std::size_t>(vectors[0].lanes * size_of(context.plan.arrays[access.array].dtype));
  emit_prefetch(context, access, static_cast<int>((bytes + runtime::cache_line - 1) / runtime::cache_line),
                Cache::First);
}

}  // namespace weft::codegen
