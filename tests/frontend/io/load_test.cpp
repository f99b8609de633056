#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include <doctest/doctest.h>

#include <weft/weft.hpp>

#include "tests/frontend/io/scratch.hpp"

namespace weft::testing {

using namespace std::string_literals;

namespace {

template <class T>
bool holds(const Tensor<T>& tensor, const Shape& shape, const std::vector<T>& values) {
  return tensor.shape() == shape && std::ranges::equal(tensor, values);
}

}  // namespace

TEST_CASE("files that NumPy wrote in each format version load") {
  CHECK(holds(load<std::int16_t>(WEFT_SOURCE_DIR "/tests/frontend/io/data/version1.npy"), {2, 3}, {0, 1, 2, 3, 4, 5}));
  CHECK(holds(load<double>(WEFT_SOURCE_DIR "/tests/frontend/io/data/version2.npy"), {3}, {1.5, -2.25, 1e300}));
  CHECK(holds(load<bool>(WEFT_SOURCE_DIR "/tests/frontend/io/data/version3.npy"), {2, 3},
              {true, false, true, false, false, true}));
}

TEST_CASE("a path is a C string, a string, a view of one or a filesystem path") {
  const Scratch scratch;
  const fs::path path = scratch.holding(npy(dict("|u1", "()"), "\7"));
  const std::string longer = path.string() + ".old";
  CHECK(load<int>(path)() == 7);
  CHECK(load<int>(path.c_str())() == 7);
  CHECK(load<int>(path.string())() == 7);
  CHECK(load<int>(std::string_view(longer).substr(0, path.native().size()))() == 7);
}

TEST_CASE("byte order is obeyed") {
  const Scratch scratch;
  CHECK(holds(load<int>(scratch.holding(npy(dict(">i4", "(2,)"), "\0\0\0\1\0\0\1\2"s))), {2}, {1, 258}));
  CHECK(holds(load<int>(scratch.holding(npy(dict("<i4", "(2,)"), "\1\0\0\0\2\1\0\0"s))), {2}, {1, 258}));
  CHECK(holds(load<std::uint16_t>(scratch.holding(npy(dict(">u2", "(1,)"), "\1\2"))), {1}, {258}));
  CHECK(holds(load<std::int8_t>(scratch.holding(npy(dict(">i1", "(2,)"), "\1\2"))), {2}, {1, 2}));
}

TEST_CASE("a column-major file gives a row-major tensor") {
  const Scratch scratch;
  const fs::path path = scratch.holding(npy(dict("|u1", "(2, 3)", "True"), "\0\3\1\4\2\5"s));
  CHECK(holds(load<float>(path), {2, 3}, {0, 1, 2, 3, 4, 5}));
  const AnyTensor any = load(path);
  CHECK(any.is_contiguous());
  CHECK(holds(Tensor(any.as<std::uint8_t>()), {2, 3}, {0, 1, 2, 3, 4, 5}));
}

TEST_CASE("the header may be spelled and padded in any way") {
  const Scratch scratch;
  for (const std::string& text : {
           R"({"shape": (1, 2), "fortran_order": False, "descr": "<i2"})"s,
           "{'descr':'<i2','fortran_order':False,'shape':(1,2,)}"s,
           "{u'descr': u'<i2', u'fortran_order': False, u'shape': (1L, 2L), }"s,
           " {\n\t'descr' : '''<i2''' , # a comment\r\n 'fortran_order' : True , 'shape' : ( +1 , 2 ) }"s,
           dict("=i2", "(1, 2)"),
           dict("i2", "(1, 2)"),
           dict("<h", "(1, 2)"),
           dict("int16", "(1, 2)") + std::string(5, '\0'),
           dict("<i2", "(1, 2)") + std::string(60'001, ' '),
       }) {
    for (const int version : {1, 2, 3}) {
      CAPTURE(text.substr(0, 100));
      const AnyTensor any = load(scratch.holding(npy(text, "\5\0\6\0"s, version)));
      CHECK(holds(Tensor(any.as<std::int16_t>()), {1, 2}, {5, 6}));
    }
  }
  CHECK(load(scratch.holding(npy(dict("|u1", "()") + std::string(70'000, ' '), "\1", 2))).size() == 1);
}

TEST_CASE("any byte but zero is true") {
  const Scratch scratch;
  for (const char* descr : {"|b1", "?", "bool"}) {
    const Tensor flags = load<bool>(scratch.holding(npy(dict(descr, "(4,)"), "\0\1\2\xFF"s)));
    CHECK(std::string(reinterpret_cast<const char*>(flags.data()), 4) == "\0\1\1\1"s);
  }
}

TEST_CASE("empty arrays, and the highest rank") {
  const Scratch scratch;
  CHECK(load(scratch.holding(npy(dict("<f4", "(0,)")))).shape() == Shape{0});
  CHECK(load<double>(scratch.holding(npy(dict(">f4", "(2, 0, 3)", "True")))).shape() == Shape{2, 0, 3});
  const Shape ones(std::vector<int>(max_rank, 1));
  CHECK(load(scratch.holding(npy(dict("|u1", to_string(ones)), "\1"))).shape() == ones);
}

TEST_CASE("what follows the first array is ignored, as in NumPy") {
  const Scratch scratch;
  const std::string first = npy(dict("|u1", "(1,)"), "\1");
  CHECK(holds(load<std::uint8_t>(scratch.holding(first + first)), {1}, {1}));
}

TEST_CASE("load<T> converts by the rule of assignment") {
  const Scratch scratch;
  save(scratch / "real.npy", Tensor<double>{0.1, 2});
  CHECK(holds(load<float>(scratch / "real.npy"), {2}, {0.1F, 2}));
  const std::string message = message_of<TypeError>([&] { return load<int>(scratch / "real.npy"); });
  for (const char* part : {"real.npy", "float64", "int32", "astype"}) CHECK_MENTIONS(message, part);

  save(scratch / "whole.npy", Tensor<std::int64_t>{-1, 258});
  CHECK(holds(load<double>(scratch / "whole.npy"), {2}, {-1, 258}));
  CHECK(holds(load<std::int16_t>(scratch / "whole.npy"), {2}, {-1, 258}));
  CHECK_THROWS_AS(void(load<std::uint8_t>(scratch / "whole.npy")), TypeError);
  CHECK_THROWS_AS(void(load<bool>(scratch / "whole.npy")), TypeError);
}

TEST_CASE("float16 widens when a float is asked for") {
  const Scratch scratch;
  const fs::path path = scratch.holding(npy(dict(">f2", "(4,)"), "\x3C\x00\xFB\xFF\x00\x01\x7C\x00"s));
  CHECK(holds(load<float>(path), {4}, {1, -65504, 0x1p-24F, INFINITY}));
  CHECK(holds(load<double>(path), {4}, {1, -65504, 0x1p-24, HUGE_VAL}));
  CHECK(load(path).as<float16>()(1) == -65504);
  CHECK_MENTIONS(message_of<TypeError>([&] { return load<int>(path); }), "float16");
}

TEST_CASE("loading and saving stored elements evaluates nothing") {
  const Scratch scratch;
  const fs::path path = scratch.holding(npy(dict(">u2", "(2, 2)"), "abcdefgh"));
  const Stats before = stats();
  const Tensor loaded = load<std::uint16_t>(path);
  save(path, loaded);
  save(path, loaded[1]);
  save(path, load(path));
  save(path, transpose(loaded));
  CHECK(stats().compiled == before.compiled);
  CHECK(stats().interpreted == before.interpreted);
}

}  // namespace weft::testing
