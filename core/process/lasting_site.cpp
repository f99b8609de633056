#include "core/process/lasting_site.hpp"

#include <bit>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "core/process/lifetime.hpp"

namespace weft::runtime {
namespace {

/// A std::source_location cannot be made from its parts. It is a pointer to this, as __builtin_source_location lays it
/// out in both GCC and Clang.
struct Location {
  const char* file;
  const char* function;
  unsigned line, column;
};

/// By file and line. Needs Lock::Sites.
using Locations = std::map<std::string, std::map<unsigned, Location>, std::less<>>;

}  // namespace

detail::Site lasting(detail::Site site) {
  if (site.line() == 0) return {};
  const auto held = lock(Lock::Sites);
  auto& files = immortal<Locations>();
  auto file = files.find(std::string_view(site.file_name()));
  if (file == files.end()) file = files.try_emplace(site.file_name()).first;
  const Location location{file->first.c_str(), "", site.line(), 0};
  return std::bit_cast<detail::Site>(&file->second.try_emplace(site.line(), location).first->second);
}

}  // namespace weft::runtime
