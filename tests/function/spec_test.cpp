#include <doctest/doctest.h>

#include <sstream>
#include <unordered_set>

#include "tests/support/checks.hpp"

namespace weft::testing {
namespace {

TEST_CASE("a spec is a dtype and a shape") {
  const Spec batch = spec<float>({-1, 768});
  CHECK(batch.dtype() == DType::Float32);
  CHECK(batch.shape() == Shape{-1, 768});
  CHECK(batch.ndim() == 2);
  CHECK(spec<bool>({}).ndim() == 0);
  CHECK_ERROR(ShapeError, spec<float>({3, -2}), "(3, -2)", "-1");
}

TEST_CASE("specs are equal if their dtypes and shapes are, and then hash alike") {
  const Spec same(DType::Float32, {-1, 3});
  CHECK(spec<float>({-1, 3}) == same);
  CHECK(std::hash<SpecOf<float>>()(spec<float>({-1, 3})) == std::hash<Spec>()(same));

  const Spec different[] = {same,
                            spec<double>({-1, 3}),
                            spec<float>({3, -1}),
                            spec<float>({1, 3}),
                            spec<float>({}),
                            spec<float>({0}),
                            spec<float>({0, 0}),
                            spec<float>({-1, 3, 1})};
  std::unordered_set<std::size_t> hashes;
  for (const Spec& a : different) {
    hashes.insert(a.hash());
    for (const Spec& b : different) CHECK((a == b) == (&a == &b));
  }
  CHECK(hashes.size() == std::size(different));
  CHECK(std::unordered_set<Spec>{same, spec<float>({-1, 3})}.size() == 1);
}

TEST_CASE("a spec prints as its dtype and shape") {
  CHECK(to_string(spec<float>({-1, 768})) == "float32 (-1, 768)");
  CHECK(to_string(spec<bool>({})) == "bool ()");
  std::ostringstream out;
  out << spec<std::uint8_t>({4});
  CHECK(out.str() == "uint8 (4,)");
}

}  // namespace
}  // namespace weft::testing
