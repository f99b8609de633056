#pragma once

#include <functional>
#include <initializer_list>
#include <map>
#include <stdexcept>
#include <string>
#include <utility>

namespace bench {

using Call = std::function<void()>;

/// The entries of one type in the whole program, by name. A file adds its own by defining a constant of this type.
template <class Entry>
class Registry {
 public:
  Registry(std::initializer_list<std::pair<const char*, Entry>> added) {
    for (const auto& [name, entry] : added) {
      if (!entries().emplace(name, entry).second) throw std::logic_error(std::string(name) + " is registered twice");
    }
  }

  static bool contains(const std::string& name) { return entries().contains(name); }
  static const Entry& find(const std::string& name) {
    if (!contains(name)) throw std::runtime_error("nothing is registered as " + name);
    return entries().at(name);
  }

 private:
  static std::map<std::string, Entry>& entries() {
    static std::map<std::string, Entry> all;
    return all;
  }
};

}  // namespace bench
