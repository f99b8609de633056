// The rules by which a plan for one graph may compute another, each on the smallest graphs that show it.

#include "graph/match.hpp"

#include <doctest/doctest.h>

#include <string>
#include <vector>

#include <fmt/format.h>

#include "graph/assumptions.hpp"
#include "graph/generalize.hpp"
#include "graph/parse.hpp"

namespace weft::graph {
namespace {

Graph parse(int slots, const std::vector<std::string>& lines) {
  Graph graph;
  graph.slot_count = slots;
  for (const std::string& line : lines) parse_line(line, graph);
  verify(graph);
  return graph;
}

/// Also checks that the family, which is looked at first, does not hide a match.
bool serves(const Graph& general, const Graph& exact) {
  const bool is_match = match(general, exact).has_value();
  if (is_match) CHECK(family_of(general) == family_of(exact));
  return is_match;
}

Graph generic(const Graph& exact, Assume assume = Assume::Nothing) { return generalize(exact, assume).graph; }

/// One op on a matrix.
struct Unary {
  const char* shape = "5,6";
  const char* from = "6,1";
  const char* to = "6,1";
  const char* op = "negative";
  const char* dtype = "float32";
  const char* alias = "";

  [[nodiscard]] Graph graph() const {
    return parse(
        2, {fmt::format("%0 {} [{}] = load $0 strides [{}]", dtype, shape, from),
            fmt::format("%1 {} [{}] = {} %0", dtype, shape, op), fmt::format("store %1 $1 strides [{}]{}", to, alias)});
  }
};

/// A view, a reshape or a reduction of a negated matrix.
Graph then(const char* input, const char* shape, const char* definition, const char* strides) {
  return parse(
      4, {fmt::format("%0 float32 [{}] = load $0 strides [100,1]", input),
          fmt::format("%1 float32 [{}] = negative %0", input), fmt::format("%2 float32 [{}] = {}", shape, definition),
          fmt::format("store %2 $3 strides [{}]", strides)});
}

Graph difference(const char* alias = "") {
  return parse(3, {"%0 float32 [7] = load $0 strides [1]", "%1 float32 [7] = load $1 strides [1]",
                   "%2 float32 [7] = subtract %0,%1", fmt::format("store %2 $2 strides [1]{}", alias)});
}

Graph difference_from_itself(const char* alias = "") {
  return parse(2, {"%0 float32 [7] = load $0 strides [1]", "%1 float32 [7] = subtract %0,%0",
                   fmt::format("store %1 $1 strides [1]{}", alias)});
}

TEST_CASE("a specialised graph serves only itself") {
  const Graph recorded = Unary{}.graph();
  CHECK(serves(recorded, recorded));
  CHECK_FALSE(serves(recorded, Unary{.shape = "4,6"}.graph()));
  CHECK_FALSE(serves(recorded, Unary{.from = "7,1"}.graph()));
  CHECK_FALSE(serves(recorded, Unary{.to = "1,5"}.graph()));
}

TEST_CASE("no graph serves another op or dtype or rank") {
  const Graph loosest = generic(Unary{}.graph());
  CHECK_FALSE(serves(loosest, Unary{.op = "abs"}.graph()));
  CHECK_FALSE(serves(loosest, Unary{.dtype = "int32"}.graph()));
  CHECK_FALSE(serves(loosest, Unary{.shape = "30", .from = "1", .to = "1"}.graph()));
}

TEST_CASE("the symbols that are found give back the graph") {
  const Graph wanted = Unary{.shape = "9,11", .from = "-2,40", .to = "13,1"}.graph();
  const Graph loosest = generic(Unary{}.graph());
  CHECK(to_string(instantiate(loosest, match(loosest, wanted).value().symbols)) == to_string(wanted));
}

TEST_CASE("a graph that assumes an order serves only that order") {
  const Graph ordered = generic(Unary{}.graph(), Assume::Order);
  CHECK(serves(ordered, Unary{.shape = "9,11", .from = "11,1", .to = "11,1"}.graph()));
  CHECK(serves(ordered, Unary{.shape = "1,11", .from = "0,1", .to = "0,1"}.graph()));
  for (const char* strides : {"7,1", "1,5", "12,2", "-6,1", "6,-1"}) {
    CAPTURE(std::string(strides));
    CHECK_FALSE(serves(ordered, Unary{.from = strides}.graph()));
    CHECK_FALSE(serves(ordered, Unary{.to = strides}.graph()));
  }
  CHECK_FALSE(serves(ordered, Unary{.from = "0,1"}.graph()));
  // The rows of a column are not dense, whatever the stride along its axis of 1.
  CHECK_FALSE(serves(ordered, Unary{.shape = "5,1", .from = "6,6", .to = "1,1"}.graph()));
}

TEST_CASE("a graph that assumes short axes serves only those") {
  const Generic seen = generalize(Unary{.shape = "9,3", .from = "3,1", .to = "3,1"}.graph(), Assume::Order);
  const Graph points = with_assumptions(seen.graph, {&seen.symbols, 1}, Keep::ShortAxes);
  CHECK(serves(points, Unary{.shape = "20,3", .from = "3,1", .to = "3,1"}.graph()));
  CHECK_FALSE(serves(points, Unary{.shape = "20,4", .from = "4,1", .to = "4,1"}.graph()));
}

TEST_CASE("two operands may turn out to be one, but one is never two") {
  CHECK(match(difference(), difference_from_itself()).value().slots == std::vector<Slot>{0, 0, 1});
  CHECK_FALSE(serves(generic(difference_from_itself()), difference()));
}

TEST_CASE("operands keep their places, whatever their slots") {
  Graph swapped = difference();
  swapped[2].inputs = {1, 0};
  CHECK(match(difference(), swapped).value().slots == std::vector<Slot>{1, 0, 2});
}

TEST_CASE("constants and the number of results must agree") {
  const auto filled = [](const char* bits) {
    return parse(1, {fmt::format("%0 int32 [] = constant {}", bits), "store %0 $0 strides []"});
  };
  CHECK(serves(filled("0x1"), filled("0x1")));
  CHECK_FALSE(serves(filled("0x1"), filled("0x2")));

  Graph twice = difference();
  ++twice.slot_count;
  parse_line("store %2 $3 strides [1]", twice);
  CHECK_FALSE(serves(twice, difference()));
  CHECK_FALSE(serves(difference(), twice));
}

TEST_CASE("a plan covers the overlap that it was made for, and milder ones") {
  const std::vector<const char*> aliases = {"", " is $0", " meets $0", " overlaps $0"};
  for (std::size_t made = 0; made < aliases.size(); ++made) {
    for (std::size_t met = 0; met < aliases.size(); ++met) {
      CHECK(match(difference(aliases[made]), difference(aliases[met])).value().covers_overlap == (met <= made));
    }
  }
  CHECK_FALSE(match(difference(" overlaps $0"), difference(" is $1")).value().covers_overlap);
  // One tensor for both operands needs both to be covered.
  const Graph shifted = difference_from_itself(" overlaps $0");
  CHECK_FALSE(match(difference(" overlaps $0"), shifted).value().covers_overlap);
  CHECK(match(difference(" overlaps $0 overlaps $1"), shifted).value().covers_overlap);
}

TEST_CASE("a reduction serves only its reducer and axis") {
  const Graph rows = generic(then("6,6", "6", "reduce sum %1 axis 1", "1"));
  CHECK(serves(rows, then("8,3", "8", "reduce sum %1 axis 1", "1")));
  CHECK_FALSE(serves(rows, then("6,6", "6", "reduce sum %1 axis 0", "1")));
  CHECK_FALSE(serves(rows, then("6,6", "6", "reduce max %1 axis 1", "1")));
}

TEST_CASE("a view serves only the same walk") {
  const Graph sliced = then("9,9", "3,9", "view %1 at [$1+1*i0,0+1*i1]", "9,1");
  const Graph stepped = then("9,9", "3,9", "view %1 at [$1+2*i0,0+1*i1]", "9,1");
  const Graph flipped = then("9,9", "3,9", "view %1 at [$1+-1*i0,0+1*i1]", "9,1");
  for (const Graph& other : {stepped, flipped}) {
    CHECK(serves(generic(sliced), other));
    CHECK_FALSE(serves(generic(sliced, Assume::Order), other));
  }
  CHECK_FALSE(serves(generic(sliced), then("9,9", "9,9", "view %1 at [$1+1*i1,0+1*i0]", "9,1")));
  CHECK_FALSE(serves(generic(sliced), then("9,9", "9,3", "view %1 at [0+1*i0,$1+1*i1]", "3,1")));

  const Graph transposed = then("9,9", "9,9", "view %1 at [0+1*i1,0+1*i0]", "9,1");
  const Graph plain = Unary{.shape = "9,9", .from = "100,1", .to = "9,1"}.graph();
  CHECK_FALSE(serves(generic(transposed), plain));
  CHECK_FALSE(serves(generic(plain), transposed));
}

TEST_CASE("a broadcast serves a batch of one, but no other operand of the full shape") {
  const Graph stretched = generic(then("1,9", "4,9", "view %1 at [0,0+1*i1]", "9,1"));
  CHECK(serves(stretched, then("1,5", "7,5", "view %1 at [0,0+1*i1]", "5,1")));
  CHECK(serves(stretched, Unary{.shape = "1,5", .from = "5,1", .to = "5,1"}.graph()));
  CHECK_FALSE(serves(stretched, Unary{.shape = "4,9", .from = "100,1", .to = "9,1"}.graph()));
  CHECK_FALSE(serves(stretched, then("4,1", "4,9", "view %1 at [0+1*i0,0]", "9,1")));
}

TEST_CASE("a reshape serves where its groups hold equally many elements") {
  const Graph split = generic(then("4,6", "4,2,3", "reshape %1 groups [1:1,1:2]", "6,3,1"));
  CHECK(serves(split, then("5,8", "5,4,2", "reshape %1 groups [1:1,1:2]", "8,2,1")));
  CHECK_FALSE(serves(split, then("4,6", "2,2,6", "reshape %1 groups [1:2,1:1]", "12,6,1")));
  const Graph whole = generic(then("4,6", "3,8", "reshape %1 groups [2:2]", "8,1"));
  CHECK(serves(whole, then("5,8", "8,5", "reshape %1 groups [2:2]", "5,1")));
}

}  // namespace
}  // namespace weft::graph
