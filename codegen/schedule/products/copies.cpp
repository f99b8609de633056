// How a product reads its factors: from a copy of a block.

#include <algorithm>
#include <utility>

#include "codegen/schedule/cut_runs.hpp"
#include "codegen/schedule/products/product_loops.hpp"
#include "codegen/schedule/schedule_stage.hpp"
#include "core/storage/memory.hpp"

namespace weft::codegen {
namespace {

constexpr const char* reason_for_a_copy = "holds a block of a factor, in the order in which the product reads it";

Factor loading(DType dtype, const Access& element) {
  Factor factor;
  factor.value = factor.body.load(dtype, element);
  return factor;
}

Access corner_of(const Access& access, const Loop& rows, const Loop& columns) {
  return {access.array, access.offset.substitute(rows.variable, 0).substitute(columns.variable, 0)};
}

/// The factor's one value that changes within a block, if that is a load along the depth, with rows evenly apart.
const Value* only_plain_rows(const Factor& factor, const Loop& columns, const Loop& depth) {
  const Value* found = nullptr;
  for (const Value& value : factor.body) {
    const Index& offset = value.access.offset;
    if (!offset.depends_on(columns.variable) && !offset.depends_on(depth.variable)) continue;
    if (found != nullptr || value.kind != Value::Kind::Load || value.dtype == DType::Bool || offset.is_gathered() ||
        offset.stride(depth.variable) != Index(1) || !offset.stride(columns.variable))
      return nullptr;
    found = &value;
  }
  return found;
}

}  // namespace

Access ProductLoops::add_block(DType dtype, const Loop& rows, std::int64_t height, const Loop& columns,
                               std::int64_t width, std::string reason) {
  const std::int64_t line = static_cast<std::int64_t>(runtime::cache_line) / size_of(dtype);
  const std::int64_t pitch = ((width + line - 1) / line | 1) * line;
  const ArrayId array = staging_.add({Array::Home::Scratch, dtype, {height, pitch}, {pitch, 1}});
  staging_.arrays[array].reason = std::move(reason);
  return {array, Index::variable(rows.variable) * pitch + Index::variable(columns.variable)};
}

Block ProductLoops::copy(Factor& factor, const std::vector<Loop>& axes, const Access& element, const char* suffix) {
  Stage stage{.axes = axes, .body = factor.body, .outputs = {{element, factor.value}}, .name = rest_.name + suffix};
  factor = loading(staging_.arrays[element.array].dtype, element);
  return schedule_in_runs(std::move(stage), staging_, target_, chooser_);
}

// The same memory as a block of add_block's whose rows run along the depth. The depth's variable then counts words.
Access ProductLoops::as_words(const Access& element, const Loop& rows) {
  Array array = staging_.arrays[element.array];
  const Index pitch = array.extents[1] / words_->parts;
  array.alias_of = element.array;
  array.dtype = DType::Int32;
  array.extents[1] = array.strides[0] = pitch;
  array.reason = "is the block before it, as words";
  return {staging_.add(std::move(array)),
          Index::variable(rows.variable) * pitch + Index::variable(rest_.depth.variable)};
}

Loop ProductLoops::depth_in_words() const {
  Loop words{rest_.depth.variable, ceil_divide(rest_.depth.extent, words_->parts), rest_.depth.lengths};
  for (std::int64_t& length : words.lengths) length = (length + words_->parts - 1) / words_->parts;
  return words;
}

// The broadcast factor is read one element at a time, so its copy can keep the order of its operands.
void ProductLoops::copy_broadcast(std::int64_t height, std::int64_t depth, Block& block) {
  const bool is_transposed = blocking_.is_broadcast_transposed;
  const std::vector<Loop> axes =
      is_transposed ? std::vector{rest_.depth, rest_.rows} : std::vector{rest_.rows, rest_.depth};
  const Access element = add_block(words_ ? words_->broadcast : rest_.dtype, axes[0], is_transposed ? depth : height,
                                   axes[1], is_transposed ? height : depth, reason_for_a_copy);
  if (!words_)
    return static_cast<void>(block.statements.emplace_back(copy(rest_.broadcast, axes, element, "/broadcast")));
  // Zeros fill a row's last word, so the other factor's may hold anything.
  const Access word = as_words(element, rest_.rows);
  Sweep clear{{rest_.rows}};
  clear.stores.push_back({word, clear.body.constant(DType::Int32, 0)});
  substitute(clear.stores[0].access, rest_.depth.variable, depth_in_words().extent - 1);
  block.statements.emplace_back(std::move(clear));
  block.statements.emplace_back(copy(rest_.broadcast, axes, element, "/broadcast"));
  if (words_->shift != 0) {
    row_totals_ = {staging_.add({Array::Home::Scratch, DType::Int32, {height}, {1}}),
                   Index::variable(rest_.rows.variable)};
    staging_.arrays[row_totals_->array].reason = "holds the totals of a factor's rows, for the other's shift";
    Stage sum{.axes = {rest_.rows},
              .reduced = Reduced{rest_.depth, depth, depth, 0, graph::ReducePart::Whole},
              .body = rest_.broadcast.body,
              .name = rest_.name + "/totals"};
    sum.outputs = {{*row_totals_, sum.body.cast(rest_.broadcast.value, DType::Int32)}};
    block.statements.emplace_back(schedule_stage(std::move(sum), staging_, target_, chooser_));
  }
  rest_.broadcast = loading(DType::Int32, word);
}

// In the vector factor's copy the columns of each patch lie together, so that a patch reads one run of memory.
Block ProductLoops::copy_in_panels(std::int64_t depth, std::int64_t width) {
  const std::int64_t pitch = std::int64_t{blocking_.patch_vectors} * rest_.lanes;
  const Value* const rows =
      blocking_.is_vector_transposed && !words_ ? only_plain_rows(rest_.vector, rest_.columns, rest_.depth) : nullptr;
  // Few rows convert what was transposed in registers, as they multiply.
  const bool is_raw = rows != nullptr && typical_length(rest_.rows) <= blocking_.patch_rows;
  // One row more than needed keeps the panels out of each other's cache sets.
  const std::int64_t height = (words_ ? (depth + words_->parts - 1) / words_->parts : depth) | 1;
  const ArrayId array = staging_.add({Array::Home::Scratch,
                                      is_raw ? rows->dtype : rest_.dtype,
                                      {ceil_divide(width, pitch), height, pitch},
                                      {height * pitch, pitch, 1}});
  staging_.arrays[array].reason = reason_for_a_copy;
  Block block;
  Access element{array, Index::variable(rest_.depth.variable) * pitch + Index::variable(rest_.columns.variable)};
  if (width > pitch) {
    cut_always(rest_.columns, pitch, block.loops);
    panels_ = block.loops[0];
    element.offset += Index::variable(panels_->variable) * height * pitch;
  }
  if (blocking_.is_vector_transposed) {
    transpose_panel(depth, element, block);
    return block;
  }
  std::vector<Loop> axes = {words_ ? depth_in_words() : rest_.depth, rest_.columns};
  if (words_) pack_vector_in_words();
  const auto is_even = [&](const Access& read) { return read.offset.stride(rest_.columns.variable).has_value(); };
  // A row of the factor is then read in one run, across all panels.
  if (panels_ && std::ranges::all_of(rest_.vector.body.loads(), is_even)) {
    block.loops.insert(block.loops.begin(), axes[0]);
    axes.erase(axes.begin());
  }
  block.statements.emplace_back(copy(rest_.vector, axes, element, "/vector"));
  return block;
}

std::optional<ProductLoops::NextBlock> ProductLoops::find_next_block(const Index& slabs_before, std::int64_t depth,
                                                                     std::int64_t width) const {
  const Variable step = rest_.depth.variable, column = rest_.columns.variable;
  for (const Access& read : rest_.vector.body.loads()) {
    const Array& array = staging_.arrays[read.array];
    const std::optional<Index> down = read.offset.stride(step), across = read.offset.stride(column);
    if (array.home == Array::Home::Scratch || read.offset.is_gathered() || !down || !across || *down == 0 ||
        *across == 0 || (*down != 1 && *across != 1))
      continue;
    // The next slab of the same columns, or after the last one the first of the next columns.
    const Index slabs = ceil_divide(whole_depth_.extent, blocking_.slab);
    Access corner = corner_of(read, rest_.depth, rest_.columns);
    corner.offset +=
        *down * blocking_.slab + (slabs_before + 1) / slabs * (*across * width - *down * slabs * blocking_.slab);
    const std::int64_t line = static_cast<std::int64_t>(runtime::cache_line) / size_of(array.dtype);
    const std::int64_t run =
        *down == 1 ? std::min(depth, static_cast<std::int64_t>(typical_length(whole_depth_))) : width;
    return NextBlock{std::move(corner), *down == 1 ? *across : *down, line, (run + line - 1) / line,
                     *down == 1 ? width : depth};
  }
  return std::nullopt;
}

// The copy of a block would wait for memory with nothing else to do. So the multiply-adds before it fetch its source,
// run by run, at an even pace.
void ProductLoops::prefetch_next_block(Sweep& sweep, const Index& block, double blocks) const {
  constexpr double most_lines = 8;
  Fold& fold = *sweep.fold;
  if (!next_block_ || fold.steps_at_once == 1) return;
  Index round = block;
  double rounds = blocks;
  const auto count_in = [&](const Index& position, double length) {
    round = round * static_cast<std::int64_t>(length) + position;
    rounds *= length;
  };
  for (const Loop& loop : std::span(sweep.loops).first(sweep.loops.size() - 1))
    count_in(Index::variable(loop.variable), typical_length(loop));
  count_in(Index::variable(fold.loop.variable) / fold.steps_at_once,
           std::ceil(typical_length(fold.loop) / fold.steps_at_once));
  const auto& [corner, pitch, line_length, lines_in_a_run, runs] = *next_block_;
  const std::int64_t lines = lines_in_a_run * runs;
  const std::int64_t at_once = power_of_two_above(std::min(static_cast<double>(lines) / rounds, most_lines));
  const std::int64_t groups_in_a_run = (lines_in_a_run + at_once - 1) / at_once;
  const Index offset = round / groups_in_a_run * pitch + round % groups_in_a_run * at_once * line_length;
  fold.prefetch = {{corner.array, corner.offset + offset}, static_cast<int>(at_once), round - groups_in_a_run * runs};
}

void ProductLoops::pack_vector_in_words() {
  const DType bits = detail::integer_dtype(size_of(words_->vector), false);
  const Variable step = rest_.depth.variable;
  Factor packed{{}, absent};
  Body& body = packed.body;
  for (int part = 0; part < words_->parts; ++part) {
    const Index position = min(Index::variable(step) * words_->parts + part, rest_.depth.extent - 1);
    const ValueId narrow =
        body.append(rest_.vector.body, [&](Access& access) { substitute(access, step, position); })[rest_.vector.value];
    const ValueId placed = body.apply(
        Op::ShiftLeftInRange, body.cast(body.cast(narrow, bits), DType::Int32),
        body.constant(DType::Int32, 8 * static_cast<std::uint64_t>(size_of(bits)) * static_cast<std::uint64_t>(part)));
    packed.value = part == 0 ? placed : body.apply(Op::BitwiseOr, packed.value, placed);
  }
  rest_.vector = std::move(packed);
}

// One load is transposed as it is, and the rest computed afterwards. Anything else is first computed along the depth.
void ProductLoops::transpose_panel(std::int64_t depth, const Access& element, Block& block) {
  const Loop& columns = rest_.columns;
  const std::int64_t pitch = std::int64_t{blocking_.patch_vectors} * rest_.lanes;
  if (words_ || only_plain_rows(rest_.vector, columns, rest_.depth) == nullptr) {
    const Access computed = add_block(words_ ? words_->vector : rest_.dtype, columns, pitch, rest_.depth, depth,
                                      "holds a block of a factor, before it is transposed");
    block.statements.emplace_back(copy(rest_.vector, {columns, rest_.depth}, computed, "/rows"));
    if (words_) rest_.vector = loading(DType::Int32, as_words(computed, columns));
  }
  const Loop steps = words_ ? depth_in_words() : rest_.depth;
  const Value rows = *only_plain_rows(rest_.vector, columns, steps);
  const bool is_last = rest_.vector.plain_load() != nullptr || typical_length(rest_.rows) <= blocking_.patch_rows;
  const Access to =
      is_last ? element : add_block(rows.dtype, steps, depth, columns, pitch, "holds a transposed block of a factor");
  const Transpose transpose{corner_of(rows.access, steps, columns),
                            corner_of(to, steps, columns),
                            *rows.access.offset.stride(columns.variable),
                            *to.offset.stride(steps.variable),
                            steps.extent,
                            columns.extent};
  block.statements.emplace_back(transpose);
  Factor transposed;
  transposed.value = transposed.body.append(rest_.vector.body, [&](Access& access) {
    if (access == rows.access) access = to;
  })[rest_.vector.value];
  rest_.vector = std::move(transposed);
  if (!is_last) block.statements.emplace_back(copy(rest_.vector, {steps, columns}, element, "/vector"));
}

}  // namespace weft::codegen
