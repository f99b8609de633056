// What is sent, what is held, and what explain and the profiler say of it.

#include <algorithm>

#include "tests/mpi/support.hpp"
#include "tests/support/counting_resource.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {
namespace {

const Slice within = slice(1, -1);

Lazy<double> averaged(const Lazy<double>& u) {
  return 0.25 * (u(slice(-2), within) + u(slice(2, _), within) + u(within, slice(-2)) + u(within, slice(2, _)));
}

std::int64_t count_neighbours(Device group) {
  return (mpi::rank(group) > 0 ? 1 : 0) + (mpi::rank(group) + 1 < mpi::size(group) ? 1 : 0);
}

TEST_CASE("a stencil sends a row to each neighbour, and other statements send nothing") {
  on_each_group([](Device group) {
    constexpr std::int64_t n = 300;
    Tensor u = uneven_values({n, n}, group);
    const Explanation explained = explain(into(u(within, within)), averaged(u));
    const mpi::Traffic sent = traffic_of(group, [&] { u(within, within) = averaged(u); });
    CHECK(sent.messages == count_neighbours(group));
    CHECK(sent.bytes == count_neighbours(group) * n * 8);
    CHECK(sent.rounds == (mpi::size(group) > 1 ? 1 : 0));
    CHECK(explained.sent_messages == sent.messages);
    CHECK(explained.sent_bytes == sent.bytes);
    CHECK((explained.loops().find("exchange of parts of float64 (300, 300): sends ") != std::string::npos) ==
          (mpi::size(group) > 1));

    CHECK(traffic_of(group, [&] { u = roll(u, 1, 0) + roll(u, -1, 0); }).bytes ==
          (mpi::size(group) > 1 ? 2 * n * 8 : 0));
    CHECK(traffic_of(group, [&] { u = tanh(u) - mean(u, 1, keepdims) + roll(u, 1, 1); }).rounds == 0);
  });
}

TEST_CASE("iterate exchanges once for several steps") {
  on_each_group([](Device group) {
    constexpr std::int64_t n = 600, steps = 48;
    Tensor u = uneven_values({n, n}, group);
    const auto step = [](const Lazy<double>& v) { return at(v, within, within).set(averaged(v)); };
    const mpi::Traffic sent = traffic_of(group, [&] { u = iterate(step, u, steps); });
    CHECK(sent.rounds <= steps / 8);
    CHECK(sent.messages == sent.rounds * count_neighbours(group));
    CHECK(sent.bytes == count_neighbours(group) * steps * n * 8);
  });
}

TEST_CASE("a sum sends the lanes of a shared block, and a result for each block") {
  on_each_group([](Device group) {
    const std::int64_t processes = mpi::size(group);
    const std::int64_t copies = processes > mpi::thresholds.most_direct_processes ? 1 : processes - 1;
    const Tensor aligned = uneven_values({3 * 1024 * processes}, group);
    const mpi::Traffic of_aligned = traffic_of(group, [&] { static_cast<void>(item(sum(aligned))); });
    CHECK(of_aligned.messages == copies);
    CHECK(of_aligned.bytes == copies * 3 * 8);

    const Tensor u = uneven_values({100, 1000}, group);
    const mpi::Traffic sent = traffic_of(group, [&] { static_cast<void>(item(sum(u * u))); });
    const bool is_last = mpi::rank(group) + 1 == processes;
    CHECK(sent.messages == (is_last ? copies : 1));
    CHECK(sent.bytes == (is_last ? copies * 8 : 16 * 8));
    CHECK(explain(sum(u * u)).sent_bytes == sent.bytes);
  });
}

TEST_CASE("a product sends each process's rows of the second factor once to each other") {
  const SavedThresholds saved;
  mpi::thresholds.most_direct_processes = 5;
  on_each_group([](Device group) {
    const std::int64_t others = mpi::size(group) - 1;
    const Tensor a = uneven_values<float>({240, 120}, group), b = uneven_values<float>({120, 60}, group);
    const mpi::Traffic sent = traffic_of(group, [&] { const Tensor c = matmul(a, b); });
    CHECK(sent.messages == others);
    CHECK(sent.bytes == others * mpi::local(b).size() * 4);
    const Tensor w = b.to(Device::cpu());
    CHECK(traffic_of(group, [&] { const Tensor c = matmul(a, w); }).rounds == 0);
  });
}

TEST_CASE("a large product takes its second factor a panel at a time") {
  const SavedThresholds saved;
  mpi::thresholds.small_bytes = 0;
  const Device group = mpi::world();
  const Tensor a = uneven_values<float>({200, 200}, group);
  Tensor c = zeros_like(a);
  CountingResource resource;
  c = matmul(a, a);
  CHECK(resource.peak_bytes < 200U * 200 * 4 / 2);
}

TEST_CASE("a process holds its share and little more, and gives it back") {
  const Device group = mpi::world();
  constexpr std::int64_t rows = 4000, columns = 250;
  const std::size_t share = rows * columns * 8 / mpi::size(group);
  CountingResource resource;
  {
    Tensor u = Generator(1).normal({rows, columns}).to(group);
    Tensor v = zeros_like(u);
    v(within, within) = averaged(u);
    u = v + roll(v, 1, 0);
    static_cast<void>(item(sum(u * v) + max(abs(averaged(u)))));
    CHECK(resource.peak_bytes >= 2 * share);
    CHECK(resource.peak_bytes <= 2 * share * 21 / 20);
  }
  CHECK(resource.live_bytes == 0);
}

TEST_CASE("indices, functions and loops of a formula with no tensor in it are shared out too") {
  const Device group = mpi::world();
  constexpr std::int64_t n = 500'000;
  Tensor x = zeros(spec<double>({n}, group));
  const auto positions = arange<double>(n);
  const CountingResource resource;
  x = vectorize([](double value) { return -value; })(positions);
  x = iterate([](const Lazy<double>& v) { return v / 2; }, positions, 3);
  CHECK(item(sum(x(n - 1 - 10 * arange(n / 10)))) == 1'562'525'000);
  CHECK(resource.peak_bytes < n * 8);
}

/// Of this process's kernels.
double flops_of(const std::function<void()>& work) {
  const Profiler profiler;
  work();
  double flops = 0;
  for (const ProfileRow& row : profiler.report().rows) flops += row.flops * static_cast<double>(row.calls);
  return flops;
}

TEST_CASE("the gradients of a network share its layers, and a batch of it is shared out") {
  const SavedSettings saved;
  set_backend(Backend::interpreter);
  const auto flops_on = [](Device device, std::int64_t batch) {
    const Tensor x = uneven_values<float>({2560, 16}, device);
    const std::vector weights(6, uneven_values<float>({16, 16}, Device::cpu()));
    Lazy<float> h = x(slice(batch));
    for (const Tensor<float>& w : weights) h = tanh(matmul(h, w));
    return flops_of([&] { static_cast<void>(eval(grad(mean(square(h)), weights))); });
  };
  for (const std::int64_t batch : {2560, 640})
    CHECK(flops_on(mpi::world(), batch) < 0.3 * flops_on(Device::cpu(), batch));
}

TEST_CASE("a costly value is computed where its operands are, and then sent") {
  const Device group = mpi::world();
  const Tensor x = uneven_values({100, 500}, group);
  Tensor on_host = zeros({100});
  const std::int64_t few = 4 * 100 * 8;
  CHECK(traffic_of(group, [&] { on_host = sum(x, 1); }).bytes < few);
  CHECK(traffic_of(group, [&] { const Tensor picked = sum(x, 1)(std::vector{1, 99}); }).bytes < few);
  CHECK(traffic_of(group, [&] { const Tensor outer = sum(x, 1, keepdims) * max(x, 1); }).bytes < few);
  CHECK(traffic_of(group, [&] { const Tensor turned = transpose(sort(x, 1)); }).bytes <= mpi::local(x).size() * 8);
}

TEST_CASE("the profiler has rows for the waiting and the messages of a line") {
  const Device group = mpi::world();
  Tensor u = uneven_values({300, 300}, group);
  const Profiler profiler;
  const int line = __LINE__ + 1;
  for (int step = 0; step < 3; ++step) u(within, within) = averaged(u);
  const Report report = profiler.report();
  const auto row_of = [&](std::string_view expression) {
    const auto found = std::ranges::find(report.rows, expression, &ProfileRow::expression);
    REQUIRE(found != report.rows.end());
    CHECK(found->line == line);
    CHECK(found->calls == 3);
    return *found;
  };
  CHECK(row_of("waiting for other processes").bottleneck == Bottleneck::waiting);
  CHECK(row_of("sending to other processes").bytes == count_neighbours(group) * 300 * 8);
  CHECK(row_of("receiving from other processes").origin == Origin::mpi);
  CHECK(std::ranges::count(report.rows, Origin::mpi, &ProfileRow::origin) < std::ssize(report.rows));
}

}  // namespace
}  // namespace weft::testing
