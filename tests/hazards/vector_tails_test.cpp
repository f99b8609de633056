#include <doctest/doctest.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>

#include <weft/weft.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"
#include "tests/support/guarded_memory.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {
namespace {

TEST_CASE("lanes past the end do not enter a minimum") {
  const Tensor x = astype<std::uint8_t>(45 - arange(37));
  CHECK(item(min(x)) == 9);
  CHECK(item(argmin(x)) == 36);
}

TEST_CASE_TEMPLATE("the 0 / 0 of lanes past the end does not enter a sum", T, float, double) {
  const SavedSettings saved;
  set_specialization(Specialization::always);
#ifdef __x86_64__
  for (const char* const level : {"x86-64-v2", "x86-64-v3", "native"}) {
    if (level == std::string("x86-64-v3") && !__builtin_cpu_supports("avx2")) continue;
#else
  for (const char* const level : {"native"}) {
#endif
    set_target(level);
    for (const int length : {17, 18, 20, 33}) {
      const Tensor a = full<T>({2, length}, 6), b = full<T>({2, length}, 3);
      CHECK(holds(sum(a / b, 1), full<T>({2}, 2 * length)));
    }
  }
}

TEST_CASE("a last lane that is narrowed writes only its own element") {
  const SavedSettings saved;
  set_specialization(Specialization::always);
  for (const int length : {9, 17}) {
    Tensor out = full<std::int32_t>({length + 1}, -1);
    const Tensor wide = full<std::int64_t>({length}, 7);
    out(slice(length)) = astype<std::int32_t>(wide);
    CHECK(out(length - 1) == 7);
    CHECK(out(length) == -1);
  }
}

/// Both ends of every operand, in turn, touch a page that faults.
template <class T>
void check_length(int length, GuardedMemory::Flush flush) {
  CAPTURE(length);
  const auto bytes = static_cast<std::size_t>(length) * sizeof(T);
  const GuardedMemory input(bytes, flush), output(bytes, flush);
  const View<T> x = wrap(input.data<T>(), {length});
  const View<T> out = wrap(output.data<T>(), {length});
  std::fill(x.begin(), x.end(), T{3});
  out(ellipsis) = x + flip(x);
  CHECK(std::count(out.begin(), out.end(), T{6}) == length);
  CHECK(static_cast<int>(item(sum(x + 1))) == 4 * length);
  if (length == 0) return;
  x(-1) = 2;
  const auto [lowest, position, is_all] = eval(min(x), argmin(x), all(x));
  CHECK(item(lowest) == 2);
  CHECK(item(position) == length - 1);
  CHECK(item(is_all));
}

template <class T>
void check_length(int length) {
  check_length<T>(length, GuardedMemory::Flush::AtStart);
  check_length<T>(length, GuardedMemory::Flush::AtEnd);
}

TEST_CASE_TEMPLATE("every length stays inside its operands", T, std::uint8_t, float, double) {
  const SavedSettings saved;
  set_num_threads(3);
  for (const std::string& name : available_targets()) {
    CAPTURE(name);
    set_target(name);
    set_specialization(Specialization::never);
    for (int length = 0; length <= 260; ++length) check_length<T>(length);
    check_length<T>(200'003);
  }
  set_specialization(Specialization::always);
  for (const int length : {0, 1, 2, 3, 7, 9, 15, 17, 31, 33, 63, 65, 127, 200'003}) check_length<T>(length);
}

}  // namespace
}  // namespace weft::testing
