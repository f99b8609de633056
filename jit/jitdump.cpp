#include "jit/jitdump.hpp"

#include <elf.h>
#include <unistd.h>

#include <ctime>

#include "core/process/target.hpp"

namespace weft::jit {
namespace {

struct Header {
  std::uint32_t magic = 0x4A695444;
  std::uint32_t version = 1;
  std::uint32_t size = sizeof(Header);
  std::uint32_t machine;
  std::uint32_t padding = 0;
  std::uint32_t process;
  std::uint64_t time;
  std::uint64_t flags = 0;
};

/// The name and the code follow.
struct CodeLoad {
  std::uint32_t kind = 0;
  std::uint32_t size;
  std::uint64_t time;
  std::uint32_t process, thread;
  std::uint64_t virtual_address, code_address, code_size, number;
};

/// By the clock of `perf record -k 1`.
std::uint64_t now() {
  timespec time{};
  ::clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<std::uint64_t>(time.tv_sec * 1'000'000'000 + time.tv_nsec);
}

template <class Record>
std::string bytes_of(const Record& record) {
  return {reinterpret_cast<const char*>(&record), sizeof record};
}

}  // namespace

std::string jitdump_header() {
  return bytes_of(
      Header{.machine = static_cast<std::uint32_t>(runtime::native_target().is_x86() ? EM_X86_64 : EM_AARCH64),
             .process = static_cast<std::uint32_t>(::getpid()),
             .time = now()});
}

std::string jitdump_record(const LoadedFunction& function, std::uint64_t number) {
  std::string rest = function.name + '\0';
  rest.append(reinterpret_cast<const char*>(function.address), function.size);
  const CodeLoad load{.size = static_cast<std::uint32_t>(sizeof(CodeLoad) + rest.size()),
                      .time = now(),
                      .process = static_cast<std::uint32_t>(::getpid()),
                      .thread = static_cast<std::uint32_t>(::gettid()),
                      .virtual_address = function.address,
                      .code_address = function.address,
                      .code_size = function.size,
                      .number = number};
  return bytes_of(load) + rest;
}

}  // namespace weft::jit
