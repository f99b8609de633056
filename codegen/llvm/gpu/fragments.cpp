#include "codegen/llvm/gpu/fragments.hpp"

#include <fmt/format.h>

namespace weft::codegen::gpu {
namespace {

constexpr int half_depth_bytes = fragment_depth_bytes / 2;

std::string_view type_name(DType dtype) {
  switch (dtype) {
    case DType::Float16: return "f16";
    case DType::BFloat16: return "bf16";
    case DType::Int8: return "s8";
    case DType::UInt8: return "u8";
    default: return "tf32";
  }
}

/// A thread loads four words, each from a square of 8 lines by 16 bytes. This is where a square lies among the four.
template <class Number>
std::pair<Number, Number> line_and_depth_of(Role role, Number square) {
  return role == Role::Rows ? std::pair<Number, Number>(square % 2, square / 2)
                            : std::pair<Number, Number>(square / 2, square % 2);
}

/// One word of a transposed factor, element by element: `ldmatrix` transposes only 16-bit elements.
llvm::Value* gathered_word(KernelContext& context, const Slabs& slabs, Int slab, Int line, int depth_bytes) {
  const int size = size_of(slabs.dtype());
  llvm::IRBuilder<>& builder = context.builder;
  llvm::Value* word = builder.getInt32(0);
  for (int i = 0; i < 4 / size; ++i) {
    const Int row = context.lane() % 4 * (4 / size) + (i + depth_bytes / size % 8);
    llvm::Value* const element = builder.CreateLoad(builder.getIntNTy(8U * size),
                                                    slabs.address(slab, row, line * size, depth_bytes / size / 8 * 8));
    word =
        builder.CreateOr(builder.CreateShl(builder.CreateZExt(element, word->getType()), std::uint64_t{8} * i), word);
  }
  return word;
}

Values load_sixteen(KernelContext& context, const Slabs& slabs, const SlabbedFactor& factor, Role role, Int slab,
                    Int first_line, int line_step, int step) {
  const int depth_bytes = step * fragment_depth_bytes;
  if (!factor.is_along_depth && !is_half(slabs.dtype())) {
    Values words;
    for (int square = 0; square < 4; ++square) {
      const auto [line, depth] = line_and_depth_of(role, square);
      words.push_back(gathered_word(context, slabs, slab, first_line + context.lane() / 4 + (line_step + 8 * line),
                                    depth_bytes + depth * half_depth_bytes));
    }
    return words;
  }
  // Each thread names one row of one square.
  const auto [line, depth] = line_and_depth_of(role, context.lane() / 8);
  const Int row = context.lane() % 8;
  llvm::Value* const address =
      factor.is_along_depth
          ? slabs.address(slab, first_line + line * 8 + row, depth * half_depth_bytes, line_step, depth_bytes)
          : slabs.address(slab, depth * 8 + row, (first_line + line * 8) * 2, depth_bytes / 2, line_step * 2);
  return context.instruction(fmt::format("ldmatrix.sync.aligned.m8n8.x4{}.shared.b16 {{$0, $1, $2, $3}}, [$4];",
                                         factor.is_along_depth ? "" : ".trans"),
                             std::vector<llvm::Type*>(4, context.builder.getInt32Ty()),
                             {context.shared_offset(address)}, true);
}

}  // namespace

Values load_fragments(KernelContext& context, const Slabs& slabs, const SlabbedFactor& factor, Role role, Int slab,
                      Int first_line, int lines, int step) {
  Values words;
  for (int line = 0; line < lines; line += fragment_rows)
    words.append(load_sixteen(context, slabs, factor, role, slab, first_line, line, step));
  if (slabs.dtype() != DType::Float32) return words;
  for (llvm::Value*& word : words) {  // The tensor cores would truncate.
    word = context.instruction("cvt.rna.tf32.f32 $0, $1;", {word->getType()},
                               {context.builder.CreateBitCast(word, context.builder.getFloatTy())})[0];
  }
  return words;
}

Values to_fragments(KernelContext& context, Sums& sums, DType dtype, int step) {
  const std::string pack = fmt::format("cvt.rn.{}x2.f32 $0, $2, $1;", type_name(dtype));
  Values words;
  for (int first_row = 0; first_row < sums.rows; first_row += 2) {
    for (int square = 0; square < 4; ++square) {
      const auto [line, depth] = line_and_depth_of(Role::Rows, square);
      const int column = 4 * step + 2 * depth;
      words.append(context.instruction(pack, {context.builder.getInt32Ty()},
                                       {sums.at(first_row + line, column), sums.at(first_row + line, column + 1)}));
    }
  }
  return words;
}

void multiply_fragments(KernelContext& context, Sums& sums, const Values& rows, DType row_dtype, const Values& columns,
                        DType column_dtype) {
  const std::string text = fmt::format(
      "mma.sync.aligned.m16n8k{0}.row.col.{1}.{2}.{3}.{1} {{$0, $1, $2, $3}}, {{$4, $5, $6, $7}}, {{$8, $9}}, "
      "{{$10, $11, $12, $13}};",
      fragment_depth_bytes / size_of(row_dtype), is_float(row_dtype) ? "f32" : "s32", type_name(row_dtype),
      type_name(column_dtype));
  const std::vector<llvm::Type*> types(4, sums.values[0]->getType());
  for (int column = 0; column < sums.columns; column += 2) {
    for (int turn = 0; turn < sums.rows; turn += 2) {
      const int row = column % 4 == 0 ? turn : sums.rows - 2 - turn;  // To and fro, so that a fragment is used again.
      Values operands(&rows[std::size_t{2} * row], &rows[std::size_t{2} * row] + 4);
      operands.append({columns[column], columns[column + 1]});
      for (int i = 0; i < 4; ++i) operands.push_back(sums.at(row + i / 2, column + i % 2));
      const Values results = context.instruction(text, types, operands);
      for (int i = 0; i < 4; ++i) sums.at(row + i / 2, column + i % 2) = results[i];
    }
  }
}

void store_sums(KernelContext& context, Sums& sums, const Access& result, const Loop& rows, Int first_row,
                int tile_rows, const Loop& columns, llvm::function_ref<Int(int)> column_of, int tile_columns) {
  const DType dtype = context.plan.arrays[result.array].dtype;
  const auto choose = [&](const Loop& loop, Int position, int length) {
    context.bind(loop.variable, position.wide());
    return loop.extent == length ? context.builder.getTrue() : position < context.of(loop.extent).narrow();
  };
  const auto store_in = [&](int run) {
    for (int row = 0; row < sums.rows; ++row) {
      llvm::Value* const has_row = choose(rows, first_row + Sums::row_of(context, row), tile_rows);
      for (int column = 0; column < sums.columns; column += run) {
        Values values(&sums.at(row, column), &sums.at(row, column) + run);
        for (llvm::Value*& value : values)
          value = is_float(dtype) ? value : context.builder.CreateSExtOrTrunc(value, context.type_of(dtype));
        llvm::Value* const exists = context.both(has_row, choose(columns, column_of(column), tile_columns));
        llvm::Value* const address = context.address_of(result);
        context.when(exists, [&] { context.store_run(address, dtype, values); });
      }
    }
  };
  // A result in shared memory may take the place of the slabs.
  wait_for_copies(context, 0);
  context.barrier();
  context.either(
      context.both(context.is_multiple(columns.extent, 2), context.is_aligned(result, columns.variable, 2)),
      [&] { store_in(2); }, [&] { store_in(1); });
}

}  // namespace weft::codegen::gpu
