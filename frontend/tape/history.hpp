#pragma once

// The tape is a graph of writes. Each block of storage that depends on a tensor which requires a gradient has a
// history: its last write, which holds the writes that it read from. So the tape goes when the tensors go.

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <weft/detail/argument.hpp>

#include "core/storage/node.hpp"
#include "frontend/tape/numbers.hpp"

namespace weft::tape {

using detail::LayoutRef;
using detail::Node;
using detail::NodeRef;

/// What `grad()` returns, in the shape of the frame. Lock::Tape guards it, and Lock::TapeWrites its elements.
struct Total {
  /// Whether the sum changes in place. It does for as long as something holds the zeros that `grad()` handed out, which
  /// can only have been wanted for what comes later. Otherwise each sum is new storage, and views keep their values.
  [[nodiscard]] bool is_followed();
  /// Takes a new sum, or null for zeros unless it is followed. Returns what to release after the lock.
  NodeRef set(NodeRef sum);

  NodeRef values;  ///< Null stands for zeros.
  bool was_made_for_view = false;
  std::uint64_t changes = 0;
  Reach reach;
};

[[nodiscard]] std::uint64_t new_evaluation_number();

/// A block of storage from one write of all of it to the next. `backward` keeps a cotangent for each.
struct Version {
  DType dtype;
  LayoutRef frame;               ///< Row-major, over all of the storage.
  std::shared_ptr<Total> total;  ///< If its gradient is wanted.
  Device device;
  std::uint64_t number = new_evaluation_number();  ///< Orders versions the same way on every process of a group.
};

/// Some elements of a version.
struct Region {
  [[nodiscard]] bool is_whole() const { return layout->size == version->frame->size; }
  /// The same elements of an array in the shape of the frame.
  [[nodiscard]] NodeRef within(const Node& array) const { return runtime::window_on(array, layout, offset); }

  std::shared_ptr<const Version> version;
  LayoutRef layout;
  std::int64_t offset = 0;
};

struct Record;

/// How a write's values were computed.
struct Source {
  struct Read {
    Region region;
    NodeRef values;  ///< Those that the region had, in memory that the expression reads.
  };

  NodeRef expression;  ///< Of the target's shape. Null for a constant.
  NodeRef value;       ///< Its elements, where they are at hand.
  detail::Site site;
  std::vector<Read> reads;
  std::vector<std::uint64_t> constants;  ///< The serial numbers of the operands that were not on the tape.
  std::vector<std::shared_ptr<const NodeRef>> copies;  ///< See copies.hpp.
};

/// One write. Lock::Tape guards `source`, `earlier` and `fault`, which `backward` changes.
struct Record {
  std::uint64_t evaluation = 0;  ///< Later evaluations have higher numbers.
  std::size_t position = 0;      ///< Among the writes of its evaluation.
  Region target;
  bool is_first = true;  ///< Of its version.
  std::shared_ptr<const Source> source;
  std::vector<std::shared_ptr<Record>> earlier;
  std::string fault;  ///< Where there is no source, why no gradient can pass. Empty if `backward` freed it.
  bool was_read_as_number = false;  ///< It, or something that was computed from it.
  Record* next_dead = nullptr;      ///< While it waits to be destroyed.
};

/// A chain can be as long as a loop ran. One of these records is destroyed with no recursion and no allocation.
[[nodiscard]] std::shared_ptr<Record> new_record();

struct History {
  std::shared_ptr<const Version> version;
  std::shared_ptr<Record> last;  ///< Null if the values depend on no others.
  /// With a last write, what the storage should hold. Writes through references and pointers show only against this.
  NodeRef expected;
};

/// All of the storage under a stored node, as a row-major array of its dtype. Null if it is borrowed or is none.
[[nodiscard]] NodeRef frame_of(const Node& stored);
[[nodiscard]] bool has_history(const Node& stored);
[[nodiscard]] std::optional<History> history_of(const Node& stored);

using Histories = std::map<const runtime::NodeRecord*, History>;
/// Gives each owner its new history, or none where that has no version. It allocates nothing, so it cannot fail half
/// way.
void set_histories(Histories changed) noexcept;
/// The node has a frame.
void set_history(const Node& stored, History history);
/// The `expected` of the node's history, which nothing else then holds, so that it may be written.
[[nodiscard]] NodeRef writable_expected(const Node& stored);

/// Notes that a tensor has just been made a parameter.
void note_new_parameter();
/// The serial numbers of the parameters, or none unless one was made after that evaluation.
[[nodiscard]] std::vector<std::uint64_t> parameters_if_any_after(std::uint64_t evaluation);

/// A history of these elements through which no gradient can pass.
[[nodiscard]] History faulty_history(const Node& frame, std::string fault);

}  // namespace weft::tape
