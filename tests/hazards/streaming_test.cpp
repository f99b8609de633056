// Results too large for the caches are written with aligned streaming stores, after a masked head. No smaller test
// reaches that code.

#include <doctest/doctest.h>

#include <cstdint>
#include <cstring>
#include <string>

#include <weft/weft.hpp>

#include "tests/support/settings.hpp"

namespace weft::testing {
namespace {

// Odd, so that rows start at every alignment.
constexpr std::int64_t rows = 1201, columns = 2051;

template <class T>
bool have_same_bytes(const Tensor<T>& a, const Tensor<T>& b) {
  return std::memcmp(a.data(), b.data(), static_cast<std::size_t>(a.nbytes())) == 0;
}

TEST_CASE("streamed results are right at every alignment, and leave their surroundings alone") {
  const SavedSettings saved;
  const Tensor x = reshape(arange<float>(rows * columns), {rows, columns});
  const Tensor y = reshape(arange<float>(rows * columns), {columns, rows});
  const auto write = [&](Tensor<float>& first, Tensor<float>& second, Tensor<double>& third) {
    const auto targets = into(first(_, slice(1, -2)), second(_, slice(3, _)), third(_, slice(2, -1)));
    const auto centred = x - max(x, -1, keepdims);
    if (backend() == Backend::jit && target() != "native") {
      CHECK(explain(targets, x + transpose(y), centred, 2 * x).loops().find("streamed") != std::string::npos);
    }
    assign(targets, x + transpose(y), centred, 2 * x);
  };
  const auto blank = [] { return full<float>({rows, columns + 3}, -1); };

  set_backend(Backend::interpreter);
  Tensor want_first = blank(), want_second = blank();
  Tensor<double> want_third = blank();
  write(want_first, want_second, want_third);

  set_backend(Backend::jit);
  for (const std::string& name : available_targets()) {
    for (const Specialization choice : {Specialization::always, Specialization::never}) {
      CAPTURE(name);
      set_target(name);
      set_specialization(choice);
      Tensor first = blank(), second = blank();
      Tensor<double> third = blank();
      write(first, second, third);
      CHECK(have_same_bytes(first, want_first));
      CHECK(have_same_bytes(second, want_second));
      CHECK(have_same_bytes(third, want_third));
    }
  }
}

}  // namespace
}  // namespace weft::testing
