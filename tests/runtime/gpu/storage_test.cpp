// Tensors on a GPU, as users handle them.

#include <dlpack/dlpack.h>

#include <thread>
#include <unordered_set>

#include <weft/call.hpp>

#include "core/devices/gpu.hpp"
#include "tests/frontend/io/scratch.hpp"
#include "tests/runtime/gpu/support.hpp"
#include "tests/support/child_process.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {
namespace {

Tensor<float> square_of_four() { return Tensor<float>{{1, 2}, {3, 4}}.to(gpu); }

TEST_CASE("devices are listed, named and compared") {
  const std::vector<Device> all = devices();
  REQUIRE(all.size() >= 2);
  CHECK(all[0] == cpu);
  CHECK(to_string(all[0]) + " " + to_string(all[1]) == "cpu cuda:0");
  CHECK(std::unordered_set(all.begin(), all.end()).size() == all.size());
  CHECK_ERROR(DeviceError, Device::cuda(-1), "-1");
  CHECK_ERROR(DeviceError, square_of_four().to(Device::cuda(63)), "cuda:63", "this machine has");
}

TEST_CASE("tensors, views and expressions go both ways") {
  const Tensor g = square_of_four();
  CHECK(g.device() == gpu);
  CHECK_FALSE(g.is_host_accessible());
  CHECK(g.to(cpu).is_host_accessible());
  CHECK((g + 1).device() == gpu);
  CHECK(sum(g).device() == gpu);
  CHECK(holds(transpose(g).to(cpu), {{1, 3}, {2, 4}}));
  CHECK(holds((g * 2).to(cpu), {{2, 4}, {6, 8}}));
  CHECK(holds(flip(g.to(cpu), 1).to(gpu).to(cpu), {{2, 1}, {4, 3}}));
  CHECK(holds(arange(3).to(gpu).to(cpu), {0, 1, 2}));
  CHECK(holds(AnyTensor(g).to(devices().back()).to(cpu).as<float>(), {{1, 2}, {3, 4}}));
  CHECK(zeros<float>({0, 3}).to(gpu).to(cpu).shape() == Shape{0, 3});
  CHECK(item(sum(zeros<float>({0, 3}).to(gpu))) == 0);
}

TEST_CASE("long copies go in pieces, and a source may change as soon as its copy is queued") {
  Tensor numbers = arange<std::int32_t>(7'000'001);
  const Tensor there = numbers.to(gpu);
  numbers += 1;
  CHECK(item(all(there.to(cpu) + 1 == numbers)));
}

TEST_CASE("a call that repeats sees new values, scalars and addresses") {
  Tensor x = sample({3000, 8}).to(gpu);
  const Function centred = compile([](auto a) { return a - mean(a, 0); }, spec<float>({-1, 8}));
  for (int step = 0; step < 24; ++step) {
    x(step, _) += 1;
    const float scale = step < 20 ? 2 : 3;
    const Tensor copy = x.to(cpu);
    CHECK(holds((x * scale - mean(x, 0)).to(cpu), eval(copy * scale - mean(copy, 0))));
    CHECK(holds(centred(x).as<float>().to(cpu), eval(copy - mean(copy, 0))));
  }
}

TEST_CASE("a function that is traced for each shape makes its tensors where its arguments live") {
  const auto formula = [](auto a) { return (a + ones_like(a))(slice(_, _, 2)); };
  const Function function = compile(formula, spec<float>({-1, 8}));
  for (const int rows : {3, 10}) {
    const Tensor x = sample({rows, 8});
    CHECK(holds(function(x.to(gpu)).as<float>().to(cpu), eval(formula(x))));
    CHECK(holds(function(x).as<float>(), eval(formula(x))));
  }
}

TEST_CASE("a join whose pieces keep changing takes a few plans") {
  const Tensor table = sample({6, 5}), moved = table.to(gpu);
  const auto joined = [](const Tensor<float>& rows, int pattern) {
    std::vector<Lazy<float>> pieces;
    for (int i = 0; i < 6; ++i) {
      const int border = pattern >> i & 1;
      pieces.emplace_back(pad(rows((i * pattern) % 6, slice(5 - border)), {{0, border}}, 7));
    }
    return eval(stack(pieces) * 2);
  };
  int wrong = 0;
  const std::int64_t plans = plans_compiled_by([&] {
    for (int pattern = 0; pattern < 64; ++pattern)
      wrong += array_equal(joined(moved, pattern).to(cpu), joined(table, pattern)) ? 0 : 1;
  });
  CHECK(wrong == 0);
  CHECK(plans <= 24);
}

TEST_CASE("a tensor is a value there too") {
  Tensor g = square_of_four();
  const Tensor copy = g;
  g += transpose(g);
  g(0, _) = {7, 8};
  CHECK(holds(g.to(cpu), {{7, 8}, {5, 8}}));
  CHECK(holds(copy.to(cpu), {{1, 2}, {3, 4}}));
  Tensor row = arange<float>(5).to(gpu);
  row(slice(1, _)) = row(slice(_, -1));
  CHECK(holds(row.to(cpu), {0, 0, 1, 2, 3}));
  row = arange<float>(2);
  CHECK(row.device() == gpu);
}

TEST_CASE("what has no storage of the user's follows the other operands") {
  const Tensor g = square_of_four();
  CHECK(holds((g + eye<float>(2) * arange<float>(2)).to(cpu), {{1, 2}, {3, 5}}));
  CHECK(holds(g(std::vector{1, 1}, 0).to(cpu), {3, 3}));
  CHECK(holds(repeat(g, {0, 2}, 1).to(cpu), {{2, 2}, {4, 4}}));
  CHECK(holds(histogram(g, 2).counts.to(cpu), {2, 2}));
  for (const Tensor<float>& made : {zeros_like(g), empty_like(g), ones_like(g + 1)}) CHECK(made.device() == gpu);
  CHECK(holds(full_like(g(0, _), 7).to(cpu), {7, 7}));
  CHECK(holds(g(std::vector{false, true}).to(cpu), {{3, 4}}));
  CHECK(item(sum(masked(g, {true, false}))) == 6);
  CHECK(eval(count(g, 0)).device() == gpu);
  CHECK(eval(argmax(g[0][0])).device() == gpu);
  CHECK(holds(to_device(Generator(1).permutation(AnyTensor(g[0](slice(1)))), cpu).as<float>(), {1}));
  Tensor<float> empty_so_far;
  empty_so_far = g * g;
  CHECK(empty_so_far.device() == gpu);
}

TEST_CASE("the host cannot reach elements, but can ask for a copy") {
  Tensor g = square_of_four();
  CHECK_ERROR(DeviceError, g(0, 0), "cuda:0", "to(Device::cpu())");
  CHECK_ERROR(DeviceError, g.data(), "cuda:0");
  CHECK_ERROR(DeviceError, g[1].begin(), "cuda:0");
  CHECK(item(sum(g)) == 10);
  CHECK(item(g[1][0]) == 3);
  CHECK(to_string(g) == to_string(g.to(cpu)));
  const Tensor large = sample({100, 100});
  CHECK(to_string(large.to(gpu)) == to_string(large));
  const Scratch folder;
  save(folder / "a.npy", transpose(g));
  save(folder / "a.safetensors", {{"g", g}});
  CHECK(holds(load<float>(folder / "a.npy"), {{1, 3}, {2, 4}}));
}

TEST_CASE("mixing devices throws, and changes nothing") {
  Tensor g = square_of_four();
  Tensor h = g.to(cpu);
  CHECK_ERROR(DeviceError, eval(g + h), "cuda:0", "cpu", "to(device)");
  CHECK_ERROR(DeviceError, matmul(g, h), "cannot mix");
  CHECK_ERROR(DeviceError, h = g * 2, "cannot mix");
  CHECK_ERROR(DeviceError, h = sum(g, 0), "cannot mix");
  CHECK_ERROR(DeviceError, g = h, "cannot mix");
  CHECK_ERROR(DeviceError, eval(g + 1, h + 1), "cannot mix");
  if (devices().size() > 2) CHECK_ERROR(DeviceError, g += g.to(devices()[2]), "cuda:0", "cuda:1");
  CHECK(holds(g.to(cpu), {{1, 2}, {3, 4}}));
  CHECK(holds(h, {{1, 2}, {3, 4}}));
}

TEST_CASE("an index out of range throws, and changes nothing") {
  Tensor g = zeros<float>(10).to(gpu);
  Tensor ids = sample_indices({70, 90}, 10);
  ids(69, 88) = -11;
  CHECK_ERROR(IndexError, g(ids.to(gpu)) = 1, "-11", "extent 10");
  CHECK_ERROR(IndexError, eval(g(Tensor<std::uint64_t>{1, UINT64_MAX}.to(gpu))), "18446744073709551615");
  CHECK_ERROR(IndexError, eval(g(Tensor<std::int8_t>{-10, 10}.to(gpu))), "index 10");
  CHECK_ERROR(IndexError, g(std::vector{3, 12}) += 1, "index 12");
  CHECK_ERROR(IndexError, g(argsort(arange(11).to(gpu))) = 1, "index 10");
  CHECK_ERROR(IndexError, g(ids.to(gpu)) += sample(ids.shape()).to(gpu), "-11");
  CHECK_ERROR(IndexError, g = (g + 1)(arange(1, 11).to(gpu)), "index 10");
  CHECK(item(sum(g)) == 0);
}

TEST_CASE("running out of memory throws, and the GPU goes on") {
  Tensor g = square_of_four();
  CHECK_ERROR(DeviceError, g = arange<float>(std::int64_t{1} << 42), "cuda:0 is out of memory", "17592186044416");
  CHECK(item(sum(g)) == 10);
}

TEST_CASE("nothing falls back to the CPU") {
  Tensor g = Tensor<float>{3, 1, 2}.to(gpu);
  const SavedSettings saved;
  set_backend(Backend::interpreter);
  CHECK_ERROR(DeviceError, eval(g + 1), "interpreter");
}

TEST_CASE("storage grows and shrinks") {
  Tensor<float> rows;
  for (int i = 0; i < 3; ++i) rows.extend(square_of_four() + i);
  rows.extend({9, 9});
  rows.extend(1);
  CHECK(rows.device() == gpu);
  CHECK(holds(rows(slice(4, _), 1).to(cpu), {4, 6, 9, 0}));
  const View kept = rows[7];
  rows.shrink(2);
  rows.reserve(100);
  rows.resize({200, 2});
  CHECK(holds(rows(slice(2)).to(cpu), {{1, 2}, {3, 4}}));
  CHECK(holds(kept.to(cpu), {0, 0}));
}

TEST_CASE("a Spec has a device") {
  const SpecOf wanted = spec<float>({2, 2}, gpu);
  CHECK(to_string(wanted) == "float32 (2, 2) on cuda:0");
  CHECK(spec_of(square_of_four()) == wanted);
  CHECK_FALSE(wanted.matches(square_of_four().to(cpu)));
  CHECK(holds(zeros(spec<float>({1, 2}, {1, 0}, gpu)).to(cpu), {{0, 0}}));
  CHECK(empty(wanted).device() == gpu);
}

TEST_CASE("masked tensors, named functions and the tape") {
  Tensor g = square_of_four();
  Masked<float> gapped(g, g > 3);
  gapped += 1;
  CHECK(gapped.device() == gpu);
  CHECK(item(mean(gapped)) == 3);
  CHECK(to_string(gapped) == to_string(to_device(gapped, cpu)));
  CHECK(item(sum(Masked<float>(g))) == 10);

  const Function twice = compile([](auto x) { return sum(2 * x, 0); }, spec<float>({-1, 2}));
  CHECK(holds(twice(transpose(g)).as<float>().to(cpu), {6, 14}));

  g.set_requires_grad();
  CHECK(holds(g.grad().to(cpu), {{0, 0}, {0, 0}}));
  Tensor squares = g * g;
  squares(_, 0) = 3 * g(_, 1);
  backward(sum(squares));
  backward(sum(g));
  CHECK(holds(g.grad().to(cpu), {{1, 8}, {1, 12}}));
}

TEST_CASE("the tape follows a copy to another device, and grad says that it cannot") {
  Tensor<float> w = {1, 2};
  w.set_requires_grad();
  const Tensor there = (w * w).to(gpu);
  const Tensor back = flip(there * there).to(cpu);
  CHECK_ERROR(Error, grad(sum(back), w), "on the tape");
  backward(sum(back * Tensor<float>{1, 10}));
  CHECK(holds(w.grad(), {40, 32}));
}

TEST_CASE("DLPack shares device memory") {
  Tensor g = square_of_four();
  DLManagedTensor* const managed = to_dlpack(transpose(g));
  CHECK(managed->dl_tensor.device.device_type == kDLCUDA);
  CHECK(managed->dl_tensor.device.device_id == 0);
  const AnyTensor shared = from_dlpack(managed);
  shared[0] += 10;
  CHECK(holds(g.to(cpu), {{11, 2}, {13, 4}}));
}

TEST_CASE("threads share a GPU") {
  const Tensor g = sample({40, 50}).to(gpu);
  const float expected = item(sum(softmax(g, 0) * g));
  std::atomic<int> right = 0;
  {
    std::vector<std::jthread> threads;
    while (threads.size() < 4) {
      threads.emplace_back([&] {
        for (int i = 0; i < 10; ++i) right += item(sum(softmax(g, 0) * g)) == expected ? 1 : 0;
      });
    }
  }
  CHECK(right == 40);
}

TEST_CASE("a forked child is told that it cannot use the GPU") {
  const Tensor g = square_of_four();
  CHECK(
      succeeds_after_fork([&] { return static_cast<bool>(fails_with<DeviceError>([&] { item(sum(g)); }, {"fork"})); }));
}

TEST_CASE("a Call queues its own body on a GPU, and is refused by name if it has none") {
  static const Call twin(
      {.name = "test.twin",
       .ranks = {1},
       .result_count = 2,
       .shapes = [](CallInputs inputs, std::span<CallArray> results) { results[0] = results[1] = inputs[0]; },
       .cpu = [](CallInputs, CallResults) { FAIL("it ran on the CPU"); },
       .gpu =
           [](CallInputs inputs, CallResults results, std::int64_t count, void* stream) {
             const runtime::gpu::Gpu& device = runtime::gpu::Gpu::of(gpu);
             CHECK(stream == device.stream());
             for (const CallArray& result : results) {
               device.copy(std::bit_cast<std::uint64_t>(result.data), std::bit_cast<std::uint64_t>(inputs[0].data),
                           static_cast<std::size_t>(count * result.size * size_of(result.dtype)));
             }
           }});
  const Tensor x = Tensor<float>{{1, 2}, {3, 4}}.to(gpu);
  const std::vector copies = twin({transpose(x) * 2});
  for (int repeat = 0; repeat < 3; ++repeat)
    CHECK(holds(eval(copies[0].as<float>() + copies[1].as<float>()).to(cpu), {{4, 12}, {8, 16}}));
  CHECK(holds(eval(copies[1].as<float>()).to(cpu), {{2, 6}, {4, 8}}));
  Tensor y = x;
  CHECK_ERROR(DeviceError, y = vectorize([](float v) { return -v; })(x), "vectorize", "only on the CPU");
  CHECK(holds(y.to(cpu), {{1, 2}, {3, 4}}));
}

}  // namespace
}  // namespace weft::testing
