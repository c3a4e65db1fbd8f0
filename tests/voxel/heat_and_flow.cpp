#include "voxel/fixtures.hpp"

using namespace hpp;
using namespace hpp::test;

TEST_SUITE_BEGIN("device");

TEST_CASE_TEMPLATE("between held walls a uniform source gives the parabola", T, float, double) {
  HeatSettings settings = steel("NDP");
  settings.wall = 1510;
  VoxelHeat<T> heat(context(), {3, 64, 2}, settings);
  const Buffer<T> power(context(), std::vector<T>(384, 1e8));
  REQUIRE(heat.solve(1e9, {1e-3, 1e-2, 1e-3}, power.data()));
  heat.accept();
  const std::vector<T> rise = heat.rise();
  for (int row = 0; row < 64; ++row) {
    const double y = (row + 0.5) / 64 * 1e-2;
    CHECK(rise[3 * row] == doctest::Approx(10 + 0.9e8 / 60 * y * (1e-2 - y)).epsilon(1e-3));
  }
  CHECK(heat.peakRise() == doctest::Approx(47.5).epsilon(1e-3));
}

TEST_CASE("a stretched slit's permeability follows its closed form") {
  Microstructure grid = layered({6, 24, 6}, 1, 12);
  grid.pore = 0;
  PoreFlow<float> flow(context(), grid, {1e-3, {-1, 0, 0}});
  for (const double stretch : {1.0, 2.0 / 3, 1.5}) {
    flow.solve({6e-4 / stretch, 24e-4 * stretch, 6e-4});
    const double width = 12e-4 * stretch;
    for (const int axis : {0, 2})
      CHECK(flow.permeability()[axis][axis] / (0.5 * width * width / 12) ==
            doctest::Approx(1).epsilon(0.005));
    CHECK(std::abs(flow.permeability()[1][1]) < 1e-4 * flow.permeability()[0][0]);
  }
}

TEST_CASE("a slit one cell wide stays open however the cells are stretched") {
  Microstructure grid = layered({4, 8, 1}, 1, 1);
  grid.pore = 0;
  PoreFlow<float> flow(context(), grid, {1e-3});
  for (const double length : {4e-4, 3e-3, 8e-3}) {
    flow.solve({length, 8e-4, 1});
    // A channel of H nodes has a permeability of (H^2 + 1/2) / 12 in lattice units.
    CHECK(flow.permeability()[0][0] / (1e-8 * 1.5 / 12 / 8) == doctest::Approx(1).epsilon(0.005));
  }
  CHECK_THROWS_AS(flow.solve({1, 8e-4, 1}), NotConverged);
}

TEST_CASE("energy is kept over steps far longer than the diffusion time") {
  const Microstructure grid = polycrystal({8, 7, 9}, 8, 0.25);
  PoreFlow<float> flow(context(), grid, {1e-3, {-1e3, 0, 0}});
  flow.solve(grid.size);
  for (const double time : {1e2, 1e10}) {
    VoxelHeat<float> heat(context(), grid.cells, steel("NPN"));
    std::vector<float> power(grid.cellCount());
    for (std::size_t cell = 0; cell < power.size(); cell += 2) power[cell] = static_cast<float>(2e6 / time);
    const Buffer<float> onDevice(context(), power);
    for (int step = 0; step < 3; ++step) {
      REQUIRE(heat.solve(time, grid.size, onDevice.data(), flow.flux()));
      heat.accept();
    }
    CHECK(heat.meanRise() == doctest::Approx(3 * 0.9e6 / (8000 * 650)).epsilon(1e-5));
    CHECK(heat.peakRise() < 1.01 * heat.meanRise());
  }
}

TEST_CASE(
    "a pulse that has spread across channel and solid travels at the Darcy velocity, and keeps its energy") {
  constexpr int length = 512;
  Microstructure grid = layered({length, 8, 1}, 1, 4);
  grid.pore = 0;
  PoreFlow<float> flow(context(), grid, {1e-3, {-500, 0, 0}});
  flow.solve(grid.size);
  const double darcy = flow.permeability()[0][0] * 500 / 1e-3;
  VoxelHeat<float> heat(context(), grid.cells, steel("PNP"));
  std::vector<float> pulse(grid.cellCount());
  for (std::size_t cell = 0; cell < pulse.size(); ++cell)
    pulse[cell] = std::exp(-std::pow((cell % length - 240.0) / 6, 2));
  heat.setRise(pulse);
  const double energy = heat.meanRise();
  const auto centre = [&] {
    double moment = 0;
    const std::vector<float> rise = heat.rise();
    for (std::size_t cell = 0; cell < rise.size(); ++cell)
      moment += rise[cell] * 1e-4 * static_cast<double>(cell % length);
    return moment / static_cast<double>(rise.size()) / energy;
  };
  const double start = centre();
  const double time = 2e-3 / darcy;
  for (int step = 0; step < 10; ++step) {
    REQUIRE(heat.solve(time / 10, grid.size, nullptr, flow.flux()));
    heat.accept();
  }
  CHECK((centre() - start) / (darcy * time) == doctest::Approx(1).epsilon(0.005));
  CHECK(heat.meanRise() / energy == doctest::Approx(1).epsilon(1e-5));
}

TEST_CASE("a fast flow through winding pores leaves a uniform temperature alone, and overshoots nowhere") {
  const Microstructure grid = polycrystal({14, 12, 16}, 8, 0.25);
  PoreFlow<float> flow(context(), grid, {1e-3, {-2e4, 1e4, 0}});
  const Vector3<double> sides{5e-3, 3e-3, 4e-3};
  flow.solve(sides);
  HeatSettings settings = steel("DPN");
  settings.wall = 1505;
  VoxelHeat<float> heat(context(), grid.cells, settings);
  for (const float start : {5.0F, 0.0F}) {
    heat.setRise(std::vector<float>(grid.cellCount(), start));
    REQUIRE(heat.solve(0.1, sides, nullptr, flow.flux()));
    heat.accept();
    CHECK(heat.peakRise() < 5.001);
    CHECK(heat.meanRise() > (start > 0 ? 4.999 : 2));
  }
}

TEST_SUITE_END();
