#pragma once

// A group is the stages of one nest. Its tiles are cut from the axes of its root, the last stage, and each other stage
// computes for each tile the footprint that its readers need.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "codegen/stages/stage.hpp"

namespace weft::codegen {

/// The footprint of a tile on one axis of a stage. For a tile [begin, end) on the root's `axis`, it is
/// [scale * begin + low, scale * end + high), within the stage's own extent. With no axis, it is the whole extent.
struct AxisFootprint {
  int axis = absent;
  std::int64_t scale = 1;
  std::int64_t low = 0, high = 0;

  friend bool operator==(const AxisFootprint&, const AxisFootprint&) = default;
};

struct Member {
  int stage;
  std::vector<AxisFootprint> footprints;  ///< One for each axis of the stage.
  bool is_inner = false;                  ///< Read only by this group, so that its outputs live in scratch.
};

struct Group {
  /// The root comes first, and each stage before those that it reads: they run in reverse.
  std::vector<Member> members;
  std::string boundary{};  ///< Why the root did not join a later group.

  [[nodiscard]] const Member& root() const { return members.front(); }
  /// Whether an axis of the root is still cut into tiles.
  [[nodiscard]] bool is_tiled(std::size_t axis) const { return root().footprints[axis].axis != absent; }
  /// Stops cutting one. Every footprint that followed it becomes whole.
  void untile(int axis);
};

/// A group of one stage, which may be cut on every axis.
[[nodiscard]] Group group_of(const Staging& staging, int stage);

/// The footprint of an index that a member computes from its variables.
[[nodiscard]] AxisFootprint footprint_of(const Index& index, const Stage& stage, const Member& member);

/// The smallest footprint that holds both.
[[nodiscard]] AxisFootprint unite(const AxisFootprint& a, const AxisFootprint& b);

}  // namespace weft::codegen
