// The snippets of docs/guide/data.md.

#include <unistd.h>

#include <complex>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <weft/weft.hpp>

#include "../check.hpp"
#include "pages.hpp"

using namespace weft;

namespace {

void other_dtypes() {
  Tensor<float16> weights = {1, 2048};
  Tensor narrow = weights + 1;               // float16 [2, 2048]: 2049 is rounded
  Tensor wide = astype<float>(weights) + 1;  // float32 [2, 2049]

  static_assert(std::is_same_v<decltype(narrow), Tensor<float16>>);
  check(narrow, {2, 2048});
  check(wide, {2, 2049});

  Tensor<float> re = {3, 0}, im = {4, 1};
  Tensor z = make_complex(re, im);  // a Tensor<std::complex<float>>
  Tensor modulus = abs(z * z);      // float32 [25, 1]

  static_assert(std::is_same_v<decltype(z), Tensor<std::complex<float>>>);
  check(modulus, {25, 1});
}

void dtypes_at_run_time() {
  AnyTensor pixels = full({2}, 200, DType::UInt8);
  AnyLazy brighter = pixels + 100;                       // uint8, so it wraps to 44
  Tensor<float> values = brighter;                       // converts as assignment does
  View<std::uint8_t> typed = pixels.as<std::uint8_t>();  // throws unless that is the dtype

  check(brighter.dtype() == DType::UInt8);
  check(values, {44, 44});
  check(typed, {200, 200});
}

void growing() {
  Tensor track = empty<float>({0, 2});
  track.reserve({100, 2});
  track.extend({1, 2});            // one row
  track.extend({{3, 4}, {5, 6}});  // several
  track.shrink(2);                 // [[1, 2], [3, 4]], with room for 100 rows still

  check(track, {{1, 2}, {3, 4}});
  check(track.capacity() == 200);

  Tensor<std::string> names = {"ada", "bo"};
  names.extend("cy");

  check(to_string(names) == "['ada' 'bo' 'cy']");
}

void foreign_memory() {
  std::vector<int> rgb = {1, 2, 3, 4, 5, 6};
  View green = wrap(rgb, {2}, {3}, 1);  // shape, strides, offset: [2, 5]
  auto buffer = std::make_unique<float[]>(6);
  View owned = adopt(std::move(buffer), {2, 3});  // freed after its last view or expression

  check(green, {2, 5});
  check(owned, {{0, 0, 0}, {0, 0, 0}});
}

void files() {
  const std::filesystem::path folder =
      std::filesystem::temp_directory_path() / ("weft-guide-" + std::to_string(getpid()));
  std::filesystem::create_directory(folder);

  save(folder / "x.npy", arange<std::int16_t>(6));
  Tensor x = load<float>(folder / "x.npy");   // converts
  AnyTensor stored = load(folder / "x.npy");  // keeps the file's dtype

  check(x, {0, 1, 2, 3, 4, 5});
  check(stored.dtype() == DType::Int16);

  save(folder / "model.safetensors", {{"weight", x}, {"steps", stored}});
  auto model = load_all(folder / "model.safetensors", mapped);  // a std::map from name to AnyTensor
  View weight = model.at("weight").as<float>();

  save(folder / "model.safetensors", model, Metadata{{"format", "pt"}});
  Metadata notes = load_metadata(folder / "model.safetensors");
  std::vector<FileEntry> entries = list_entries(folder / "model.safetensors");  // names, dtypes and shapes

  std::filesystem::remove_all(folder);
  check(notes.at("format") == "pt");
  check(entries.at(0).name == "steps" && entries.at(0).dtype == DType::Int16);
  check(model.size() == 2);
  check(weight, {0, 1, 2, 3, 4, 5});
}

void dlpack() {
  Tensor<float> t = {1, 2, 3};
  DLManagedTensorVersioned* exported = to_dlpack_versioned(t);  // for another library, which calls its deleter
  AnyTensor imported = from_dlpack(exported);
  imported(0) = 10;  // t is now [10, 2, 3]

  check(t, {10, 2, 3});
}

}  // namespace

void data_page() {
  other_dtypes();
  dtypes_at_run_time();
  growing();
  foreign_memory();
  files();
  dlpack();
}
