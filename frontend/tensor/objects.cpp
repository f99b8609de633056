// The part of tensors of objects that does not depend on their type.

#include <algorithm>
#include <locale>
#include <memory_resource>
#include <span>
#include <sstream>

#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/objects.hpp>

#include "core/storage/node.hpp"
#include "runtime/dispatch/evaluate.hpp"

namespace weft::detail {
namespace {

std::string escaped(char character, char delimiter) {
  if (character == delimiter || character == '\\') return {'\\', character};
  if (character == '\n') return "\\n";
  if (character == '\r') return "\\r";
  if (character == '\t') return "\\t";
  const auto code = static_cast<unsigned char>(character);
  return code < ' ' || code == 0x7F ? fmt::format("\\x{:02x}", code) : std::string(1, character);
}

}  // namespace

void* allocate_objects(std::pmr::memory_resource* resource, std::size_t bytes, std::size_t alignment) {
  return resource->allocate(bytes, alignment);
}

void free_objects(std::pmr::memory_resource* resource, void* block, std::size_t bytes, std::size_t alignment) noexcept {
  resource->deallocate(block, bytes, alignment);
}

std::size_t count_objects(const char* caller, const Shape& shape, std::size_t bytes_each) {
  const auto count = static_cast<std::size_t>(element_count(caller, shape));
  if (count > INT64_MAX / bytes_each) {
    throw ShapeError(
        fmt::format("{}: the size in bytes of shape {} overflows the limit of 63 bits", caller, to_string(shape)));
  }
  return count;
}

NodeRef first_objects(const Node& node, const Shape& shape) {
  return runtime::window_on(node, runtime::passing_layout(shape), 0);
}

NodeRef stretch_to_target(const Node& source, const Node& target, Site site) {
  check_fits(*source.layout, *target.layout, site);
  const Shape& shape = source.layout->shape;
  const Shape kept = std::span(shape).last(std::min(shape.size(), target.layout->shape.size()));
  return broadcast_node(reshape_in_place(source, kept), target.layout->shape);
}

std::string quote(std::string_view text) {
  const auto has = [text](char character) { return text.find(character) != std::string_view::npos; };
  const char delimiter = has('\'') && !has('"') ? '"' : '\'';
  std::string quoted(1, delimiter);
  for (const char character : text) quoted += escaped(character, delimiter);
  return quoted + delimiter;
}

std::string streamed(void (*write)(std::ostream& out, const void* element), const void* element) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  out.exceptions(std::ios::badbit);  // Or the stream would swallow a std::bad_alloc, and cut the text short.
  write(out, element);
  return out.str();
}

}  // namespace weft::detail
