#include "core/devices/staging.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <new>
#include <optional>

#include "core/process/executor.hpp"
#include "core/process/lifetime.hpp"

namespace weft::runtime::gpu {
namespace {

constexpr std::size_t smallest_block = 4096;
/// A long copy goes in pieces, of which the host fills or empties one while another travels.
constexpr std::size_t piece_bytes = std::size_t{8} << 20;
/// With this many blocks of a size on their way, the host waits for the first rather than pin another.
constexpr std::ptrdiff_t most_small_blocks = 64, most_large_blocks = 3;

/// One thread copies at a fraction of the rate of the bus.
void copy_on_host(void* to, const void* from, std::size_t bytes) {
  constexpr std::size_t share = std::size_t{256} << 10;
  const auto copy = [=](std::size_t first, std::size_t last) {
    std::memcpy(static_cast<std::byte*>(to) + first * share, static_cast<const std::byte*>(from) + first * share,
                std::min(last * share, bytes) - first * share);
  };
  if (bytes <= 4 * share) return copy(0, 4);
  share_among_threads((bytes + share - 1) / share, copy);
}

std::optional<PinnedBlock> take_oldest(std::list<PinnedBlock>& spare, std::size_t bytes) {
  const Driver& functions = driver();
  const auto held = lock(Lock::Devices);
  const auto oldest = std::ranges::find(spare, bytes, &PinnedBlock::bytes);
  if (oldest == spare.end()) return std::nullopt;
  const std::ptrdiff_t most = bytes <= 16 * smallest_block ? most_small_blocks : most_large_blocks;
  if (functions.query_event(oldest->event) == not_ready && std::ranges::count(spare, bytes, &PinnedBlock::bytes) < most)
    return std::nullopt;
  const PinnedBlock block = *oldest;
  spare.erase(oldest);
  return block;
}

}  // namespace

Pinned::Pinned(Gpu& gpu, std::size_t bytes) : gpu_(gpu), block_{std::bit_ceil(std::max(bytes, smallest_block))} {
  if (const std::optional<PinnedBlock> spare = take_oldest(gpu.spare_pinned(), block_.bytes)) {
    block_ = *spare;
    wait();
    return;
  }
  void* data = nullptr;
  check(driver().allocate_pinned(&data, block_.bytes, mapped_for_gpu), "pin memory on the host");
  block_.data = static_cast<std::byte*>(data);
  const int status = driver().create_event(&block_.event, without_timing);
  if (status != success) driver().free_pinned(data);
  check(status, "make an event");
}

Pinned::~Pinned() {
  try {
    const auto held = lock(Lock::Devices);
    gpu_.spare_pinned().push_back(block_);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the block is then lost, and nothing else.
  }
}

void Pinned::mark() const { check(driver().record_event(block_.event, gpu_.stream()), "mark the queue"); }

void Pinned::wait() const { check(driver().wait_for_event(block_.event), "finish the work on the GPU"); }

void Gpu::upload(Address to, const void* from, std::size_t bytes) {
  const Current current(*this);
  for (std::size_t done = 0; done < bytes; done += piece_bytes) {
    const std::size_t length = std::min(bytes - done, piece_bytes);
    const Pinned piece(*this, length);
    copy_on_host(piece.data(), static_cast<const std::byte*>(from) + done, length);
    check(current->upload(to + done, piece.data(), length, stream()), "copy to the GPU");
    piece.mark();
  }
}

void Gpu::download(void* to, Address from, std::size_t bytes) {
  const Current current(*this);
  std::array<std::optional<Pinned>, 2> pieces;
  const auto length_of = [bytes](std::size_t piece) { return std::min(bytes - piece * piece_bytes, piece_bytes); };
  const auto request = [&](std::size_t piece) {
    if (piece * piece_bytes >= bytes) return;
    const Pinned& room = pieces[piece % 2] ? *pieces[piece % 2] : pieces[piece % 2].emplace(*this, length_of(piece));
    check(current->download(room.data(), from + piece * piece_bytes, length_of(piece), stream()), "copy from the GPU");
    room.mark();
  };
  request(0);
  for (std::size_t piece = 0; piece * piece_bytes < bytes; ++piece) {
    request(piece + 1);
    pieces[piece % 2]->wait();
    copy_on_host(static_cast<std::byte*>(to) + piece * piece_bytes, pieces[piece % 2]->data(), length_of(piece));
  }
}

}  // namespace weft::runtime::gpu
