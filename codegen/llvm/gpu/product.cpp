#include <algorithm>

#include "codegen/ir/gpu_limits.hpp"
#include "codegen/llvm/arithmetic.hpp"
#include "codegen/llvm/gpu/statements.hpp"
#include "graph/reduction_order.hpp"

namespace weft::codegen::gpu {
namespace {

constexpr std::int64_t most_unrolled_steps = 16;

class ProductEmitter {
 public:
  ProductEmitter(KernelContext& context, const SharedProduct& product)
      : context_(context),
        builder_(context.builder),
        product_(product),
        rows_(product.sides[0]),
        columns_(product.sides[1]),
        dtype_(context.plan.arrays[rows_.factor].dtype),
        zeros_(static_cast<std::size_t>(rows_.patch) * columns_.patch, context.constant(dtype_, 0)) {
    const std::int64_t across = columns_.length / columns_.patch;
    first_row_ = context.thread() / across * rows_.patch;
    first_column_ = context.thread() % across * columns_.patch;
    const std::int64_t patches = across * rows_.length / rows_.patch;
    has_patch_ = patches == context.threads() ? builder_.getTrue() : context.thread() < patches;
  }

  void run() {
    const std::int64_t in_a_chain = graph::dot_chain_length / product_.slabs.piece_length;
    llvm::Value* const slabs = context_.index(product_.slabs.extent);
    const auto add_chain = [&](llvm::Value* first, Values totals) {
      llvm::Value* const last = builder_.CreateAdd(first, context_.integer(in_a_chain));
      const Values chain = context_.loop(first, context_.min(last, slabs), 1, zeros_,
                                         [&](llvm::Value* slab, const Values& sums) { return add_slab(slab, sums); });
      for (std::size_t i = 0; i < totals.size(); ++i) totals[i] = apply(Op::Add, {{totals[i]}, {chain[i]}});
      return totals;
    };
    const Values totals = context_.loop(context_.integer(0), slabs, in_a_chain, zeros_, add_chain);
    context_.when(has_patch_, [&] {
      for (int row = 0; row < rows_.patch; ++row)
        store_row(row, Values(llvm::ArrayRef(totals).slice(std::size_t{1} * row * columns_.patch, columns_.patch)));
    });
  }

 private:
  llvm::Value* apply(Op op, llvm::ArrayRef<Values> operands) {
    return emit_op(context_, {op, dtype_, dtype_}, operands, 1)[0];
  }

  Values add_slab(llvm::Value* slab, const Values& sums) {
    context_.bind(product_.slabs.variable, slab);
    for (const SharedProduct::Side& side : product_.sides) emit_map(context_, side.copy);
    context_.barrier();
    Values next = context_.branch(has_patch_, [&] { return multiply(sums); }, [&] { return sums; });
    context_.barrier();
    return next;
  }

  /// Within the slab, its own variable counts the steps.
  Values factors(const SharedProduct::Side& side, std::int64_t step) {
    const Index& pitch = context_.plan.arrays[side.factor].strides[0];
    const Index first = (Index::variable(product_.slabs.variable) + step) * pitch + Index::variable(side.loop.variable);
    const int run = std::min(side.patch, widest_load_bytes / size_of(dtype_));
    Values values;
    for (int i = 0; i < side.patch; i += run) values.append(context_.load_run({side.factor, first + i}, run));
    return values;
  }

  Values multiply(const Values& sums) {
    context_.bind(rows_.loop.variable, first_row_);
    context_.bind(columns_.loop.variable, first_column_);
    const std::int64_t length = product_.slabs.piece_length;
    const std::int64_t steps = std::min(length, most_unrolled_steps);
    return context_.loop(context_.integer(0), context_.integer(length), steps, sums,
                         [&](llvm::Value* done, Values next) {
                           context_.bind(product_.slabs.variable, done);
                           for (std::int64_t step = 0; step < steps; ++step) {
                             const Values row = factors(columns_, step);
                             auto* sum = next.begin();
                             for (llvm::Value* left : factors(rows_, step)) {
                               for (llvm::Value* right : row) {
                                 *sum = apply(Op::Fma, {{left}, {right}, {*sum}});
                                 ++sum;
                               }
                             }
                           }
                           return next;
                         });
  }

  /// Binds a side's variable to a line of the patch, and returns whether the result has that line.
  llvm::Value* choose_line(const SharedProduct::Side& side, llvm::Value* first, int line) {
    llvm::Value* const position = builder_.CreateAdd(first, context_.integer(line));
    context_.bind(side.loop.variable, position);
    return side.loop.extent == side.length ? builder_.getTrue()
                                           : builder_.CreateICmpSLT(position, context_.index(side.loop.extent));
  }

  void store_row(int row, const Values& totals) {
    const auto store_in = [&](int run) {
      for (int column = 0; column < columns_.patch; column += run) {
        context_.when(choose_line(columns_, first_column_, column), [&] {
          context_.store_run(context_.address_of(product_.result), dtype_,
                             Values(llvm::ArrayRef(totals).slice(column, run)));
        });
      }
    };
    context_.when(choose_line(rows_, first_row_, row), [&] {
      const int run = std::min(columns_.patch, widest_load_bytes / size_of(dtype_));
      llvm::Value* const takes_runs =
          run == 1 ? builder_.getTrue()
                   : builder_.CreateAnd(context_.is_multiple(columns_.loop.extent, run),
                                        context_.is_aligned(product_.result, columns_.loop.variable, run));
      context_.either(takes_runs, [&] { store_in(run); }, [&] { store_in(1); });
    });
  }

  KernelContext& context_;
  llvm::IRBuilder<>& builder_;
  const SharedProduct& product_;
  const SharedProduct::Side& rows_;
  const SharedProduct::Side& columns_;
  DType dtype_;
  Values zeros_;  ///< One for each element of a patch.
  llvm::Value* first_row_;
  llvm::Value* first_column_;
  llvm::Value* has_patch_;
};

}  // namespace

void emit_product(KernelContext& context, const SharedProduct& product) { ProductEmitter(context, product).run(); }

}  // namespace weft::codegen::gpu
