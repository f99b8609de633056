#include "frontend/io/npy_descr.hpp"

#include <algorithm>
#include <bit>

#include <fmt/format.h>

#include "core/files/file.hpp"

namespace weft::io {
namespace {

constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';
constexpr char swapped_order = native_order == '<' ? '>' : '<';

struct Spellings {
  DType dtype;
  std::string_view code;
  std::string_view aliases[7];  ///< C's types have their sizes on 64-bit Unix.
};

constexpr Spellings spellings_table[] = {
    {DType::Bool, "b1", {"?", "bool_"}},
    {DType::Int8, "i1", {"b", "byte"}},
    {DType::Int16, "i2", {"h", "short"}},
    {DType::Int32, "i4", {"i", "intc"}},
    {DType::Int64, "i8", {"l", "q", "p", "int", "intp", "long", "longlong"}},
    {DType::UInt8, "u1", {"B", "ubyte"}},
    {DType::UInt16, "u2", {"H", "ushort"}},
    {DType::UInt32, "u4", {"I", "uintc"}},
    {DType::UInt64, "u8", {"L", "Q", "P", "uint", "uintp", "ulong", "ulonglong"}},
    {DType::Float32, "f4", {"f", "single"}},
    {DType::Float64, "f8", {"d", "float", "double"}},
    {DType::Float16, "f2", {"e", "half"}},
    // NumPy lacks this dtype. It saves that of the package ml_dtypes as two raw bytes.
    {DType::BFloat16, "V2", {}},
    {DType::Complex64, "c8", {"F", "csingle"}},
    {DType::Complex128, "c16", {"D", "complex", "cdouble"}},
};

bool spells(std::string_view code, const Spellings& spellings) {
  return !code.empty() && (code == spellings.code || code == name_of(spellings.dtype) ||
                           std::ranges::count(spellings.aliases, code) != 0);
}

/// What to call a dtype that weft lacks, or nothing if NumPy has no such dtype either.
std::string_view foreign_name(std::string_view code) {
  if (code.empty()) return {};
  if (code.find_first_of(",({") != std::string_view::npos) return "structured";
  if (code == "f12" || code == "f16" || code == "g") return "long double";
  switch (code.front()) {
    case 'c':
    case 'G': return "complex long double";
    case 'O': return "pickled Python objects";
    case 'S':
    case 'T':
    case 'U': return "string";
    case 'M': return "datetime64";
    case 'm': return "timedelta64";
    case 'V': return "raw bytes";
    default: return {};
  }
}

std::string_view without_order(std::string_view descr) {
  return descr.substr(descr.find_first_of("<>=|") == 0 ? 1 : 0);
}

}  // namespace

std::optional<Encoding> parse_descr(std::string_view descr) {
  for (const Spellings& spellings : spellings_table) {
    if (spells(without_order(descr), spellings))
      return Encoding{.dtype = spellings.dtype, .is_swapped = descr.starts_with(swapped_order)};
  }
  return std::nullopt;
}

std::string refusal_of_descr(std::string_view descr) {
  const std::string_view name = foreign_name(without_order(descr));
  if (name.empty()) return fmt::format("the dtype {} is unknown", excerpt(descr));
  return fmt::format("the dtype {} ({}) is not supported", excerpt(descr), name);
}

std::string format_descr(DType dtype) {
  const Spellings* const spellings = std::ranges::find(spellings_table, dtype, &Spellings::dtype);
  return fmt::format("{}{}", size_of(dtype) == 1 ? '|' : native_order, spellings->code);
}

}  // namespace weft::io
