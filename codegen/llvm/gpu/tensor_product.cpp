// While the warps multiply one slab of the factors, the next ones are on their way to shared memory. Likewise, while
// they multiply one step's fragments, the next step's are on their way to registers.

#include "codegen/ir/gpu_limits.hpp"
#include "codegen/llvm/gpu/fragments.hpp"
#include "codegen/llvm/gpu/statements.hpp"

namespace weft::codegen::gpu {
namespace {

constexpr int warps = 2;  ///< Along each side of a tile.
constexpr int steps_in_a_slab = TensorProduct::slab_bytes / fragment_depth_bytes;

class TensorProductEmitter {
 public:
  TensorProductEmitter(KernelContext& context, const Collective& step, const TensorProduct& product)
      : context_(context),
        step_(step),
        product_(product),
        sides_{side_of(Role::Rows, product.rows, product.tile_rows, warp() / warps),
               side_of(Role::Columns, product.columns, product.tile_columns, warp() % warps)},
        slab_depth_(TensorProduct::slab_bytes / size_of(sides_[0].slabs.dtype())),
        slab_count_(sides_[0].slabs.count()) {}

  void run() {
    Sums sums = sums_of(multiply());
    const auto column_of = [&](int column) { return sides_[1].first_line + Sums::column_of(context_, column); };
    store_sums(context_, sums, step_.result, product_.rows, sides_[0].first_line, product_.tile_rows, product_.columns,
               column_of, product_.tile_columns);
  }

 private:
  struct Side {
    Role role;
    const SlabbedFactor& factor;
    Slabs slabs;
    bool is_ragged;
    int lines;  ///< Of one warp.
    Int first_line;
  };

  [[nodiscard]] Int warp() const { return context_.thread().narrow() / warp_threads; }

  Side side_of(Role role, const Loop& lines, int length, Int place) {
    const SlabbedFactor& factor = product_.factors[role == Role::Rows ? 0 : 1];
    const Slabs slabs(context_, step_.body, factor, lines, product_.depth);
    const bool is_padded = !factor.is_along_depth && slabs.row_bytes() > length * size_of(slabs.dtype());
    return {role, factor, slabs, lines.extent != length || is_padded, length / warps, place * (length / warps)};
  }

  template <class Contents>
  [[nodiscard]] Sums sums_of(Contents contents) const {
    return {sides_[0].lines / fragment_rows, sides_[1].lines / fragment_columns, std::move(contents)};
  }

  void fill(Int slab, Int depth, int part, int parts) {
    const bool is_whole = context_.is_multiple(product_.depth.extent, slab_depth_) == context_.builder.getTrue();
    llvm::Value* const is_needed = is_whole ? depth < context_.of(product_.depth.extent) : context_.builder.getTrue();
    const Int zero = context_.of(0);
    for (std::size_t i = 0; const Side& side : sides_) {
      const bool is_aligned = is_aligned_[i++];
      side.slabs.fill(side.factor.is_along_depth
                          ? Slabs::Copy{slab, zero, depth, side.is_ragged, !is_whole, is_needed, is_aligned}
                          : Slabs::Copy{slab, depth, zero, !is_whole, side.is_ragged, is_needed, is_aligned},
                      part, parts);
    }
  }

  std::array<Values, 2> fragments(Int slab, int step) {
    const auto of = [&](const Side& side) {
      return load_fragments(context_, side.slabs, side.factor, side.role, slab, side.first_line, side.lines, step);
    };
    return {of(sides_[0]), of(sides_[1])};
  }

  void wait_for_next_slab() {
    wait_for_copies(context_, slab_count_ - 2);
    context_.barrier();
  }

  /// A factor that is known to be misaligned does not hold back the other.
  Values multiply() {
    std::array<bool, 2> may_be_aligned{};
    llvm::Value* are_so = context_.builder.getTrue();
    for (std::size_t i = 0; i < sides_.size(); ++i) {
      may_be_aligned[i] = sides_[i].slabs.is_aligned() != context_.builder.getFalse();
      if (may_be_aligned[i]) are_so = context_.both(are_so, sides_[i].slabs.is_aligned());
    }
    return context_.branch(are_so, [&] { return take_slabs(may_be_aligned); }, [&] { return take_slabs({}); });
  }

  Values take_slabs(std::array<bool, 2> is_aligned) {
    is_aligned_ = is_aligned;
    for (int slab = 0; slab + 1 < slab_count_; ++slab) {
      fill(context_.of(slab).narrow(), context_.of(slab * slab_depth_), 0, 1);
      commit_copies(context_);
    }
    wait_for_next_slab();
    const DType dtype = is_float(sides_[0].slabs.dtype()) ? DType::Float32 : DType::Int32;
    Values carried = sums_of(context_.constant(dtype, 0)).values;
    const std::size_t sum_count = carried.size();
    const Int first = context_.of(0).narrow();
    const std::array<Values, 2> ready = fragments(first, 0);
    for (const Values& words : ready) carried.append(words);
    carried.append({first, first + (slab_count_ - 1)});

    const auto take_slab = [&](llvm::Value* done, const Values& now) {
      const llvm::ArrayRef<llvm::Value*> all = now;
      Sums sums = sums_of(Values(all.take_front(sum_count)));
      std::array<Values, 2> current = {Values(all.slice(sum_count, ready[0].size())),
                                       Values(all.slice(sum_count + ready[0].size(), ready[1].size()))};
      const Int read = context_.of(all[all.size() - 2]);
      const Int following = where(read.equals(slab_count_ - 1), 0, read + 1);
      for (int step = 1; step <= steps_in_a_slab; ++step) {
        const std::array<Values, 2> next = step < steps_in_a_slab ? fragments(read, step) : fragments(following, 0);
        if (step < steps_in_a_slab)
          fill(context_.of(all.back()), context_.of(done) + (slab_count_ - 1) * slab_depth_, step - 1,
               steps_in_a_slab - 1);
        multiply_fragments(context_, sums, current[0], sides_[0].slabs.dtype(), current[1], sides_[1].slabs.dtype());
        current = next;
        if (step != steps_in_a_slab - 1) continue;
        commit_copies(context_);
        wait_for_next_slab();
      }
      for (const Values& words : current) sums.values.append(words);
      sums.values.append({following, read});
      return sums.values;
    };
    carried =
        context_.loop(context_.integer(0), context_.index(product_.depth.extent), slab_depth_, carried, take_slab);
    carried.resize(sum_count);
    return carried;
  }

  KernelContext& context_;
  const Collective& step_;
  const TensorProduct& product_;
  std::array<Side, 2> sides_;
  int slab_depth_, slab_count_;
  std::array<bool, 2> is_aligned_{};
};

}  // namespace

void emit_method(KernelContext& context, const Collective& step, const TensorProduct& product) {
  TensorProductEmitter(context, step, product).run();
}

}  // namespace weft::codegen::gpu
