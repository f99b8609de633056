// Operands whose dtype is known only at run time.

#include <complex>
#include <cstdint>
#include <vector>

#include "tests/support/checks.hpp"

namespace weft::testing {
namespace {

TEST_CASE("an AnyTensor is an operand, and promotes at run time") {
  const AnyTensor pixels = Tensor<std::uint8_t>{{1, 2}, {3, 200}};
  const Tensor<float> gain = {0.5, 2};
  const AnyLazy scaled = pixels * gain + 1;
  CHECK(holds(scaled.as<float>(), {{1.5, 5}, {2.5, 401}}));
  CHECK(explain(sum(scaled, 1)).kernels == 1);
  CHECK(holds(eval(pixels + 100).as<std::uint8_t>(), {{101, 102}, {103, 44}}));
  CHECK(holds(clip(pixels, -5, 300).as<std::uint8_t>(), {{1, 2}, {3, 200}}));
  CHECK(holds(pow(pixels[0], 2).as<std::uint8_t>(), {1, 4}));
  CHECK(holds(imag(pixels[0]).as<std::uint8_t>(), {0, 0}));
  CHECK(holds(astype<int>(transpose(pixels))(_, 0), {1, 2}));
  CHECK(holds(sum(reshape(pixels, {4, 1}), 0).as<std::uint64_t>(), {206}));
  CHECK(holds(pixels(pixels > 2).as<std::uint8_t>(), {3, 200}));
  CHECK(astype(pixels, DType::Int16).dtype() == DType::Int16);
  CHECK(array_equal(pixels, pixels * 1.0));
  CHECK(allclose(scaled, scaled + 1e-9));
  CHECK(to_string(pixels[0] + 1) == "[2 3]");

  AnyLazy total = pixels;
  total += 0.5;
  const auto [any, typed] = eval(total, gain);
  CHECK(any.as<double>()(1, 1) == 200.5);
  CHECK(typed(1) == 2);
  CHECK(eval(std::vector<AnyLazy>{pixels, gain})[1].dtype() == DType::Float32);
}

TEST_CASE("what would not compile throws TypeError, and changes nothing") {
  const AnyTensor reals = Tensor<float>{1.5, 2};
  const AnyTensor bytes = Tensor<std::uint8_t>{1, 2};
  const AnyTensor z = zeros({2}, DType::Complex64);
  Tensor<int> counts = {7, 8};
  CHECK_ERROR(TypeError, reals & reals, "bitwise_and", "float32");
  CHECK_ERROR(TypeError, z < z, "less", "complex64");
  CHECK_ERROR(TypeError, max(z), "max", "complex64");
  CHECK_ERROR(TypeError, bytes + 300, "300", "uint8");
  CHECK_ERROR(TypeError, (reals + 1).as<double>(), "float32", "float64");
  CHECK_ERROR(TypeError, Tensor<int>(reals), "float32", "int32", "astype");
  CHECK_ERROR(TypeError, Lazy<float>(z), "complex64", "astype");
  CHECK_ERROR(TypeError, counts = reals, "astype");
  CHECK_ERROR(TypeError, counts += reals, "astype");
  CHECK_ERROR(TypeError, assign(into(counts, bytes), 0, reals), "astype");
  CHECK_ERROR(TypeError, assign(std::vector{bytes}, std::vector{reals}), "astype");
  CHECK_ERROR(TypeError, bytes(ellipsis) = 300, "300", "uint8");
  CHECK_ERROR(TypeError, bytes /= 2, "float64", "uint8");
  CHECK(holds(counts, {7, 8}));
  CHECK(holds(bytes.as<std::uint8_t>(), {1, 2}));
}

TEST_CASE("an AnyTensor is written as a view is") {
  Tensor<float> x = {{1, 2}, {3, 4}};
  AnyTensor any = x;
  CHECK(any.data() == x.data());
  any += 1;
  any(0, 1) = 10;
  any(_, 0) = any(_, 1);
  CHECK(holds(x, {{10, 10}, {5, 5}}));
  assign(into(any[0], any[1]), any[1], 2);
  CHECK(holds(x, {{5, 5}, {2, 2}}));
  CHECK_ERROR(IndexError, any(2, 0), "2");

  any = any * 2;
  CHECK(any.data() != x.data());
  const Tensor<double> doubled = any;
  CHECK(holds(doubled, {{10, 10}, {4, 4}}));
  const float* const elements = x.data();
  CHECK(AnyTensor(std::move(x)).data() == elements);
}

TEST_CASE("item gives a double only where that is exact") {
  const AnyTensor large = Tensor<std::int64_t>{3, INT64_MAX};
  CHECK(item(large(0)) == 3);
  CHECK(item(all(large > 0)));
  CHECK(item<std::int64_t>(large(1)) == INT64_MAX);
  CHECK_ERROR(TypeError, item(large(1)), "item<T>");
  CHECK_ERROR(TypeError, item<int>(large(0) * 0.5), "float64");
  CHECK_ERROR(ShapeError, item(large), "(2,)");
}

TEST_CASE("tensors and sequences take a dtype at run time") {
  CHECK(holds(ones({2}, DType::Int8).as<std::int8_t>(), {1, 1}));
  CHECK(full({1}, std::complex(1.0, 2.0), DType::Complex64).as<std::complex<float>>()(0).imag() == 2);
  CHECK(holds(full_like(empty({2}, DType::Int32), 5).as<int>(), {5, 5}));
  CHECK(zeros_like(arange(3), DType::Float16).nbytes() == 6);
  CHECK(holds(arange(1, 6, 2, DType::Float32).as<float>(), {1, 3, 5}));
  CHECK(holds(linspace(0, 1, 3, DType::Float32).as<float>(), {0, 0.5, 1}));
  CHECK(holds(eye(2, DType::Bool).as<bool>(), {{true, false}, {false, true}}));
  CHECK_ERROR(TypeError, full({1}, 0.5, DType::Int32), "full", "int32");
  CHECK_ERROR(TypeError, arange(0.5, DType::Int32), "arange", "int32");
}

TEST_CASE("the standard's functions on dtypes") {
  Tensor<std::int8_t> bytes = {1, 2};
  CHECK(result_type(bytes, DType::UInt8, DType::Float16) == DType::Float32);
  CHECK(result_type(bytes, 1000) == DType::Int8);
  CHECK(result_type(bytes, 0.5F) == DType::Float64);
  CHECK(can_cast(bytes, DType::Float16));
  CHECK_FALSE(can_cast(DType::Int8, DType::UInt64));
  CHECK_FALSE(can_cast(DType::Float64, DType::Complex64));
  CHECK(isdtype(DType::UInt8, "integral"));
  CHECK(isdtype(DType::BFloat16, {"bool", Kind::Float}));
  CHECK_FALSE(isdtype(DType::Bool, {"numeric", DType::Int8}));
  CHECK_ERROR(TypeError, isdtype(DType::Bool, "whole"), "isdtype", "whole");
  CHECK(finfo<float16>().max == 65504);
  CHECK(finfo(DType::Complex64).eps == 0x1p-23);
  CHECK(iinfo(bytes).min == -128);
  CHECK(iinfo<std::uint64_t>().max == UINT64_MAX);
  CHECK_ERROR(TypeError, finfo(bytes), "finfo", "int8");
  CHECK_ERROR(TypeError, iinfo(DType::Bool), "iinfo", "bool");

  CHECK(asarray(bytes).data() == bytes.data());
  CHECK(asarray(bytes, DType::Int8).data() == bytes.data());
  CHECK(holds(asarray<int>({1.5, -2.5}), {1, -2}));
  CHECK(holds(asarray(std::vector{1, 2}, DType::Float32).as<float>(), {1, 2}));
  CHECK(asarray(2.5).ndim() == 0);
}

}  // namespace
}  // namespace weft::testing
