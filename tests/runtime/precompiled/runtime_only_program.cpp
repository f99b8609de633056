// runtime_only_test.cpp links this program with the JIT to record it, and then without. Its argument names a scene.

#include <cstdint>
#include <cstdio>
#include <string_view>

#include <weft/weft.hpp>

namespace {

using namespace weft;

Tensor<float> ramp(std::int64_t size) {
  Tensor x = empty<float>({size});
  for (float next = 0; float& element : x) element = next++;
  return x;
}

void show(const Tensor<float>& x) {
  for (const float element : x) std::printf("%g ", element);
  std::puts("");
}

void twice_plus_one(const View<float>& out, const View<const float>& x) { out.view() = 2 * x + 1; }

void recorded(std::int64_t size) {
  Tensor out = ramp(size);
  twice_plus_one(out, ramp(size));
  show(out);
}

void overlapping() {
  Tensor same = ramp(5), shifted = ramp(5), reversed = ramp(5);
  twice_plus_one(same, same);
  twice_plus_one(shifted(slice(1, _)), shifted(slice(_, -1)));
  twice_plus_one(reversed, flip(reversed));
  for (const Tensor<float>* x : {&same, &shifted, &reversed}) show(*x);
}

void unrecorded() {
  for (const std::int64_t size : {3, 3, 4}) {
    const Tensor x = ramp(size);
    Tensor out = ramp(size);
    try {
      out = x * x - x;  // The line that is named.
    } catch (const Error& error) {
      std::printf("threw: %s\n", error.what());
    }
    show(out);
  }
}

void empty_extents() {
  recorded(0);
  show(sum(empty<float>({2, 0}), 1));
}

void functions(std::int64_t size) {
  const Function centred = compile([](const auto& x) { return x - mean(x); }, spec<float>({-1}));
  const Function evens = compile([](const auto& x) { return x(slice(_, _, 2)) + x.size(); }, spec<float>({-1}));
  show(centred(ramp(size)).as<float>());
  show(evens(ramp(size)).as<float>());
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view scene = argc > 1 ? argv[1] : "";
  if (scene == "recorded") recorded(4);
  if (scene == "longer") recorded(6);
  if (scene == "single") recorded(1);
  if (scene == "overlapping") overlapping();
  if (scene == "unrecorded") unrecorded();
  if (scene == "functions") functions(4);
  if (scene == "longer_functions") functions(5);
  if (scene == "empty") empty_extents();
  std::printf("compiler %d, interpreted %d\n", static_cast<int>(has_compiler()), static_cast<int>(stats().interpreted));
}
