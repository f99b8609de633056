#pragma once

// A random program as C++ that uses only the public API, and the Call and the loops of the tests.

#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tests/support/random/program.hpp"
#include "tests/support/random/spelling.hpp"

namespace weft::testing {

/// What printed functions need before them.
inline constexpr std::string_view printed_preamble = R"(#include <sys/mman.h>

#include <cmath>
#include <complex>
#include <cstring>
#include <iostream>
#include <vector>

#include <weft/fft.hpp>
#include <weft/linalg.hpp>
#include <weft/weft.hpp>

#include "tests/support/random/loops.hpp"
#include "tests/support/random/own_call.hpp"

using namespace weft;

// `count` elements that repeat `values`, and that start or end at a guard page.
template <class T>
T* guarded(std::size_t count, bool at_end, std::initializer_list<T> values) {
  const std::size_t page = 65536, usable = (count * sizeof(T) + page - 1) / page * page;
  char* first = static_cast<char*>(mmap(nullptr, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) + page;
  mprotect(first, usable, PROT_READ | PROT_WRITE);
  T* elements = at_end ? reinterpret_cast<T*>(first + usable) - count : reinterpret_cast<T*>(first);
  for (std::size_t i = 0; i < count; ++i) elements[i] = values.begin()[i % values.size()];
  return elements;
}
)";

inline std::string spell_element(DType dtype, const std::byte* bytes) {
  if (is_complex(dtype)) {
    const DType part = real_dtype(dtype);
    return fmt::format("{{{}, {}}}", spell_element(part, bytes), spell_element(part, bytes + size_of(part)));
  }
  return visit_real_dtype(dtype, [&]<class T>(T element) {
    std::memcpy(static_cast<void*>(&element), bytes, sizeof element);
    if constexpr (is_half(dtype_of<T>)) {
      return fmt::format("{}({})", spell(dtype), spell(static_cast<float>(element)));
    } else {
      return spell(element);
    }
  });
}

inline std::string print_buffer(const Buffer& buffer) {
  std::string values;
  for (std::int64_t i = 0; i < buffer.period; ++i) {
    values += i == 0 ? "" : i % 8 == 0 ? ",\n      " : ", ";
    values += spell_element(buffer.dtype, buffer.initial().data() + i * size_of(buffer.dtype));
  }
  return fmt::format("  auto* const buffer{} = guarded<{}>({}, {}, {{{}}});\n", buffer.id, spell(buffer.dtype),
                     buffer.size, buffer.flush == GuardedMemory::Flush::AtEnd, values);
}

/// The statements that compute and assign the results.
inline std::string print_steps(const Program& program) {
  std::string text;
  for (const std::size_t id : program.needed_lines()) {
    const Program::Line& line = program.lines[id];
    text += fmt::format("  const AnyLazy v{} = {};  // {} {}\n", id, line.code, name_of(line.node->dtype),
                        to_string(line.node->layout->shape));
  }
  std::vector<std::string> targets, sources;
  for (const Program::Result& result : program.results) {
    targets.push_back(fmt::format("result{}", targets.size()));
    sources.push_back(fmt::format("v{}", result.line));
    const std::string fresh = fmt::format("empty<{}>({})", spell(result.dtype()), spell(result.source->layout->shape));
    text += fmt::format("  const AnyTensor {} = {};\n", targets.back(), result.target ? spell(*result.target) : fresh);
  }
  return text + fmt::format("  assign(into({}), {});\n", fmt::join(targets, ", "), fmt::join(sources, ", "));
}

/// A function that runs the program, and returns the buffers that it needs and then its new tensors.
inline std::string print_function(const Program& program, std::string_view name) {
  std::string buffers;
  std::vector<std::string> returned;
  for (const Buffer* buffer : program.needed_buffers()) {
    buffers += print_buffer(*buffer);
    returned.push_back(fmt::format("wrap(buffer{}, {})", buffer->id, spell(Shape{buffer->size})));
  }
  for (std::size_t i = 0; i < program.results.size(); ++i) {
    if (!program.results[i].target) returned.push_back(fmt::format("result{}", i));
  }
  return fmt::format("\nstd::vector<AnyTensor> {}() {{\n{}{}  return {{{}}};\n}}\n", name, buffers,
                     print_steps(program), fmt::join(returned, ", "));
}

/// A whole file, whose `main` runs the program in the interpreter and again after `settings`, and fails if they differ.
inline std::string print_file(const Program& program, std::string_view settings) {
  constexpr std::string_view main_function = R"(
int main() {{
  {}
  const Backend chosen = backend();
  set_backend(Backend::interpreter);
  const std::vector<AnyTensor> expected = program();
  set_backend(chosen);
  const std::vector<AnyTensor> actual = program();
  int status = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {{
    if (std::memcmp(expected[i].data(), actual[i].data(), actual[i].nbytes()) == 0) continue;  // NaNs may differ.
    std::cout << "expected\n" << expected[i] << "\nactual\n" << actual[i] << '\n';
    status = 1;
  }}
  return status;
}}
)";
  return std::string(printed_preamble) + print_function(program, "program") + fmt::format(main_function, settings);
}

}  // namespace weft::testing
