// cuBLASLt's products, as its manual defines them. The simulator is also found as libcublasLt.so.13.

#include <array>
#include <bit>
#include <cstring>

#include <weft/half.hpp>

#include "tests/runtime/gpu/simulator/machine.hpp"

namespace weft::simulator {
namespace {

/// Any of the library's descriptions: its arguments and its attributes, by number.
struct Description {
  std::array<std::int64_t, 4> arguments{};
  std::map<int, std::int64_t> attributes{};
};

Description& description(void* handle) { return *static_cast<Description*>(handle); }

int create(void** handle, std::array<std::int64_t, 4> arguments) {
  return attempt([&] { *handle = new Description{arguments}; });
}

int set(void* handle, int attribute, const void* value, std::size_t bytes) {
  return attempt([&] { std::memcpy(&description(handle).attributes[attribute], value, bytes); });
}

int destroy(void* handle) {
  return attempt([&] { delete &description(handle); });
}

/// Calls `use` with a value of the type that CUDA gives this number.
template <class Use>
void with_type(std::int64_t number, const Use& use) {
  switch (number) {
    case 0: return use(float{});
    case 1: return use(double{});
    case 2: return use(float16{});
    case 3: return use(std::int8_t{});
    case 10: return use(std::int32_t{});
    case 14: return use(bfloat16{});
    default: require(false, "an unknown type of element");
  }
}

/// One of a batch, in column-major order.
class Matrix {
 public:
  Matrix(Description layout, const void* data, bool is_transposed)
      : layout_(std::move(layout)), address_(std::bit_cast<Address>(data)), is_transposed_(is_transposed) {
    require(address_ % 16 == 0 && layout_.arguments[3] >= layout_.arguments[1],
            "a matrix that the algorithm cannot take");
  }

  [[nodiscard]] std::int64_t rows() const { return layout_.arguments[is_transposed_ ? 2 : 1]; }
  [[nodiscard]] std::int64_t columns() const { return layout_.arguments[is_transposed_ ? 1 : 2]; }
  [[nodiscard]] std::int64_t batch() const { return layout_.attributes.at(5); }

  /// Calls `visit` with each element and its place, counting down the columns.
  template <class Visit>
  void for_each(GlobalMemory& memory, std::int64_t member, const Visit& visit) const {
    with_type(layout_.arguments[0], [&]<class T>(T) {
      for (std::int64_t column = 0; column < layout_.arguments[2]; ++column) {
        const auto offset = static_cast<Address>(member * layout_.attributes.at(6) + column * layout_.arguments[3]);
        auto* const run =
            reinterpret_cast<T*>(memory.at(address_ + offset * sizeof(T), layout_.arguments[1] * sizeof(T)));
        for (std::int64_t row = 0; row < layout_.arguments[1]; ++row)
          visit(run[row], is_transposed_ ? row * rows() + column : column * rows() + row);
      }
    });
  }

  [[nodiscard]] std::vector<double> read(GlobalMemory& memory, std::int64_t member) const {
    std::vector<double> elements(static_cast<std::size_t>(rows() * columns()));
    for_each(memory, member, [&](auto element, std::int64_t place) { elements[place] = static_cast<double>(element); });
    return elements;
  }

 private:
  Description layout_;
  Address address_;
  bool is_transposed_;
};

void multiply(const Matrix& a, const Matrix& b, const Matrix& result, GlobalMemory& memory) {
  const std::int64_t rows = a.rows();
  for (std::int64_t member = 0; member < result.batch(); ++member) {
    const std::vector<double> left = a.read(memory, member);
    const std::vector<double> right = b.read(memory, member);
    std::vector<double> sums(static_cast<std::size_t>(rows * b.columns()));
    for (std::int64_t column = 0; column < b.columns(); ++column) {
      for (std::int64_t k = 0; k < b.rows(); ++k) {
        for (std::int64_t row = 0; row < rows; ++row)
          sums[column * rows + row] += left[k * rows + row] * right[column * b.rows() + k];
      }
    }
    result.for_each(memory, member,
                    [&]<class T>(T& element, std::int64_t place) { element = static_cast<T>(sums[place]); });
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int cublasLtCreate(void** library) {
  return attempt([&] {
    require(setting("SIMULATOR_CUBLAS", 1) != 0, "the library cannot start");
    *library = &current();
  });
}

int cublasLtMatmulDescCreate(void** product, int compute, int scale) { return create(product, {compute, scale}); }
int cublasLtMatmulPreferenceCreate(void** preferences) { return create(preferences, {}); }
int cublasLtMatrixLayoutCreate(void** layout, int element, std::int64_t rows, std::int64_t columns,
                               std::int64_t pitch) {
  return create(layout, {element, rows, columns, pitch});
}

int cublasLtMatmulDescSetAttribute(void* product, int attribute, const void* value, std::size_t bytes) {
  return set(product, attribute, value, bytes);
}
int cublasLtMatmulPreferenceSetAttribute(void* preferences, int attribute, const void* value, std::size_t bytes) {
  return set(preferences, attribute, value, bytes);
}
int cublasLtMatrixLayoutSetAttribute(void* layout, int attribute, const void* value, std::size_t bytes) {
  return set(layout, attribute, value, bytes);
}

int cublasLtMatmulDescDestroy(void* product) { return destroy(product); }
int cublasLtMatmulPreferenceDestroy(void* preferences) { return destroy(preferences); }
int cublasLtMatrixLayoutDestroy(void* layout) { return destroy(layout); }

int cublasLtMatmulAlgoGetHeuristic(void* library, void* /*product*/, void* /*a*/, void* /*b*/, void* /*c*/, void* /*d*/,
                                   void* /*preferences*/, int /*wanted*/, std::uint64_t* choice, int* found) {
  return attempt([&] {
    require(library == &current(), "the library is of another context");
    choice[8] = 1024;  // The workspace.
    *found = 1;
  });
}

int cublasLtMatmul(void* /*library*/, void* product, const void* /*alpha*/, const void* a, void* a_layout,
                   const void* b, void* b_layout, const void* /*beta*/, const void* /*c*/, void* /*c_layout*/, void* d,
                   void* d_layout, const void* /*algorithm*/, void* workspace, std::size_t workspace_bytes,
                   void* stream) {
  return attempt([&] {
    const Matrix left(description(a_layout), a, description(product).attributes.at(3) != 0);
    const Matrix right(description(b_layout), b, description(product).attributes.at(4) != 0);
    const Matrix result(description(d_layout), d, false);
    require(left.columns() == right.rows() && result.rows() == left.rows() && result.columns() == right.columns(),
            "the shapes of a product do not agree");
    GlobalMemory& memory = current().memory;
    static_cast<void>(memory.at(std::bit_cast<Address>(workspace), workspace_bytes));
    ++machine().calls.products;
    stream_of(stream).queue([=, &memory] {
      if (machine().sampled_blocks == 0) multiply(left, right, result, memory);
    });
  });
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace weft::simulator
