// Attention in one pass over the keys. While the warps work on one slab of keys and values, the next is on its way.

#include <cmath>
#include <numbers>

#include "codegen/llvm/gpu/attention_products.hpp"
#include "codegen/llvm/gpu/statements.hpp"

namespace weft::codegen::gpu {
namespace {

class AttentionEmitter {
 public:
  AttentionEmitter(KernelContext& context, const Collective& step, const Attention& attention)
      : context_(context),
        builder_(context.builder),
        step_(step),
        attention_(attention),
        products_(context, step, attention),
        key_count_(context.of(attention.keys.extent)),
        has_ragged_slab_(context.is_multiple(attention.keys.extent, attention.slab_keys) != builder_.getTrue()) {}

  void run() {
    const Int zero = context_.of(0);
    fill(products_.query, attention_.query, zero.narrow(), zero, attention_.rows.extent != attention_.tile_rows,
         attention_.query.is_along_depth, builder_.getTrue());
    fill_keys(zero);
    Sums results = products_.no_results();
    Values state = results.values;
    state.append(results.rows, number(-INFINITY));
    state.append(results.rows, number(0));

    const Int whole = key_count_ & -attention_.slab_keys;
    state = context_.loop(zero, whole, attention_.slab_keys, state,
                          [&](llvm::Value* first, const Values& now) { return take(context_.of(first), now, false); });
    if (has_ragged_slab_)
      state = context_.branch(whole < key_count_, [&] { return take(whole, state, true); }, [&] { return state; });

    results.values.assign(state.begin(), state.begin() + results.values.size());
    for (int row = 0; row < results.rows; ++row) {
      llvm::Value* const total = over_quad(state[results.values.size() + results.rows + row], false);
      llvm::Value* const share = builder_.CreateFDiv(number(1), total);
      for (int column = 0; column < results.columns; ++column)
        results.at(row, column) = builder_.CreateFMul(results.at(row, column), share);
    }
    store_sums(
        context_, results, step_.result, attention_.rows, products_.first_row, attention_.tile_rows, attention_.columns,
        [&](int column) { return products_.column_of(column); }, products_.columns);
  }

 private:
  llvm::Value* number(double value) { return llvm::ConstantFP::get(builder_.getFloatTy(), value); }

  /// Copies a factor to shared memory: one slab of rows or keys from `first` on, with all of its other axis, which is
  /// short.
  void fill(const Slabs& slabs, const SlabbedFactor& factor, Int slab, Int first, bool is_ragged, bool is_outer,
            llvm::Value* is_needed) {
    const Loop& other = &factor == &attention_.value ? attention_.columns : attention_.depth;
    const bool is_padded = other.extent != (is_outer ? slabs.row_bytes() / size_of(slabs.dtype()) : slabs.rows());
    const Int zero = context_.of(0);
    Slabs::Copy copy = is_outer ? Slabs::Copy{slab, first, zero, is_ragged, is_padded, is_needed, true}
                                : Slabs::Copy{slab, zero, first, is_padded, is_ragged, is_needed, true};
    const auto start = [&](bool is_aligned) {
      copy.is_aligned = is_aligned;
      slabs.fill(copy);
    };
    context_.either(slabs.is_aligned(), [&] { start(true); }, [&] { start(false); });
  }

  [[nodiscard]] Int slab_of(Int first_key) const { return (first_key / attention_.slab_keys).narrow() & 1; }

  void fill_keys(Int first) {
    fill(products_.key, attention_.key, slab_of(first), first, has_ragged_slab_, attention_.key.is_along_depth,
         first < key_count_);
    fill(products_.value, attention_.value, slab_of(first), first, has_ragged_slab_, !attention_.value.is_along_depth,
         first < key_count_);
    commit_copies(context_);
  }

  /// The maximum or the sum over the four threads that share a row.
  llvm::Value* over_quad(llvm::Value* value, bool is_maximum) {
    for (const int distance : {1, 2}) {
      llvm::Value* const other = context_.shuffle(KernelContext::Shuffle::Across, value, distance);
      value = is_maximum ? builder_.CreateMaxNum(value, other) : builder_.CreateFAdd(value, other);
    }
    return value;
  }

  /// exp(x - top), within 2 ULP beyond the rounding of its argument.
  llvm::Value* weight_of(llvm::Value* x, llvm::Value* top) {
    llvm::Value* const power = builder_.CreateFMul(builder_.CreateFSub(x, top), number(std::numbers::log2e));
    return context_.instruction("ex2.approx.ftz.f32 $0, $1;", {x->getType()}, {power})[0];
  }

  void score_row(Sums& dots, int row, Int first_key, bool is_ragged) {
    Int position = (products_.first_row + Sums::row_of(context_, row)).wide();
    if (attention_.rows.extent != attention_.tile_rows)
      position = lesser(position, context_.of(attention_.rows.extent - 1));
    context_.bind(attention_.rows.variable, position);
    for (int column = 0; column < dots.columns; ++column) {
      const Int key = first_key + Sums::column_of(context_, column);
      context_.bind(attention_.keys.variable, is_ragged ? lesser(key, key_count_ - 1) : key);
      llvm::Value*& score = dots.at(row, column);
      score = Iteration(context_, step_.body, {score})[attention_.score];
      if (is_ragged) score = builder_.CreateSelect(key < key_count_, score, number(-INFINITY));
    }
  }

  /// The state is the results so far, and then each row's maximum, and each row's sum of this thread's weights.
  Values take(Int first_key, Values state, bool is_ragged) {
    wait_for_copies(context_, 0);
    context_.barrier();
    if (!is_ragged) fill_keys(first_key + attention_.slab_keys);
    Sums results = products_.no_results();
    auto* const tops = state.begin() + results.values.size();
    auto* const totals = tops + results.rows;
    results.values.assign(state.begin(), tops);
    Sums weights = products_.dots(slab_of(first_key));
    for (int row = 0; row < results.rows; ++row) {
      score_row(weights, row, first_key, is_ragged);
      llvm::Value* top = tops[row];
      // This passes over a NaN, which still reaches the sum through its weight.
      for (int column = 0; column < weights.columns; ++column)
        top = builder_.CreateMaxNum(top, weights.at(row, column));
      top = over_quad(top, true);
      // A row that has been masked so far must not become NaN yet.
      llvm::Value* const shift = builder_.CreateSelect(builder_.CreateFCmpOEQ(top, number(-INFINITY)), number(0), top);
      llvm::Value* const shrink = weight_of(std::exchange(tops[row], top), shift);
      totals[row] = builder_.CreateFMul(totals[row], shrink);
      for (int column = 0; column < weights.columns; ++column) {
        weights.at(row, column) = weight_of(weights.at(row, column), shift);
        totals[row] = builder_.CreateFAdd(totals[row], weights.at(row, column));
      }
      for (int column = 0; column < results.columns; ++column)
        results.at(row, column) = builder_.CreateFMul(results.at(row, column), shrink);
    }
    products_.add_values(results, weights, slab_of(first_key));
    std::ranges::copy(results.values, state.begin());
    return state;
  }

  KernelContext& context_;
  llvm::IRBuilder<>& builder_;
  const Collective& step_;
  const Attention& attention_;
  AttentionProducts products_;
  Int key_count_;
  bool has_ragged_slab_;
};

}  // namespace

void emit_method(KernelContext& context, const Collective& step, const Attention& attention) {
  AttentionEmitter(context, step, attention).run();
}

}  // namespace weft::codegen::gpu
