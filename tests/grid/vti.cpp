#include "hpp/io/vti.hpp"

#include <algorithm>
#include <fstream>
#include <random>
#include <sstream>

#include "hpp/core/error.hpp"
#include "support/support.hpp"

using namespace hpp;

namespace {

using Ids = std::vector<std::int32_t>;

// One grid, written by VTK in each of its encodings, with various value types, header sizes and byte orders.
const char* const samples[] = {
    "ascii",        "base64",           "base64_zlib", "appended_base64", "appended_base64_zlib",
    "appended_raw", "appended_raw_zlib"};

std::string sample(const std::string& name) {
  std::ostringstream content;
  content << openInput(std::string(HPP_GRID_SAMPLES) + "/" + name + ".vti").rdbuf();
  return content.str();
}

Ids sampleIds() {
  Ids ids(24);
  for (int i = 0; i < 24; ++i) ids[i] = 7 * i % 11;
  return ids;
}

VoxelGrid parse(const std::string& content, const std::string& arrayName = "") {
  const test::ScratchFolder folder;
  return readVti(folder.write("grid.vti", content), arrayName);
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  REQUIRE(text.find(from) != std::string::npos);
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string twoCells() {
  return R"(<VTKFile type="ImageData"><ImageData WholeExtent="0 2 0 1 0 1" Spacing="1 1 1"><Piece><CellData>)"
         R"(<DataArray type="UInt8" Name="material" format="ascii">1 2</DataArray>)"
         R"(</CellData></Piece></ImageData></VTKFile>)";
}

}  // namespace

TEST_SUITE_BEGIN("host");

TEST_CASE("every encoding of VTK's gives the same grid") {
  for (const std::string name : samples) {
    CAPTURE(name);
    const VoxelGrid grid = parse(sample(name));
    CHECK(grid.geometry == GridGeometry{{4, 3, 2}, {0.5, 0.25, 2}, {-1, 0, 3}});
    CHECK(grid.material == sampleIds());
    CHECK(grid.source == "cell array \"material\"");
  }
}

TEST_CASE("line ends, comments, signs and repeated pieces change nothing") {
  CHECK(parse("\xEF\xBB\xBF" + replaced(sample("base64_zlib"), "\n", "\r\n")).material == sampleIds());
  CHECK(parse(replaced(twoCells(), ">1 2<", ">\t+1<!-- 5 -->2.0e+000\r\n<")).material == Ids{1, 2});
  CHECK(parse(replaced(twoCells(), "ascii\">1 2", "binary\">AQAA\nAAE=AQAAAAI=")).material == Ids{1, 2});
}

TEST_CASE("point arrays, flat images and shifted extents give voxels in the right place") {
  const VoxelGrid points =
      parse(replaced(replaced(twoCells(), "CellData", "PointData"), "0 2 0 1 0 1", "0 1 0 0 4 4"));
  CHECK(points.geometry == GridGeometry{{2, 1, 1}, {1, 1, 1}, {-0.5, -0.5, 3.5}});
  CHECK(points.source == "point array \"material\"");
  CHECK(parse(replaced(twoCells(), "0 2 0 1 0 1", "-3 -2 1 3 0 0")).geometry ==
        GridGeometry{{1, 2, 1}, {1, 1, 1}, {-3, 1, 0}});
}

TEST_CASE("another array is taken only when it is named or alone") {
  CHECK(parse(replaced(twoCells(), "material", "phase")).source == "cell array \"phase\"");
  const std::string renamed = replaced(sample("ascii"), "material", "phase");
  CHECK(parse(renamed, "phase").material == sampleIds());
  test::checkRefused([&] { parse(renamed); }, "no array \"material\", only \"other\", \"phase\"");
  test::checkRefused([&] { parse(twoCells(), "phase"); }, "no array \"phase\"");
  test::checkRefused([&] { parse(renamed, "other"); }, "2 components");
}

TEST_CASE("ids count from 0") {
  const VoxelGrid grid = parse(twoCells());
  CHECK_NOTHROW(requireMaterialsBelow(grid, 3));
  test::checkRefused([&] { requireMaterialsBelow(grid, 2); }, "id 2 of cell (1, 0, 0) is out of range");
}

TEST_CASE("a bad file is refused with the cause") {
  const auto check = [](const std::string& text, const char* from, const char* to, const char* cause) {
    test::checkRefused([&] { parse(replaced(text, from, to)); }, cause);
  };
  check(twoCells(), ">1 2<", ">1<", "holds 1 values, but the extent calls for 2");
  check(twoCells(), ">1 2<", ">1 2 3<", "holds 3 values");
  check(twoCells(), ">1 2<", ">1 2.5<", "entry 1 is 2.5");
  check(twoCells(), ">1 2<", ">1 4294967298<", "32 bits");
  check(twoCells(), ">1 2<", ">1 nan<", "not a number");
  check(twoCells(), "1 1 1", "0,5 1 1", "\"0,5\" in Spacing");
  check(twoCells(), "1 1 1", "1 0 1", "Spacing must be positive");
  check(twoCells(), "1 1 1", "1 1", "Spacing needs 3 numbers");
  check(twoCells(), "0 2 0 1 0 1", "2 0 0 1 0 1", "lower first");
  check(twoCells(), "0 2 0 1 0 1", "0 2000000000 0 2000000000 0 2000000000", "more than the limit");
  check(twoCells(), "Spacing", "Direction=\"0 1 0 1 0 0 0 0 1\" Spacing", "Direction");
  check(twoCells(), "</Piece>", "</Piece><Piece/>", "one Piece");
  check(twoCells(), "ImageData", "PolyData", "PolyData");
  check(twoCells(), "UInt8", "String", "not a number type");
  check(twoCells(), "ascii\">1 2", "binary\">AgAA*AEC", "base64");
  check(sample("base64_zlib"), "ZLib", "LZ4", "vtkLZ4DataCompressor");
  for (const char* name : samples) {
    check(sample(name), "0 4 0 3 0 2", "0 4 0 3 0 3", "extent calls for");
    check(sample(name), "0 4 0 3 0 2", "0 4 0 3 0 1", "extent calls for");
  }
  test::checkRefused([] { parse(""); }, "not a whole .vti file");
  test::checkRefused([] { parse("# vtk DataFile Version 3.0\n"); }, "legacy");
  test::checkRefused([] { readVti("missing.vti"); }, "missing.vti: cannot read");
}

TEST_CASE("a cut or damaged file is refused or read right") {
  const auto checkNotMisread = [](const std::string& content) {
    Ids ids = sampleIds();
    try {
      ids = parse(content).material;
    } catch (const InputError& error) {
      CHECK(std::string(error.what()).find("grid.vti: ") != std::string::npos);
    }
    CHECK(ids == sampleIds());
  };
  std::mt19937 random(1);
  for (const std::string name : samples) {
    CAPTURE(name);
    const std::string whole = sample(name);
    for (std::size_t size = 0; size < whole.size(); size += 7) checkNotMisread(whole.substr(0, size));
    // Only packed data have a checksum.
    for (int trial = 0; trial < 300 && name.ends_with("zlib"); ++trial) {
      std::string damaged = whole;
      damaged[whole.size() - 1 - random() % 250] = static_cast<char>(random());
      checkNotMisread(damaged);
    }
  }
}

TEST_CASE("what is written is read back") {
  const test::ScratchFolder folder;
  std::mt19937 random(2);
  // The two largest end on a block's edge and inside a block.
  for (const std::int64_t length : {1, 2, 3, 5, 32768, 70001}) {
    const GridGeometry geometry{{length, 1, 2}, {0.1, 1e-7, 3}, {-1.0 / 3, 0, 1e9}};
    Ids ids(geometry.cellCount());
    std::generate(ids.begin(), ids.end(), [&] { return static_cast<int>(random() % 2000) - 1000; });
    VtiWriter writer(folder / "a.vti", geometry);
    writer.add<float>("vectors", std::vector<float>(3 * ids.size(), 0.5F), 3);
    writer.add<double>("a \"<&>\" name", std::vector<double>(ids.rbegin(), ids.rend()));
    writer.add<std::int32_t>("material", ids);
    writer.commit();
    const VoxelGrid grid = readVti(folder / "a.vti");
    CHECK(grid.geometry == geometry);
    CHECK(grid.material == ids);
    CHECK(readVti(folder / "a.vti", "a \"<&>\" name").material == Ids(ids.rbegin(), ids.rend()));
  }
}

TEST_CASE("an array may come in parts of any size") {
  const test::ScratchFolder folder;
  const GridGeometry geometry{{70, 60, 50}};
  for (unsigned seed = 0; seed < 3; ++seed) {
    std::mt19937 random(seed);
    Ids ids(geometry.cellCount());
    std::generate(ids.begin(), ids.end(), [&] { return static_cast<int>(random() % 100); });
    const auto inParts = [&](const VtiWriter::Append<std::int32_t>& append) {
      for (std::span<const std::int32_t> rest = ids; !rest.empty();) {
        const std::size_t count = std::min<std::size_t>(random() % (seed == 0 ? 100 : 150'000), rest.size());
        append(rest.first(count));
        rest = rest.subspan(count);
      }
      append({});
    };
    VtiWriter writer(folder / "a.vti", geometry);
    writer.addInParts<std::int32_t>("material", 1, inParts);
    writer.commit();
    CHECK(readVti(folder / "a.vti").material == ids);
    test::checkRefused(
        [&] { VtiWriter(folder / "b.vti", geometry).addInParts<std::int32_t>("a", 2, inParts); },
        "has 210000 values");
    test::checkRefused(
        [&] {
          VtiWriter(folder / "b.vti", {{2, 1, 1}}).addInParts<std::int32_t>("a", 1, inParts);
        },
        "for each of 2 cells");
  }
}

TEST_CASE("a wrong or non-finite array leaves no file") {
  const test::ScratchFolder folder;
  {
    VtiWriter writer(folder / "a.vti", {{2, 1, 1}});
    test::checkRefused([&] { writer.add<float>("a", std::vector<float>(3)); }, "has 3 values");
    CHECK_THROWS_AS(writer.add<float>("a", std::vector<float>{1, NAN}), Error);
  }
  CHECK(std::filesystem::is_empty(folder.path()));
}

TEST_SUITE_END();

TEST_CASE("DAMASK's example grid is read" * doctest::test_suite("reference")) {
  const VoxelGrid grid = readVti(test::referenceFile("files/20grains32x32x32.vti"));
  CHECK(grid.geometry == GridGeometry{{32, 32, 32}, {0.03125, 0.03125, 0.03125}});
  CHECK_NOTHROW(requireMaterialsBelow(grid, 20));
  CHECK(std::count(grid.material.begin(), grid.material.end(), 0) == 982);
  CHECK(std::count(grid.material.begin(), grid.material.end(), 16) == 2741);
  CHECK(grid.material[0] == 18);
  CHECK(grid.material[3 + 32 * (7 + 32 * 10)] == 7);
}
