#pragma once

// The JIT interface of gdb, as in the chapter of its manual.

#include <cstdint>
#include <string>

namespace weft::jit {

struct DebuggerEntry {
  DebuggerEntry* next = nullptr;
  DebuggerEntry* previous = nullptr;
  const char* object = nullptr;
  std::uint64_t size = 0;
};

/// The type of __jit_debug_descriptor.
struct DebuggerList {
  enum class Action : std::uint32_t { None, Add, Remove };
  std::uint32_t version;
  Action action;
  DebuggerEntry* changed;
  DebuggerEntry* first;
};

/// For as long as it lives, a debugger knows an object's symbols and unwind tables, even if it attaches later. Making
/// and destroying one need Lock::Code.
class DebuggedObject {
 public:
  /// `object` is relocatable ELF, whose one section of code is loaded at `code_address`.
  DebuggedObject(std::string object, std::uint64_t code_address);
  DebuggedObject(const DebuggedObject&) = delete;
  DebuggedObject& operator=(const DebuggedObject&) = delete;
  ~DebuggedObject();

 private:
  std::string object_;
  DebuggerEntry entry_;
};

}  // namespace weft::jit
