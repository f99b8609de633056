#pragma once

// A CSV file is refused with an IoError that names it, or gives numbers and names that survive being saved.

#include <weft/weft.hpp>

#include "tests/fuzz/tensor_files.hpp"

namespace weft::testing::fuzz {

inline void check_table(const std::string& input) {
  static const MemoryFile file("table.csv");
  for (const CsvOptions& options :
       {CsvOptions(),
        CsvOptions{.decimal = ',', .header = true, .skip_lines = 1, .missing = {"NA"}, .skip_footer = 1}}) {
    Arrays columns;
    file.fill(input);
    try {
      const Tensor matrix = load_csv(file.path(), options);
      const std::vector<std::string> names = list_columns(file.path(), options);
      require(matrix.shape(1) == std::ssize(names), "each column has a name");
      columns = load_columns(file.path(), options);
      for (std::int64_t i = 0; i < matrix.shape(1); ++i) {
        const auto column = astype<double>(columns.at(names[static_cast<std::size_t>(i)]));
        require(item(all(column == matrix(_, i) || isnan(column))) != 0, "the columns are the matrix's");
      }
      if (std::ranges::any_of(names, [](const std::string& name) { return name.find('\0') != name.npos; })) continue;
    } catch (const IoError& error) {
      check_message(error, file.path());
      continue;
    }
    save_csv(file.path(), columns);
    require(are_same(columns, load_columns(file.path())), "what is saved reads back");
  }
}

inline Texts table_seeds() {
  return {"\xEF\xBB\xBFRun 7\n\nx,\"y \"\"z\"\"\nw\"\r\n1.5,-2\r\n,4e1\r\n", "# a b\n1 2\n 3\t4\n# end\n",
          "title;;\na;b;\n1,5;NA;\n", ",0,1\n0,True,18446744073709551615\n", "0\t1\r0.5\t-inf\r"};
}

inline Texts table_words() { return {"nan", "inf", "True", "NA", "x", "e", "0"}; }

}  // namespace weft::testing::fuzz
