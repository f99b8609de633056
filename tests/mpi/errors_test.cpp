// Whatever goes wrong on one process is thrown on all, and the group goes on.

#include <memory_resource>
#include <new>
#include <stdexcept>

#include "tests/mpi/support.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {
namespace {

using doctest::Contains;

void on_several(const std::function<void(Device, bool is_last)>& check) {
  const SavedSettings saved;
  set_backend(Backend::interpreter);
  on_each_group([&](Device group) {
    if (mpi::size(group) == 1) return;
    check(group, mpi::rank(group) + 1 == mpi::size(group));
    CHECK(item(sum(arange(100).to(group))) == 4950);
  });
}

TEST_CASE("a bad index on one process is raised on all, and nothing is written") {
  on_several([](Device group, bool is_last) {
    Tensor x = arange(20.0).to(group);
    Tensor ids = arange(20).to(group);
    ids[19] = 77;
    const char* const message = "index 77 is out of range";
    CHECK_THROWS_WITH_AS(x = x(ids), Contains(message), IndexError);
    CHECK_THROWS_WITH_AS(x(ids) += 1, Contains(is_last ? message : "(on process "), IndexError);
    CHECK(array_equal(x, arange(20.0)));
  });
}

TEST_CASE("what a function throws on one process is raised on all, and nothing is written") {
  on_several([](Device group, bool is_last) {
    Tensor x = arange(20.0).to(group);
    const auto picky =
        vectorize([](double value) { return value < 19 ? -value : throw std::domain_error("too large"); });
    if (is_last) {
      CHECK_THROWS_WITH_AS(x = picky(x), "too large", std::domain_error);
    } else {
      CHECK_THROWS_WITH_AS(x = picky(x), Contains("too large (on process"), Error);
    }
    Tensor whole = mpi::place(x, group, mpi::replicated);
    const auto moody = vectorize([is_last](double value) { return is_last ? throw Error("no") : -value; });
    CHECK_THROWS_AS(whole = moody(whole), Error);
    CHECK(array_equal(x, arange(20.0)));
    CHECK(array_equal(mpi::local(whole), arange(20.0)));
  });
}

TEST_CASE("the tape sees a write that one process made to its own part") {
  on_several([](Device group, bool is_last) {
    Tensor u = arange(20.0).to(group);
    u.set_requires_grad();
    Tensor y = tanh(u);
    if (is_last) mpi::local(y)(0) = 5;
    CHECK_THROWS_WITH_AS(backward(sum(y * y)), Contains("changed through a reference"), Error);
  });
}

TEST_CASE("one process may explain a statement, or look at its part, by itself") {
  const Device group = own_groups()[1];
  const Tensor x = zeros(spec<std::uint8_t>({60'000'000}, group));
  const View y = empty(spec_of(x));
  if (mpi::rank(group) == 0) CHECK(explain(into(y), x + 1).kernels == 1);
  y(ellipsis) = x + 1;
  CHECK(item(sum(y)) == 60'000'000);
}

TEST_CASE("a lack of memory on one process is raised on all") {
  on_several([](Device group, bool is_last) {
    const Tensor x = uneven_values({20, 2000}, group);
    const auto short_of_memory = [&](const auto& work) {
      set_memory_resource(is_last ? std::pmr::null_memory_resource() : nullptr);
      CHECK_THROWS_AS(work(), std::bad_alloc);
      set_memory_resource(nullptr);
    };
    short_of_memory([&] { return zeros(spec<double>({20, 2000}, group)); });
    short_of_memory([&] { return Tensor(roll(x, 1, 0)); });  // The others have sent it their rows by then.
    short_of_memory([&] { return Tensor(sum(x, 0)); });
  });
}

TEST_CASE("processes that disagree get an error") {
  on_several([](Device group, bool is_last) {
    const auto disagrees = Contains("the processes disagree");
    CHECK_THROWS_WITH_AS(static_cast<void>(zeros(spec<float>({is_last ? 9 : 8, 4}, group))),
                         Contains("at a new tensor of float32 (9, 4)"), DeviceError);
    CHECK_THROWS_WITH_AS(static_cast<void>(zeros({is_last ? 9 : 8}).to(group)), disagrees, DeviceError);
    CHECK_THROWS_WITH_AS(static_cast<void>(zeros({is_last ? 9 : 0}).to(group)), disagrees, DeviceError);
    CHECK_THROWS_WITH_AS(static_cast<void>(full({200'000}, is_last ? 1.0 : 0.0).to(group)), disagrees, DeviceError);
    const Tensor x = uneven_values({40, 3000}, group);
    CHECK_THROWS_WITH_AS(Tensor(roll(x, is_last ? 5 : 1, 0)), disagrees, DeviceError);
    CHECK_THROWS_WITH_AS(static_cast<void>(item(sum(x * (is_last ? 2 : 1)))), disagrees, DeviceError);
    const Tensor weights = full({3000}, is_last ? 2.0 : 1.0);
    CHECK_THROWS_WITH_AS(static_cast<void>(item(sum(x * weights))), disagrees, DeviceError);
    Tensor updated = weights;
    CHECK_THROWS_WITH_AS(updated = sum(x * updated, 0), disagrees, DeviceError);
    CHECK_THROWS_WITH_AS(static_cast<void>(weights.to(group)), disagrees, DeviceError);
    CHECK_THROWS_WITH_AS(static_cast<void>(is_last ? item(max(x)) : item(x[0][0])), disagrees, DeviceError);
  });
}

TEST_CASE("an operation with no form along the split axis throws by name") {
  on_several([](Device group, bool /*is_last*/) {
    const Tensor x = uneven_values({10, 3}, group);
    CHECK_THROWS_WITH_AS(Tensor(sort(x, 0)), Contains("sort, which"), DeviceError);
    CHECK_THROWS_WITH_AS(Tensor(median(x, 0)), Contains("median has no form"), DeviceError);
    CHECK_THROWS_WITH_AS(static_cast<void>(unique_values(x)), Contains("unique"), DeviceError);
    Tensor grown = x;
    CHECK_THROWS_WITH_AS(grown.extend(x), Contains("resizing or extending"), DeviceError);
    CHECK_THROWS_WITH_AS(grown.resize({3}), Contains("resizing or extending"), DeviceError);
    CHECK(have_same_bits(grown, x));
  });
}

TEST_CASE("nothing gathers a large tensor unasked") {
  const Device group = mpi::world();
  const Tensor x = zeros(spec<float>({6'000'000}, group));
  const Tensor<float> on_host = zeros<float>({6'000'000});
  CHECK_THROWS_WITH_AS(Tensor(x + on_host), Contains("copy it with to(device)"), DeviceError);
  CHECK_THROWS_WITH_AS(Tensor(min(abs(x(_, newaxis) - x), 1)), Contains("would gather"), DeviceError);
  CHECK_THROWS_WITH_AS(save("unwritten.npz", {{"x", x}}), Contains("would gather"), DeviceError);
  CHECK_THROWS_WITH_AS(Tensor(x(slice(4)) + zeros(spec<float>({4}, own_groups()[1]))), Contains("cannot mix"),
                       DeviceError);
}

TEST_CASE("a formula of a replaced tensor throws on a group too") {
  on_several([](Device group, bool /*is_last*/) {
    Tensor x = arange(8.0).to(group);
    const auto twice = 2 * x;
    x = arange(9.0).to(group);
    CHECK_THROWS_WITH_AS(Tensor<double>{twice}, Contains("replaced"), Error);

    const View mine = mpi::local(x);
    x = arange(9.0).to(group);
    CHECK_THROWS_WITH_AS(mine(ellipsis) = 1, Contains("would not reach it"), Error);
  });
}

}  // namespace
}  // namespace weft::testing
