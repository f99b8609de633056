#include <doctest/doctest.h>

#include <algorithm>
#include <sstream>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <weft/weft.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/counting_resource.hpp"

namespace weft::testing {
namespace {

using Strings = Tensor<std::string>;

/// Counts its instances, has no default constructor, and can be made to fail in a copy.
struct Tracked {
  explicit Tracked(int number) : value(number) { ++alive; }
  Tracked(const Tracked& other) : value(other.value) {
    if (--copies_until_failure == 0) throw std::length_error("copy");
    ++alive;
  }
  Tracked& operator=(Tracked&&) noexcept = default;
  ~Tracked() { --alive; }
  friend std::ostream& operator<<(std::ostream& out, const Tracked& tracked) { return out << '#' << tracked.value; }

  static inline int alive = 0;
  static inline int copies_until_failure = 0;
  int value;
};

template <class X>
concept Addable = requires(X x) { x + x; };
static_assert(Addable<Tensor<int>> && !Addable<Strings> && !Addable<View<std::string>>);

TEST_CASE("strings are stored, indexed and printed as in NumPy") {
  const Strings t = {{"a", "bb"}, {"it's", "\n"}};
  CHECK(t.shape() == Shape{2, 2});
  CHECK(t(0, -1) == "bb");
  CHECK(to_string(t) == "[['a' 'bb']\n [\"it's\" '\\n']]");
  CHECK(to_string(t[0][1]) == "bb");
  CHECK(item(t(slice(1), 0)) == "a");
  CHECK(to_string(Strings()) == "[]");
  CHECK(to_string(full<std::string>({2000}, "x")) == "['x' 'x' 'x' ... 'x' 'x' 'x']");
  std::ostringstream out;
  out << zeros<std::string>({2});
  CHECK(out.str() == "['' '']");
  CHECK_ERROR(IndexError, t(2, 0), "2");
  CHECK_ERROR(ShapeError, item(t), "item");
  CHECK_ERROR(ShapeError, (Strings{{"a"}, {"b", "c"}}), "ragged");
  CHECK_ERROR(ShapeError, empty<std::string>({-1}), "negative");
  CHECK_ERROR(ShapeError, from_values<std::string>({"a"}, {2}), "(2,)");
}

TEST_CASE("strings are sliced and rearranged without a copy") {
  Tensor t = from_values(std::vector<std::string>{"a", "b", "c", "d", "e", "f"}, {2, -1});
  CHECK(array_equal(t(_, slice(_, _, -2)), Strings{{"c", "a"}, {"f", "d"}}));
  CHECK(array_equal(reshape(transpose(t), {-1}), Strings{"a", "d", "b", "e", "c", "f"}));
  CHECK(array_equal(squeeze(expand_dims(flip(t, 0))), Strings{{"d", "e", "f"}, {"a", "b", "c"}}));
  CHECK(broadcast_to(t[1], {4, 3})(3, 2) == "f");
  CHECK(&reshape(t, {3, 2})(1, 1) == &permute_dims(t, {1, 0})(0, 1));
  CHECK(shares_memory(t[0], t(_, 1)));
  CHECK_FALSE(shares_memory(t[0], t[1]));
  const View<std::string> reversed = flip(t);
  std::sort(reversed.begin(), reversed.end());
  CHECK(t(0, 0) == "f");
}

TEST_CASE("strings are assigned through views, as if the right side were read first") {
  Strings t = {{"a", "b"}, {"c", "d"}};
  const View<const std::string> view = t;
  const Strings copy = t;
  t = transpose(t);
  CHECK(array_equal(view, Strings{{"a", "c"}, {"b", "d"}}));
  t[0] = flip(t[0]);
  t(1, slice(1)) = "x";
  CHECK(array_equal(t, Strings{{"c", "a"}, {"x", "d"}}));
  t(ellipsis) = {"p", "q"};
  t(_, 0).fill("");
  CHECK(array_equal(t, Strings{{"", "q"}, {"", "q"}}));
  CHECK_ERROR(ShapeError, t[0] = copy, "(2, 2)", "(2,)");
  t = {"z"};
  CHECK(view(1, 1) == "q");
  CHECK(copy(1, 1) == "d");
}

TEST_CASE("a tensor of strings grows and shrinks, and its views are safe") {
  const CountingResource resource;
  Strings t;
  const TensorId id = t.id();
  t.extend("a");
  t.extend({"b", "c"});
  t.reserve(8);
  const std::string* const elements = t.data();
  t.extend(t);
  t.extend(1);
  CHECK(array_equal(t, Strings{"a", "b", "c", "a", "b", "c", ""}));
  t.shrink(1);
  t.resize({2, 2});
  CHECK(t.data() == elements);
  const View<std::string> old = t;
  t.clear();
  t.extend({"x", "y"});
  t.shrink_to_fit();
  CHECK(t.capacity() == 2);
  CHECK(array_equal(old, Strings{{"a", ""}, {"", ""}}));
  CHECK(t.id() == id);
  CHECK(resource.live.size() == 2);
}

TEST_CASE("objects are destroyed when they leave the tensor, or with its last view") {
  {
    Tensor t = full({4}, Tracked(1));
    t.shrink(3);
    CHECK(Tracked::alive == 3);
    const View<Tracked> view = t(slice(1));
    t = Tensor<Tracked>();
    CHECK(Tracked::alive == 3);
    CHECK(to_string(view) == "[#1]");
  }
  CHECK(Tracked::alive == 0);
}

TEST_CASE("a copy that throws changes nothing and leaks nothing") {
  using T = Tensor<Tracked>;
  void (*const changes[])(T&) = {[](T& t) { t.extend(t(slice(2))); }, [](T& t) { t.extend(t); },
                                 [](T& t) { t = flip(t); },           [](T& t) { t.fill(Tracked(9)); },
                                 [](T& t) { t.reserve(50); },         [](T& t) { t.shrink_to_fit(); }};
  for (const auto change : changes) {
    for (int failing = 1;; ++failing) {
      T t = {Tracked(1), Tracked(2), Tracked(3)};
      t.reserve(5);
      Tracked::copies_until_failure = failing;
      const bool has_failed = static_cast<bool>(fails_with<std::length_error>([&] { change(t); }, {}));
      Tracked::copies_until_failure = 0;
      CHECK(Tracked::alive == t.size());
      CHECK((has_failed || failing > 1));
      if (!has_failed) break;
      CHECK(to_string(t) == "[#1 #2 #3]");
    }
  }
}

}  // namespace
}  // namespace weft::testing
