#pragma once

// Files for the tests to work on, made without the code under test.

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <string>
#include <string_view>

#include <weft/error.hpp>

namespace weft::testing {

namespace fs = std::filesystem;

/// A new folder, which is removed with everything in it.
class Scratch {
 public:
  Scratch() {
    std::string pattern = fs::temp_directory_path() / "weft-test-XXXXXX";
    if (::mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
    folder_ = pattern;
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }

  fs::path operator/(std::string_view name) const { return folder_ / name; }
  [[nodiscard]] auto entries() const { return std::distance(fs::directory_iterator(folder_), {}); }

  /// Makes "array.npy" hold these bytes.
  [[nodiscard]] fs::path holding(std::string_view bytes) const {
    fs::remove(folder_ / "array.npy");  // Some file systems wait for the disk when a file is overwritten.
    std::ofstream(folder_ / "array.npy", std::ios::binary) << bytes;
    return folder_ / "array.npy";
  }

 private:
  fs::path folder_;
};

inline std::string contents_of(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

/// A .npy file with exactly this dict, unpadded.
inline std::string npy(std::string_view dict, std::string_view data = "", int version = 1) {
  std::string bytes = std::string("\x93NUMPY") + static_cast<char>(version) + '\0';
  for (int byte = 0; byte < (version == 1 ? 2 : 4); ++byte) bytes += static_cast<char>(dict.size() >> (8 * byte));
  return bytes.append(dict).append(data);
}

inline std::string dict(const std::string& descr, const std::string& shape, const std::string& order = "False") {
  return "{'descr': '" + descr + "', 'fortran_order': " + order + ", 'shape': " + shape + ", }\n";
}

/// The message of the `Exception` that `action` throws.
template <class Exception = IoError, class Action>
std::string message_of(Action action) {
  try {
    action();
  } catch (const Exception& error) {
    return error.what();
  }
  return "nothing was thrown";
}

}  // namespace weft::testing

#define CHECK_MENTIONS(text, part)                               \
  do {                                                           \
    const std::string& whole = (text);                           \
    CHECK_MESSAGE(whole.find(part) != std::string::npos, whole); \
  } while (false)
