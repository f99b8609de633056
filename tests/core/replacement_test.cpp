// Formulas of tensors that are replaced, and writes that would land in the wrong place or nowhere.

#include <complex>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/checks.hpp"

namespace weft::testing {

#define CHECK_STALE(expression) CHECK_ERROR(Error, expression, "replaced", "t(ellipsis) = x")

namespace {

using Floats = Tensor<float>;

template <class X>
concept CanScale = requires(X&& x) { std::forward<X>(x) *= 2; };

template <class X>
concept CanSet = requires(X&& x) { std::forward<X>(x) = 2; };

}  // namespace

TEST_CASE("a formula of a tensor that took another shape throws") {
  const Floats data = arange<float>(5);
  Floats x = data(slice(2));
  const auto loss = sum(x);
  x = data(slice(2, 4));
  CHECK(item(loss) == 5);
  x = data(slice(4, 6));
  CHECK_STALE(item(loss));
  CHECK(item(sum(x)) == 4);
  x = data(slice(2));
  CHECK_STALE(item(loss));
}

TEST_CASE("every way to replace a tensor outdates every kind of formula") {
  using Change = void (*)(Floats&);
  const Change changes[] = {
      [](Floats& t) { t = eval(t - 1); },
      [](Floats& t) { t = zeros<float>({2, 2}); },
      [](Floats& t) { t = {1, 2, 3}; },
      [](Floats& t) { assign(into(t), t[0] * 2); },
      [](Floats& t) { t.resize({4}); },
      [](Floats& t) { t.extend({5, 6}); },
      [](Floats& t) { t.extend(9); },
      [](Floats& t) { t.shrink(1); },
      [](Floats& t) { t.clear(); },
      [](Floats& t) { t.reserve(100); },
      [](Floats& t) { t.shrink_to_fit(); },
      [](Floats& t) {
        Floats other = t * 2;
        std::swap(t, other);
      },
      [](Floats& t) {
        const Floats previous = std::move(t);
        t = previous * 2;
      },
      [](Floats& t) {
        Floats moved = std::move(t);
        moved = eval(moved + 1);
      },
  };
  for (const Change& change : changes) {
    CAPTURE(&change - changes);
    Floats t = {{1, 2}, {3, 4}};
    t.reserve(8);
    Floats out = zeros_like(t);
    const auto doubled = t * 2;
    const Lazy<float> formulas[] = {t,          t[0],           t[1][0] + 1,          transpose(t) * 2, sum(t),
                                    flatten(t), matmul(t, out), t(std::vector{0, 1}), t.view() + 1};
    for (int warm = 0; warm < 3; ++warm) out = doubled;

    change(t);
    CHECK_STALE(out = doubled);
    CHECK(holds(out, {{2, 4}, {6, 8}}));
    for (const Lazy<float>& formula : formulas) {
      CHECK_STALE(eval(formula));
      CHECK_STALE(to_string(formula));
    }
    CHECK_NOTHROW(eval(t * 2));
  }
}

TEST_CASE("swapping outdates the formulas of both tensors, and no later ones") {
  Floats u = {1, 2}, next = {0, 0};
  for (int step = 0; step < 3; ++step) {
    const auto doubled = u(slice(2)) * 2;
    const auto other = next + 1;
    next = doubled;
    std::swap(u, next);
    CHECK_STALE(eval(doubled));
    CHECK_STALE(eval(other));
  }
  CHECK(holds(u, {8, 16}));
}

TEST_CASE("a formula of a placeholder throws once that is filled") {
  Floats x;
  const auto total = sum(x);
  CHECK(item(total) == 0);
  x = {1, 2};
  CHECK_STALE(item(total));
}

TEST_CASE("a named view keeps its storage, for formulas from before and after") {
  Floats t = {{1, 2}, {3, 4}};
  Lazy<float> later;
  {
    const View<float> whole = t;
    const View<float> row = t[1];
    const auto of_views = sum(whole) + row[0];
    const auto of_tensor = sum(t);
    row += 1;
    t = eval(t * 10);
    CHECK(item(of_views) == 16);
    CHECK_STALE(item(of_tensor));
    later = whole[1] + row;
  }
  CHECK(holds(later, {8, 10}));
}

TEST_CASE("a formula outlives its tensors, and follows them as they move") {
  CHECK(item([] { return sum(Floats{1, 2} * 2); }()) == 6);

  std::vector<Floats> tensors(1, Floats{1, 2});
  const auto total = sum(tensors[0]);
  tensors.resize(100);
  tensors[0] += 1;
  tensors[0] = [](Floats same) { return same; }(std::move(tensors[0]));
  CHECK(item(total) == 5);

  Floats taken = std::move(tensors[0]);
  const auto of_taken = sum(taken);
  tensors[0] = {7};
  CHECK(item(of_taken) == 5);
  CHECK_STALE(item(total));
  taken.extend({4});
  CHECK(holds(taken, {2, 3, 4}));
}

TEST_CASE("a tensor whose dtype is known at run time, a masked one and a view with storage of its own count too") {
  AnyTensor any = ones({2}, DType::Float32), other = zeros({2}, DType::Float32);
  const auto before_update = sum(any);
  any = any + 1;
  CHECK_STALE(item(before_update));
  const auto before_swap = sum(any);
  std::swap(any, other);
  CHECK_STALE(item(before_swap));
  CHECK(item(sum(other)) == 4);

  Masked<float> gaps(Floats{1, 2}, {false, true});
  const auto known = sum(gaps);
  const MaskedView<float> kept = gaps.view();
  gaps = eval(gaps * 2);
  CHECK_STALE(item(known));
  CHECK(item(sum(kept)) == 1);

  View<float> own = zeros(spec<float>({2}));
  const auto total = sum(own);
  own = eval(own + 1);
  CHECK_STALE(item(total));
  CHECK(holds(own, {1, 1}));
}

TEST_CASE("a write through a view of a replaced tensor is refused, and one that reaches a tensor is not") {
  Floats w = {1, 2};
  const View<float> view = w;
  const AnyTensor any = w;
  w = Floats{5, 6};
  CHECK_STALE(view -= 1);
  CHECK_STALE(view[0] = 1);
  CHECK_STALE(view(std::vector{0}) += 1);
  CHECK_STALE(assign(into(view, w), w, w * 2));
  CHECK_STALE(any.fill(0));
  CHECK(holds(view, {1, 2}));
  CHECK(holds(w, {5, 6}));

  w.reserve(8);
  const View<float> first = w;
  w.extend({7});
  Floats moved = std::move(w);
  w = Floats{0};
  first += 1;
  CHECK(holds(moved, {6, 7, 7}));
  moved.resize({20});
  CHECK_STALE(first += 1);
}

TEST_CASE("a view or a formula of an empty gradient follows it") {
  Floats w = {1, 2};
  w.set_requires_grad();
  const View<float> g = w.grad();
  const auto next = w - 0.25 * g;
  for (int step = 0; step < 2; ++step) {
    w.zero_grad();
    backward(sum(w * w));
    const NoGrad guard;
    w = next;
  }
  CHECK(holds(w, {0.25, 0.5}));
  backward(sum(w));
  CHECK(holds(g, {2, 3}));
  g.fill(0);
  backward(sum(w));
  CHECK(holds(w.grad(), {1, 1}));
}

TEST_CASE("any other view of a gradient keeps its values, and refuses writes; its formulas throw") {
  Floats w = {1, 2};
  w.set_requires_grad();
  CHECK(holds(w.grad(), {0, 0}));
  backward(sum(w * w));
  const View<float> kept = w.grad();
  const auto step = 0.5 * w.grad();
  backward(sum(w * w));
  CHECK_ERROR(Error, eval(step), "grad()", "backward or zero_grad");
  CHECK_ERROR(Error, kept.fill(0), "backward or zero_grad", "call grad() again");
  CHECK(holds(kept, {2, 4}));
  CHECK(holds(0.5 * w.grad(), {2, 4}));
}

TEST_CASE("a view that is sliced again and again keeps a bounded chain, and its elements") {
  const Floats t = arange<float>(300'000);
  View<const float> rest = t;
  while (rest.size() > 1) rest = rest(slice(1, _));
  CHECK(item(rest) == 299'999);
}

TEST_CASE("a named selection is no way into its source") {
  Floats data = {255, 255, 255};
  Masked<float> gaps = data;
  const std::vector ids{0, 2};
  static_assert(CanScale<decltype(data(ids))> && !CanScale<decltype(data(ids))&>);
  static_assert(CanScale<decltype(gaps(ids))> && !CanScale<decltype(gaps(ids))&>);
  static_assert(CanScale<decltype(gaps(0))> && !CanScale<decltype(gaps(0))&> && !CanSet<decltype(gaps(0))&>);

  Lazy batch = data(ids);
  batch /= 255;
  CHECK(holds(batch, {1, 1}));
  CHECK(holds(data, {255, 255, 255}));
}

TEST_CASE("a write to the reshape of a view, or to a computed element, does not compile") {
  Floats t = ones<float>({2, 4});
  AnyTensor any = t;
  Masked<float> gaps = t;
  static_assert(!CanScale<decltype(reshape(t[0], {2, 2}))&> && !CanScale<decltype(ravel(any))&>);
  static_assert(!CanScale<decltype(transpose(reshape(t[0], {2, 2}))[0])&> && !CanScale<decltype(ravel(gaps[0]))&>);
  static_assert(!CanScale<decltype(ravel(t[0])(slice(2)))&> && CanScale<decltype(gaps[0])&>);
  static_assert(std::is_same_v<decltype(std::as_const(gaps)(std::vector{0})), MaskedLazy<float>>);
  auto named = ravel(t[0]);
  static_assert(!CanScale<decltype(named(slice(2)))&> && !CanScale<decltype(named[0])&>);
  static_assert(CanScale<decltype(reshape(t * 2, {8}))&>);

  Tensor z = zeros<std::complex<float>>({2, 4});
  Tensor h = zeros<float16>({2, 4});
  static_assert(!CanSet<decltype(reshape(z[0], {2, 2})(0, 0))> && !CanSet<decltype((h + h)(0, 0))>);

  auto row = reshape(t[0], {2, 2});
  row = row * 10;
  CHECK(holds(row[0], {10, 10}));
  t[0].view({2, 2}) *= 3;
  CHECK(holds(t(_, 0), {3, 1}));
}

TEST_CASE("assigning a tensor to a named view throws where it could be meant as a write") {
  Floats caller = zeros<float>({3}), values = {1, 2, 3};
  std::vector<float> buffer(3);
  const auto fill = [](View<float> out) { out = eval(arange<float>(3)); };
  CHECK_ERROR(Error, fill(caller), "v(ellipsis) = tensor", "tensor.view()");
  CHECK_ERROR(Error, fill(wrap(buffer)), "v(ellipsis) = tensor");
  CHECK_ERROR(Error, [&](View<float> out) { out = values; }(caller(slice(3))), "v(ellipsis) = tensor");

  Tensor<std::string> names = {"a"};
  CHECK_ERROR(Error, [](View<std::string> out) { out = Tensor<std::string>{"b"}; }(names), "v(ellipsis) = tensor");

  std::map<int, View<float>> by_number;
  by_number[0] = values;
  by_number[0] = caller.view();
  View<const float> reader = caller;
  reader = values;
  CHECK(shares_memory(by_number[0], caller));
  CHECK(shares_memory(reader, values));
}

TEST_CASE("an integer is no count of rows for a vector") {
  Tensor<std::int64_t> tokens = {7};
  CHECK_ERROR(ShapeError, tokens.extend(item(argmax(Floats{0, 0, 0, 1}))), "extend({x})", "extend(zeros<T>({3}))");
  tokens.extend({3});
  CHECK(holds(tokens, {7, 3}));
}

}  // namespace weft::testing
