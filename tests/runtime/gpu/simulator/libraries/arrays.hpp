#pragma once

// What the simulated cuSOLVER, cuBLAS and cuFFT share. They work on complex doubles, whatever they are given.

#include <bit>
#include <complex>
#include <cstdint>
#include <cstring>
#include <vector>

#include "tests/runtime/gpu/simulator/machine.hpp"

namespace weft::simulator {

using Number = std::complex<double>;
using Numbers = std::vector<Number>;

/// cudaDataType.
inline constexpr int r32 = 0, r64 = 1, c32 = 4, c64 = 5;

inline int real_type(int type) { return type & 1; }
inline int complex_type(int type) { return type | 4; }
inline std::size_t bytes_of_type(int type) {
  require(type == r32 || type == r64 || type == c32 || type == c64, "an unknown type of element");
  return std::size_t{4} << ((type & 1) + type / 4);
}

/// Columns of numbers in the current GPU's memory. Only queued work reads or writes them.
class DeviceArray {
 public:
  DeviceArray(int type, const void* data, std::int64_t rows, std::int64_t columns, std::int64_t pitch,
              std::int64_t stride = 1)
      : type_(type), rows_(rows), columns_(columns), pitch_(pitch), stride_(stride) {
    const auto address = std::bit_cast<Address>(data);
    require(rows > 0 && columns > 0 && (stride > 1 || pitch >= rows), "an array's extents or its pitch");
    require(address % bytes_of_type(type) == 0, "a misaligned array");
    const auto reach = static_cast<std::size_t>((columns - 1) * pitch + (rows - 1) * stride + 1);
    data_ = current().memory.at(address, reach * bytes_of_type(type));
  }
  DeviceArray(int type, const void* data, std::int64_t length) : DeviceArray(type, data, length, 1, length) {}

  /// Column after column, with no gaps.
  [[nodiscard]] Numbers read() const {
    Numbers numbers;
    for_each([&](auto* parts) { numbers.emplace_back(parts[0], type_ >= c32 ? parts[1] : 0); });
    return numbers;
  }

  void write(const Numbers& numbers) const {
    for_each([&, next = std::size_t{0}]<class Real>(Real* parts) mutable {
      const Number number = numbers.at(next++);
      parts[0] = static_cast<Real>(number.real());
      if (type_ >= c32) parts[1] = static_cast<Real>(number.imag());
    });
  }

  /// For an array that a routine may destroy.
  void spoil() const { write(Numbers(static_cast<std::size_t>(rows_ * columns_), {NAN, NAN})); }

 private:
  template <class Visit>
  void for_each(Visit visit) const {
    for (std::int64_t j = 0; j < columns_; ++j) {
      for (std::int64_t i = 0; i < rows_; ++i) {
        std::byte* const place = data_ + static_cast<std::size_t>(j * pitch_ + i * stride_) * bytes_of_type(type_);
        real_type(type_) == r32 ? visit(reinterpret_cast<float*>(place)) : visit(reinterpret_cast<double*>(place));
      }
    }
  }

  int type_;
  std::int64_t rows_, columns_, pitch_, stride_;
  std::byte* data_ = nullptr;
};

/// Where the host finds so many values in the current GPU's memory.
template <class T>
T* on_device(const T* address, std::size_t count = 1) {
  require(std::bit_cast<Address>(address) % alignof(T) == 0, "a misaligned array");
  return reinterpret_cast<T*>(current().memory.at(std::bit_cast<Address>(address), count * sizeof(T)));
}

/// A handle or a plan. It belongs to the context that made it, and must be given a stream.
struct LibraryHandle {
  void queue(Work work) const {
    require(gpu == &current(), "the handle is of another context");
    require(stream != nullptr, "work on the default stream");
    stream_of(stream).queue(std::move(work));
  }

  Gpu* gpu = &current();
  void* stream = nullptr;
};

inline LibraryHandle& handle_at(void* handle) { return *static_cast<LibraryHandle*>(handle); }

}  // namespace weft::simulator
