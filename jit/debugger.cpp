#include "jit/debugger.hpp"

#include <dlfcn.h>
#include <elf.h>

#include <cstring>
#include <utility>

#include "core/process/lifetime.hpp"

namespace weft::jit {
namespace {

/// LLVM defines the two symbols that a debugger watches. A build of it that hides them costs only the names.
struct Interface {
  DebuggerList* list = static_cast<DebuggerList*>(::dlsym(RTLD_DEFAULT, "__jit_debug_descriptor"));
  void (*breakpoint)() = reinterpret_cast<void (*)()>(::dlsym(RTLD_DEFAULT, "__jit_debug_register_code"));

  [[nodiscard]] bool exists() const { return list != nullptr && breakpoint != nullptr; }

  void announce(DebuggerList::Action action, DebuggerEntry& entry) const {
    list->action = action;
    list->changed = &entry;
    breakpoint();
    list->action = DebuggerList::Action::None;
    list->changed = nullptr;
  }
};

const Interface& interface() { return runtime::immortal<Interface>(); }

// Looked up as the library is loaded, since dlsym must not be called under Lock::Code.
[[maybe_unused]] const bool is_found = interface().exists();

/// Gives the code its address, and marks the other sections as not in memory. The debugger applies the relocations.
/// Where g++ sees the caller's string, it warns of one that is too short for a header.
[[gnu::noinline]] std::string placed(std::string object, std::uint64_t code_address) {
  Elf64_Ehdr file;
  std::memcpy(&file, object.data(), sizeof file);
  for (std::size_t number = 0; number < file.e_shnum; ++number) {
    char* const bytes = object.data() + file.e_shoff + number * file.e_shentsize;
    Elf64_Shdr section;
    std::memcpy(&section, bytes, sizeof section);
    // The unwind tables reach the code by offsets of 32 bits, so they too need an address near it.
    if ((section.sh_flags & SHF_ALLOC) != 0) section.sh_addr = code_address;
    if ((section.sh_flags & SHF_EXECINSTR) == 0) section.sh_flags &= ~Elf64_Xword{SHF_ALLOC};
    std::memcpy(bytes, &section, sizeof section);
  }
  return object;
}

}  // namespace

DebuggedObject::DebuggedObject(std::string object, std::uint64_t code_address)
    : object_(placed(std::move(object), code_address)), entry_{.object = object_.data(), .size = object_.size()} {
  if (!interface().exists()) return;
  entry_.next = std::exchange(interface().list->first, &entry_);
  if (entry_.next != nullptr) entry_.next->previous = &entry_;
  interface().announce(DebuggerList::Action::Add, entry_);
}

DebuggedObject::~DebuggedObject() {
  if (!interface().exists()) return;
  (entry_.previous != nullptr ? entry_.previous->next : interface().list->first) = entry_.next;
  if (entry_.next != nullptr) entry_.next->previous = entry_.previous;
  interface().announce(DebuggerList::Action::Remove, entry_);
}

}  // namespace weft::jit
