#include <doctest/doctest.h>

#include <complex>
#include <cstring>

#include <fmt/ranges.h>

#include "tests/frontend/io/scratch.hpp"
#include "tests/support/checks.hpp"

namespace weft::testing {
namespace {

using Names = std::vector<std::string>;
constexpr double gap = NAN;

template <class T = double>
Tensor<T> parsed(std::string_view text, const CsvOptions& options = {}) {
  return load_csv<T>(Scratch().holding(text), options);
}

Names names_in(std::string_view text) { return list_columns(Scratch().holding(text)); }

TEST_CASE("a table loads as programs write it") {
  for (const std::string_view text : {
           "1.5,-2\n3,4e1\n",
           "1.5,-2\r\n3,4e1",
           "1.5,-2\r3,40\r",
           "\357\273\2771.5;-2\n\n  \n+3;40\n\n",
           "1.5\t-2\n3\t40\n",
           "  1.500e+00  -2\n\t3 \t 40  \r\n",
           "1.5, -2\n3 , 40\n",
           "\"1.5\",\"-2\"\n\" 3\", \"40\"\n",
           "x,y\n1.5,-2\n3,40\n",
           "\"length, in m\";\"a \"\"b\"\"\nc\"\n1.5;-2\n3;40\n",
           "# made today, \"by hand\n#\n# x y\n1.5 -2\n3 40\n# the end\n",
           "Results of run 7\nx,y\n1.5,-2\n3,40\n",
           "Results of run 7\n\n1.5,-2\n3,40\n",
           "Results, final\nx,y\n1.5,-2\n3,40\n",
           "Two words\nx y\n1.5 -2\n3 40\n",
           "Results,,\nExported by,the lab,\n,,\nx,y,\n1.5,-2,\n3,40,\n",
           "x,y\r\n1.5,\u22122\r\n3,40\r\n,\r\n,\r\n",
           "sep=;\nx;y\n1.5;-2\n3;40\n",
           "Gr\366\337en\nx\ty\n1.5\t-2\n3\t40\n",
       }) {
    CAPTURE(text);
    CHECK(holds(parsed(text), {{1.5, -2}, {3, 40}}));
  }
  CHECK(holds(parsed("My readings\nlevel\n1\n\"\"\n2\n"), {{1}, {gap}, {2}}));
  CHECK(holds(parsed("a,b,c\n,1,\n,,\nnan,-Inf,True\n"), {{gap, 1, gap}, {gap, gap, gap}, {gap, -HUGE_VAL, 1}}));
  CHECK(holds(parsed("\t\n1\t\n"), {{gap, gap}, {1, gap}}));
  CHECK(holds(parsed("0,1,2\n3,4,5\n"), {{0, 1, 2}, {3, 4, 5}}));
  CHECK(holds(parsed(",0,1\n0,5,6\n1,7,8\n"), {{0, 5, 6}, {1, 7, 8}}));
  CHECK(holds(parsed("0,1,2,3\n7,1.0,2,3\n"), {{7, 1, 2, 3}}));
  CHECK(holds(parsed("run 1\trun 2\trun 3\n4\t\t6\n"), {{4, gap, 6}}));
  CHECK(holds(parsed("0,1,2,3\n0.5,1.0,2.0,3.0\n"), {{0.5, 1, 2, 3}}));
  CHECK(parsed("").shape() == Shape{0, 0});
  CHECK(parsed("x,y\n").shape() == Shape{0, 2});
}

TEST_CASE("names come from the header, from savetxt's comment, or from the positions") {
  CHECK(names_in("\xEF\xBB\xBF time ,\"a \"\"b\"\"\"\r\n1,2\r\n") == Names{"time", "a \"b\""});
  CHECK(names_in("# a note\n# x,y\n1 2\n") == Names{"x", "y"});
  CHECK(names_in(",v\n0,1\n") == Names{"0", "v"});
  CHECK(names_in("\"a b\",\"c;d 1 e\"\n") == Names{"a b", "c;d 1 e"});
  CHECK(names_in("a,\"b;c\",d\n") == Names{"a", "b;c", "d"});
  CHECK(names_in("1,2\n") == Names{"0", "1"});
}

TEST_CASE("what is ambiguous or no number is refused with its place and its option") {
  CHECK_ERROR(IoError, parsed("x;y\n1;2\n3;4,5\n"), "line 3, column 2", "4,5", ".decimal = ','");
  CHECK_ERROR(IoError, parsed("1,5;2,5\n"), "line 1, column 1", ".decimal");
  CHECK_ERROR(IoError, parsed("level\n1,5\n2,25\n"), "line 2", ".decimal", ".delimiter");
  CHECK_ERROR(IoError, parsed("x,y\n1,5,2,5\n"), "line 1", "2 cells");
  CHECK_ERROR(IoError, parsed("x,y\n\"1,234\",2\n"), "line 2, column 1", "thousands");
  CHECK_ERROR(IoError, parsed("x;y\n12;1.234\n"), "line 2, column 2", ".decimal = '.'");
  CHECK_ERROR(IoError, parsed("1.234,5;2\n", {.decimal = ','}), "line 1, column 1");
  CHECK_ERROR(IoError, parsed("0,1\n0.5,1.5\n"), "line 1", ".header = true");
  CHECK_ERROR(IoError, parsed("year,2019\n1,2\n"), "line 1, column 1", ".header = true");
  CHECK_ERROR(IoError, parsed("x,y\nm,s\n1,2\n"), "line 2, column 1", "skip");
  CHECK_ERROR(IoError, parsed("NA,NA\n1,2\n"), "line 1, column 1", ".missing");
  CHECK_ERROR(IoError, parsed("#N/A,1\n1,2\n"), "line 1, column 1");
  CHECK_ERROR(IoError, parsed("x,y\n1,2\n#DIV/0!,3\n"), "line 3, column 1");
  CHECK_ERROR(IoError, parsed("\"a\nb\",y\n1,2\n\n2024-01-05,3\n"), "line 5, column 1", ".columns");
  CHECK_ERROR(IoError, parsed("1,2\n3,4\n5\n"), "line 3, column 2");
  CHECK_ERROR(IoError, parsed("1,2\n3,4\n5,6,7\n"), "line 3, column 3");
  CHECK_ERROR(IoError, parsed("1,2\n3,\"4\n5,6\n"), "line 2", "quote");
  CHECK_ERROR(IoError, parsed("1,1e999\n2,3\n"), "column 2");
  CHECK_ERROR(IoError, parsed("1,0x10\n2,3\n"), "column 2");
  CHECK_ERROR(IoError, parsed("Gr\366\337e,y\n1,2\n"), "line 1, column 1", "UTF-8");
  CHECK_ERROR(IoError, parsed(std::string_view("\377\3761\0", 4)), "UTF-8");
  CHECK_ERROR(IoError, parsed("x,y\n1,2\n", {.columns = {"z"}}), "no column is named");
  CHECK_ERROR(IoError, load_csv("/no/such.csv"), "/no/such.csv");
}

TEST_CASE("options") {
  CHECK(holds(parsed("1,5;2\n-0,25;1e1\n", {.decimal = ','}), {{1.5, 2}, {-0.25, 10}}));
  CHECK(holds(parsed("level\n1,5\n2\n", {.decimal = ','}), {{1.5}, {2}}));
  CHECK(holds(parsed("\"1,5\",\"2,5\"\n", {.decimal = ','}), {{1.5, 2.5}}));
  CHECK(holds(parsed("1|2\n", {.delimiter = '|'}), {{1, 2}}));
  CHECK(holds(parsed("9,9\nyear,2019\n1,2\n", {.header = true, .skip_lines = 1}), {{1, 2}}));
  CHECK(holds(parsed("0,1\n0.5,1.5\n", {.header = false}), {{0, 1}, {0.5, 1.5}}));
  CHECK(holds(parsed("x,y\nm,s\n1,2\n", {.columns = {"y"}, .skip_rows = 1}), {{2}}));
  CHECK(holds(parsed("NA,1\n-999,2\n", {.missing = {"NA", "-999"}}), {{gap, 1}, {gap, 2}}));
  const std::string_view mixed = "day,note,2019,v\n2024-01-05,\"a; b, c\nd\",1,2\n2024-01-06,5\" of rain,3,4\n";
  CHECK(holds(parsed(mixed, {.columns = {"v", "2019"}}), {{2, 1}, {4, 3}}));
  CHECK(holds(parsed("north,1\nsouth,2\n", {.columns = {"1"}}), {{1}, {2}}));
}

TEST_CASE("a first row is not taken for a comment, a title or the header") {
  CHECK(holds(parsed("colour,x\n#ff0000,5\nred,7\n", {.columns = {"x"}}), {{5}, {7}}));
  CHECK_ERROR(IoError, parsed("a;b\n#####;1\n2;3\n"), "line 2, column 1");
  CHECK(holds(parsed("#NV;1\n2;3\n", {.missing = {"#NV"}}), {{gap, 1}, {2, 3}}));
  CHECK(holds(parsed("Temp C\nn.a.\n1.5\n", {.missing = {"n.a."}}), {{gap}, {1.5}}));
  CHECK(holds(parsed("x y\nND ND\n1 2\n", {.missing = {"ND"}}), {{gap, gap}, {1, 2}}));
  CHECK(holds(parsed("north,,\nsouth,1,2\n", {.header = false, .columns = {"1"}}), {{gap}, {1}}));
  CHECK(holds(parsed("time,\n0,1.5\n1,2.5\n", {.header = true}), {{0, 1.5}, {1, 2.5}}));
  CHECK_ERROR(IoError, parsed("x y\n1 1.5 2.5\n2 3.5 4.5\n", {.header = true}), "line 1", "2 cells");
  CHECK(holds(parsed(",2,3\n4,5,6\n"), {{gap, 2, 3}, {4, 5, 6}}));
}

TEST_CASE("names that are numbers are not taken for a row") {
  CHECK(names_in(",2020,400.5\n0,1.5,2\n1,3.5,4\n") == Names{"0", "2020", "400.5"});
  CHECK(names_in(",0,1\n0,1.5,2\n") == Names{"_0", "0", "1"});
  CHECK(names_in("\"\",\"2020\"\n\"1\",1.5\n") == Names{"0", "2020"});
  CHECK(holds(parsed(",0,1\n-0.5,1,2\n"), {{-0.5, 1, 2}}));
  CHECK_ERROR(IoError, parsed(",2020,2021\n7,1.5,2.5\n"), "line 1", ".header = true");
  CHECK_ERROR(IoError, parsed("0\n1.5\n2.5\n"), "line 1", ".header = true");
}

TEST_CASE("a footer is left out on request, and totals are never taken for a row") {
  const std::string table = "site,a,b,c,d\nnorth,1,2,0,0\nsouth,3,4,0,0\n,,,,\n";
  const Names numbers = {"a", "b"};
  CHECK_ERROR(IoError, parsed(table + "Total:,4,6,0,0\n", {.columns = numbers}), "line 5, column 1",
              ".skip_footer = 1");
  CHECK(parsed(table + "Total,4,6,0,0\n", {.columns = numbers, .skip_footer = 0}).shape(0) == 4);
  CHECK_ERROR(IoError, parsed(table + "x\n", {.columns = numbers}), "line 5, column 2", ".skip_footer");
  CHECK(holds(parsed(table + "Sum,4,6,0,0\n\nx\n,,,,\n", {.columns = numbers, .skip_footer = 2}), {{1, 2}, {3, 4}}));
  CHECK(parsed(table, {.columns = numbers, .skip_footer = 9}).shape() == Shape{0, 2});
  CHECK_ERROR(IoError, parsed("a,b\n1.5,2.0\n,\n,\n"), "line 3", ".missing", ".skip_footer = 0");
  CHECK(holds(parsed("a,b\n1.5,2.0\n,\n", {.skip_footer = 0}), {{1.5, 2}}));
  CHECK(holds(parsed("1,2\n,\n", {.missing = {""}}), {{1, 2}, {gap, gap}}));
  CHECK(holds(parsed("1,2\n" + fmt::format("{}", fmt::join(Names(300'000, ",\n"), ""))), {{1, 2}}));
}

TEST_CASE("integers keep every digit, or are refused") {
  CHECK(holds(parsed<std::int64_t>("9007199254740993,-3.000e+00\n"), {{9007199254740993, -3}}));
  CHECK(holds(parsed<float>("1e-60,16777217.000001\n"), {{0, 16777218}}));
  CHECK_ERROR(IoError, parsed<std::uint8_t>("1,256\n"), "column 2", "does not fit uint8");
  CHECK_ERROR(IoError, parsed<int>("1,2.5\n"), "does not fit int32");
  CHECK_ERROR(IoError, parsed<int>("1,\n"), "has no NaN");

  const Scratch scratch;
  std::string text = "flag,count,id,level\n";
  for (int row = 0; row < 40'000; ++row) text += "TRUE,-7,1,2\n";
  const auto columns = load_columns(scratch.holding(text + "FALSE,9007199254740993,18446744073709551615,\n"));
  CHECK(columns.at("flag").as<bool>()(0));
  CHECK(columns.at("count").as<std::int64_t>()(-1) == 9007199254740993);
  CHECK(columns.at("id").as<std::uint64_t>()(-1) == UINT64_MAX);
  CHECK(holds(columns.at("level").as<double>()(slice(-2, _)), {2, gap}));
  CHECK_ERROR(IoError, load_columns(scratch.holding("id\n9007199254740993\n0.5\n")), "line 2", "lose digits");
  CHECK_ERROR(IoError, load_columns(scratch.holding("id\n123456789012345678901234567\n")), "lose digits");
  CHECK_ERROR(IoError, load_columns(scratch.holding("a,a\n1,2\n")), "more than one");
}

TEST_CASE("a long file is cut between records, and its first error is the one named") {
  std::string text = "n,note\n";
  for (int row = 0; row < 60'000; ++row) text += fmt::format("{},\"one\n2,\"\"three\"\"\"\n", row);
  CHECK(holds(parsed<std::int64_t>(text, {.columns = {"n"}}), arange(60'000)(_, newaxis)));
  text.replace(text.find("59000,"), 1, "x");
  text.replace(text.find("30000,"), 1, "x");
  CHECK_ERROR(IoError, parsed(text, {.columns = {"n"}}), "line 60002, column 1");
  const Scratch scratch;
  const Tensor wide = Generator().normal({3, 100'000});
  save_csv(scratch / "wide.csv", wide);
  CHECK(holds(load_csv(scratch / "wide.csv"), wide));
}

TEST_CASE_TEMPLATE("what is saved reads back bit for bit", T, double, float, float16, bfloat16, std::int8_t,
                   std::uint64_t) {
  Tensor x = empty<T>({500, 8});
  const Tensor bytes = Generator(5).integers<std::uint8_t>(x.nbytes(), 0, 256);
  std::memcpy(static_cast<void*>(x.data()), bytes.data(), static_cast<std::size_t>(x.nbytes()));
  x = where(x == x, x, T(0));
  x(0, 0) = static_cast<T>(-0.0);
  const Scratch scratch;
  for (const Tensor<T>& table : {x, Tensor<T>(x(_, slice(1)))}) {
    save_csv(scratch / "x.csv", flip(flip(table).copy()));
    const Tensor back = load_csv<T>(scratch / "x.csv");
    REQUIRE(back.shape() == table.shape());
    CHECK(std::memcmp(back.data(), table.data(), static_cast<std::size_t>(table.nbytes())) == 0);
  }
}

TEST_CASE("a name stays text in a spreadsheet, and reads back as it was") {
  const Scratch scratch;
  const fs::path path = scratch / "x.csv";
  const Names names = {"=1+2", "+a",  "-b", "@c",  "\td",        "2024", "1-2",  "nan",
                       "TRUE", "# e", "'f", " g ", "h,\"i\"\nj", "NA",   "größe"};
  save_csv(path, ones({2, names.size()}), names);
  CHECK(contents_of(path).starts_with("'=1+2,'+a,'-b,'@c,\"'\td\",'2024,'1-2,'nan,'TRUE,"));
  CHECK(list_columns(path) == names);
  for (const std::string& name : names) {
    save_csv(path, {{name, arange(2)}});
    CHECK(holds(load_columns(path).at(name).as<std::int64_t>(), {0, 1}));
  }
  save_csv(path, {{"n", arange(2)}, {"even", arange(2) == 0}, {"x", Tensor<double>{1, gap}}});
  CHECK(contents_of(path) == "n,even,x\n0,True,1.0\n1,False,nan\n");

  CHECK_ERROR(ShapeError, save_csv(path, ones({2, 2, 2})), "(2, 2, 2)");
  CHECK_ERROR(ShapeError, save_csv(path, ones({2, 2}), {"a"}), "1 names for 2");
  CHECK_ERROR(ShapeError, save_csv(path, {{"a", arange(2)}, {"b", arange(3)}}), "(3,)");
  CHECK_ERROR(IoError, save_csv(path, ones({2, 2}), {"a", "a"}), "repeated");
  CHECK_ERROR(TypeError, save_csv(path, ones<std::complex<float>>({2})), "real numbers");
  CHECK(list_columns(path) == Names{"n", "even", "x"});
}

}  // namespace
}  // namespace weft::testing
