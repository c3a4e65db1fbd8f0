// The permeability of pores whose cells are not cubes, against closed forms and finer cubic lattices.
#include "hpp/voxel/pore_flow.hpp"

#include <sstream>

#include "hpp/lb/permeability.hpp"
#include "lb/helpers.hpp"
#include "voxel/arrays.hpp"

using namespace hpp;
using namespace hpp::test;

namespace {

constexpr double edge = 1e-4;

template <class IsPore>
Microstructure gridOf(const Cell& cells, const IsPore& isPore) {
  return {cells, edge * cast<double>(cells),
          tabulate(cells, [&](const Cell& cell) -> std::int32_t { return isPore(cell) ? 0 : 1; }),
          Texture::random(2, 1), 0};
}

Microstructure channels(const Cell& cells, int grains, double porosity) {
  const Vector3<double> size = edge * cast<double>(cells);
  return {cells, size, voronoiCells(context(), cells, size, grains, 1, porosity),
          Texture::random(grains + 1, 1), 0};
}

Vector3<double> stretched(const Microstructure& grid, const Vector3<double>& stretches) {
  return {grid.size[0] * stretches[0], grid.size[1] * stretches[1], grid.size[2] * stretches[2]};
}

/// The mean velocity in a rectangular duct, under a unit pressure gradient and at unit viscosity.
double ductPermeability(double side, double otherSide) {
  const double narrow = std::min(side, otherSide);
  const double wide = std::max(side, otherSide);
  double sum = 0;
  for (int n = 1; n < 100; n += 2) sum += std::tanh(n * pi * wide / (2 * narrow)) / std::pow(n, 5);
  return narrow * narrow / 12 * (1 - 192 * narrow / (std::pow(pi, 5) * wide) * sum);
}

}  // namespace

TEST_SUITE_BEGIN("device");

TEST_CASE_TEMPLATE("a slit across any axis keeps its closed form under any stretch", T, float, double) {
  std::mt19937 random(5);
  std::uniform_real_distribution<double> strain(-1.5, 1.5);
  for (int across = 0; across < 3; ++across) {
    for (const int width : {1, 2, 5}) {
      Cell cells{3, 3, 3};
      cells[across] = 8;
      const Microstructure grid = gridOf(cells, [&](const Cell& cell) { return cell[across] < width; });
      PoreFlow<T> flow(context(), grid, {1e-3});
      for (int trial = 0; trial < 6; ++trial) {
        Vector3<double> stretches;
        for (double& stretch : stretches.values) stretch = std::exp(strain(random));
        flow.solve(stretched(grid, stretches));
        // The nodes have the exact parabola, so its mean over them has an excess of 1/2.
        const double expected =
            width / 8.0 * (width * width + 0.5) / 12 * std::pow(edge * stretches[across], 2);
        INFO("across ", across, ", width ", width, ", trial ", trial);
        for (int axis = 0; axis < 3; ++axis) {
          CHECK(flow.permeability()[axis][across] == 0);
          CHECK(flow.permeability()[across][axis] == 0);
          if (axis != across) CHECK(std::abs(flow.permeability()[axis][axis] / expected - 1) < 5e-4);
        }
      }
    }
  }
}

TEST_CASE("a duct follows its series as it flattens") {
  for (int along = 0; along < 3; ++along) {
    const int first = (along + 1) % 3;
    const int second = (along + 2) % 3;
    Cell cells{10, 10, 10};
    cells[along] = 2;
    const Microstructure grid =
        gridOf(cells, [&](const Cell& cell) { return cell[first] < 8 && cell[second] < 8; });
    PoreFlow<float> flow(context(), grid, {1e-3});
    for (const double stretch : {1.0, 1.1, 1.4, 2.0, 4.0, 10.0}) {
      Vector3<double> stretches{1, 1, 1};
      stretches[first] = stretch;
      stretches[second] = 1 / stretch;
      flow.solve(stretched(grid, stretches));
      const double expected = 0.64 * ductPermeability(8 * edge * stretch, 8 * edge / stretch);
      CAPTURE(stretch);
      CHECK(std::abs(flow.permeability()[along][along] / expected - 1) < 0.03);
      CHECK(norm(flow.permeability()[first]) + norm(flow.permeability()[second]) == 0);
    }
  }
}

TEST_CASE("a duct's permeability does not depend on its length") {
  const Microstructure grid = gridOf({3, 4, 4}, [](const Cell& cell) { return cell[1] < 2 && cell[2] < 3; });
  PoreFlow<double> flow(context(), grid, {.viscosity = 1e-3, .tolerance = 1e-7});
  flow.solve(stretched(grid, {1, 1.3, 1}));
  const double expected = flow.permeability()[0][0];
  for (const double stretch : {0.1, 0.7, 6.0}) {
    flow.solve(stretched(grid, {stretch, 1.3, 1}));
    CHECK(std::abs(flow.permeability()[0][0] / expected - 1) < 1e-6);
  }
}

TEST_CASE("the flow round a square bar is isotropic, whatever the shape of the cells that resolve it") {
  const auto permeabilityOn = [](const Cell& cells) {
    const Microstructure grid =
        gridOf(cells, [&](const Cell& cell) { return 2 * cell[0] >= cells[0] || 2 * cell[2] >= cells[2]; });
    PoreFlow<float> flow(context(), grid, {1e-3});
    flow.solve({1, 1, 1});
    return flow.permeability();
  };
  const Matrix3<double> expected = permeabilityOn({96, 1, 96});
  for (const Cell& cells : {Cell{32, 1, 48}, Cell{96, 1, 32}}) {
    const Matrix3<double> found = permeabilityOn(cells);
    for (int axis = 0; axis < 3; ++axis) {
      CHECK(std::abs(found[axis][axis] / expected[axis][axis] - 1) < 0.025);
    }
  }
}

TEST_CASE(
    "cubic cells give the cubic fluid's permeability, and stretched ones that of a finer cubic lattice") {
  constexpr Cell cells{12, 12, 12};
  const Microstructure grid = channels(cells, 4, 0.3);
  PoreFlow<double> flow(context(), grid, {.viscosity = 1e-3, .tolerance = 1e-5});
  for (const Cell& parts : {Cell{1, 1, 1}, Cell{2, 1, 1}, Cell{1, 2, 3}}) {
    const Cell nodes{cells[0] * parts[0], cells[1] * parts[1], cells[2] * parts[2]};
    const std::vector<std::int32_t> values = tabulate(nodes, [&](const Cell& node) {
      return grid
          .values[node[0] / parts[0] + cells[0] * (node[1] / parts[1] + cells[1] * (node[2] / parts[2]))];
    });
    const Matrix3<double> expected =
        computePermeability<double>(context(), findPoreSpace(nodes, values, std::array{0}), edge).tensor;
    flow.solve(stretched(grid, cast<double>(parts)));
    const Matrix3<double>& found = flow.permeability();
    for (int axis = 0; axis < 3; ++axis) {
      const double error = norm(found[axis] - expected[axis]) / expected[axis][axis];
      // These channels are a few cells wide, so each lattice has a sizeable error of its own.
      CHECK(error < (nodes == cells ? 1e-6 : 0.15));
      CHECK(norm(found[axis] - transposed(found)[axis]) < 1e-4 * found[axis][axis]);
    }
  }
}

TEST_CASE("the permeability of channels changes smoothly as they are rolled") {
  const Microstructure grid = channels({10, 9, 8}, 4, 0.2);
  PoreFlow<float> flow(context(), grid, {1e-3});
  std::vector<Vector3<double>> logs;
  for (int step = -3; step < 12; ++step) {
    flow.solve(stretched(grid, {std::exp(0.04 * step), 1, std::exp(-0.04 * step)}));
    const Matrix3<double>& k = flow.permeability();
    logs.push_back({std::log(k[0][0]), std::log(k[1][1]), std::log(k[2][2])});
  }
  for (std::size_t at = 2; at < logs.size(); ++at) {
    CHECK(norm(logs[at] - 2.0 * logs[at - 1] + logs[at - 2]) < 0.04);
  }
}

TEST_CASE("very flat cells need no more nodes, and single precision holds there") {
  const Microstructure grid = channels({8, 8, 8}, 4, 0.25);
  PoreFlow<float> single(context(), grid, {1e-3});
  PoreFlow<double> twice(context(), grid, {1e-3});
  for (const Vector3<double>& stretches : {Vector3<double>{7, 1, 1 / 7.0}, {1, 30, 30}, {1, 99, 1}}) {
    single.solve(stretched(grid, stretches));
    twice.solve(stretched(grid, stretches));
    for (int axis = 0; axis < 3; ++axis) {
      CHECK(std::abs(single.permeability()[axis][axis] / twice.permeability()[axis][axis] - 1) < 2e-3);
    }
  }
}

TEST_CASE("the cells' velocities have Darcy's mean, and sealed pores are at rest") {
  constexpr Vector3<double> gradient{-300, 200, 100};
  constexpr std::int64_t sealed = 1 + 4 * (1 + 3 * 4);
  const Microstructure grid = gridOf({4, 3, 7}, [](const Cell& cell) {
    return cell[2] < 2 || cell == Cell{2, 0, 2} || cell == Cell{1, 1, 4};
  });
  PoreFlow<double> flow(context(), grid, {1e-3, gradient});
  flow.solve(stretched(grid, {1.7, 0.6, 1.1}));
  const std::vector<double> velocity = flow.velocity();
  const Vector3<double> darcy = -1e3 * product(flow.permeability(), gradient);
  for (int axis = 0; axis < 3; ++axis) {
    double sum = 0;
    for (int cell = 0; cell < 84; ++cell) sum += velocity[84 * axis + cell];
    CHECK(std::abs(sum / 84 - darcy[axis]) < 1e-3 * norm(darcy));
    CHECK(velocity[84 * axis + sealed] == 0);
  }
}

TEST_CASE("a checkpoint that holds a finer lattice's flows opens with the flow of the cells") {
  const Microstructure grid = gridOf({2, 2, 4}, [](const Cell& cell) { return cell[2] == 0; });
  const detail::Arrays<float> arrays(context());
  const Buffer<float> flux = arrays.zeros(3 * 16);
  const Buffer<float> finer = arrays.zeros(3 * 24);
  std::stringstream stream;
  const Vector3<double> sides{2e-4, 2e-4, 6e-4};
  const Cell nodes{2, 2, 6};
  detail::StateValues values;
  values("sides", sides);
  values("nodes", nodes);
  arrays.save(stream, "flow",
              {{"flux", flux, 3}, {"flow under x", finer}, {"flow under y", finer}, {"flow under z", finer}},
              values);
  PoreFlow<float> resumed(context(), grid, {1e-3, {-1, 0, 0}});
  PoreFlow<float> fresh(context(), grid, {1e-3, {-1, 0, 0}});
  resumed.restore(stream);
  fresh.solve(sides);
  CHECK(fresh.velocity()[0] > 0);
  CHECK(resumed.velocity() == fresh.velocity());
}

TEST_SUITE_END();
