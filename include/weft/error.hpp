#pragma once

#include <stdexcept>

namespace weft {

/// The base of every error that weft reports about its input.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Shapes or axes that do not fit the operation, or a shape past a limit.
class ShapeError : public Error {
 public:
  using Error::Error;
};

/// An index out of range, or the wrong number of indices.
class IndexError : public Error {
 public:
  using Error::Error;
};

/// A dtype that does not fit the operation, or a scalar that does not fit the dtype.
class TypeError : public Error {
 public:
  using Error::Error;
};

/// A file that cannot be read, understood or written.
class IoError : public Error {
 public:
  using Error::Error;
};

/// A matrix that is singular or not positive definite, or a decomposition that did not converge.
class LinAlgError : public Error {
 public:
  using Error::Error;
};

/// A device or CPU target that is not available.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// A broken invariant: a bug in weft, not in the calling program.
class InternalError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

}  // namespace weft
