#include "mpi/errors.hpp"

#include <array>
#include <new>
#include <stdexcept>

#include <fmt/format.h>

#include <weft/error.hpp>

namespace weft::mpi {
namespace {

class OutOfMemory : public std::bad_alloc {
 public:
  explicit OutOfMemory(const std::string& message) : message_(message) {}
  [[nodiscard]] const char* what() const noexcept override { return message_.what(); }

 private:
  std::runtime_error message_;  ///< Unlike a string, it is copied without throwing.
};

struct ErrorType {
  bool (*is_of)(const std::exception* error);
  std::exception_ptr (*make)(const std::string& message);
};

template <class Caught, class Made = Caught>
constexpr ErrorType error_type = {
    [](const std::exception* error) { return dynamic_cast<const Caught*>(error) != nullptr; },
    [](const std::string& message) { return std::make_exception_ptr(Made(message)); }};

constexpr std::array error_types = {error_type<ShapeError>,
                                    error_type<IndexError>,
                                    error_type<TypeError>,
                                    error_type<IoError>,
                                    error_type<LinAlgError>,
                                    error_type<DeviceError>,
                                    error_type<InternalError>,
                                    error_type<std::bad_alloc, OutOfMemory>,
                                    error_type<std::exception, Error>};

}  // namespace

std::string encode_error(const std::exception_ptr& error) try {
  std::rethrow_exception(error);
} catch (const std::exception& caught) {
  char type = 0;
  while (!error_types[type].is_of(&caught)) ++type;
  return type + std::string(caught.what());
} catch (...) {
  return encode_error(std::make_exception_ptr(Error("something other than a std::exception was thrown")));
}

std::exception_ptr decode_error(std::string_view text, int process) {
  return error_types[text[0]].make(fmt::format("{} (on process {})", text.substr(1), process));
}

}  // namespace weft::mpi
