// Answers interop.py. Each line of the input is a command, and each answer ends with a NUL.

#include <iostream>
#include <sstream>
#include <string>

#include <weft/weft.hpp>

namespace {

/// FROM TO MAPPED COMPRESSED
void copy(std::istream& arguments) {
  std::string from;
  std::string to;
  bool is_mapped = false;
  bool is_compressed = false;
  arguments >> from >> to >> is_mapped >> is_compressed;
  if (from.ends_with(".npy")) {
    weft::save(to, weft::load(from, weft::Mapped(is_mapped)));
  } else if (from.ends_with(".safetensors") && to.ends_with(".safetensors")) {
    weft::save(to, weft::load_all(from, weft::Mapped(is_mapped)), weft::load_metadata(from));
  } else {
    weft::save(to, weft::load_all(from, weft::Mapped(is_mapped)), weft::Compressed(is_compressed));
  }
}

/// FILE
void list(std::istream& arguments) {
  std::string path;
  arguments >> path;
  for (const auto& [name, dtype, stored_as, shape] : weft::list_entries(path))
    std::cout << name << ' ' << (dtype ? name_of(*dtype) : "none") << ' ' << stored_as << ' ' << shape << '\n';
}

/// FILE PRECISION THRESHOLD EDGE_ITEMS LINE_WIDTH SUPPRESS
void print(std::istream& arguments) {
  std::string path;
  weft::PrintOptions options;
  arguments >> path >> options.precision >> options.threshold >> options.edge_items >> options.line_width >>
      options.suppress;
  for (const auto& [name, array] : weft::load_all(path)) std::cout << to_string(array, options) << ';';
}

}  // namespace

int main() {
  for (std::string line; std::getline(std::cin, line); std::cout << '\0' << std::flush) {
    std::istringstream arguments(line);
    std::string command;
    arguments >> command;
    try {
      if (command == "copy") copy(arguments);
      if (command == "list") list(arguments);
      if (command == "print") print(arguments);
    } catch (const weft::IoError& error) {
      std::cout << error.what();
    }
  }
}
