// Sizes that the random programs do not reach, and the rest of the API, against the host.

#include <complex>
#include <tuple>

#include "tests/mpi/support.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {
namespace {

using Results = std::vector<AnyTensor>;
using Field = Lazy<double>;
const Slice inner = slice(1, -1);

Results evaluated(const auto&... expressions) { return {AnyTensor(Tensor(expressions))...}; }

Field around(const Field& u) {
  return u(slice(-2), inner) + u(slice(2, _), inner) + u(inner, slice(-2)) + u(inner, slice(2, _));
}

/// Most cases are about what is sent where, which needs no compiled kernels.
struct Interpreted : SavedSettings {
  Interpreted() { set_backend(Backend::interpreter); }
};

TEST_CASE("sums and products keep their order across blocks and processes") {
  const Interpreted scope;
  for (const std::int64_t n : {1, 2, 4, 16, 17, 33, 1024, 1030, 1041, 2048, 2049, 5120, 10'240, 20'487}) {
    CAPTURE(n);
    check_same_everywhere([n](Device device) {
      const Tensor x = uneven_values({n}, device);
      const Tensor y = uneven_values<float>({n, 3}, device);
      const Tensor z = uneven_values<std::complex<float>>({n}, device);
      return evaluated(sum(x), sum(x(slice(_, _, -1))), sum(x(slice(n / 3, _))), sum(y, 0), sum(transpose(y), 1),
                       sum(y * y), var(x), prod(1 + tanh(x) / 64), sum(z * std::complex<float>(1, 2)),
                       cumulative_sum(z * std::complex<float>(1, 2)), sum(square(diff(x))), argmax(y, 0), min(y),
                       sum(x > 0), cumulative_sum(x), cumulative_sum(y, 0), cumulative_sum(x > 0),
                       cumulative_prod(1 + tanh(y) / 64, 0));
    });
  }
}

TEST_CASE("sums down many columns go in chunks") {
  const Interpreted scope;
  check_same_everywhere([](Device device) {
    const Tensor x = uneven_values({1500, 7, 9}, device);
    return evaluated(sum(x, 0), cumulative_sum(x, 0), cumulative_sum(x > 0, 0), argmin(x, 0));
  });
}

TEST_CASE("products of matrices") {
  const Interpreted scope;
  for (const std::int64_t n : {3, 128, 700, 4096, 9001}) {
    CAPTURE(n);
    check_same_everywhere([n](Device device) {
      const Tensor a = uneven_values<float>({n, 5}, device), b = uneven_values<float>({n, 4}, device, 2);
      const Tensor w = uneven_values<float>({5, 4}, Device::cpu());
      const Tensor whole = astype<std::int32_t>(clip(a, -100, 100));
      return evaluated(matmul(transpose(a), b), matmul(a, w), matmul(transpose(whole), whole), matmul(a(_, 0), b));
    });
  }
  check_same_everywhere([](Device device) {
    Tensor a = uneven_values({40, 40}, device);
    const Tensor b = uneven_values({40, 40}, device, 2);
    a = matmul(a, b);
    a = transpose(a) + a;
    return evaluated(a, matmul(a, b[0]));
  });
}

TEST_CASE("compiled stencils, with halos that are periodic or wider than a slab") {
  for (const std::int64_t rows : {3, 61}) {
    CAPTURE(rows);
    check_same_everywhere([rows](Device device) {
      Tensor u = uneven_values({rows, 40}, device);
      u(inner, inner) = 0.25 * around(u);
      u = roll(u, 1, 0) - roll(u, -29, 0);
      return evaluated(u, sum(sliding_window(pad(u, 20, PadMode::reflect), Shape{41}, Axes{0}), -1));
    });
  }
}

TEST_CASE("loops, in blocks and a step at a time") {
  const auto program = [](Device device) {
    Tensor u = uneven_values({90, 300}, device), v = uneven_values({90, 300}, device, 2);
    const Tensor source = uneven_values({90, 300}, device, 3);
    u = iterate([&](const Field& f) { return at(f, inner, inner).set(0.25 * around(f) + source(inner, inner)); }, u,
                37);
    const auto wave = [](const Field& f, const Field& g) {
      return std::tuple{0.5 * (roll(g, 1, 0) + roll(f, -2, 0)), f};
    };
    const auto [next_u, next_v] = iterate(wave, std::tie(u, v), 23);
    assign(into(u, v), next_u, next_v);
    return evaluated(u, v);
  };
  check_same_everywhere(program);
  const Interpreted scope;
  check_same_everywhere([](Device device) {
    const Tensor u = uneven_values({23, 6}, device);
    const auto smooth = [](const Field& f) { return pad(0.25 * around(f), 1, PadMode::edge); };
    const auto normalised = [&](const Field& f) { return iterate(smooth, f, 3) / max(abs(f)); };
    const auto filter = [](const Field& h, const Field& x) { return 0.9 * h + x; };
    const auto halved = [](const Field& f) { return f / 2; };
    const auto settled = [&](const Field& f) {
      const Field mixed = f + sum(sum(f, 1, keepdims) * max(f, 1), 1, keepdims);
      return while_loop([](const Field& g) { return abs(g) > 1; }, halved, mixed, std::int64_t{1} << 40);
    };
    return evaluated(iterate(normalised, u, 4), iterate(settled, u, 2),
                     iterate([](const Field& f) { return f + ones_like(f); }, u, 3),
                     u + iterate(normalised, reshape(sin(arange(138.0)), {23, 6}), 3), scan(filter, 0.0, u),
                     scan(filter, 0.0, u, 1), iterate([](const Field& f) { return flip(f, 0) + 1; }, u, 5),
                     iterate([&](const Field& f) { return 0.5 * f + u; }, 0.0, 5),
                     while_loop([](const Field& f) { return abs(f) > 1e-9; }, halved, u),
                     while_loop([](const Field& f) { return max(abs(f)) > 1; }, halved, u));
  });
}

TEST_CASE("indices, masks and searches") {
  const Interpreted scope;
  check_same_everywhere([](Device device) {
    Generator rng(3);
    Tensor x = uneven_values({500, 3}, device);
    const Tensor ids = rng.integers(800, -500, 500).to(device);
    const Tensor values = uneven_values({800, 3}, device, 2);
    const Tensor odds = cumulative_sum(abs(x(_, 0)));
    Tensor sums = zeros({7, 3});
    sums(abs(ids) % 7) += values;
    Results results = evaluated(x(ids), x(ids(slice(4))), sliding_window(x(slice(_, _, -1), 1), 9)(ids % 400),
                                (2 * x)(ids), x(x > 1), sums, bincount(abs(ids)), bincount(abs(ids), values(_, 0)),
                                searchsorted(odds, abs(values(_, 1)) * 100), top_k(round(x(_, 1)), 9).indices,
                                sort(x, 1), histogram(x, 10).counts);
    x(ids) += values;
    x(ids(slice(30))) = values(slice(30));
    x(x < -1) = 0;
    reshape(x, {5, 300})(_, slice(7, _, 2)) = 3;
    results.emplace_back(x);
    return results;
  });
}

TEST_CASE("random numbers do not depend on who draws them") {
  const Interpreted scope;
  check_same_everywhere([](Device device) {
    Generator rng(5);
    const Tensor a = rng.normal({37, 5}).to(device);
    const Tensor b = a + rng.uniform({37, 5});
    return evaluated(a, b, mpi::place(rng.integers({4, 37}, 0, 99), device, SplitAxis{1}), rng.permutation(b));
  });
}

TEST_CASE("gradients, by grad and on the tape") {
  const Interpreted scope;
  check_same_everywhere([](Device device) {
    const Tensor x = uneven_values({300, 4}, device);
    Tensor w = uneven_values({4, 2}, Device::cpu(), 2), u = uneven_values({30, 7}, device);
    const auto smoothed = iterate([](const Field& f) { return pad(0.25 * around(tanh(f)), 1); }, u, 3);
    Results results = evaluated(grad(mean(square(tanh(matmul(x, w)))), w), grad(sum(square(smoothed)), u));
    u.set_requires_grad();
    w.set_requires_grad();
    Tensor h = tanh(u);
    h(inner, inner) = 0.25 * around(h);
    backward(sum(h * h) + sum(matmul(x, w)));
    results.emplace_back(Tensor(u.grad()));
    results.emplace_back(Tensor(w.grad()));
    return results;
  });
}

TEST_CASE("the tape adds up the gradients of many parameters in one order, each on its own device") {
  const Interpreted scope;
  check_same_everywhere([](Device device) {
    const Tensor x = uneven_values({30, 6}, device);
    std::vector<Tensor<double>> weights;
    for (int k = 0; k < 8; ++k) {
      const std::vector<std::vector<char>> scattered(world_rank() * k, std::vector<char>(64));  // So addresses differ.
      weights.push_back(uneven_values({6 - k % 3}, k % 2 == 0 ? device : Device::cpu(), k));
      weights.back().set_requires_grad();
    }
    for (int pass = 0; pass < 2; ++pass) {
      Field loss = sum(x);
      for (const Tensor<double>& w : weights) loss += sum(tanh(x(_, slice(w.size())) * w));
      backward(loss);
    }
    Results results;
    for (const Tensor<double>& w : weights) {
      CHECK(w.grad().device() == w.device());
      results.emplace_back(Tensor(w.grad()));
    }
    return results;
  });
}

TEST_CASE("compiled functions, masked tensors and vectorized functions") {
  check_same_everywhere([](Device device) {
    const Function centred =
        compile([](const auto& x) { return x - mean(x, 0) + ones_like(x); }, spec<double>({-1, 2}));
    const Tensor x = uneven_values({50, 2}, device);
    const auto twice = vectorize([](double value) { return 2 * value; });
    Results results = evaluated(twice(x), filled(sum(masked(x, x > 1), 0), 0));
    results.push_back(centred(x));
    return results;
  });
}

TEST_CASE("each process holds its slab, along the axis that is asked for") {
  on_each_group([](Device group) {
    const std::int64_t processes = mpi::size(group), rank = mpi::rank(group);
    const std::int64_t own = 7 / processes + (rank < 7 % processes ? 1 : 0);
    Tensor u = zeros(spec<float>({7, 4}, group));
    CHECK(u.device() == group);
    CHECK(to_string(group).starts_with("mpi:"));
    CHECK(mpi::local(u).shape() == Shape{own, 4});
    CHECK_THROWS_AS(static_cast<void>(u.data()), DeviceError);
    mpi::local(u)(_, 1) = arange<float>(7)(mpi::local_rows(u));
    CHECK(array_equal(u(_, 1).to(Device::cpu()), arange<float>(7)));

    const Tensor by_columns = zeros(spec<float>({4, 7}, group, SplitAxis{-1}));
    CHECK(mpi::local(by_columns).shape() == Shape{4, own});
    CHECK(spec_of(by_columns) == spec<float>({4, 7}, group, SplitAxis{1}));
    for (const Tensor<float>& follower : {Tensor(by_columns + 1), ones_like(by_columns), Tensor<float>(by_columns)})
      CHECK(mpi::local(follower).shape() == Shape{4, own});
    CHECK(mpi::local(Tensor(transpose(by_columns))).shape() == Shape{own, 4});
    CHECK(spec_of(Tensor(transpose(u))).split() == SplitAxis{0});

    CHECK(spec_of(zeros(spec<float>({4, 7}, {1, 0}, group, SplitAxis{1}))).split() == SplitAxis{1});

    const Tensor whole = mpi::place(u, group, mpi::replicated);
    CHECK(mpi::local(whole).shape() == Shape{7, 4});
    CHECK(spec_of(Tensor(2 * whole)).split() == mpi::replicated);
    CHECK(spec_of(Tensor(sum(u, 0))).split() == mpi::replicated);
    CHECK(to_string(u) == to_string(u.to(Device::cpu())));
  });
}

TEST_CASE("a large tensor prints its corners, and gathers no more") {
  const Tensor u = arange(400'000.0).to(mpi::world());
  std::string text;
  CHECK(traffic_of(mpi::world(), [&] { text = to_string(u); }).bytes < 1000);
  CHECK(text == to_string(arange(400'000.0)));
}

}  // namespace
}  // namespace weft::testing
