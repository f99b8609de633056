#pragma once

// A compact binary form of plain data, for keys, cache entries and precompiled tables. Only the build that wrote it
// reads it. A struct takes part by listing its members: `static auto fields(auto& self) { return std::tie(...); }`.

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <variant>
#include <vector>

#include "core/process/check.hpp"

namespace weft::runtime {

/// Integers take seven bits a byte, after adding 1 so that -1 is short.
template <class T>
void append_bytes(std::string& bytes, const T& value) {
  if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    auto rest = static_cast<std::uint64_t>(value) + 1;
    for (; rest >= 0x80; rest >>= 7) bytes.push_back(static_cast<char>(rest | 0x80));
    bytes.push_back(static_cast<char>(rest));
  } else if constexpr (std::is_same_v<T, std::string>) {
    append_bytes(bytes, value.size());
    bytes += value;
  } else if constexpr (requires { T::named(value.name()); }) {
    append_bytes(bytes, std::string(value.name()));
  } else if constexpr (requires { value.index(); }) {
    append_bytes(bytes, value.index());
    std::visit([&](const auto& held) { append_bytes(bytes, held); }, value);
  } else if constexpr (requires { T::fields(value); }) {
    std::apply([&](const auto&... field) { (append_bytes(bytes, field), ...); }, T::fields(value));
  } else {
    append_bytes(bytes, value.size());
    for (const auto& item : value) append_bytes(bytes, item);
  }
}

template <class... Ts>
std::string to_bytes(const Ts&... values) {
  std::string bytes;
  (append_bytes(bytes, values), ...);
  return bytes;
}

/// Takes one value off the front.
template <class T>
void take_bytes(std::string_view& bytes, T& value) {
  if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    std::uint64_t word = 0;
    for (unsigned shift = 0, byte = 0x80; byte >= 0x80; shift += 7) {
      check(!bytes.empty() && shift < 64, "stored data ends early");
      byte = static_cast<unsigned char>(bytes[0]);
      bytes.remove_prefix(1);
      word |= std::uint64_t{byte & 0x7F} << shift;
    }
    value = static_cast<T>(static_cast<std::int64_t>(word - 1));
  } else if constexpr (requires { T::named(value.name()); }) {
    std::string name;
    take_bytes(bytes, name);
    value = name.empty() ? T() : T::named(name);
  } else if constexpr (requires { value.index(); }) {
    std::size_t index = 0;
    take_bytes(bytes, index);
    check(index < std::variant_size_v<T>, "stored data is of no known kind");
    [&]<std::size_t... i>(std::index_sequence<i...>) {
      ((i == index ? take_bytes(bytes, value.template emplace<i>()) : void()), ...);
    }(std::make_index_sequence<std::variant_size_v<T>>());
  } else if constexpr (requires { T::fields(value); }) {
    std::apply([&](auto&... field) { (take_bytes(bytes, field), ...); }, T::fields(value));
  } else {
    std::size_t size = 0;
    take_bytes(bytes, size);
    check(size <= bytes.size(), "stored data ends early");
    if constexpr (std::is_same_v<T, std::string>) {
      value = bytes.substr(0, size);
      bytes.remove_prefix(size);
    } else {
      value.resize(size);
      for (auto& item : value) take_bytes(bytes, item);
    }
  }
}

template <class... Ts>
void from_bytes(std::string_view bytes, Ts&... values) {
  (take_bytes(bytes, values), ...);
}

}  // namespace weft::runtime
