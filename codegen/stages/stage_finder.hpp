#pragma once

// The state of find_stages, which five files share: find_stages.cpp passes sites down the graph, choose_stages.cpp
// decides which nodes get loops of their own, fill_stages.cpp passes values back up, whole_stages.cpp does both for
// the nodes that fill whole arrays, and loop_stages.cpp for the parts of loops.

#include <tuple>

#include "codegen/stages/find_stages.hpp"
#include "codegen/stages/node_facts.hpp"
#include "codegen/stages/position.hpp"

namespace weft::codegen {

class StageFinder {
 public:
  StageFinder(const SizedGraph& sized, const StageOverrides& overrides, Chooser& chooser);

  Staging run() &&;

 private:
  using Node = graph::Node;
  using NodeId = graph::NodeId;
  using NodeKind = graph::NodeKind;
  /// Puts a stage after its inputs, whichever reductions come to share it, and the targets last.
  using Order = std::tuple<int, bool, NodeId>;

  /// A place where a node is computed or read: in a stage, at a position that depends on the stage's variables.
  struct Site {
    int stage;
    Position position;
    bool is_recomputed = false;  ///< Under a node of StageOverrides::recomputed.
    std::vector<int> input_sites{};
    ValueId value = absent;
  };

  /// A stage while it is being found.
  struct Draft {
    Stage stage;
    Order order;
    NodeId first_node = absent;
    int members = 0;
    double weight = 0;
    bool has_joint_pieces = false;
    // Of a recurrence.
    Index step{}, steps{};
    int step_axis = absent;  ///< Among the stage's, unless it is the reduced loop.
    std::vector<NodeId> states{};
  };

  /// What is known about one node.
  struct Uses {
    std::vector<Site> sites;       ///< Where it is read.
    std::vector<Site> homes;       ///< Where it is computed, if it is not inlined.
    ArrayId array = absent;        ///< That holds it.
    int result = absent;           ///< The result whose target is that array.
    bool is_stored_whole = false;  ///< It must be stored whole, in row-major order.
    bool is_row_major = false;     ///< If it is a stage, its array must be.
    bool is_early = false;         ///< It fills its target before other stages, which read that.
    int stages = 0;                ///< That are named after it.
  };

  // find_stages.cpp
  int new_stage(NodeId id, Order order);
  [[nodiscard]] Position own_position(int stage) const;
  int add_site(NodeId id, Site site);
  void read_input(Site& site, NodeId input, Position position, bool is_recomputed = false);
  [[nodiscard]] Position position_in_input(const Node& node, const Site& site, std::size_t input) const;
  void inline_at(NodeId id, Site& site);
  void pass_sites_down(NodeId id);

  // fill_stages.cpp
  std::vector<Index> add_subscripts(const Node& node, const Site& site, std::span<const int> index_sites);
  ValueId value_at(NodeId id, const Site& site);
  ArrayId add_callers_array(Array::Home home, const Node& node, const graph::Memory& memory);
  [[nodiscard]] Access access_at(ArrayId array, const graph::Memory& memory, Position position) const;
  ArrayId add_stage_array(const Stage& stage, const Node& node, bool is_row_major, std::string reason);
  void add_output(NodeId id, int stage, Position position, Output output);
  ValueId choose_within_box(const Node& scatter, const Site& site, ValueId old, ValueId update);
  void read_from_array(NodeId id);
  void compute_values(NodeId id);
  void add_result(int number, int stage, int site);

  // choose_stages.cpp
  [[nodiscard]] static bool can_be_read_back(const graph::Result& result);
  [[nodiscard]] bool may_throw(const Node& node) const;
  [[nodiscard]] double size_of_node(NodeId id) const;
  void find_largest_arrays();
  [[nodiscard]] bool follows_every_check(NodeId id) const;
  [[nodiscard]] bool can_fill_target(int result) const;
  [[nodiscard]] Order order_of(NodeId id) const;
  int stage_for_result(NodeId id);
  [[nodiscard]] bool share_a_loop(const Node& a, const Node& b) const;
  int stage_for_reduction(NodeId id);
  [[nodiscard]] bool can_stop_early(NodeId id) const;
  /// How many elements of its stage share the value at a site.
  [[nodiscard]] double reuse_at(const Site& site) const;
  [[nodiscard]] double evaluations_at(const Site& site) const;
  [[nodiscard]] bool must_be_stage(NodeId id) const;
  [[nodiscard]] bool is_inlined_concat(NodeId id) const;
  [[nodiscard]] bool is_cheap_to_inline(NodeId concat) const;
  [[nodiscard]] bool adds_little_to_a_shared_value(NodeId id) const;
  [[nodiscard]] bool is_picked_singly(NodeId id, const Site& site) const;
  [[nodiscard]] bool is_interleaved_at_any_phase(NodeId id) const;
  [[nodiscard]] bool unpacks_for_a_reduction(NodeId id) const;
  int stage_if_cheaper(NodeId id);
  /// Absent if the node is to be inlined.
  int choose_stage(NodeId id);

  // whole_stages.cpp
  [[nodiscard]] bool is_routine(NodeId id) const;
  Site& add_whole_stage(NodeId id, NodeId domain);
  [[nodiscard]] bool is_updated_in_place(NodeId id) const;
  void stage_scatter(NodeId id);
  void stage_pieces(NodeId id);
  [[nodiscard]] NodeId first_result_of_call(NodeId id) const;
  void store_whole(NodeId input, bool takes_scalar);
  void stage_routine(NodeId id);
  void fill_by_scatter(NodeId id);
  void fill_by_pieces(NodeId id);
  void fill_by_routine(NodeId id);

  // loop_stages.cpp
  [[nodiscard]] bool can_loop_fill_target(const graph::Result& target) const;
  int stage_for_loop(NodeId result);
  [[nodiscard]] Position position_within_step(int stage) const;
  [[nodiscard]] Position with_step(const Node& node, Position position, int stage) const;
  void stage_loop_part(NodeId id);
  void stage_outlined(NodeId id);
  void fill_loop_part(NodeId id);
  void fill_by_outlined(NodeId id);

  const SizedGraph& sized_;
  const graph::Graph& graph_;
  const StageOverrides& overrides_;
  Chooser& chooser_;
  std::vector<NodeFacts> facts_;
  std::vector<Uses> uses_;
  std::vector<Draft> drafts_;
  std::map<int, std::vector<int>> reductions_by_level_;
  double largest_product_ = 0, largest_array_ = 0;  ///< In elements. The second counts operands and results too.
  Staging staging_;
};

}  // namespace weft::codegen
