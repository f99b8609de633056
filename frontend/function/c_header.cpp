#include "frontend/function/c_header.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "core/process/joined.hpp"
#include "runtime/aot/kernel_table.hpp"

namespace weft::runtime {
namespace {

/// Those of C and C++, with the names that <stdint.h> and a program bring.
constexpr std::string_view keywords =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await co_return co_yield "
    "compl concept const const_cast consteval constexpr constinit continue decltype default delete do double "
    "dynamic_cast else enum explicit export extern false float for friend goto if inline int linux long main mutable "
    "namespace new noexcept not not_eq NULL nullptr operator or or_eq private protected public register "
    "reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast std struct switch "
    "template this thread_local throw true try typedef typeid typename typeof typeof_unqual union unix unsigned using "
    "virtual void volatile weft while xor xor_eq ";

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool is_word_character(char c) { return is_letter(c) || (c >= '0' && c <= '9'); }

std::string upper_case(std::string_view text) {
  std::string upper(text);
  for (char& c : upper) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return upper;
}

/// Whether it has the form of a macro of <stdint.h>, such as INT32_MAX or UINT64_C.
bool is_like_stdint_macro(std::string_view name) {
  constexpr std::string_view starts[] = {"INT", "UINT", "SIZE_", "PTRDIFF_", "SIG_ATOMIC_", "WCHAR_", "WINT_"};
  constexpr std::string_view ends[] = {"_MAX", "_MIN", "_WIDTH", "_C"};
  return std::ranges::any_of(starts, [name](std::string_view start) { return name.starts_with(start); }) &&
         std::ranges::any_of(ends, [name](std::string_view end) { return name.ends_with(end); });
}

/// A file's name, without anything that could end a comment or a line.
std::string inert(std::string_view text) {
  std::string safe(text);
  std::ranges::replace_if(safe, [](char c) { return !is_word_character(c) && c != '.' && c != '-' && c != '+'; }, '_');
  return safe;
}

/// The same in every header, so that a program can include several.
std::string shared_declarations() {
  std::string dtypes;
  for (std::size_t code = 0; code < std::size(detail::dtype_table); ++code) {
    dtypes += fmt::format("{}  WEFT_{} = {}", code == 0 ? "" : ",\n", upper_case(detail::dtype_table[code].name), code);
  }
  return fmt::format(R"(#ifndef WEFT_C_TYPES
#define WEFT_C_TYPES

/* Element types. A bool is one byte, a 16-bit float is its bits, and a complex number is two floats or doubles. */
enum {{
{}
}};

/* What a function returns. */
enum {{
  WEFT_OK = 0,
  WEFT_SHAPE_ERROR = 1,
  WEFT_TYPE_ERROR = 2,
  WEFT_MEMORY_ERROR = 3,
  WEFT_OTHER_ERROR = 4,
  WEFT_INDEX_ERROR = 5
}};

/* Row-major elements with no gaps, and an extent for each of `rank` axes. */
typedef struct weft_input {{
  const void* data;
  int32_t dtype;
  int32_t rank;
  const int64_t* shape;
}} weft_input;

/* The caller provides the memory, which may overlap an input. After a shape, type or index error it is untouched. */
typedef struct weft_output {{
  void* data;
  int32_t dtype;
  int32_t rank;
  const int64_t* shape;
}} weft_output;

/* Why this thread's last failed call failed. The text lasts until its next failure. */
const char* weft_last_error(void);

#endif
)",
                     dtypes);
}

std::string declaration_of(const TracedFunction& function) {
  const Interface& interface = function.interface;
  std::string comment;
  std::vector<std::string> parameters;
  const auto add = [&](const std::vector<Parameter>& list, std::string_view type, std::string_view prefix) {
    for (std::size_t i = 0; i < list.size(); ++i) {
      comment += fmt::format(" *   {:<5} {}\n", fmt::format("{}{}", prefix, i), to_string(list[i]));
      parameters.push_back(fmt::format("const {}* {}{}", type, prefix, i));
    }
  };
  add(interface.inputs, "weft_input", "in");
  add(interface.outputs, "weft_output", "out");
  for (std::size_t unknown = 0; unknown < interface.least.size(); ++unknown) {
    comment += fmt::format(" * n{} is any extent from {} up to {}.\n", unknown, interface.least[unknown],
                           interface.most[unknown]);
  }
  return fmt::format("\n/* {0}\n{1} */\nint {0}({2});\n", function.name, comment, runtime::joined(parameters, ", "));
}

}  // namespace

std::string_view fault_in_name(std::string_view name) {
  if (name.empty() || !is_letter(name[0]) || !std::ranges::all_of(name, is_word_character))
    return "is not a C identifier";
  if (keywords.find(fmt::format(" {} ", name)) != std::string_view::npos)
    return "is a keyword or a reserved name in C or C++";
  if (name[0] == '_' || is_like_stdint_macro(name) || name.ends_with("_t") || upper_case(name).starts_with("WEFT_") ||
      name.starts_with("Sleef_"))
    return "is reserved for C, SLEEF or weft";
  // A second `exp` or `free` would take the C library's place for the whole program, weft included.
  for (const char* const library : {"libc.so.6", "libm.so.6"}) {
    void* const handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
    if (handle == nullptr) continue;
    const bool is_taken = dlsym(handle, std::string(name).c_str()) != nullptr;
    dlclose(handle);
    if (is_taken) return "is taken by the C library";
  }
  return {};
}

std::string c_header(std::string_view stem, std::span<const TracedFunction> functions) {
  std::string declarations;
  for (const TracedFunction& function : functions) declarations += declaration_of(function);
  // Function names are unique in a program, which file names need not be.
  const std::string guard = fmt::format("WEFT_LIBRARY_WITH_{}", functions.empty() ? "NOTHING" : functions[0].name);
  return fmt::format(R"(/* The functions of {0}.a, written by weft {1}.
 *
 * They need that version's runtime, SLEEF and the math library, and no LLVM:
 *   cc app.c {0}.a $(pkg-config --libs weft-runtime)
 * which links -lweft-runtime -lsleef -lm. Any number of threads may call them at once.
 */
#ifndef {2}
#define {2}

#include <stdint.h>

#ifdef __cplusplus
extern "C" {{
#endif

{3}{4}
#ifdef __cplusplus
}}
#endif

#endif
)",
                     inert(stem), kernel_version(), guard, shared_declarations(), declarations);
}

}  // namespace weft::runtime
