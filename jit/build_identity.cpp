#include "jit/build_identity.hpp"

#include <link.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include <fmt/format.h>
#include <llvm-c/blake3.h>

#include "core/process/target.hpp"

namespace weft::jit {
namespace {

using Segment = ElfW(Phdr);

std::span<const Segment> segments_of(const dl_phdr_info& library) { return {library.dlpi_phdr, library.dlpi_phnum}; }

bool holds(const dl_phdr_info& library, const void* address) {
  const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(address) - library.dlpi_addr;
  return std::ranges::any_of(segments_of(library), [offset](const Segment& segment) {
    return segment.p_type == PT_LOAD && offset - segment.p_vaddr < segment.p_memsz;
  });
}

std::string_view build_id_among(std::string_view notes, std::size_t alignment) {
  const auto aligned = [alignment](std::size_t size) { return (size + alignment - 1) / alignment * alignment; };
  for (ElfW(Nhdr) note; notes.size() >= sizeof note;) {
    std::memcpy(&note, notes.data(), sizeof note);
    const std::size_t start = aligned(sizeof note + note.n_namesz);
    if (start + note.n_descsz > notes.size()) break;
    if (note.n_type == NT_GNU_BUILD_ID && notes.substr(sizeof note, note.n_namesz).starts_with("GNU")) {
      return notes.substr(start, note.n_descsz);
    }
    notes.remove_prefix(std::min(aligned(start + note.n_descsz), notes.size()));
  }
  return {};
}

std::string identity_of(const dl_phdr_info& library) {
  for (const Segment& segment : segments_of(library)) {
    if (segment.p_type != PT_NOTE) continue;
    const std::string_view notes(reinterpret_cast<const char*>(library.dlpi_addr + segment.p_vaddr), segment.p_memsz);
    const std::string_view id = build_id_among(notes, segment.p_align == 8 ? 8 : 4);
    if (!id.empty()) return std::string(id);
  }
  // Linked without a build id. A new build is at least a new file.
  const bool is_program = *library.dlpi_name == '\0';
  struct stat file{};
  if (::stat(is_program ? "/proc/self/exe" : library.dlpi_name, &file) != 0) return {};
  return fmt::format("{} {} {} {}.{}", library.dlpi_name, file.st_ino, file.st_size, file.st_ctim.tv_sec,
                     file.st_ctim.tv_nsec);
}

struct Search {
  const void* address;
  std::string identity;
};

int visit_library(dl_phdr_info* library, std::size_t /*size*/, void* data) {
  Search& search = *static_cast<Search*>(data);
  if (!holds(*library, search.address)) return 0;
  search.identity = identity_of(*library);
  return 1;
}

}  // namespace

std::optional<std::string> build_identity() {
  // A string constant of each library. The address of a function might be that of a stub in the program.
  const char* const constants[] = {"libweft", runtime::Target().name().data(), llvm_blake3_version()};
  std::string identities;
  for (const char* const constant : constants) {
    Search search{constant, {}};
    dl_iterate_phdr(visit_library, &search);
    if (search.identity.empty()) return std::nullopt;
    identities += search.identity + '\n';
  }
  return identities;
}

}  // namespace weft::jit
