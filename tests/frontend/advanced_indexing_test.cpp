#include <array>
#include <cstdint>
#include <vector>

#include "tests/support/checks.hpp"
#include "tests/support/settings.hpp"
#include "tests/support/tiling.hpp"

namespace weft::testing {
namespace {

using Ints = Tensor<std::int64_t>;

Ints counted(const Shape& shape) {
  std::int64_t size = 1;
  for (const std::int64_t extent : shape) size *= extent;
  return reshape(arange(size), shape);
}

TEST_CASE("a selection writes with every compound assignment") {
  Tensor<int> a = {1, 2, 3};
  const Tensor<int> ids = {0, 2};
  a(ids) *= 10;
  a(ids) += 1;
  CHECK(holds(a, {11, 2, 31}));
}

TEST_CASE("arrays of indices pick rows, columns and points") {
  const Ints a = counted({3, 4});
  const Ints ids = {2, -3};
  CHECK(holds(a(ids), {{8, 9, 10, 11}, {0, 1, 2, 3}}));
  CHECK(holds(a[ids], {{8, 9, 10, 11}, {0, 1, 2, 3}}));
  CHECK(holds(a(_, ids), {{2, 1}, {6, 5}, {10, 9}}));
  CHECK(holds(a(ids, ids), {10, 1}));
  CHECK(holds(a(ids(_, newaxis), ids), {{10, 9}, {2, 1}}));
  CHECK(holds(a(1, std::vector{3, 0}), {7, 4}));
  CHECK(holds((a * 2)(ellipsis, std::array<std::uint8_t, 1>{3}), {{6}, {14}, {22}}));
  CHECK(holds(a(ids - 0, slice(_, _, -2)), {{11, 9}, {3, 1}}));
  CHECK(holds(take(a, {5, -1}), {5, 11}));
  CHECK(holds(take(a, ids, 1), {{2, 1}, {6, 5}, {10, 9}}));
  CHECK(holds(take_along_axis(a, Ints{{0}, {3}, {-2}}, 1), {{0}, {7}, {10}}));
  CHECK(holds(take_along_axis(a, Ints{{0, 1, 2, 0}}, 0), {{0, 5, 10, 3}}));
  CHECK(a(Ints()).shape() == Shape{0, 4});
}

TEST_CASE("the axes of arrays that a slice separates come first") {
  const Ints a = counted({2, 3, 4, 5});
  const Ints ids = {0, 1, 1, 0, 1, 0};
  CHECK(a(_, ids, ids).shape() == Shape{2, 6, 5});
  CHECK(a(_, ids, _, ids).shape() == Shape{6, 2, 4});
  CHECK(a(0, _, ids).shape() == Shape{6, 3, 5});
  CHECK(a(_, 0, ids, newaxis).shape() == Shape{2, 6, 1, 5});
  CHECK(a(_, ids, _, ids)(1, 1, 2) == a(1, 1, 2, 1));
}

TEST_CASE("a mask picks, sets and adds") {
  Ints a = counted({2, 3});
  CHECK(holds(a(a % 2 == 1), {1, 3, 5}));
  CHECK(holds(a(Tensor<bool>{false, true}), {{3, 4, 5}}));
  CHECK(holds(a(_, Tensor<bool>{true, false, true}), {{0, 2}, {3, 5}}));
  CHECK(a(full({}, true)).shape() == Shape{1, 2, 3});
  CHECK(holds(at(a, a > 3).set(-1), {{0, 1, 2}, {3, -1, -1}}));
  CHECK(holds(at(a, a > 3).add(Ints{10, 20}), {{0, 1, 2}, {3, 14, 25}}));
  a(a > 3) = {7, 8};
  a(a < 2) += 10;
  a(a == 2) *= 3;
  CHECK(holds(a, {{10, 11, 6}, {3, 7, 8}}));
  CHECK_ERROR(IndexError, a(Tensor<bool>{true, true, true}), "mask", "(3,)", "(2, 3)");
}

TEST_CASE("nonzero gives the positions on each axis") {
  const Tensor x = where(reshape(arange(3 * 29), {3, 29}) % 20 == 3, 0.5, 0.0);
  const std::vector<Ints> found = nonzero(x);
  REQUIRE(found.size() == 2);
  CHECK(holds(found[0], {0, 0, 1, 2, 2}));
  CHECK(holds(found[1], {3, 23, 14, 5, 25}));
  CHECK(holds(nonzero(ones<bool>(100))[0], arange(100)));
  CHECK(nonzero(zeros({0, 4}))[1].size() == 0);
}

TEST_CASE("meshes take every combination") {
  Ints a = counted({4, 4});
  CHECK(holds(a(mesh({1, 2}, {2, 3})), {{6, 7}, {10, 11}}));
  CHECK(holds(a(mesh(slice(_, _, 3), Ints{-1})), {{3}, {15}}));
  CHECK(holds(a(mesh(1, Tensor<bool>{true, false, false, true})), {4, 7}));
  CHECK(holds(at(a, mesh({0, 0}, {1})).add(10)[0], {0, 21, 2, 3}));
  a(mesh({0, 3}, {0, 3})) = 0;
  a(mesh({1}, {1, 2})) += Ints{100, 200};
  CHECK(holds(a, {{0, 1, 2, 0}, {4, 105, 206, 7}, {8, 9, 10, 11}, {0, 13, 14, 0}}));

  Ints b = counted({3, 3, 4, 4});
  const Ints first = {{0}, {1}};
  CHECK(holds(b(batched_mesh(slice(2), first, {{0, 1}, {2, 3}}, first)), {{{{0}, {4}}}, {{{73}, {77}}}}));
  CHECK(holds(b(batched_mesh(slice(2), first, slice(2), slice(1))), {{{{0}, {4}}}, {{{64}, {68}}}}));
  b(batched_mesh(slice(2), first, first, first)) = -1;
  b(batched_mesh(slice(2), first, first, first)) += -1;
  CHECK(holds(nonzero(reshape(b, -1) == -2)[0], {0, 69}));
  CHECK_ERROR(IndexError, b(batched_mesh(_, first)), "batched_mesh", "(2, 1)", "3 batches");
  CHECK_ERROR(IndexError, b(mesh(first)), "mesh", "(2, 1)");
}

TEST_CASE("a tensor whose dtype is known at run time is indexed alike") {
  const AnyTensor a = counted(4);
  a(Ints{0, 0}) -= 2;
  a(a == 3) = 9;
  a(Ints{1}) *= 5;
  CHECK(holds(a.as<std::int64_t>(), {-4, 5, 2, 9}));
  CHECK(array_equal(at(a, Ints{0}).add(4), Ints{0, 5, 2, 9}));
  CHECK_ERROR(TypeError, a(Ints{0}) = 0.5, "int64");
  CHECK_ERROR(TypeError, at(a, Ints{0}).set(ones<float>(1)), "float32", "int64");
}

TEST_CASE("the mask of a masked tensor follows its elements") {
  Masked<std::int64_t> m = masked(counted(3), Tensor<bool>{false, true, false});
  CHECK(holds(filled(take(m, {2, 1}), -1), {2, -1}));
  CHECK(holds(filled(take_along_axis(m, Ints{1, 0}), -1), {-1, 0}));
  m(Ints{1, 2}) *= 4;
  m(Ints{0, 0}) -= 1;
  CHECK(holds(filled(m, -1), {-2, -1, 8}));
}

TEST_CASE("a position that was computed gives its coordinates") {
  const Ints a = {{1, 2, 3}, {9, 5, 6}};
  CHECK(unravel_index(argmax(a), a.shape()) == Coordinates{1, 0});
}

TEST_CASE("slice bounds may be tensors") {
  const Ints a = arange(6);
  CHECK(holds(a(slice(Ints{1}, max(a) - 1)), {1, 2, 3}));
  CHECK_ERROR(ShapeError, a(slice(a, _)), "(6,)");
}

TEST_CASE("the last write to a repeated index wins, and adding applies them all") {
  at_every_scale([](Tiling tiling) {
    const Tensor ids = tiling.i32({1, 1, 1});
    Tensor<std::int32_t> a = {10, 20};
    a(ids) = tiling.i32({1, 2, 3});
    CHECK(holds(a, {10, 3}));
    a(1) = 20;
    a(ids) += tiling.i32({1, 2, 3});
    CHECK(holds(a, {10, 20 + 6 * tiling.copies}));
    a(ids) -= 2;
    CHECK(holds(a, {10, 20}));
  });
}

TEST_CASE("idle lanes add nothing to a scatter") {
  for (const std::int64_t count : {1, 3, 4, 11, 19}) {
    Tensor o = zeros<float>(2);
    o(zeros<std::int64_t>(count)) += sqrt(ones<float>(count)) + 2;
    CHECK(holds(o, {3 * count, 0}));
  }
}

TEST_CASE("a scatter reads its values and indices first") {
  Ints a = {1, 2, 0, 3};
  a(Ints{0, 1, 2}) = a(Ints{2, 0, 1});
  CHECK(holds(a, {0, 1, 2, 3}));
  a(flip(a)) = a;
  CHECK(holds(a, {3, 2, 1, 0}));
  a(Ints{0, 0}) += a(Ints{0, 0});
  CHECK(holds(a, {9, 2, 1, 0}));
}

TEST_CASE("at gives a changed copy, for any index") {
  const Ints a = counted({2, 3});
  CHECK(holds(at(a, _, Ints{0, 0}).add(1), {{2, 1, 2}, {5, 4, 5}}));
  CHECK(holds(at(a, 1, 2).set(9), {{0, 1, 2}, {3, 4, 9}}));
  CHECK(holds(at(a * 2, _, slice(1, _)).set(Ints{{7, 8}}) + 1, {{1, 8, 9}, {7, 8, 9}}));
  CHECK(holds(at(a, Ints()).set(1), a));
  CHECK(holds(a, {{0, 1, 2}, {3, 4, 5}}));
}

TEST_CASE("a result that later kernels read back also waits for the check of indices") {
  const Tensor x = full<float>({1000, 1000}, 0.5F);
  Tensor shared = zeros_like(x);
  Tensor scaled = zeros_like(x);
  Tensor picked = zeros<float>(1000);
  const auto costly = tanh(exp(sin(x)));
  const Lazy<float> beyond = x[0](argmax(x, 1) + 1000);
  CHECK_ERROR(IndexError,
              assign(into(shared, scaled, picked), costly, costly / sum(costly, 0) + transpose(costly), beyond),
              "index 1000");
  CHECK_FALSE(item(any(shared != 0)));
}

TEST_CASE("an index out of range throws before anything is written") {
  const SavedSettings saved;
  for (const Backend choice : {Backend::jit, Backend::interpreter}) {
    set_backend(choice);
    Ints a = {1, 2, 3};
    Ints b = {4, 5, 6};
    Ints ids = {0, 1, 2};
    const auto picked = a(ids);
    ids(2) = 3;
    CHECK_ERROR(IndexError, b = picked, "index 3", "axis 0", "extent 3");
    CHECK_ERROR(IndexError, a(ids) = 0, "index 3");
    CHECK_ERROR(IndexError, a(ids - 7) += 1, "index -7");
    CHECK_ERROR(IndexError, assign(into(a, b), a * 2, picked), "index 3");
    CHECK_ERROR(IndexError, eval(a(full<std::uint64_t>(70, UINT64_MAX))), "18446744073709551615");
    CHECK_ERROR(IndexError, Ints()(ids), "empty");
    CHECK_ERROR(TypeError, a(ones<float>(1)), "float32");
    CHECK_ERROR(ShapeError, a(Ints{0, 1}) = b, "(3,)", "(2,)");
    CHECK(holds(a, {1, 2, 3}));
    CHECK(holds(b, {4, 5, 6}));
  }
}

TEST_CASE("a gather fuses, and a scatter in place copies nothing") {
  Tensor table = ones<float>({5000, 64});
  const Ints ids = zeros<std::int64_t>({512, 32});
  const Explanation why = explain(mean(table(ids), 1));
  CHECK(why.kernels == 1);
  CHECK(why.temporary_bytes <= 64);
  CHECK(holds(mean(table(ids), 1), ones<float>({512, 64})));
  const Explanation in_place = explain(into(table), at(table, ids[0]).add(table(ids[1])));
  CHECK(in_place.temporary_bytes < table.nbytes() / 100);
  CHECK(in_place.loops().find("0..320000") == std::string::npos);
}

}  // namespace
}  // namespace weft::testing
