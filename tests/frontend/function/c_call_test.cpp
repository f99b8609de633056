// Written libraries, called from C. The calls are in caller.c, whose checks return the line that failed.

#include <doctest/doctest.h>

#include <complex>
#include <cstdint>
#include <thread>
#include <tuple>
#include <vector>

#include "tests/runtime/precompiled/toolchain.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {
namespace {

/// Its weights are a transposed view and one that runs backwards with gaps.
auto make_layer() {
  return [weights = noise({5, 8}, 1), bias = noise({10}, 2)](const auto& x) {
    return tanh(matmul(x, transpose(weights)) + bias(slice(_, _, -2)));
  };
}

fs::path build_caller(const Scratch& scratch) {
  Library first, second;
  first.add("add_row",
            compile([](const auto& x, const auto& row) { return x + row; }, spec<float>({-1, 3}), spec<float>({3})));
  first.add("reversed", compile([](const auto& x) { return flip(x); }, spec<std::int32_t>({-1})));
  second.add("peaks",
             compile([](const auto& x) { return std::tuple(max(x, 1), argmax(x, 1)); }, spec<float>({-1, -1})));
  second.add("layer", compile(make_layer(), spec<float>({-1, 8})));
  second.add("pick_scaled", compile([](const auto& z, const auto& ids, const auto& gain) { return z(ids) * gain; },
                                    spec<std::complex<float>>({-1}), spec<std::int32_t>({-1}), spec<float16>({})));
  first.write(scratch / "first");
  second.write(scratch / "second");
  return link_module(scratch / "caller.so",
                     fmt::format("-std=c99 -Wall -Wextra -Werror -pedantic -I{} {} {} {}", quote(scratch / ""),
                                 quote(WEFT_SOURCE_DIR "/tests/frontend/function/caller.c"), quote(scratch / "first.a"),
                                 quote(scratch / "second.a")));
}

const Module& caller() {
  // It stays loaded, since it holds the only pointers to what its functions decoded.
  static const Module module(build_caller(Scratch()), RTLD_NODELETE);
  return module;
}

int failed_line(const char* check) { return caller().function<int()>(check)(); }

TEST_CASE("captured weights are in the library, and first calls from many threads give the lambda's bits") {
  const auto call_layer = caller().function<int(const float*, std::int64_t, float*)>("call_layer");
  std::vector<Tensor<float>> inputs, outputs;
  for (const std::int64_t batch : {1, 2, 17, 20'000}) {
    inputs.push_back(noise({batch, 8}));
    outputs.push_back(noise({batch, 5}));
  }
  CHECK(plans_compiled_by([&] {
          std::vector<std::jthread> threads;
          threads.reserve(inputs.size());
          for (std::size_t i = 0; i < inputs.size(); ++i) {
            threads.emplace_back(call_layer, inputs[i].data(), inputs[i].shape(0), outputs[i].data());
          }
        }) == 0);
  for (std::size_t i = 0; i < inputs.size(); ++i) CHECK(holds(outputs[i], make_layer()(inputs[i])));
}

TEST_CASE("one program calls two libraries") { CHECK(failed_line("check_two_libraries") == 0); }

TEST_CASE("a bad argument gives a code and a message, and leaves the output untouched") {
  CHECK(failed_line("check_bad_arguments") == 0);
}

TEST_CASE("complex and 16-bit elements pass, and an index out of range gives its own code") {
  CHECK(failed_line("check_picking") == 0);
}

TEST_CASE("an empty batch needs no memory") { CHECK(failed_line("check_empty_batch") == 0); }

TEST_CASE("the output may be the input, or overlap it") { CHECK(failed_line("check_in_place") == 0); }

}  // namespace
}  // namespace weft::testing
