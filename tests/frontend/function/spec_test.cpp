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

TEST_CASE("the axis order is a part of a spec") {
  const Spec pixels = spec<float>({-1, 3, 4, 5}, AxisOrder::nhwc);
  const Spec planes = spec<float>({-1, 3, 4, 5}, AxisOrder::nchw);
  CHECK(planes == spec<float>({-1, 3, 4, 5}));
  CHECK(pixels != planes);
  CHECK(pixels.hash() != planes.hash());
  CHECK(to_string(pixels) == "float32 (-1, 3, 4, 5) NHWC");
  CHECK(to_string(spec<bool>({2, 3}, {-1, 0})) == "bool (2, 3) order (1, 0)");
  CHECK_ERROR(ShapeError, spec<float>({2, 3}, AxisOrder::nhwc), "(0, 2, 3, 1)", "(2, 3)");
  CHECK_ERROR(ShapeError, spec<float>({2, 3}, {1, 1}), "twice");
  CHECK_ERROR(ShapeError, compile([](const auto& x) { return x + 1; }, spec<float>({2, 3}, {1, 0})), "row-major");
}

TEST_CASE("a spec allocates elements that match it") {
  const auto pixels = spec<float>({2, 3, 4, 5}, AxisOrder::nhwc);
  const View<float> image = zeros(pixels);
  CHECK(image.strides() == Strides{60, 1, 15, 3});
  CHECK(image(1, 2, 3, 4) == 0);
  CHECK(pixels.nbytes() == image.nbytes());
  CHECK(spec_of(image) == pixels);
  CHECK(spec_of(image + 1) == spec<float>({2, 3, 4, 5}));
  CHECK(pixels.matches(empty(Spec(pixels))));
  CHECK(spec<float>({-1, 3, -1, 5}, AxisOrder::nhwc).matches(image(_, _, slice(_, _, 2))));
  CHECK_FALSE(pixels.matches(image.copy()));
  CHECK_FALSE(pixels.matches(image(slice(1))));
  CHECK_FALSE(spec<double>({2, 3, 4, 5}, AxisOrder::nhwc).matches(image));
  CHECK_ERROR(ShapeError, empty(spec<float>({-1, 3})), "empty", "unknown");
}

}  // namespace
}  // namespace weft::testing
