#include <doctest/doctest.h>

#include <cstdint>
#include <map>
#include <new>
#include <thread>
#include <utility>
#include <vector>

#include <weft/weft.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/counting_resource.hpp"
#include "tests/support/data.hpp"

namespace weft::testing {
namespace {

constexpr std::int64_t too_many = std::int64_t{1} << 50;

TEST_CASE("empty allocates at first use, and its views share what it gets") {
  const CountingResource resource;
  Tensor t = empty<int>({2, 3});
  const View<int> view = t;
  const auto doubled = t * 2;
  CHECK(t.nbytes() == 24);
  CHECK(resource.allocations == 0);
  view.fill(4);
  CHECK(resource.live.size() == 1);
  CHECK(t.data() == view.data());
  CHECK(holds(doubled, {{8, 8, 8}, {8, 8, 8}}));
}

TEST_CASE("tensors that have not been used are told apart") {
  const Tensor x = counting({4});
  for (int round = 0; round < 4; ++round) {
    Tensor a = empty<int>({4}), b = empty<int>({4});
    CHECK_FALSE(shares_memory(empty<int>({4}), empty<int>({4})));
    a = x + 1;
    b = a + 1;
    CHECK(holds(a, {1, 2, 3, 4}));
    CHECK(holds(b, {2, 3, 4, 5}));
  }
}

TEST_CASE("threads that race to the first use get the same elements") {
  const CountingResource resource;
  for (int round = 0; round < 40; ++round) {
    Tensor t = round % 2 == 0 ? empty<int>({1}) : full({1}, 7);
    t.resize({1000});
    const int* seen[4] = {};
    std::vector<std::thread> threads;
    for (const int*& data : seen) threads.emplace_back([&] { data = std::as_const(t).data(); });
    for (std::thread& thread : threads) thread.join();
    for (const int* data : seen) CHECK(data == t.data());
    CHECK(resource.live.size() == 1);
    if (round % 2 == 1) CHECK(t(0) == 7);
  }
}

TEST_CASE("resize keeps the first elements and the capacity") {
  const CountingResource resource;
  Tensor t = counting({2, 3});
  const int* const elements = t.data();
  t.resize({2, 2});
  CHECK(holds(t, {{0, 1}, {2, 3}}));
  CHECK(t.capacity() == 6);
  t.resize({6});
  CHECK(t.data() == elements);

  const std::int64_t before = resource.allocations;
  t.resize({too_many});
  t.resize({4, 3});
  CHECK(resource.allocations == before);
  CHECK(holds(t[0], {0, 1, 2}));
  CHECK(t.capacity() == 12);
  t.resize({});
  t.shrink_to_fit();
  CHECK(t.capacity() == 1);
  CHECK(t() == 0);
}

TEST_CASE("views and their expressions keep their values when the tensor is resized or shrunk") {
  void (*const changes[])(Tensor<int>&) = {[](Tensor<int>& t) { t.resize({2}); }, [](Tensor<int>& t) { t.resize({9}); },
                                           [](Tensor<int>& t) { t.shrink(1); }, [](Tensor<int>& t) { t.clear(); }};
  for (const auto change : changes) {
    Tensor t = counting({4});
    const View<int> tail = t(slice(2, _));
    const auto doubled = tail * 2;
    change(t);
    t.extend({8, 9});
    t.fill(-1);
    CHECK(holds(tail, {2, 3}));
    CHECK(holds(doubled, {4, 6}));
  }
  Tensor t = counting({2});
  const View<int> old = t;
  t.resize({3});
  old(1) = 9;
  CHECK(t(1) == 1);
}

TEST_CASE("extend takes a row, rows, an expression, braces or a count") {
  Tensor<float> t;
  t.extend({{1, 2}});
  t.extend(Tensor<int>{3, 4});
  t.extend(t[-1] * 2);
  t.extend(1);
  t.extend(transpose(t(slice(2))));
  t.extend(zeros<float>({0, 2}));
  CHECK(holds(t, {{1, 2}, {3, 4}, {6, 8}, {0, 0}, {1, 3}, {2, 4}}));

  Tensor<int> list = {1, 2};
  list.extend(list);
  list.reserve(20);
  list.extend(list);
  list.extend(sum(list));
  CHECK(holds(list, {1, 2, 1, 2, 1, 2, 1, 2, 12}));
}

TEST_CASE("an expression that is evaluated as its tensor grows sees each new length") {
  Tensor<int> t;
  t.reserve(8);
  for (int n = 1; n <= 4; ++n) {
    t.extend({n});
    CHECK(item(sum(t)) == n * (n + 1) / 2);
  }
}

TEST_CASE("extend allocates a logarithmic number of times, even while views are alive") {
  const CountingResource resource;
  constexpr int rows = 20'000;
  Tensor t = zeros<int>({1, 2});
  const View<int> first = t;
  const Tensor<int> row = {1, 2};
  for (int i = 0; i < rows; ++i) {
    const View<int> last = t;
    t.extend(row);
    REQUIRE(last.shape(0) == i + 1);
  }
  CHECK(resource.allocations < 20);
  CHECK(holds(sum(t, 0), {rows, 2 * rows}));
  CHECK(holds(first, {{0, 0}}));
}

TEST_CASE("reserve, shrink and clear keep the allocation") {
  Tensor t = counting({2, 2});
  t.reserve({8, 2});
  const int* const elements = t.data();
  t.extend(6);
  t.shrink(1);
  CHECK(holds(t, {{0, 1}}));
  t.clear();
  CHECK(t.shape() == Shape{0, 2});
  t.reserve(3);
  t.extend({5, 6});
  CHECK(t.capacity() == 16);
  CHECK(t.data() == elements);
  CHECK(t.copy().capacity() == 2);
}

TEST_CASE("a change of shape that fails changes nothing") {
  CountingResource resource;
  Tensor t = counting({2, 2});
  const int* const elements = t.data();
  const Tensor row = counting({2});
  CHECK_ERROR(ShapeError, t.extend({1, 2, 3}), "extend", "(3,)", "(2, 2)");
  CHECK_ERROR(ShapeError, t.extend(counting({1, 1, 2})), "(1, 1, 2)");
  CHECK_ERROR(ShapeError, t.extend(-1), "extend", "-1");
  CHECK_ERROR(ShapeError, t.extend(INT64_MAX), "extend");
  CHECK_ERROR(ShapeError, t.extend(INT64_MAX / 4), "63 bits");
  CHECK_ERROR(ShapeError, t.shrink(3), "shrink", "3", "(2, 2)");
  CHECK_ERROR(ShapeError, t.resize({2, -1}), "negative");
  CHECK_ERROR(ShapeError, t.resize({INT64_MAX / 2}), "63 bits");
  CHECK_ERROR(ShapeError, t.reserve(-1), "reserve");
  CHECK_ERROR(ShapeError, full({}, 1).extend(1), "no rows");
  resource.is_exhausted = true;
  CHECK_THROWS_AS(t.extend(row), std::bad_alloc);
  CHECK_THROWS_AS(t.reserve(100), std::bad_alloc);
  resource.is_exhausted = false;
  CHECK(t.data() == elements);
  CHECK(holds(t, {{0, 1}, {2, 3}}));
}

TEST_CASE("an id outlasts writes, changes of shape and moves, and a copy has its own") {
  std::vector<Tensor<int>> list(2);
  const TensorId id = list[1].id();
  const std::map<TensorId, int> numbers = {{list[0].id(), 0}, {id, 1}};
  CHECK(numbers.size() == 2);
  list[1] = counting({3}) + 1;
  list[1].extend({5});
  list.resize(50);
  list.erase(list.begin());
  CHECK(list[0].id() == id);
  CHECK_FALSE(numbers.contains(list[0].copy().id()));
}

TEST_CASE("a view shares and its copy does not, and a fill writes only the view") {
  Tensor t = counting({2, 3});
  const View<int> corners = t(_, slice(_, _, -2));
  const Tensor copy = corners.copy();
  corners.fill(9);
  CHECK(holds(t, {{9, 1, 9}, {9, 4, 9}}));
  CHECK(holds(copy, {{2, 0}, {5, 3}}));
}

TEST_CASE("each block goes back to the resource that gave it") {
  CountingResource first;
  Tensor a = zeros<int>({3});
  CHECK(holds(a, {0, 0, 0}));
  {
    const CountingResource second;
    CHECK(get_memory_resource() == &second);
    a = Tensor<int>();
    CHECK(first.live.empty());
  }
  CHECK(set_memory_resource(nullptr) == &first);
  CHECK(get_memory_resource() == default_memory_resource());
}

TEST_CASE("temporaries come from the resource") {
  Tensor a = counting({64, 64});
  const CountingResource resource;
  a = transpose(a);
  CHECK(a(0, 1) == 64);
  CHECK(resource.allocations > 0);
}

TEST_CASE("blocks that malloc would hand back to the system are pooled too") {
  for (const std::int64_t bytes : {40'000, (2 << 20) - 64, (2 << 20) - 63}) {
    release_pooled_memory();
    const auto allocate = [bytes] { return reinterpret_cast<std::uintptr_t>(full<std::uint8_t>(bytes, 1).data()); };
    CHECK(allocate() % 64 == 0);
    const std::int64_t pooled = pooled_bytes();
    CHECK(pooled >= bytes);
    CHECK(allocate() % 64 == 0);
    CHECK(pooled_bytes() == pooled);
  }
}

TEST_CASE("the default resource pools large blocks, up to its limit") {
  constexpr std::int64_t bytes = 4 << 20;
  const auto use_and_free = [] { return empty<std::uint8_t>({bytes}).data() != nullptr; };
  release_pooled_memory();
  CHECK(pooled_bytes() == 0);
  CHECK(use_and_free());
  const std::int64_t pooled = pooled_bytes();
  CHECK(pooled >= bytes);
  CHECK(use_and_free());
  CHECK(pooled_bytes() == pooled);

  const std::int64_t limit = pool_limit();
  set_pool_limit(bytes / 2);
  CHECK(use_and_free());
  CHECK(pooled_bytes() == 0);
  set_pool_limit(limit);
  CHECK_ERROR(Error, set_pool_limit(-1), "-1");
}

TEST_CASE("positions convert to coordinates and back") {
  const Shape shape{2, 3, 4};
  CHECK(unravel_index(17, shape) == Coordinates{1, 1, 1});
  for (int position = 0; position < 24; ++position)
    CHECK(ravel_index(unravel_index(position, shape), shape) == position);
  CHECK(ravel_index({}, {}) == 0);
  CHECK_ERROR(IndexError, ravel_index({0, 3, 0}, shape), "(0, 3, 0)", "(2, 3, 4)");
  CHECK_ERROR(IndexError, ravel_index({0, 0}, shape), "(0, 0)");
  CHECK_ERROR(IndexError, unravel_index(24, shape), "24");
  CHECK_ERROR(IndexError, unravel_index(-1, shape), "-1");
  CHECK_ERROR(IndexError, unravel_index(0, {3, 0}), "(3, 0)");
}

TEST_CASE("a shape multiplies its extents from an axis and up to one") {
  const Shape shape{2, 3, 4};
  CHECK(shape.size_from(1) == 12);
  CHECK(shape.size_from(3) == 1);
  CHECK(shape.size_to(0) == 1);
  CHECK(shape.size_to(-1) == 6);
  CHECK_ERROR(ShapeError, shape.size_to(4), "size_to", "(2, 3, 4)");
  CHECK_ERROR(ShapeError, Shape({too_many, too_many}).size_from(0), "63 bits");
}

}  // namespace
}  // namespace weft::testing
