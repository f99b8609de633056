// A failed allocation throws std::bad_alloc and leaves everything usable, wherever it comes.

#include <dlpack/dlpack.h>
#include <doctest/doctest.h>

#include <complex>
#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "tests/faults/allocation_sweep.hpp"
#include "tests/runtime/precompiled/kernels.hpp"
#include "tests/support/child_process.hpp"
#include "tests/support/memory_cap.hpp"

namespace weft::testing {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;

/// Values in no order, made without an evaluation.
Tensor<float> scrambled(const Shape& shape) {
  Tensor<float> values = empty<float>(shape);
  for (int i = 0; float& value : values) value = static_cast<float>(++i * 37 % 101) / 16;
  return values;
}

Action with_shape(const Shape& shape) {
  return [shape](Operands& x) {
    x.a = scrambled(shape);
    x.target = scrambled(shape);
  };
}

/// For what writes the target in several steps, with an allocation between them.
Operation in_steps(Operation operation) {
  operation.keeps_old_values = false;
  return operation;
}

std::vector<Operation> assignments() {
  return {
      {"in place", [](Operands& x) { x.target += x.a * 2; }},
      {"a new shape", [](Operands& x) { x.other = exp(x.a) + x.other; }},
      {"a copy", [](Operands& x) { x.other = x.a; }},
      {"several targets", [](Operands& x) { assign(into(x.target, x.other), x.target + x.a, x.target * x.other); }},
      {"targets that overlap",
       [](Operands& x) { assign(into(x.other(slice(0, 2)), x.other(slice(1, 3))), x.a(0, slice(0, 2)), 5); }},
      {"a source that overlaps", [](Operands& x) { x.target += transpose(x.target); }},
      {"scratch", [](Operands& x) { x.target = softmax(x.target, -1); }, with_shape({4, 40})},
      {"a temporary", [](Operands& x) { x.target = matmul(x.target, x.a) - sum(x.a); }, with_shape({9, 9})},
      {"complex numbers", [](Operands& x) { x.target = abs(make_complex(x.a, x.target) * x.a); }},
      {"an item", [](Operands& x) { x.other(0) = item(max(x.a * x.target)); }},
      {"a gather", [](Operands& x) { x.target = x.target(x.indices) + 1; }},
      {"a scatter", [](Operands& x) { x.target(x.indices) += x.a; }},
      {"a mask as an index", [](Operands& x) { x.other = x.a(x.a > 3); }},
      {"joining", [](Operands& x) { x.other = concat({pad(x.other, 1), split(x.weights, 3)[1]}); }},
      {"einsum", [](Operands& x) { x.other = einsum("ij,jk,k->i", x.a, x.target, x.other); }},
      {"random numbers", [](Operands& x) { x.target = Generator(1).uniform<float>({3, 3}); }},
  };
}

std::vector<Operation> routines() {
  return {
      {"a sort into a new shape", [](Operands& x) { x.other = sort(x.a); }, with_shape({3, 50})},
      {"a sort of its own target", [](Operands& x) { x.target = sort(x.target); }, with_shape({3, 50})},
      in_steps({"a sort in place", [](Operands& x) { x.target = sort(x.a); }, with_shape({3, 50})}),
      {"a median", [](Operands& x) { x.other = median(x.a, 1); }, with_shape({2, 200})},
      {"a search", [](Operands& x) { x.other = astype<float>(searchsorted(x.weights, x.a)); }},
      {"unique values", [](Operands& x) { x.other = std::move(unique_all(x.a).values); }},
      {"a histogram", [](Operands& x) { x.other = astype<float>(histogram(x.a, 4).counts); }},
  };
}

std::vector<Operation> storage() {
  const Action hold_view = [](Operands& x) { x.held.emplace_back(x.target[2]); };
  return {
      {"a pooled block", [](Operands& x) { x.other = full<float>({10'000}, 2); }},
      {"a mapped block", [](Operands& x) { x.other(0) = zeros<float>({1 << 20})(5); }},
      {"extend", [](Operands& x) { x.target.extend(x.target[0] * 2); }},
      {"extend within the capacity", [](Operands& x) { x.target.extend(x.other + 1); },
       [=](Operands& x) {
         x.target.reserve(100);
         hold_view(x);
       }},
      {"extend with zeros", [](Operands& x) { x.target.extend(100); }},
      {"shrink under a view", [](Operands& x) { x.target.shrink(1); }, hold_view},
      in_steps({"resize and the first use",
                [](Operands& x) {
                  x.target.resize({5, 3});
                  x.target(slice(3, _)) = 0;
                }}),
      {"adopt", [](Operands& x) { x.other = adopt(std::make_unique<float[]>(4), {4}); }},
      {"DLPack",
       [](Operands& x) {
         const auto destroy = [](DLManagedTensor* managed) { managed->deleter(managed); };
         std::unique_ptr<DLManagedTensor, decltype(destroy)> exported(to_dlpack(x.a + 1), destroy);
         const AnyTensor imported = from_dlpack(exported.get());
         static_cast<void>(exported.release());
         x.target = imported;
       }},
      {"assigning objects", [](Operands& x) { x.words = flip(x.words); }},
      {"extending objects", [](Operands& x) { x.words.extend(x.words); }},
      {"building a Lazy",
       [](Operands& x) {
         Lazy<float> chain = x.a;
         for (int step = 0; step < 20; ++step) chain = transpose(chain) + x.a;
         x.target = chain;
       }},
      {"destroying a Lazy", [](Operands& x) { x.held.clear(); },
       [](Operands& x) {
         x.held.emplace_back(x.a);
         for (int step = 0; step < 20; ++step) x.held[0] = x.held[0] + scrambled({3});
       }},
  };
}

std::vector<Operation> masked_writes() {
  const Action mask = [](Operands& x) { x.partial = masked(x.a, x.a > 4); };
  return {
      {"masked, in place", [](Operands& x) { x.partial += masked(x.target, x.target < -7); }, mask},
      {"masked, a new shape", [](Operands& x) { x.partial = mean(x.partial, 1); }, mask},
      {"masked, through indices", [](Operands& x) { x.partial(x.indices) = x.target; }, mask},
  };
}

std::vector<Operation> gradients() {
  const Action start = [](Operands& x) { x.weights.set_requires_grad(true); };
  const Action compute = [=](Operands& x) {
    start(x);
    x.other = x.weights * x.weights;
    x.target = x.a * x.other;
  };
  const Action finish = [](Operands& x) { backward(sum(x.target)); };
  return {
      {"grad", [](Operands& x) { x.other = grad(sum(tanh(matmul(x.a, x.other))), x.other); }},
      {"set_requires_grad", start},
      {"a first write on the tape", [](Operands& x) { x.target *= x.weights; }, start, finish},
      {"a write to a part on the tape", [](Operands& x) { x.target[1] *= x.weights; }, compute, finish},
      {"several writes on the tape",
       [](Operands& x) { assign(into(x.target[0], x.target[2], x.other), x.target[2] * x.other, 1, x.a * x.other); },
       compute, finish},
      {"backward", finish, compute},
      {"destroying the tape",
       [](Operands& x) {
         x.other = Tensor<float>();
         x.target = Tensor<float>();
       },
       [=](Operands& x) {
         compute(x);
         for (int step = 0; step < 3; ++step) x.target[step] *= x.other;
       }},
  };
}

struct Streamed {
  friend std::ostream& operator<<(std::ostream& out, const Streamed& /*value*/) {
    return out << "a text that is too long for a string to hold in itself";
  }
};

std::vector<Operation> printing() {
  return {
      {"printing numbers", [](Operands& x) { x.text = to_string(x.a / 7); }},
      {"printing objects", [](Operands& x) { x.text = to_string(x.words) + to_string(zeros<Streamed>({2})); }},
  };
}

/// On one thread, so that no worker keeps memory of its own.
void check_all(const std::vector<Operation>& operations) {
  const SavedSettings saved;
  set_num_threads(1);
  for (const Operation& operation : operations) {
    for (const Backend choice : {Backend::jit, Backend::interpreter}) {
      INFO(operation.name, std::string(choice == Backend::jit ? ", compiled" : ", interpreted"));
      set_backend(choice);
      CHECK(survives_without_leak(operation));
      if (choice == Backend::jit) CHECK(survives_shortages(operation, Start::Warm, {12}));
    }
  }
}

TEST_CASE("assignments") { check_all(assignments()); }
TEST_CASE("sorts and searches") { check_all(routines()); }
TEST_CASE("storage") { check_all(storage()); }
TEST_CASE("masked tensors") { check_all(masked_writes()); }
TEST_CASE("gradients and the tape") { check_all(gradients()); }
TEST_CASE("printing") { check_all(printing()); }

TEST_CASE("files") {
  const Scratch scratch;
  const Operands stored;
  std::vector<Operation> operations = {
      {"loading .npy", [&](Operands& x) { x.target = load<double>(scratch / "in.npy")(0, 0) * x.a; }},
      {"mapping .npy", [&](Operands& x) { x.target = load<float>(scratch / "in.npy", mapped); }}};
  save(scratch / "in.npy", stored.a);
  for (const std::string suffix : {".npz", ".safetensors"}) {
    const Compressed compression(suffix == ".npz");
    const fs::path in = scratch / ("in" + suffix), out = scratch / ("out" + suffix);
    save(in, {{"a", stored.a}, {"b", stored.indices}}, compression);
    operations.push_back({"loading " + suffix, [=](Operands& x) { x.target = load_all(in).at("a"); }});
    operations.push_back({.name = "saving " + suffix,
                          .work = [=](Operands& x) { save(out, {{"a", x.a}, {"b", x.target}}, compression); },
                          .after =
                              [=](Operands& x) {
                                x.other = load<float>(out, "b");
                                fs::remove(out);
                              }});
  }
  for (const Operation& operation : operations) {
    INFO(operation.name);
    CHECK(survives_without_leak(operation));
  }
  CHECK(scratch.entries() == 3);
}

TEST_CASE("a failed call is recorded when it is made again") {
  const Scratch scratch;
  const auto start = [&, files = 0](Operands& /*x*/) mutable {
    set_record_file((scratch / std::to_string(++files)).string());
  };
  const auto finish = [](Operands& x) {
    x.text = std::to_string(runtime::read_recording(record_file()).size());
    set_record_file("");
  };
  CHECK(survives_shortages({"recording", [](Operands& x) { x.target -= x.a; }, start, finish}, Start::Cold));
}

TEST_CASE("threads") {
  const SavedSettings saved;
  set_num_threads(3);
  const Operation operations[] = {
      {"scratch", [](Operands& x) { x.target = softmax(x.target, -1); }, with_shape({64, 512})},
      {"a sort", [](Operands& x) { x.other = sort(x.a); }, with_shape({12, 512})}};
  for (const Operation& operation : operations) {
    INFO(operation.name);
    CHECK(survives_shortages(operation, Start::Cold, {12}));
    // The threads of a forked child are new at each call, and so have no scratch yet.
    CHECK(succeeds_after_fork([&] { return static_cast<bool>(survives_shortages(operation, Start::Warm, {12})); }));
  }
}

TEST_CASE("the compiler") {
  const Operation operation{"softmax", [](Operands& x) { x.target = softmax(x.target, -1) * 3; }};
  const SavedSettings saved;
  SUBCASE("its passes") {
    CHECK(survives_without_leak({"explain", [](Operands& x) { x.text = explain(sum(x.a * x.other, 0)).loops(); }}));
  }
  SUBCASE("compiling, and dropping code") {
    set_code_cache_limit(0);
    CHECK(survives_shortages(operation, Start::Warm, {30, 1500}));
  }
  SUBCASE("the disk cache") {
    const Scratch scratch;
    set_code_cache_limit(0);
    set_cache_dir((scratch / "cache").string());
    const std::int64_t loaded = stats().loaded;
    CHECK(survives_shortages(operation, Start::Warm));
    CHECK(stats().loaded > loaded);
    set_cache_dir("off");
  }
}

TEST_CASE("precompiled plans and functions") {
  const Operation operation{"precompiled", [](Operands& x) { x.target = cos(x.target) - max(x.a, 0); }};
  const Kernels kernels(record([&] { static_cast<void>(Reference(operation)); }));
  const Stats used = counted([&] { CHECK(survives_without_leak(operation)); });
  CHECK(used.precompiled > 0);
  CHECK(used.compiled == 0);

  const Function function = compile([](const auto& x) { return x - sum(x); }, spec<float>({-1, 3}));
  CHECK(survives_without_leak({"a function", [&](Operands& x) { x.target = function(x.a); }}));
}

TEST_CASE("profiling") {
  std::optional<Profiler> profiler;
  const Action start = [&](Operands& /*x*/) { profiler.emplace(); };
  const Action report = [&](Operands& x) { x.text = profiler->report().rows.empty() ? "no rows" : "rows"; };
  const Action evaluate = [](Operands& x) { x.target -= sum(x.a, 0); };
  CHECK(survives_shortages({"evaluating", evaluate, start, report}, Start::Cold));
  const Action start_and_evaluate = [&](Operands& x) {
    start(x);
    evaluate(x);
  };
  CHECK(survives_shortages({"reporting", report, start_and_evaluate}, Start::Warm));
}

TEST_CASE("a failure while a new call is remembered leaves the known ones working") {
  const SavedSettings saved;
  set_specialization(Specialization::never);
  constexpr int known = 64;
  std::vector<Tensor<float>> tensors;
  for (int length = 5; std::ssize(tensors) < known + 16; ++length) tensors.push_back(ones<float>({length}));
  const auto negate_known_twice = [&] {
    for (int turn = 0; turn < 2 * known; ++turn) tensors[turn / 2] = -tensors[turn / 2];
  };
  negate_known_twice();
  for (Tensor<float>& fresh : std::span(tensors).subspan(known)) {
    std::int64_t point = 0;
    while (failing_allocator.run({point++}, [&] { fresh = -fresh; }).has_thrown) negate_known_twice();
    CHECK(fresh(0) == -1);
  }
  for (const Tensor<float>& tensor : std::span(tensors).first(known)) CHECK(tensor(0) == 1);
}

TEST_CASE("a generic plan goes on serving when there is no memory to specialise it") {
  Tensor<int> counts;
  for (const int length : {5, 6, 7, 8}) {
    counts = zeros<int>({length});
    counts = (counts ^ 0) + 1;
  }
  const auto count_up = [&] {
    for (int call = 0; call < 5000; ++call) counts = (counts ^ 0) + 1;
  };
  const Outcome outcome = failing_allocator.run({0, true}, count_up);
  CHECK(outcome.allocations > 0);
  CHECK_FALSE(outcome.has_thrown);
  CHECK(counts(0) == 5001);
}

CHILD_CASE("first calls") {
  const Operation operation{"first", [](Operands& x) { x.target = tanh(x.target) * x.weights; },
                            [](Operands& x) { x.weights.set_requires_grad(true); },
                            [](Operands& x) { backward(sum(x.target)); }};
  // Each attempt needs a process in which weft has done nothing, so only a copy of this one may count.
  void* const page = mmap(nullptr, sizeof(Outcome), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  REQUIRE(page != MAP_FAILED);
  auto& outcome = *static_cast<Outcome*>(page);
  const auto survives = [&](Shortage shortage) {
    return succeeds_after_fork([&] {
      const Attempt attempt(operation, shortage, Start::Warm);
      outcome = attempt.outcome;
      return static_cast<bool>(attempt.judge(operation, Reference(operation)));
    });
  };
  REQUIRE(survives({}));
  for (const std::int64_t point : Sample{12, 600}.below(outcome.allocations)) {
    CAPTURE(point);
    CHECK(survives({point, true}));
  }
}

TEST_CASE("the first call of a process") {
  CHECK(passes_in_child("first calls", "WEFT_BACKEND=interpreter"));
  CHECK(passes_in_child("first calls"));
}

TEST_CASE("LLVM takes well under the headroom that is found for it") {
  const SavedSettings saved;
  const Tensor<float> x = scrambled({37, 45});
  const Tensor<int> picks = {5, 3, 1};
  const int steps = is_soak() ? 400 : 60;
  const std::function<Lazy<float>(const Lazy<float>&)> bodies[] = {
      [&](const Lazy<float>& y) { return sin(y) + x; },
      [&](const Lazy<float>& y) { return y * 2 + x(picks(0), slice(_, _, -1)) + roll(x, 1, 1); },
      [&](const Lazy<float>& y) { return astype<float>(astype<bfloat16>(y) * astype<bfloat16>(x)); },
      [&](const Lazy<float>& y) { return y - max(y, -1, keepdims); }};
  for (const auto& body : bodies) {
    Lazy<float> chain = x;
    for (int step = 0; step < (&body == &bodies[3] ? steps / 4 : steps); ++step) chain = body(chain);
    const double share = failing_allocator.share_of_headroom_used_by([&] { static_cast<void>(eval(chain)); });
    CHECK(share > 0);
    CHECK(share < 0.5);
    if (is_soak()) fmt::print("LLVM took {:.0f}% of its headroom\n", 100 * share);
  }
}

/// Whether `work`, with room for only `spare` more bytes, gives the right target or throws and leaves the old one.
/// Either way it must then work without the cap.
bool survives_cap(const Operation& operation, std::size_t spare, bool& has_thrown) {
  Operands operands;
  operation.before(operands);
  try {
    const MemoryCap cap(mapped_bytes() + spare);
    operation.work(operands);
    has_thrown = false;
  } catch (const std::bad_alloc&) {
    has_thrown = true;
  }
  const std::string state = state_of(operands);
  if (has_thrown) operation.work(operands);
  const Reference reference(operation);
  return (!has_thrown || state == reference.before) && state_of(operands) == reference.after;
}

/// Finely at first, where the allocator itself runs dry, and on to more than LLVM or four workers need.
std::vector<std::size_t> spare_amounts() {
  std::vector<std::size_t> amounts;
  for (std::size_t spare = 0; spare < 400 * mebibyte; spare += spare / (is_soak() ? 50 : 2) + mebibyte / 8)
    amounts.push_back(spare);
  return amounts;
}

CHILD_CASE("compiling under caps") {
  const Operation operation{"attention", [](Operands& x) { x.target = softmax(matmul(x.a, x.target), -1); },
                            with_shape({20, 20})};
  for (const std::size_t spare : spare_amounts()) {
    CAPTURE(spare);
    const auto survives = [&] {
      bool has_thrown = false;
      const bool is_right = survives_cap(operation, spare, has_thrown);
      return is_right && (has_thrown ? spare < 256 * mebibyte : spare > 16 * mebibyte);
    };
    CHECK(succeeds_after_fork(survives));
    CHECK(succeeds_after_fork([&] {
      bool is_right = false;
      std::thread([&] { is_right = survives(); }).join();
      return is_right;
    }));
  }
}

CHILD_CASE("starting workers under a cap") {
  const Operation operation{"threaded", [](Operands& x) { x.target = softmax(x.target, -1); }, with_shape({128, 512})};
  set_num_threads(1);
  static_cast<void>(Attempt(operation, {}, Start::Warm));
  set_num_threads(4);
  bool has_thrown = false;
  const std::size_t spare = std::stoull(std::getenv("WEFT_TEST_SPARE"));
  CHECK(survives_cap(operation, spare, has_thrown));
  if (spare > 4 * mebibyte) CHECK_FALSE(has_thrown);
}

TEST_CASE("under a real cap on memory" * doctest::skip(!can_cap_memory)) {
  CHECK(passes_in_child("compiling under caps"));
  // oneTBB is not used after a fork, so each of these is a new process.
  for (const std::size_t spare : spare_amounts())
    CHECK(passes_in_child("starting workers under a cap", fmt::format("WEFT_TEST_SPARE={}", spare)));
  if (is_soak()) fmt::print("{} failed allocations and {} caps survived\n", failures_survived, spare_amounts().size());
}

}  // namespace
}  // namespace weft::testing
