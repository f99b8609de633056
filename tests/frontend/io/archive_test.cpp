// .npz and .safetensors files, and mapping. interop.py compares them with those of other programs.

#include <chrono>
#include <complex>
#include <cstdint>
#include <limits>
#include <map>
#include <new>
#include <thread>
#include <utility>
#include <vector>

#include <fmt/ranges.h>

#include "core/files/file.hpp"
#include "tests/frontend/io/scratch.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/child_process.hpp"
#include "tests/support/data.hpp"
#include "tests/support/memory_cap.hpp"

namespace weft::testing {

using namespace std::string_literals;

namespace {

const fs::path samples = WEFT_SOURCE_DIR "/tests/frontend/io/data";
constexpr const char* both_formats[] = {"a.npz", "a.safetensors"};

std::string little_endian(std::uint64_t value, int size) {
  std::string bytes;
  for (int byte = 0; byte < size; ++byte, value >>= 8) bytes += static_cast<char>(value);
  return bytes;
}

std::string safetensors(const std::string& json, const std::string& data = "") {
  return little_endian(json.size(), 8) + json + data;
}

std::string entry(const std::string& name, const std::string& dtype, const std::string& shape,
                  const std::string& offsets) {
  return fmt::format(R"("{}":{{"dtype":"{}","shape":[{}],"data_offsets":[{}]}})", name, dtype, shape, offsets);
}

std::string end_record(std::uint64_t members, std::uint64_t directory_size, std::uint64_t directory_offset) {
  return "PK\5\6" + little_endian(0, 6) + little_endian(members, 2) + little_endian(directory_size, 4) +
         little_endian(directory_offset, 4) + little_endian(0, 2);
}

/// One member, which unpacks to `start`, has `padding` more bytes, and claims to unpack to `size`.
std::string deflated_archive(const std::string& start, std::size_t padding, std::uint64_t size) {
  const std::string block = '\1' + little_endian(start.size(), 2) + little_endian(~start.size(), 2) + start;
  const std::string name_size = little_endian(1, 2) + little_endian(0, 2);
  const std::string member = "PK\3\4" + std::string(22, '\0') + name_size + "a" + block + std::string(padding, '\0');
  const std::string listed = "PK\1\2" + little_endian(0, 6) + little_endian(8, 2) + little_endian(0, 8) +
                             little_endian(block.size() + padding, 4) + little_endian(size, 4) + name_size +
                             std::string(14, '\0') + "a";
  return member + listed + end_record(1, listed.size(), member.size());
}

void check_refused(const std::string& bytes, const std::string& cause) {
  CAPTURE(cause);
  const Scratch scratch;
  const fs::path path = scratch.holding(bytes);
  CHECK_ERROR(IoError, load_all(path), path.native(), cause);
}

bool is_mapped(const fs::path& path) {
  return contents_of("/proc/self/maps").find(fs::canonical(path).native()) != std::string::npos;
}

void write(const fs::path& path, const std::string& bytes) { std::ofstream(path, std::ios::binary) << bytes; }

/// Until the file is old enough for weft to remember what it holds.
void let_settle(const fs::path& path) {
  while (!io::InputFile(path.native()).version()) std::this_thread::sleep_for(std::chrono::milliseconds(5));
}

/// What this process has read from files so far.
std::int64_t bytes_read() {
  std::string label;
  std::int64_t count = 0;
  std::ifstream("/proc/self/io") >> label >> count;
  return count;
}

/// Entries of one element, named by their numbers from `first`.
std::map<std::string, Tensor<int>> numbered(int first, int count) {
  std::map<std::string, Tensor<int>> entries;
  for (int i = first; i < first + count; ++i) entries.emplace(std::to_string(i), full({1}, i));
  return entries;
}

}  // namespace

TEST_CASE("any operands of any dtypes are saved and loaded") {
  const Scratch scratch;
  const Tensor w = counting<float>({2, 3});
  const Tensor<std::int8_t> odd = {1, 2, 3};
  for (const char* name : both_formats) {
    save(scratch / name,
         {{"odd", AnyTensor(odd)}, {"t", transpose(w)}, {"lazy", w > 2}, {"s", w(_, 1)}, {"n", sum(w)}});
    for (const bool maps : {false, true}) {
      const std::map<std::string, AnyTensor> all = load_all(scratch / name, Mapped(maps));
      CHECK(all.size() == 5);
      CHECK(holds(all.at("odd").as<std::int8_t>(), odd));
      CHECK(holds(all.at("t").as<float>(), {{0, 3}, {1, 4}, {2, 5}}));
      CHECK(all.at("t").is_contiguous());
      CHECK(holds(all.at("lazy").as<bool>(), {{false, false, false}, {true, true, true}}));
      CHECK(holds(all.at("s").as<float>(), {1, 4}));
      CHECK(item(all.at("n").as<float>()) == 15);
    }
  }
}

TEST_CASE("entries come from braces, a map or a range of pairs") {
  const Scratch scratch;
  const Tensor<int> x = {1, 2};
  for (const char* name : both_formats) {
    const fs::path path = scratch / name;
    save(path, {{"x", x}});
    CHECK(load_all(path).size() == 1);
    save(path, std::vector<std::pair<const char*, Lazy<int>>>{{"a", x}, {"b", x + 1}});
    save(path, load_all(path));
    CHECK(holds(load_all(path).at("b").as<int>(), {2, 3}));
    save(path, std::map<std::string, Tensor<int>>());
    CHECK(load_all(path).empty());
  }
}

TEST_CASE("one entry is loaded by its name") {
  const Scratch scratch;
  for (const char* name : both_formats) {
    const fs::path path = scratch / name;
    save(path, {{"n", Tensor<int>{1, 2}}, {"x", Tensor<float>{0.5}}});
    CHECK(holds(load<double>(path, "n"), {1, 2}));
    CHECK(holds(load(path, "x", mapped).as<float>(), {0.5}));
    CHECK_ERROR(IoError, load(path, "y"), name, "y", "no such entry");
    CHECK_ERROR(TypeError, load<int>(path, "x"), name, "float32");
  }
}

TEST_CASE("loading every entry by its name reads the file about once") {
  const Scratch scratch;
  const auto entries = numbered(0, 2000);
  std::vector<std::string> places;
  for (const auto& [name, array] : entries) places.push_back(fmt::format(R"("{}":"a.safetensors")", name));
  write(scratch / "index.json", fmt::format(R"({{"weight_map":{{{}}}}})", fmt::join(places, ",")));
  for (const char* name : both_formats) save(scratch / name, entries);
  for (const char* name : {"index.json", "a.npz", "a.safetensors"}) let_settle(scratch / name);
  for (const char* name : {"index.json", "a.npz", "a.safetensors"}) {
    const std::int64_t before = bytes_read();
    for (int i = 0; i < 2000; ++i) REQUIRE(load<int>(scratch / name, std::to_string(i))(0) == i);
    const std::int64_t bytes = bytes_read() - before;
    CHECK(bytes >= 2000 * 4);
    CHECK(bytes < 2000 * 1000);
  }
}

TEST_CASE("an entry comes from the file as it is now, however that was changed") {
  const Scratch scratch;
  for (const char* name : both_formats) {
    const fs::path path = scratch / name;
    // Both are of one size, and have the entry "119" in different places.
    save(path, numbered(110, 20));
    const std::string second = contents_of(path);
    save(path, numbered(100, 20));
    const std::string first = contents_of(path);
    const fs::file_time_type time = fs::last_write_time(path);
    for (const bool waits : {true, true, false, false, false, false}) {
      for (const std::string* bytes : {&second, &first}) {
        std::fstream(path, std::ios::binary | std::ios::in | std::ios::out) << *bytes;
        fs::last_write_time(path, time);
        if (waits) let_settle(path);
        CHECK(load<int>(path, "119")(0) == 119);
      }
    }
    let_settle(path);
    CHECK(load<int>(path, "100")(0) == 100);
    save(path, numbered(110, 20));
    CHECK_ERROR(IoError, load(path, "100"), "no such entry");
  }
}

TEST_CASE("an integer is loaded as another type only if it fits") {
  const Scratch scratch;
  save(scratch / "a.npy", Tensor<std::int64_t>{1, 3'000'000'000});
  CHECK_ERROR(TypeError, load<int>(scratch / "a.npy"), "a.npy", "3000000000", "does not fit int32");
  CHECK_ERROR(TypeError, load<int>(scratch / "a.npy", mapped), "3000000000");
  CHECK(holds(load<std::uint32_t>(scratch / "a.npy"), {1, 3'000'000'000}));
  save(scratch / "columns.npy", transpose(Tensor<std::int16_t>{{1, 2}, {3, -129}}));
  CHECK_ERROR(TypeError, load<std::int8_t>(scratch / "columns.npy"), "-129");
  CHECK_ERROR(TypeError, load<int>(scratch.holding(npy(dict(">u4", "(1,)"), "\x80\0\0\0"s))), "2147483648");
  for (const char* name : both_formats) {
    const fs::path path = scratch / name;
    save(path, {{"huge", Tensor<std::uint64_t>{std::numeric_limits<std::uint64_t>::max()}},
                {"ends", Tensor<std::int64_t>{-128, 127}}});
    for (const bool maps : {false, true}) {
      CHECK_ERROR(TypeError, load<std::int64_t>(path, "huge", Mapped(maps)), "huge", "18446744073709551615");
      CHECK_ERROR(TypeError, load<std::uint64_t>(path, "ends", Mapped(maps)), "-128");
      CHECK(holds(load<std::int8_t>(path, "ends", Mapped(maps)), {-128, 127}));
    }
  }
}

TEST_CASE("floats of 8 bits are widened, and an entry that cannot be read stops no other") {
  const Scratch scratch;
  const std::string too_many_axes = fmt::to_string(fmt::join(std::vector(40, 1), ","));
  const fs::path path =
      scratch.holding(safetensors("{" + entry("a", "U8", "1", "0,1") + "," + entry("b", "F8_E4M3", "1,3", "1,4") + "," +
                                      entry("c", "F4", "2", "4,5") + "," + entry("d", "U8", too_many_axes, "5,6") + "}",
                                  "\7\x38\xFE\1\0\0"s));
  CHECK(holds(load<int>(path, "a"), {7}));
  CHECK(holds(load(path, "b", mapped).as<float>(), {{1, -448, 0x1p-9F}}));
  CHECK(load<bfloat16>(path, "b")(0, 1) == -448);
  CHECK_ERROR(IoError, load(path, "c"), "[\"c\"]", "\"F4\" is not supported");
  CHECK_ERROR(IoError, load(path, "d"), "[\"d\"]", "rank");
  const std::vector<FileEntry> entries = list_entries(path);
  REQUIRE(entries.size() == 4);
  CHECK((entries[1].name == "b" && entries[1].dtype == DType::Float32 && entries[1].stored_as == "F8_E4M3"));
  CHECK(entries[1].shape == Shape{1, 3});
  CHECK((!entries[2].dtype && entries[2].stored_as == "F4" && !entries[3].dtype));

  std::string archive = contents_of(samples / "savez.npz");
  archive[archive.find("PK\1\2") + 10] = 12;  // The first member is packed with bzip2.
  CHECK(holds(load<double>(scratch.holding(archive), "b"), {1, 1}));
  CHECK(!list_entries(scratch.holding(archive)).at(0).dtype);
}

TEST_CASE("a sharded checkpoint is read through its index") {
  const Scratch scratch;
  const fs::path index = scratch / "model/model.safetensors.index.json";
  fs::create_directories(scratch / "model/more");
  save(scratch / "model/1.safetensors", {{"a", Tensor<int>{1}}, {"c", Tensor<int>{3}}, {"unlisted", Tensor<int>{4}}});
  save(scratch / "blob.safetensors", {{"b", Tensor<float>{2}}});
  fs::create_symlink("../../blob.safetensors", scratch / "model/more/2.safetensors");
  write(index, R"({"metadata": {"total_size": 12, "deep": {"x": [1]}},
                   "weight_map": {"a": "1.safetensors", "b": "more/2.safetensors", "c": "1.safetensors"}})");
  for (const bool maps : {false, true}) {
    const auto all = load_all(index, Mapped(maps));
    CHECK(all.size() == 3);
    CHECK(holds(all.at("b").as<float>(), {2}));
    CHECK(holds(all.at("c").as<int>(), {3}));
    CHECK(is_mapped(scratch / "blob.safetensors") == maps);
    CHECK(holds(load<double>(index, "a", Mapped(maps)), {1}));
  }
  CHECK(list_entries(index).at(1).dtype == DType::Float32);
  CHECK(load_metadata(index) == Metadata{{"total_size", "12"}});
  CHECK_ERROR(IoError, load(index, "unlisted"), "no such entry");
  CHECK_ERROR(IoError, load(index), "load_all");

  const auto with_b_in = [&](const std::string& shard) -> const fs::path& {
    write(index, R"({"weight_map": {"a": "1.safetensors", "b": )" + shard + "}}");
    return index;
  };
  for (const std::string& outside :
       {"../blob.safetensors"s, "more/../../blob.safetensors"s, ""s, (scratch / "blob.safetensors").string()}) {
    CHECK_ERROR(IoError, load_all(with_b_in('"' + outside + '"')), "[\"b\"]", "within the index's folder");
    CHECK_ERROR(IoError, load(index, "b"), "within the index's folder");
  }
  CHECK_ERROR(IoError, load_all(with_b_in(R"("missing.safetensors")")), "missing.safetensors", "No such file");
  CHECK(holds(load<int>(index, "a"), {1}));
  CHECK_ERROR(IoError, load_all(with_b_in(R"("1.safetensors")")), "1.safetensors[\"b\"]", "no such entry");
  CHECK_ERROR(IoError, load(with_b_in(R"("model.safetensors.index.json")"), "b"), "must be a .safetensors file");
  CHECK_ERROR(IoError, load_all(with_b_in(R"("more/2.safetensors", "a": "1.safetensors")")), "two entries");
  for (const char* value : {"3", "null", "[]", "{}"}) CHECK_ERROR(IoError, load_all(with_b_in(value)), "weight_map");
  CHECK_ERROR(IoError, load_all(with_b_in("")), "not valid JSON");
  check_refused(R"({"vocab_size": 3})", "no \"weight_map\"");
}

TEST_CASE("an extension may be in any case") {
  const Scratch scratch;
  const Tensor<int> x = {1};
  for (const auto& [name, lower] : {std::pair("OUT.NPZ", "b.npz"), std::pair("out.SafeTensors", "b.safetensors")}) {
    save(scratch / name, {{"x", x}});
    save(scratch / lower, {{"x", x}});
    CHECK(contents_of(scratch / name) == contents_of(scratch / lower));
    CHECK(holds(load<int>(scratch / name, "x"), x));
    CHECK_ERROR(IoError, save(scratch / name, x), "named arrays");
    CHECK_ERROR(IoError, load(scratch / name), "load_all");
  }
}

TEST_CASE("metadata is saved and loaded") {
  const Scratch scratch;
  const fs::path path = scratch / "a.safetensors";
  const Tensor<int> x = {1};
  save(path, {{"x", x}}, {{"format", "pt"}});
  CHECK(load_metadata(path) == Metadata{{"format", "pt"}});
  const Metadata metadata = {{"dtype", "\"\n\0ä"s}, {"", ""}};
  save(path, load_all(path), metadata);
  CHECK(load_metadata(path) == metadata);
  CHECK(holds(load<int>(path, "x"), x));
  CHECK(load_metadata(samples / "model.safetensors").empty());
  CHECK(load_metadata(samples / "stored.npz").empty());
  CHECK_ERROR(IoError, save(scratch / "a.npz", {{"x", x}}, metadata), "only .safetensors");
  CHECK_ERROR(IoError, save(path, {{"x", x}}, Metadata{{"key", "\xFF"}}), "key", "UTF-8");
}

TEST_CASE("compressed members are smaller, even at deflate's best ratio") {
  const Scratch scratch;
  save(scratch / "a.npz", {{"x", zeros<std::uint8_t>(4'000'000)}}, compressed);
  CHECK(fs::file_size(scratch / "a.npz") < 5000);
  CHECK(load_all(scratch / "a.npz", mapped).at("x").size() == 4'000'000);
}

TEST_CASE("files that weft once wrote still load, and are what it writes") {
  const Scratch scratch;
  for (const char* name : {"stored.npz", "deflated.npz", "model.safetensors"}) {
    const auto all = load_all(samples / name);
    CHECK(holds(all.at("w").as<float>(), {{1, 2}, {3, 4}}));
    CHECK(all.at("b").as<bfloat16>()(1) == -2.5F);
    CHECK(all.at("z").as<std::complex<float>>()(0) == std::complex<float>(1, -1));
    save(scratch / name, all);
    if (name != "deflated.npz"s) CHECK(contents_of(scratch / name) == contents_of(samples / name));
  }
}

TEST_CASE("NumPy's archives load, whose tiny members have ZIP64 headers") {
  for (const char* name : {"savez.npz", "savez_compressed.npz"}) {
    const auto all = load_all(samples / name, mapped);
    CHECK(holds(all.at("a").as<std::int64_t>(), {0, 1, 2}));
    CHECK(holds(all.at("b").as<double>(), {1, 1}));
  }
}

TEST_CASE("a mapped file and its tensors never change each other") {
  const Scratch scratch;
  const fs::path path = scratch / "a.npy";
  save(path, counting(5000));
  const std::string before = contents_of(path);
  Tensor x = load<int>(path, mapped);
  CHECK(is_mapped(path));
  x(0) = 7;
  CHECK(contents_of(path) == before);
  save(path, x(slice(0, 2)));
  CHECK(x(4999) == 4999);
  CHECK(holds(load<double>(path, mapped), {7, 1}));
}

TEST_CASE("a mapping lasts as long as anything reads it") {
  const Scratch scratch;
  for (const char* name : both_formats) {
    const fs::path path = scratch / name;
    save(path, {{"odd", zeros<std::int8_t>(3)}, {"x", counting<double>(3)}});
    Lazy<double> doubled = 2 * load_all(path, mapped).at("x").as<double>();
    CHECK(is_mapped(path));
    CHECK(holds(doubled, {0, 2, 4}));
    doubled = {};
    CHECK(!is_mapped(path));
  }
}

TEST_CASE("elements that cannot be used where they lie are read") {
  const Scratch scratch;
  fs::path path = scratch.holding(npy(dict(">i4", "(2,)") + "  ", "\0\0\0\1\0\0\1\2"s));
  CHECK(holds(load<int>(path, mapped), {1, 258}));
  const std::string header = R"({"__metadata__":{"dtype":"x"},)" + entry("b", "BOOL", "3", "0,3") + "," +
                             entry("x", "I16", "1", "3,5") + "," + entry("y", "U8", "", "5,6") + "," +
                             entry("z", "I16", "", "6,8") + "}";
  path = scratch.holding(safetensors(header, "\0\1\xFF\2\1\7\1\2"s));
  const auto all = load_all(path, mapped);
  CHECK(std::string(reinterpret_cast<const char*>(all.at("b").as<bool>().data()), 3) == "\0\1\1"s);
  CHECK(holds(all.at("x").as<std::int16_t>(), {258}));
  CHECK(all.at("z").as<std::int16_t>()() == 513);
}

TEST_CASE("a damaged .safetensors header") {
  const std::string a = entry("a", "U8", "2", "0,2");
  for (const auto& [entries, cause] : std::vector<std::pair<std::string, std::string>>{
           {a + "," + entry("a", "U8", "2", "2,4"), "[\"a\"]': two entries have that name"},
           {a + "," + entry("b", "U8", "3", "1,4"), "overlap"},
           {a + "," + entry("b", "U8", "1", "3,4"), "hole"},
           {a, "last 2 bytes belong to no entry"},
           {entry("a", "U8", "3", "0,4"), "needs 3 bytes"},
           {entry("a", "U8", "4", "4,0"), "offsets are 4 and 0"},
           {entry("a", "U8", "1000000000000000", "0,1000000000000000"), "truncated"},
           {entry("a", "U8", "0,4294967296,4294967296", "0,0"), "overflows 63 bits"},
           {entry("a", "U8", "9223372036854775808", "0,4"), "overflows 63 bits"},
           {entry("a", "U8", fmt::to_string(fmt::join(std::vector(33, 1), ",")), "0,4"), "rank of 32"},
           {entry("a", "U8", "-4", "0,4"), "negative"},
           {entry("a", "U8", "4.0", "0,4"), "\"4.0\" out of place"},
           {entry("a", "U8", "[4]", "0,4"), "list out of place"},
           {entry("a", "U8", "4", "0"), "data_offsets"},
           {entry("a", "F8_E5M2", "3", "0,4"), "needs 3 bytes"},
           {entry("a", "F4", "8", "4,0"), "offsets are 4 and 0"},
           {R"("a":{"shape":[],"shape":[]})", "twice"},
           {R"("a":{})", "lacks \"dtype\""},
           {R"("a":3)", "number out of place"},
           {a + ",", "not valid JSON"},
           {R"("__metadata__":)" + std::string(100'000, '['), "not valid JSON"},
       }) {
    check_refused(safetensors("{" + entries + "}", "abcd"), cause);
  }
  check_refused(little_endian(100'000'001, 8) + "{}", "100 MB");
  check_refused(little_endian(100'000'000, 8) + "{}", "header needs 100000000 bytes");
}

TEST_CASE("a damaged archive") {
  const std::string stored = contents_of(samples / "savez.npz");
  const std::string deflated = contents_of(samples / "savez_compressed.npz");
  const auto with_first_entry = [](std::string bytes, std::size_t offset, const std::string& field) {
    return bytes.replace(bytes.find("PK\1\2") + offset, field.size(), field);
  };
  const std::string huge = little_endian(4'000'000'000, 4);
  check_refused(with_first_entry(stored, 8, "\1"), "encrypted");
  check_refused(with_first_entry(stored, 10, "\14"), "compression method 12");
  check_refused(with_first_entry(stored, 16, "sum!"), "[\"a\"]': the archive is damaged: the checksum is wrong");
  check_refused(with_first_entry(deflated, 16, "sum!"), "checksum");
  check_refused(with_first_entry(stored, 20, huge + huge), "overlap");
  check_refused(with_first_entry(stored, 24, huge), "cannot unpack to 4000000000");
  check_refused(with_first_entry(deflated, 24, huge), "cannot unpack to 4000000000");
  check_refused(with_first_entry(stored, 46, "c"), "another name");
  check_refused(std::string(stored).replace(stored.find("(3,)"), 15, "(99999999999,)}"), "needs 799999999992 bytes");
  std::string twice = stored;
  for (const std::size_t name : {stored.find("b.npy"), stored.rfind("b.npy")}) twice[name] = 'a';
  check_refused(twice, "two entries have that name");
}

TEST_CASE("a file that is cut short is refused, and a changed byte gives arrays or an IoError") {
  const Scratch scratch;
  for (const char* name : {"deflated.npz", "savez.npz", "model.safetensors"}) {
    const std::string whole = contents_of(samples / name);
    for (std::size_t position = 0; position < whole.size(); ++position) {
      CHECK_THROWS_AS(void(load_all(scratch.holding(whole.substr(0, position)))), IoError);
      std::string changed = whole;
      changed[position] = static_cast<char>(changed[position] ^ (position % 2 == 0 ? 1 : 0xFF));
      CHECK_NOTHROW(message_of([&] { return load_all(scratch.holding(changed), mapped); }));
    }
  }
}

TEST_CASE("each loader names the other") {
  CHECK_ERROR(IoError, load(samples / "stored.npz"), "load_all");
  CHECK_ERROR(IoError, load(samples / "model.safetensors"), "load_all");
  CHECK_ERROR(IoError, load_all(samples / "version1.npy"), "use load");
  check_refused("1,2,3\n4,5,6\n", "not a .npz or a .safetensors file");
}

TEST_CASE("what a format cannot hold is refused, and nothing is written") {
  const Scratch scratch;
  const Tensor<int> x = {1};
  for (const char* name : both_formats) {
    CHECK_ERROR(IoError, save(scratch / name, {{"x", x}, {"x", x}}), name, "two entries");
    CHECK_ERROR(IoError, save(scratch / name, {{"\xFF", x}}), name, "UTF-8");
  }
  CHECK_ERROR(IoError, save(scratch / "a.npz", {{"a\0b"s, x}}), "NUL");
  CHECK_ERROR(IoError, save(scratch / "a.npz", {{std::string(70'000, 'x'), x}}), "too long");
  CHECK_ERROR(IoError, save(scratch / "a.safetensors", {{"__metadata__", x}}), "reserves");
  CHECK_ERROR(IoError, save(scratch / "a.safetensors", {{"z", zeros<std::complex<double>>(1)}}), "\"z\"", "complex128");
  CHECK_ERROR(IoError, save(scratch / "a.safetensors", {{"x", x}}, compressed), "only .npz");
  CHECK_ERROR(IoError, save(scratch / "a.npy", {{"x", x}}), "must end in");
  CHECK(scratch.entries() == 0);
}

CHILD_CASE("refuse huge claims") {
  const MemoryCap cap(1'000'000'000);
  const Scratch scratch;
  // Holes in a file take no disk.
  const auto sparse = [&](const std::string& start, std::uint64_t size, const std::string& end = "") {
    const fs::path path = scratch.holding(start);
    fs::resize_file(path, size);
    std::ofstream(path, std::ios::binary | std::ios::app) << end;
    return path;
  };
  for (const std::uint64_t size : {100'000'001U, 2'000'000'000U}) {
    CHECK_ERROR(IoError, load(sparse("\x93NUMPY\2\0"s + little_endian(size, 4), 12 + size)), "100 MB");
    CHECK_ERROR(IoError, load_all(sparse(little_endian(size, 8) + "{", 8 + size)), "100 MB");
    CHECK_ERROR(IoError, load_all(sparse("PK", size, end_record(1, size, 0))), "zip directory", "100 MB");
  }

  const std::string huge_array = npy(dict("|u1", "(2000000000,)"));
  CHECK_ERROR(IoError, load(scratch.holding(huge_array)), "needs 2000000000 bytes");
  check_refused(safetensors("{" + entry("a", "U8", "2000000000", "0,2000000000") + "}"), "truncated");
  check_refused(deflated_archive(huge_array, 0, huge_array.size()), "needs 2000000000 bytes");
  check_refused(deflated_archive(huge_array, 0, 2'100'000'000), "cannot unpack");
  check_refused(deflated_archive("\x93NUMPY\2\0"s + little_endian(2'000'000'000, 4), 2'100'000, 2'100'000'000),
                "100 MB");
  // This much might unpack to that much, so it is only too large for the memory.
  CHECK_THROWS_AS(void(load_all(scratch.holding(deflated_archive(huge_array, 2'100'000, 2'100'000'000)))),
                  std::bad_alloc);

  // The longest directory that is read, of the shortest entries.
  const std::string shortest = "PK\1\2" + std::string(42, '\0');
  std::string directory;
  while (directory.size() + shortest.size() <= 100'000'000) directory += shortest;
  check_refused(directory + end_record(1, directory.size(), 0), "lists 2173913 members");
}

TEST_CASE("limits are met within 1 GB of memory" * doctest::skip(!can_cap_memory)) {
  CHECK(passes_in_child("refuse huge claims"));
}

}  // namespace weft::testing
