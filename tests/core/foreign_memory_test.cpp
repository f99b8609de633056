#include <dlpack/dlpack.h>
#include <doctest/doctest.h>

#include <algorithm>
#include <complex>
#include <cstdint>
#include <memory>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include <weft/weft.hpp>

#include "frontend/tensor/dlpack_versioned.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"

namespace weft::testing {
namespace {

TEST_CASE("a deleter runs once, after the last view or expression") {
  int values[] = {1, 2, 3, 4};
  int calls = 0;
  const auto deleter = [&](const int* data) { calls += data == values ? 1 : 100; };
  {
    const auto doubled = adopt(values, {2, 2}, {1, 2}, deleter)[0] * 2;
    CHECK(holds(doubled, {2, 6}));
    CHECK(calls == 0);
  }
  CHECK(calls == 1);
  CHECK_ERROR(ShapeError, adopt(values, {2, 2}, {1}, deleter), "adopt", "(2, 2)");
  CHECK_ERROR(ShapeError, adopt(values, {2}, ByteStrides{3}, deleter), "adopt", "(3,)");
  CHECK(calls == 3);
}

TEST_CASE("adopt keeps a smart pointer") {
  const std::shared_ptr<const int> shared = std::make_shared<int>(5);
  View<const int> view = adopt(shared, {3}, {0});
  CHECK(holds(view, {5, 5, 5}));
  CHECK(shared.use_count() == 2);
  view = adopt(std::make_unique<int[]>(2), {2});
  CHECK(holds(view, {0, 0}));
  CHECK(shared.use_count() == 1);
}

TEST_CASE("a window on a buffer has any strides and offset, and stays within it") {
  std::vector<int> values = {0, 1, 2, 3, 4, 5};
  CHECK(holds(wrap(values, {2, 2}, {-3, 1}, 4), {{4, 5}, {1, 2}}));
  CHECK(holds(wrap(std::span(values), {2}, ByteStrides{16}, 1), {1, 5}));
  CHECK(wrap(values, {0}, {1}, 6).size() == 0);
  CHECK_ERROR(ShapeError, wrap(values, {2, 2}, {3, 1}, 2), "(2, 2)", "(3, 1)", "offset 2", "6 elements");
  CHECK_ERROR(ShapeError, wrap(values, {2}, {-1}), "outside");
  CHECK_ERROR(ShapeError, wrap(values, {}, {}, 6), "outside");
  CHECK_ERROR(ShapeError, wrap(values, {1}, {1}, INT64_MIN), "outside");
  int array[4] = {};
  CHECK_ERROR(ShapeError, wrap(array, {3}, {2}), "4 elements");
}

TEST_CASE("complex elements need only the alignment of their parts") {
  alignas(8) float parts[] = {0, 1, 2};
  CHECK(wrap(reinterpret_cast<std::complex<float>*>(parts + 1), {1})(0) == std::complex<float>(1, 2));
}

TEST_CASE("wrap takes what is shaped like an mdspan") {
  struct ColumnMajor {
    static constexpr std::size_t rank() { return 2; }
    [[nodiscard]] int* const& data_handle() const { return data; }
    [[nodiscard]] static std::size_t extent(std::size_t axis) { return axis + 2; }
    [[nodiscard]] static std::size_t stride(std::size_t axis) { return axis + 1; }
    [[nodiscard]] bool is_strided() const { return data != nullptr; }
    int* data;
  };
  int values[] = {0, 1, 2, 3, 4, 5};
  CHECK(holds(wrap(ColumnMajor{values}), {{0, 2, 4}, {1, 3, 5}}));
  CHECK_ERROR(ShapeError, wrap(ColumnMajor{nullptr}), "mdspan");
}

TEST_CASE("shares_memory is exact where the search is hard") {
  // Sums of these strides leave gaps, which the search takes long to rule out.
  const Strides strides = {1001, 1003, 1009, 1013, 1019, 1021, 1031, 1033};
  const Shape shape = {6, 6, 6, 6, 6, 6, 6, 6};
  std::set<std::int64_t> sums = {0};
  for (const std::int64_t stride : strides) {
    for (const std::int64_t sum : std::set(sums)) {
      for (int times = 1; times < 6; ++times) sums.insert(sum + times * stride);
    }
  }
  std::vector<std::uint8_t> bytes(static_cast<std::size_t>(*sums.rbegin() + 1));
  const View<std::uint8_t> scattered = wrap(bytes, shape, strides);
  for (std::int64_t offset = 20'100; offset < 20'600; offset += 13) {
    CHECK(shares_memory(scattered, wrap(bytes, {}, {}, offset)) == sums.contains(offset));
  }
}

TEST_CASE("DLPack shares elements of every dtype") {
  for (std::size_t i = 0; i < std::size(detail::dtype_table); ++i) {
    const Spec described(static_cast<DType>(i), {2, 3}, {1, 0});
    CHECK(spec_of(from_dlpack(to_dlpack(zeros(described)))) == described);
  }
  Tensor t = counting({2, 3});
  from_dlpack(to_dlpack(flip(t))).as<int>()(0, 0) = 9;
  CHECK(t(1, 2) == 9);
  CHECK(holds(from_dlpack(to_dlpack(t[0] + 1)).as<int>(), {1, 2, 3}));

  DLManagedTensor* const managed = to_dlpack(zeros<bfloat16>({1}));
  CHECK(managed->dl_tensor.dtype.code == kDLBfloat);
  managed->deleter(managed);
}

TEST_CASE("a versioned tensor says whether it may be written to") {
  const auto flags_of = [](DLManagedTensorVersioned* managed) {
    CHECK(managed->version.major == 1);
    const std::uint64_t flags = managed->flags;
    managed->deleter(managed);
    return flags;
  };
  Tensor t = counting({2, 3});
  CHECK(flags_of(to_dlpack_versioned(t)) == 0);
  CHECK(flags_of(to_dlpack_versioned(AnyTensor(t))) == 0);
  CHECK(flags_of(to_dlpack_versioned(std::as_const(t))) == runtime::dlpack_read_only);
  CHECK(flags_of(to_dlpack_versioned(std::as_const(t)[0])) == runtime::dlpack_read_only);
  CHECK(flags_of(to_dlpack_versioned(t + 1)) == runtime::dlpack_is_copied);
  from_dlpack<int>(to_dlpack_versioned(flip(t)))(0, 0) = 9;
  CHECK(t(1, 2) == 9);
}

TEST_CASE("read-only, pinned and managed memory come through DLPack") {
  int values[] = {1, 2};
  std::int64_t extent = 2;
  int calls = 0;
  DLManagedTensorVersioned managed{{1, 7},
                                   &calls,
                                   [](DLManagedTensorVersioned* self) { ++*static_cast<int*>(self->manager_ctx); },
                                   runtime::dlpack_read_only,
                                   {values, {kDLCPU, 0}, 1, {kDLInt, 32, 1}, &extent, nullptr, 0}};
  for (const DLDeviceType type : {kDLCPU, kDLCUDAHost, kDLCUDAManaged}) {
    calls = 0;
    managed.dl_tensor.device.device_type = type;
    const AnyTensor copy = from_dlpack(&managed);
    CHECK(calls == 1);
    copy += 10;
    CHECK(holds(copy.as<int>(), {11, 12}));
    from_dlpack<int> (&managed)(0) = 5;
    CHECK(values[0] == 1);
    const View<const int> shared = from_dlpack<const int>(&managed);
    CHECK(shared.data() == values);
    CHECK(calls == 2);
  }
  CHECK_ERROR(TypeError, from_dlpack<const float>(&managed), "int32", "float32");
  managed.version.major = 2;
  CHECK_ERROR(Error, from_dlpack(&managed), "DLPack 2.7");
  CHECK(calls == 3);
}

TEST_CASE("from_dlpack takes over only what it accepts") {
  int values[] = {1, 2, 3};
  std::int64_t extent = 2;
  int calls = 0;
  DLManagedTensor good{{values, {kDLCPU, 0}, 1, {kDLInt, 32, 1}, &extent, nullptr, sizeof(int)},
                       &calls,
                       [](DLManagedTensor* self) { ++*static_cast<int*>(self->manager_ctx); }};
  const auto import_with = [&](auto damage) {
    DLManagedTensor bad = good;
    damage(bad.dl_tensor);
    from_dlpack(&bad);
  };
  CHECK_ERROR(DeviceError, import_with([](DLTensor& t) { t.device.device_type = kDLOpenCL; }), "type 4");
  CHECK_ERROR(DeviceError, import_with([](DLTensor& t) { t.device = {kDLCUDA, 63}; }), "cuda:63 is not available");
  CHECK_ERROR(TypeError, import_with([](DLTensor& t) { t.dtype.lanes = 4; }), "4 lanes");
  CHECK_ERROR(TypeError, import_with([](DLTensor& t) { t.dtype.bits = 4; }), "4 bits");
  CHECK_ERROR(ShapeError, import_with([](DLTensor& t) { t.ndim = 33; }), "33");
  CHECK_ERROR(ShapeError, import_with([](DLTensor& t) { t.shape = nullptr; }), "null");
  CHECK_ERROR(Error, import_with([](DLTensor& t) { t.data = nullptr; }), "from_dlpack", "null");
  CHECK_ERROR(Error, import_with([](DLTensor& t) { t.byte_offset = 1; }), "aligned");
  CHECK_ERROR(Error, from_dlpack(nullptr), "null");
  CHECK(calls == 0);
  CHECK(holds(from_dlpack(&good).as<int>(), {2, 3}));
  CHECK(calls == 1);
}

}  // namespace
}  // namespace weft::testing
