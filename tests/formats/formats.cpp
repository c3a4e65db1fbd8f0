#include "hpp/io/grain_map.hpp"
#include "io/formats/yaml_node.hpp"
#include "support/support.hpp"

using namespace hpp;
using test::checkRefused;
using Ids = std::vector<std::int32_t>;

namespace {

constexpr const char* twoPhaseMap =
    "# Phase 3\n# MaterialName Empty\n# Phase 2\n# MaterialName Alpha Ti\n# Symmetry 62\n"
    "# Phase 1\n# MaterialName Nickel\n# Symmetry 43\n"
    "0.1 0.2 0.3 0 0 9 0.5 1\n0.4 0.5 0.6 2 0 9 0.05 1\n0.7 0.8 0.9 4 0 9 0.5 2\n"
    "0.2 0.2 0.3 0 3 9 0.5 1\n0.3 0.5 0.6 2 3 9 0.5 1\n1 1 1 4 3 9 -1 0\n";

}  // namespace

TEST_SUITE("host") {
  TEST_CASE("a phase's share counts the kept points, or their weight") {
    const test::ScratchFolder folder;
    const auto map = folder.write("a.ang", twoPhaseMap);
    CHECK(readTexture(map, {.phase = "nickel"}).share == doctest::Approx(0.8));
    CHECK(readTexture(map, {.phase = "2", .minConfidence = 0.1}).share == doctest::Approx(0.25));
    const auto table =
        folder.write("a.csv", "phi1,Phi,phi2,weight,phase\n10,20,30,3,a\n40,50,60,1,B\n7,8,9,4,b\n");
    CHECK(readTexture(table, {.phase = "A"}).share == doctest::Approx(0.375));
    CHECK(readTexture(folder.write("b.csv", "10,20,30\n")).share == 1);
  }

  TEST_CASE("a phase is found by its name, then its number, then a word of its name") {
    const std::vector<FilePhase> phases{{.number = 1, .name = "Iron (Alpha)", .points = 1},
                                        {.number = 2, .name = "Iron (Gamma)", .points = 1},
                                        {.number = 3, .name = "1", .points = 1},
                                        {.number = 4, .name = "TiN", .points = 1}};
    CHECK(findPhase(phases, "iron gamma") == 1);
    CHECK(findPhase(phases, "ALPHA") == 0);
    CHECK(findPhase(phases, "2") == 1);
    CHECK(findPhase(phases, "1") == 2);
    for (const char* wanted : {"iron", "Ti", "5", "-2", "", "()"}) CHECK(!findPhase(phases, wanted));
  }

  TEST_CASE("a map becomes cells in metres, with its gaps filled") {
    const test::ScratchFolder folder;
    const auto path = folder.write("a.ang", twoPhaseMap);
    const GrainMap map = readGrainMap(path, {.frame = FrameCorrection::None});
    const VoxelGrid grid = map.grid.value_or(VoxelGrid{});
    CHECK(grid.geometry.cells == Vector3<std::int64_t>{3, 2, 1});
    CHECK(norm(map.size() - Vector3<double>{6e-6, 6e-6, 3e-6}) < 1e-18);
    CHECK(grid.material == Ids{0, 1, 2, 3, 4, 2});
    CHECK(map.phaseOf == Ids{0, 0, 1, 0, 0});
    CHECK(map.dropped == 1);
    REQUIRE(map.phases.size() == 2);
    CHECK(map.phases[1].name == "Alpha Ti");
    CHECK(map.phases[1].share == doctest::Approx(1.0 / 3));
    checkRefused([&] { map.phases[1].requireLattice(Lattice::Fcc); }, "hexagonal");
    CHECK(readGrainMap(path, {.phase = "Nickel", .frame = FrameCorrection::None}).phaseOf == Ids(4, 0));
  }

  TEST_CASE("a list keeps row i as grain i, or is refused") {
    const test::ScratchFolder folder;
    const auto path =
        folder.write("a.csv", "phase,phi1,Phi,phi2\nbeta,10,20,30\nalpha,40,50,60\nBeta,7,8,9\n");
    const GrainMap list = readGrainMap(path);
    CHECK(!list.grid);
    CHECK(list.phaseOf == Ids{0, 1, 0});
    CHECK(findPhase(list.phases, "alpha") == 1);
    checkRefused([&] { readGrainMap(path, {.phase = "beta"}); }, "row 2 is of another phase");
    checkRefused([&] { readGrainMap(folder.write("b.csv", "phi1,Phi,phi2,CI\n10,20,30,-1\n40,50,60,1\n")); },
                 "row 1 is unindexed");
    // A grid's phases may count from 0, and its first grain may be the cube.
    CHECK(
        readGrainMap(folder.write("c.csv", "phase,phi1,Phi,phi2\n0,0,0,0\n1,40,50,60\n0,7,8,9\n")).phaseOf ==
        Ids{0, 1, 0});
  }

  TEST_CASE("YAML values follow anchors and merges, and faults name their line") {
    const test::ScratchFolder folder;
    const auto root = detail::YamlNode::load(
        folder.write("a.yaml", "base: &b {x: 75.e+6, y: [1, 2]}\nmore:\n  <<: *b\n  y: 3\n  z: no\nnone:\n"));
    CHECK(root.at("more").at("x").number() == 75e6);
    CHECK(root.at("more").at("y").numbers() == std::vector<double>{3});
    CHECK(root.at("base").at("y").numbers() == std::vector<double>{1, 2});
    CHECK(!root.at("none").find("x"));
    checkRefused([&] { (void)root.at("more").at("z").number(); },
                 "a.yaml:5: z is \"no\", not a finite number");
    checkRefused([&] { (void)root.at("more").at("w"); }, "a.yaml:2: more needs the key w");
    checkRefused([&] { (void)root.at("base").items(); }, "a.yaml:1: base must be a list");
    checkRefused([&] { detail::YamlNode::load(folder.write("loop.yaml", "a: &l {<<: *l}\n")); },
                 "into itself");
    checkRefused([&] { (void)detail::YamlNode::load(folder.write("b.yaml", "a: 1\na: 2\n")).find("a"); },
                 "b.yaml:2: the key \"a\" repeats");
    checkRefused([&] { detail::YamlNode::load(folder.write("c.yaml", "a: 1\nb: c: d\n")); },
                 "c.yaml:2: this is not valid YAML");
  }
}
