#include "codegen/gpu/sorted_sums.hpp"

#include <algorithm>
#include <utility>

#include "codegen/gpu/grid.hpp"
#include "codegen/gpu/scatter.hpp"
#include "codegen/gpu/sharing.hpp"
#include "codegen/gpu/sorting.hpp"
#include "codegen/ir/strides.hpp"

namespace weft::codegen::gpu {
namespace {

constexpr std::int64_t piece = longest_ordered_sum;
constexpr DType word = DType::Int64;
constexpr int steps_at_once = 8;

/// Gives the loops' variables the values of one of their iterations, by its number.
void choose_iteration(Stage& stage, const std::vector<Loop>& loops, Index number) {
  for (std::size_t i = loops.size(); i-- > 0;) {
    substitute(stage, loops[i].variable, i == 0 ? number : number % loops[i].extent);
    number = number / loops[i].extent;
  }
}

/// Sorts a scatter's loops into three kinds. *Turns* are those along which updates can hit one element. *Rows* have
/// indices of their own, and are sorted separately. *Columns* share the indices of their row, and so its order.
class SortedSums {
 public:
  SortedSums(const Stage& scatter, Staging& staging)
      : scatter_(scatter), staging_(staging), dtype_(staging.arrays[scatter.outputs[0].access.array].dtype) {
    for (const std::size_t axis : deciding_axes(scatter)) {
      const Index& extent = staging.arrays[scatter.outputs[0].access.array].extents[axis];
      element_ = element_ * extent + scatter.outputs[0].access.position[axis];
      elements_ *= extent;
    }
    for (const Loop& axis : scatter.axes)
      (axis.is_ordered ? turns_ : element_.depends_on(axis.variable) ? rows_ : columns_).push_back(axis);
    length_ = iterations_of(turns_);
  }

  std::vector<Nest> run() && {
    const auto key = [this](Body& body, const Index& row, const Index& turn) {
      Stage stage;
      stage.body.take_subscripts(scatter_.body, element_);
      const bool is_narrow = elements_.upper_bound().value_or(INT64_MAX) <= INT32_MAX;
      stage.outputs = {{{}, stage.body.position(is_narrow ? DType::UInt32 : DType::UInt64, element_)}};
      choose_iteration(stage, rows_, row);
      choose_iteration(stage, turns_, turn);
      return body.take(stage.body, stage.outputs[0].value);
    };
    sorted_ = sort_rows(iterations_of(rows_), length_, length_, key, staging_, nests_);
    starts_ = find_ends(false);
    ends_ = find_ends(true);
    add_first_pieces();
    if (length_.upper_bound().value_or(INT64_MAX) > piece) add_later_pieces();
    return std::move(nests_);
  }

 private:
  /// For each update, where those of its element start or end.
  ArrayId find_ends(bool is_end) {
    const std::vector<Index> extents = {iterations_of(rows_), length_};
    const ArrayId array =
        add_temporary(staging_, sorted_.position_dtype, extents, "holds where the updates of each element lie");
    const Grid grid(staging_, extents);
    Sweep sweep;
    const auto key_at = [&](const Index& rank) { return sorted_.key(sweep.body, grid[0], rank); };
    add_search(sweep, length_, key_at, key_at(grid[1]), is_end, staging_);
    Body& finish = sweep.fold->finish;
    sweep.stores = {{{array, grid[0] * length_ + grid[1]}, finish.cast(finish.state(word, 0), sorted_.position_dtype)}};
    nests_.push_back(grid.nest_of(std::move(sweep), 20));
    return array;
  }

  /// Turns a computed value into an index, which is below `bound`.
  Index computed(Body& body, ValueId value, const Grid& grid, const Index& bound) {
    Index position = Index::gathered(--last_id_, grid[0] + grid[1], bound);
    body.subscript(position, value);
    return position;
  }

  ValueId end_of(Body& body, ArrayId ends, const Grid& grid, const Index& rank) const {
    return body.cast(body.load(sorted_.position_dtype, {ends, grid[0] * length_ + rank}), word);
  }

  /// Adds the update of a rank to a body. Returns its element and its value.
  std::pair<Access, ValueId> update_at(Body& body, const Grid& grid, const Index& rank) const {
    Stage stage = scatter_;
    change_accesses(stage, [](Access& access) { access.position.clear(); });
    choose_iteration(stage, rows_, grid[0]);
    choose_iteration(stage, columns_, grid[2]);
    const Index turn = sorted_.position(body, grid[0], rank);
    stage.body.take_subscripts(body, turn);
    choose_iteration(stage, turns_, turn);
    const Output& output = stage.outputs[0];
    body.take_subscripts(stage.body, output.access.offset);
    return {output.access, body.take(stage.body, output.value)};
  }

  /// Adds `count` terms in order, at most `most`, to an element. It is left alone if there are none.
  void add_pass(const Grid& grid, Sweep sweep, ValueId count, const Index& most, const Access& element, bool is_fresh,
                const std::function<ValueId(Body&, const Index& step)>& term) {
    Body& body = sweep.body;
    const Loop steps{staging_.new_variable(), computed(body, count, grid, most + 1)};
    const ValueId next = body.apply(Op::Add, body.state(dtype_, 0), term(body, Index::variable(steps.variable)));
    Fold& fold = sweep.fold.emplace(Fold{.loop = steps, .states = {running(dtype_, next)}});
    if (!is_fresh) fold.states[0].start = body.load(dtype_, element);
    // Adding to -0 changes nothing.
    if (is_fresh && is_float(dtype_)) fold.states[0].initial = std::uint64_t{1} << (8 * size_of(dtype_) - 1);
    fold.finish.take_subscripts(body, element.offset);
    const ValueId has_terms = fold.finish.apply(Op::Less, fold.finish.constant(word, 0), fold.finish.take(body, count));
    sweep.stores = {{.access = element, .value = fold.finish.state(dtype_, 0), .guard = has_terms}};
    sweep.unroll = copies_of(body, is_fresh ? steps_at_once : 2);
    const Index cost = body.cost();
    nests_.push_back(grid.nest_of(std::move(sweep), cost));
  }

  static ValueId at_most_a_piece(Body& body, ValueId applies, ValueId count) {
    return body.apply(Op::Where, applies, body.apply(Op::Minimum, count, body.constant(word, piece)),
                      body.constant(word, 0));
  }

  void add_first_pieces() {
    const Grid grid(staging_, {iterations_of(rows_), length_, iterations_of(columns_)});
    Sweep sweep;
    Body& body = sweep.body;
    const ValueId rank = body.position(word, grid[1]);
    const ValueId count = at_most_a_piece(body, body.apply(Op::Equal, rank, end_of(body, starts_, grid, grid[1])),
                                          body.apply(Op::Subtract, end_of(body, ends_, grid, grid[1]), rank));
    const Access element = update_at(body, grid, grid[1]).first;
    add_pass(grid, std::move(sweep), count, piece, element, false,
             [&](Body& terms, const Index& step) { return update_at(terms, grid, grid[1] + step).second; });
  }

  /// Adds the updates of an element beyond its first `piece`. The sorted ranks are cut into slots of that length. At
  /// most one later piece starts in a slot, and it belongs to the element of the slot's first rank.
  void add_later_pieces() {
    const Index slots = ceil_divide(length_, piece);
    const std::vector<Index> extents = {iterations_of(rows_), slots, iterations_of(columns_)};
    const ArrayId sums =
        add_temporary(staging_, dtype_, extents, "holds the sums of pieces of the updates of an element");
    for (const bool joins : {false, true}) {
      const Grid grid(staging_, extents);
      const auto sum_of = [&](const Index& slot) {
        return Access{sums, (grid[0] * slots + slot) * extents[2] + grid[2]};
      };
      Sweep sweep;
      Body& body = sweep.body;
      const auto number = [&](std::int64_t value) { return body.constant(word, static_cast<std::uint64_t>(value)); };
      const auto rounded_up = [&](ValueId x) {
        return body.apply(Op::BitwiseAnd, body.apply(Op::Add, x, number(piece - 1)), number(-piece));
      };
      const ValueId start = end_of(body, starts_, grid, grid[1] * piece);
      const ValueId lead = rounded_up(body.apply(Op::Subtract, body.position(word, grid[1] * piece), start));
      const ValueId first = body.apply(Op::Add, start, lead);
      const ValueId left = body.apply(
          Op::Maximum, body.apply(Op::Subtract, end_of(body, ends_, grid, grid[1] * piece), first), number(0));
      if (joins) {
        const ValueId count = body.apply(Op::Where, body.apply(Op::Equal, lead, number(piece)),
                                         body.apply(Op::QuotientInRange, rounded_up(left), number(piece)), number(0));
        const Access element = update_at(body, grid, grid[1] * piece).first;
        add_pass(grid, std::move(sweep), count, slots, element, false,
                 [&](Body& terms, const Index& step) { return terms.load(dtype_, sum_of(grid[1] + step)); });
      } else {
        const Index rank = computed(body, first, grid, length_);
        const ValueId count = at_most_a_piece(body, body.apply(Op::Less, number(0), lead), left);
        add_pass(grid, std::move(sweep), count, piece, sum_of(grid[1]), true,
                 [&](Body& terms, const Index& step) { return update_at(terms, grid, rank + step).second; });
      }
    }
  }

  const Stage& scatter_;
  Staging& staging_;
  DType dtype_;
  Index element_,
      elements_ = 1;  ///< The number of an update's element among those that decide, and how many there are.
  std::vector<Loop> rows_, turns_, columns_;
  Index length_;
  SortedRows sorted_{};
  ArrayId starts_ = absent, ends_ = absent;
  int last_id_ = INT32_MIN / 2;
  std::vector<Nest> nests_;
};

}  // namespace

std::vector<Nest> sum_in_sorted_order(const Stage& scatter, Staging& staging) {
  return SortedSums(scatter, staging).run();
}

}  // namespace weft::codegen::gpu
