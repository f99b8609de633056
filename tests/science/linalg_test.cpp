// What weft::linalg promises beside its values, which tests/numpy/matrices.py checks.

#include <dlfcn.h>
#include <doctest/doctest.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <complex>
#include <latch>
#include <thread>

#include <weft/linalg.hpp>

#include "tests/runtime/precompiled/kernels.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/specialised_and_generic.hpp"

namespace weft::testing {
namespace {

Tensor<double> noise(const Shape& shape) { return Generator(static_cast<std::uint64_t>(shape.back())).normal(shape); }

bool calls_a_routine(const Explanation& explanation) {
  return explanation.loops().find("linalg.") != std::string::npos;
}

TEST_CASE("a long batch of small matrices is generated code, with the bits of the Call") {
  specialised_and_generic([] {
    for (const int n : {1, 2, 5, 8}) {
      CAPTURE(n);
      const Tensor a = noise({101, n, n}), b = noise({101, n, 1});
      const Tensor p = matmul(a, matrix_transpose(a)) + eye(n);
      CHECK(matches_interpreter(linalg::solve(a, b)));
      CHECK(matches_interpreter(linalg::det(astype<float>(a))));
      CHECK(matches_interpreter(linalg::cholesky(p)));
      CHECK(matches_interpreter(linalg::solve_triangular(p, b, linalg::lower)));
      CHECK(matches_interpreter(grad(sum(linalg::det(a)), a)));
      CHECK(matches_interpreter(linalg::inv(matrix_transpose(a))));
    }
    const Tensor z = make_complex(noise({70, 3, 3}), noise({3}));
    CHECK(matches_interpreter(imag(linalg::inv(z))));
  });
  const Tensor a = noise({1000, 4, 4});
  CHECK_FALSE(calls_a_routine(explain(linalg::inv(a))));
  CHECK(calls_a_routine(explain(linalg::inv(a(slice(3))))));
}

TEST_CASE("what makes small matrices fuses with their elimination") {
  const Tensor x = noise({5000, 3});
  const auto matrices = x(_, _, newaxis) * x(_, newaxis) + eye(3);
  CHECK(explain(linalg::det(matrices)).temporary_bytes < x.nbytes());
  CHECK(is_near(linalg::det(matrices), 1 + sum(x * x, 1)));
}

TEST_CASE("a singular matrix is named, and no target is written") {
  for (const int n : {3, 20}) {
    Tensor a = noise({200, n, n}), target = zeros({200, n, n}), other = zeros({200, n, n});
    a(137, 1, _) = 0;
    a(150, 1, _) = 0;
    CHECK_ERROR(LinAlgError, assign(into(other, target), a + 1, linalg::inv(a)),
                "inv: matrix 137 of the batch is singular");
    CHECK(item(all(target == 0 && other == 0)));
    CHECK_ERROR(LinAlgError, eval(vmap([](auto m) { return linalg::solve(m, m); })(a)), "solve: matrix 137");
    CHECK_ERROR(LinAlgError, eval(grad(sum(linalg::inv(a)), a)), "matrix 137");
  }
}

TEST_CASE("a result may replace its operand, and operands may have any strides") {
  for (const int n : {4, 30}) {
    Tensor a = noise({80, n, n}) + n * eye(n);
    const Tensor before = a, spaced = stack({a, a}, -1);
    CHECK(holds(linalg::inv(spaced(ellipsis, 1)), linalg::inv(a)));
    a = linalg::inv(a);
    CHECK(is_near(matmul(a, before), broadcast_to(eye(n), a.shape())));
  }
}

TEST_CASE("eval of a decomposition runs it once, and gives tensors") {
  const Tensor a = noise({20, 10});
  Profiler profiler;
  auto [u, s, vh] = eval(linalg::svd(a, linalg::reduced));
  CHECK(to_string(profiler.report()).find("linalg.svd(a)") != std::string::npos);
  eval(grad(sum(linalg::qr(a).R), a));
  CHECK(to_string(profiler.report()).find("linalg.solve_upper") != std::string::npos);
  static_assert(std::same_as<decltype(s), Tensor<double>>);
  CHECK(is_near(matmul(u * s, vh), a));
  static_assert(std::same_as<decltype(linalg::eig(astype<float>(a)).eigenvalues), Lazy<std::complex<float>>>);
  static_assert(std::same_as<decltype(linalg::det(astype<int>(a))), Lazy<double>>);
  CHECK_ERROR(Error, grad(sum(linalg::svd(a).U), a), "linalg::reduced");
  CHECK_ERROR(ShapeError, linalg::svd(broadcast_to(a(slice(1)), {50'000, 10})), "linalg::reduced");
}

TEST_CASE("the gradient of a determinant is the cofactors, at any scale and rank") {
  const auto cofactors = [](const Tensor<float>& a) { return eval(grad(linalg::det(a), a)); };
  CHECK(holds(cofactors(diag(Tensor<float>{1e4, 1, 0})), diag(Tensor<float>{0, 0, 1e4})));
  for (const int n : {6, 9, 22}) {
    Tensor<float> corner = zeros<float>({n, n});
    corner(n - 1, 0) = n % 2 == 0 ? -1 : 1;
    CHECK(item(all(cofactors(eye<float>(n, n, 1)) == corner)));
  }
  CHECK(allclose(cofactors(100 * eye<float>(20)), 1e38F * eye<float>(20), 1e-5, 0));
  CHECK(allclose(cofactors(1e-12F * eye<float>(4)), 1e-36F * eye<float>(4), 1e-5, 0));
}

TEST_CASE("equal eigenvalues, a norm of zeros, an unknown right side and a tolerance of 0") {
  const Tensor<double> zero = zeros({2, 2}), unknown = {1, 1, NAN};
  const auto [values, vectors] = linalg::eigh(zero);
  CHECK(item(any(isnan(grad(matmul(vectors * exp(values), transpose(vectors))[0][1], zero)))));
  CHECK(holds(grad(linalg::vector_norm(zero, linalg::Order{3}), zero), zero));
  CHECK(holds(linalg::solve_triangular(ones({3, 3}), unknown, linalg::lower)(slice(2)), {1, 0}));
  CHECK(item(linalg::lstsq(diag(Tensor<double>{1, 1e-20}), ones({2}), 0.0).rank) == 2);
}

TEST_CASE_TEMPLATE("a NaN anywhere in a large matrix leaves no number in a result", T, float, double) {
  for (const int n : {9, 40}) {
    for (const int place : {0, n / 2, n - 1}) {
      Tensor<T> a = eye<T>(n) * n + 1;
      a(place, place) = std::numeric_limits<T>::quiet_NaN();
      CHECK(item(all(isnan(linalg::inv(a)))));
      CHECK(item(all(isnan(linalg::solve(a, ones<T>({n}))))));
      CHECK(item(isnan(linalg::det(a))));
      CHECK(item(isnan(linalg::slogdet(a).logabsdet)));
    }
  }
}

TEST_CASE("solves work in loops, in compiled functions and on the tape") {
  for (const int n : {3, 12}) {
    const Tensor a = noise({70, n, n}) + n * eye(n), b = noise({70, n, 1});
    const Tensor twice = linalg::solve(a, linalg::solve(a, b));
    CHECK(is_near(iterate([&](auto x) { return linalg::solve(a, x); }, b, 2), twice));
    const Function f = compile([](const auto& m, const auto& v) { return linalg::solve(m, v); },
                               spec<double>({-1, n, n}), spec<double>({-1, n, 1}));
    CHECK(is_near(f(a, f(a, b)).as<double>(), twice));
    Tensor w = a;
    w.set_requires_grad(true);
    const Tensor x = linalg::solve(w, b);
    backward(sum(x * x));
    CHECK(is_near(w.grad(), grad(sum(square(linalg::solve(a, b))), a)));
  }
}

TEST_CASE("solves are precompiled, for other sizes too") {
  const auto work = [](std::int64_t count, std::int64_t n) {
    const Tensor small = noise({count, 3, 3}), large = noise({n, n});
    return eval(linalg::inv(small), linalg::solve(large, large[0]), linalg::svdvals(large));
  };
  const Kernels kernels(record([&] { work(100, 20); }));
  for (const auto& [count, n] : {std::pair(100, 20), std::pair(333, 31)}) {
    Tensor<double> inverses;
    CHECK(counted([&] { inverses = std::get<0>(work(count, n)); }).compiled == 0);
    CHECK(is_near(matmul(inverses, noise({count, 3, 3})), broadcast_to(eye(3), {count, 3, 3})));
  }
}

TEST_CASE("threads call LAPACK at once, and OpenBLAS gets its own count back") {
  const auto count = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "openblas_get_num_threads"));
  const int before = count != nullptr ? count() : 0;
  const SavedSettings saved;
  set_num_threads(3);
  const Tensor a = noise({3, 150, 150}) + 20 * eye(150), expected = linalg::inv(a);
  std::vector<Tensor<double>> results(6);
  {
    std::vector<std::jthread> threads;
    for (int i = 0; i < 6; ++i) threads.emplace_back([&, i] { results[i] = linalg::inv(a[i % 3]); });
  }
  for (int i = 0; i < 6; ++i) CHECK(is_near(results[i], expected[i % 3]));
  if (count != nullptr) CHECK(count() == before);
}

TEST_CASE("LAPACK survives more callers than it has buffers for, small stacks, and forks") {
  const SavedSettings saved;
  set_num_threads(2);
  struct Shared {
    Tensor<double> a = noise({200, 200}) + 30 * eye(200), expected = linalg::inv(a);
    std::latch start{200};
    std::atomic<int> right = 0;
  } shared;
  const auto invert = [](void* address) -> void* {
    Shared& own = *static_cast<Shared*>(address);
    own.start.arrive_and_wait();
    own.right += allclose(linalg::inv(own.a), own.expected) ? 1 : 0;
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 512 << 10);
  std::vector<pthread_t> threads(200);
  for (pthread_t& thread : threads) REQUIRE(pthread_create(&thread, &attributes, invert, &shared) == 0);
  while (shared.right == 0) std::this_thread::yield();
  const pid_t child = fork();
  if (child == 0) _exit(0);
  CHECK(waitpid(child, nullptr, 0) == child);
  for (const pthread_t thread : threads) pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  CHECK(shared.right == 200);
}

}  // namespace
}  // namespace weft::testing
