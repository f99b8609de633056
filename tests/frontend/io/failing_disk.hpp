#pragma once

// Takes the place of the C library's functions that change files, so that the Nth call can fail or be the last. It
// defines them, so only one file of a program may include it.

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdint>

namespace weft::testing {

enum class Fault : std::uint8_t {
  Kill,      ///< The process dies before the call, or halfway through a write.
  FullDisk,  ///< A write is cut short. Every later call that needs space fails.
};

struct FailingDisk {
  Fault fault = Fault::Kill;
  int good_calls = -1;  ///< How many come before the fault. With -1, all.
  bool has_links = true;
  bool has_failed = false;

  /// Counts a call, and returns whether it may go on.
  bool admits() {
    if (good_calls != 0) {
      good_calls -= good_calls > 0 ? 1 : 0;
      return true;
    }
    if (fault == Fault::Kill) std::raise(SIGKILL);
    has_failed = true;
    errno = ENOSPC;
    return false;
  }

  template <class Write>
  ssize_t write(std::size_t size, Write write_some) {
    if (good_calls != 0 || has_failed || size < 2) return admits() ? write_some(size) : -1;
    const ssize_t written = write_some(size / 2);
    admits();
    return written;
  }
};

inline FailingDisk disk;

// With labels, these need not repeat the C library's declarations, which differ between its versions.
ssize_t failing_write(int file, const void* bytes, std::size_t size) __asm__("write");
ssize_t failing_pwrite(int file, const void* bytes, std::size_t size, off_t offset) __asm__("pwrite");
int failing_fsync(int file) __asm__("fsync");
int failing_linkat(int from_folder, const char* from, int to_folder, const char* to, int flags) __asm__("linkat");
int failing_renameat(int from_folder, const char* from, int to_folder, const char* to) __asm__("renameat");
int failing_rename(const char* from, const char* to) __asm__("rename");
int failing_unlinkat(int folder, const char* name, int flags) __asm__("unlinkat");

// NOLINTBEGIN(misc-definitions-in-headers)
ssize_t failing_write(int file, const void* bytes, std::size_t size) {
  return disk.write(size, [&](std::size_t count) { return syscall(SYS_write, file, bytes, count); });
}

ssize_t failing_pwrite(int file, const void* bytes, std::size_t size, off_t offset) {
  return disk.write(size, [&](std::size_t count) { return syscall(SYS_pwrite64, file, bytes, count, offset); });
}

/// The machine outlives the process, so there is no need to wait for the disk.
int failing_fsync(int /*file*/) { return disk.admits() ? 0 : -1; }

int failing_linkat(int from_folder, const char* from, int to_folder, const char* to, int flags) {
  if (!disk.has_links) {
    errno = EPERM;
    return -1;
  }
  return disk.admits() ? static_cast<int>(syscall(SYS_linkat, from_folder, from, to_folder, to, flags)) : -1;
}

int failing_renameat(int from_folder, const char* from, int to_folder, const char* to) {
  return disk.admits() ? static_cast<int>(syscall(SYS_renameat, from_folder, from, to_folder, to)) : -1;
}

int failing_rename(const char* from, const char* to) { return failing_renameat(AT_FDCWD, from, AT_FDCWD, to); }

int failing_unlinkat(int folder, const char* name, int flags) {
  if (disk.fault == Fault::Kill) disk.admits();
  return static_cast<int>(syscall(SYS_unlinkat, folder, name, flags));
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace weft::testing
