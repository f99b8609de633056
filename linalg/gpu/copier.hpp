#pragma once

// Moves matrices between weft's layout and cuSOLVER's. A Call's body cannot evaluate an expression, so this has a
// kernel of its own.

#include <cstdint>
#include <vector>

#include "linalg/gpu/block.hpp"

namespace weft::linalg::gpu {

/// What is copied of a matrix. The rest of the target becomes zero.
enum class Part : std::uint8_t { whole, lower, upper };

/// The kernel's source.
extern const char* const copy_ptx;

/// For one thread at a time, with the GPU current. Blocks are of floats or complex numbers, but for `read` and `write`.
class Copier {
 public:
  explicit Copier(Gpu& gpu);

  [[nodiscard]] Gpu& gpu() const { return gpu_; }

  void copy(const Block& to, const Block& from, Part part = Part::whole) const;
  void copy_negated(const Block& to, const Block& from) const;
  /// Waits for the copy, and returns whether all of it is finite.
  [[nodiscard]] bool copy_and_test(const Block& to, const Block& from, Part part = Part::whole) const;
  /// Sets both parts of a complex number.
  void fill(const Block& to, double value) const;

  /// These two take a block with no gaps. The first waits.
  template <class T>
  [[nodiscard]] std::vector<T> read(const Block& from) const {
    std::vector<T> values(from.bytes() / sizeof(T));
    gpu_.download(values.data(), from.address, from.bytes());
    return values;
  }
  template <class T>
  void write(const Block& to, const T& value) const {
    gpu_.upload(to.address, &value, sizeof value);
  }

  template <class T>
  [[nodiscard]] std::vector<T> read_diagonal(const Block& from) const {
    const Matrix gathered(gpu_, from.diagonal());
    copy(gathered, from.diagonal());
    return read<T>(gathered);
  }
  template <class T>
  void write_diagonal_matrix(const Matrix& to, const std::vector<T>& diagonal) const {
    const Matrix gathered(gpu_, to.diagonal());
    gpu_.upload(gathered.address, diagonal.data(), gathered.bytes());
    gpu_.clear(to.address, to.bytes());
    copy(to.diagonal(), gathered);
  }

 private:
  void launch(const Block& to, const Block& from, Part part, bool negates) const;

  Gpu& gpu_;
  runtime::gpu::Handle kernel_ = nullptr;
  Matrix verdict_;  ///< Each copy sets it if it meets a number that is not finite.
};

}  // namespace weft::linalg::gpu
