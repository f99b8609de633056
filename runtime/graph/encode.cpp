#include <cstdint>
#include <string>
#include <type_traits>

#include "runtime/graph/graph.hpp"

namespace weft::graph {
namespace {

/// Writes every field, as integers of seven bits a byte.
struct Encoder {
  template <class... Fields>
  void fields(const Fields&... values) {
    (put(values), ...);
  }

  template <class T>
    requires std::is_integral_v<T> || std::is_enum_v<T>
  void put(T value) {
    auto rest = static_cast<std::uint64_t>(value) + 1;  // So that `absent` takes one byte.
    for (; rest >= 0x80; rest >>= 7) bytes.push_back(static_cast<char>(rest | 0x80));
    bytes.push_back(static_cast<char>(rest));
  }
  template <class T>
  void put(const std::vector<T>& list) {
    put(list.size());
    for (const T& item : list) put(item);
  }
  void put(const Dim& dim) { fields(dim.value, dim.is_symbol); }
  void put(const Stride& stride) { fields(stride.dim, stride.is_dense); }
  void put(const Memory& memory) { fields(memory.address, memory.strides); }
  void put(const AxisRead& read) { fields(read.axis, read.step, read.start, read.offset); }
  void put(const AxisGroup& group) { fields(group.inputs, group.outputs); }
  void put(const Alias& alias) { fields(alias.operand, alias.overlap); }
  void put(const Result& result) { fields(result.node, result.memory, result.aliases); }
  void put(const Node& node) {
    fields(node.kind, node.dtype, node.shape, node.inputs, node.memory, node.bits, node.op, node.reads, node.groups,
           node.reducer, node.axis, node.part);
  }

  std::string& bytes;
};

}  // namespace

void encode(const Node& node, std::string& bytes) { Encoder{bytes}.put(node); }

std::string encode(const Graph& graph) {
  std::string bytes;
  Encoder{bytes}.fields(graph.nodes, graph.results, graph.slot_count, graph.symbol_count);
  return bytes;
}

}  // namespace weft::graph
