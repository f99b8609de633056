#include "frontend/function/holders.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace weft::runtime {
namespace {

constexpr std::size_t word_bytes = sizeof(std::uintptr_t);
/// How much of an object is searched, and how many words are watched.
constexpr std::size_t most_words = 64;
/// A lambda may reach a container through another lambda.
constexpr int deepest = 3;
/// A larger distance from the start of a vector, or of a struct or a map's node, is more likely a coincidence.
constexpr std::uintptr_t longest_vector = 1 << 24, largest_struct = most_words * word_bytes;

using Words = std::array<std::uintptr_t, most_words>;

/// Through the kernel, since the objects may have died. From the first that cannot be read, they are 0.
Words read_words_at(std::span<const std::uintptr_t> places) {
  Words words{};
  std::array<iovec, most_words> from;
  for (std::size_t i = 0; i < places.size(); ++i) from[i] = {std::bit_cast<void*>(places[i]), word_bytes};
  const iovec to{words.data(), places.size() * word_bytes};
  if (!places.empty()) process_vm_readv(getpid(), &to, 1, from.data(), places.size(), 0);
  return words;
}

bool has_any_in(std::span<const std::uintptr_t> handles, std::uintptr_t begin, std::uintptr_t length) {
  return std::ranges::any_of(handles, [=](std::uintptr_t handle) { return handle - begin < length; });
}

/// Whether the words are the start, the end and the capacity of a vector with one of the handles.
bool is_vector_of(std::span<const std::uintptr_t> handles, std::span<const std::uintptr_t> words) {
  return words.size() >= 3 && words[0] < words[1] && words[1] <= words[2] && words[2] - words[0] < longest_vector &&
         has_any_in(handles, words[0], words[1] - words[0]);
}

}  // namespace

Holders::Holders(std::span<const std::uintptr_t> objects, std::span<const HandleUse> used, bool are_lasting) {
  std::vector<std::uintptr_t> handles, remote;  // Those that lie in none of the objects are remote.
  for (const HandleUse& use : used) {
    const auto handle = std::bit_cast<std::uintptr_t>(use.handle);
    if (std::ranges::count(objects, handle) > 0) continue;
    handles.push_back(handle);
    if (!has_any_in(objects, handle - largest_struct, largest_struct)) remote.push_back(handle);
  }
  for (std::uintptr_t object : handles.empty() ? objects.first(0) : objects) {
    if (std::ranges::count(used, std::bit_cast<const void*>(object), &HandleUse::handle) > 0) continue;
    for (int depth = 0; depth < deepest && object != 0 && std::ranges::count(handles, object) == 0; ++depth) {
      Words places;
      for (std::size_t i = 0; i < most_words; ++i) places[i] = object + i * word_bytes;
      const Words words = read_words_at(places);
      const bool is_vouched_for = are_lasting && depth == 0;
      for (std::size_t i = 0; i < (remote.empty() ? 1 : most_words); ++i) {
        const bool is_vector = is_vector_of(remote, std::span(words).subspan(i));
        if (is_vector || (i == 0 && has_any_in(handles, words[i], 1)) ||
            (are_lasting && has_any_in(remote, words[i], largest_struct)))
          add({places[i], words[i], is_vouched_for && i == 0});
        if (!is_vector) continue;
        add({places[i + 1], words[i + 1], is_vouched_for && i == 0});
        i += 2;
      }
      object = is_vector_of(remote, words) ? 0 : words[0];
    }
  }
}

void Holders::add(const Word& word) {
  const auto known = std::ranges::find(words_, word.place, &Word::place);
  if (known != words_.end()) {
    known->is_lasting |= word.is_lasting;
  } else if (words_.size() < most_words) {
    words_.push_back(word);
  }
}

bool Holders::has_any_changed() const {
  Words places, values;
  std::size_t count = 0;
  for (const Word& word : words_) {
    if (!word.is_lasting) {
      places[count] = word.place;
      values[count++] = word.value;
    } else if (std::memcmp(std::bit_cast<const void*>(word.place), &word.value, word_bytes) != 0) {
      return true;
    }
  }
  return count > 0 &&
         !std::equal(values.begin(), values.begin() + count, read_words_at({places.data(), count}).begin());
}

}  // namespace weft::runtime
